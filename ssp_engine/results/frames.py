"""Whole results in memory: Arrow tables, and the frames of pandas and polars.

A frame is booked as it grows, so that one too large for the budget is an error and not a crash.
"""

import gc
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from itertools import chain
from typing import Any

lazy import numpy

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.stretches import Finish
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.exits import ExitStack
from ssp_engine.memory import MIB
from ssp_engine.results.arrow import ArrowBatches
from ssp_engine.results.columns import ITEM, Columns, PythonValues, item_lists, numbers
from ssp_engine.results.libraries import library

Query = Callable[..., Generator[Any]]  # a result's `batches`

PURPOSE = "the whole result at once (narrow the query, or iterate over it, or write it to a file)"
# A Python list with its place in a column, and each item's place in it and in its batch.
LIST_BYTES = 96
LIST_ITEM_BYTES = 12
BATCH_ROW_BYTES = 40
# What a thread's Arrow batches may take while they wait their turn, beyond what the search books for them.
WAITING_BATCHES = 16 * MIB
# With this much room, batches are larger, as Arrow's objects cost as much as the rows of a usual one. The
# first quarter of the room then comes from Arrow's own allocator, which spares page faults but holds up to
# half as much again.
AMPLE_ROOM = 1024 * MIB
AMPLE_SCALE = 16


@contextmanager
def collector_paused() -> Iterator[None]:
    """While many containers are made, none of them garbage, the search for cycles can take half the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def to_arrow(
    tree: StoredTree, columns: Columns, batches: Query, *, dictionary: bool = False, copies: int = 1
) -> Any:
    pyarrow = library("pyarrow", "an Arrow table", tree.memory)
    gathered = []
    room = tree.memory.available
    scale, pooled = (AMPLE_SCALE, room // 4) if room >= AMPLE_ROOM else (1, 0)
    with ExitStack() as scope:
        converter = ArrowBatches(pyarrow, tree, columns, scope, scale=scale, dictionary=dictionary)
        scope.enter_context(tree.memory.reserve(pooled // 2, PURPOSE))
        held = scope.enter_context(tree.memory.reserve(converter.shared_bytes, PURPOSE))
        if pooled:
            converter.pool = pyarrow.default_memory_pool()
        finish = Finish(lambda: nullcontext(converter.of), scale * WAITING_BATCHES, scale=scale)
        for batch in scope.enter_context(closing(batches(finish))):
            held.grow(copies * (batch.get_total_buffer_size() - converter.shared_bytes))
            gathered.append(batch)
            if held.size > pooled:
                converter.pool = pyarrow.system_memory_pool()
    return pyarrow.Table.from_batches(gathered, converter.schema)


def to_polars(tree: StoredTree, columns: Columns, batches: Query) -> Any:
    polars = library("polars", "a polars frame", tree.memory)
    # polars copies each name to 16 bytes or more, which is about three times a short one's size in Arrow.
    return polars.from_arrow(to_arrow(tree, columns, batches, copies=4), rechunk=False)


def to_arrow_backed(tree: StoredTree, columns: Columns, batches: Query) -> Any:
    pandas = library("pandas", "a pandas frame", tree.memory)
    table = to_arrow(tree, columns, batches)
    return _pandas_frame(pandas, columns, map(pandas.arrays.ArrowExtensionArray, table.columns))


def to_pandas(tree: StoredTree, columns: Columns, batches: Query) -> Any:
    pandas = library("pandas", "a pandas frame", tree.memory)
    values = PythonValues(tree.items, columns)
    found: list[RuleBatch] = []

    def series(name: str) -> Any:
        if name not in columns.of_items:
            figures = bytearray().join(numbers(batch, name) for batch in found)
            return numpy.frombuffer(figures, "float64" if name in columns.measures else "int64")
        cells = chain.from_iterable(values.column(batch, name, list) for batch in found)
        if name != ITEM:
            return numpy.fromiter(cells, object, sum(map(len, found)))
        return pandas.Series(
            list(cells), dtype=str if not tree.items.integers else None if found else "int64"
        )

    with tree.memory.reserve(0, PURPOSE) as held:
        lists = len(columns.of_items)
        row_bytes = BATCH_ROW_BYTES + LIST_BYTES * lists + 9 * (len(columns.names) - lists)
        for batch in batches():
            listed = sum(len(item_lists(batch, name).items) for name in columns.of_items)
            held.grow(len(batch) * row_bytes + LIST_ITEM_BYTES * listed)
            found.append(batch)
        with collector_paused():
            return _pandas_frame(pandas, columns, map(series, columns.names))


def _pandas_frame(pandas: Any, columns: Columns, arrays: Iterable[Any]) -> Any:
    frame = pandas.DataFrame(dict(enumerate(arrays)), copy=False)
    frame.columns = _header(pandas, columns.names).copy(deep=True)
    return frame


@lru_cache
def _header(pandas: Any, names: tuple[str, ...]) -> Any:
    """It takes longer to make than the rest of a small frame."""
    return pandas.Index(names)

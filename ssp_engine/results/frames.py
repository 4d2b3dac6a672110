"""Whole results in memory: Arrow tables, and the frames of pandas and polars.

A frame is booked as it grows, so that one too large for the budget is an error and not a crash.
"""

from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.results.arrow import ArrowBatches
from ssp_engine.results.columns import ITEM, Columns, PythonValues, item_lists, numbers
from ssp_engine.results.libraries import library
from ssp_engine.results.overlap import usable_threads, work_in_turn

PURPOSE = "the whole result at once (narrow the query, or iterate over it, or write it to a file)"
# A Python list with its place in two columns, and each item's place in it.
LIST_BYTES = 96
LIST_ITEM_BYTES = 8


def to_arrow(tree: StoredTree, columns: Columns, batches: Iterable[RuleBatch], copies: int = 1) -> Any:
    pyarrow = library("pyarrow", "an Arrow table", tree.memory)
    converter = ArrowBatches(pyarrow, tree.items, columns)
    gathered = []
    batches = iter(batches)
    first = list(islice(batches, 2))
    with tree.memory.reserve(0, PURPOSE) as held:

        def gather(batch: RuleBatch, await_turn: Callable[[], object]) -> None:
            for converted in converter.of([batch]):
                await_turn()
                held.grow(copies * converted.get_total_buffer_size())
                gathered.append(converted)

        work_in_turn(chain(first, batches), gather, usable_threads(2) if len(first) > 1 else 0, backlog=3)
    return pyarrow.Table.from_batches(gathered, converter.schema)


def to_polars(tree: StoredTree, columns: Columns, batches: Iterable[RuleBatch]) -> Any:
    polars = library("polars", "a polars frame", tree.memory)
    # polars copies each name to 16 bytes or more, which is about three times a short one's size in Arrow.
    return polars.from_arrow(to_arrow(tree, columns, batches, copies=4), rechunk=False)


def to_pandas(tree: StoredTree, columns: Columns, batches: Iterable[RuleBatch]) -> Any:
    pandas = library("pandas", "a pandas frame", tree.memory)
    import numpy

    values = PythonValues(tree.items, columns)
    items: dict[str, list[Any]] = {name: [] for name in columns.of_items}
    figures = {name: bytearray() for name in columns.names if name not in items}
    with tree.memory.reserve(0, PURPOSE) as held:
        for batch in batches:
            listed = sum(len(item_lists(batch, name).items) for name in items)
            held.grow(len(batch) * (LIST_BYTES * len(items) + 9 * len(figures)) + LIST_ITEM_BYTES * listed)
            for name, column in items.items():
                column += values.column(batch, name, list)
            for name, buffer in figures.items():
                buffer += numbers(batch, name)

    def series(name: str) -> Any:
        if name in figures:
            return numpy.frombuffer(figures[name], "float64" if name in columns.measures else "int64")
        if name == ITEM and not tree.items.integers:
            return pandas.Series(items[name], dtype=str)
        if name == ITEM:
            return pandas.Series(items[name], dtype=None if items[name] else "int64")
        return pandas.Series(numpy.fromiter(items[name], object, len(items[name])), copy=False)

    return pandas.DataFrame({name: series(name) for name in columns.names}, copy=False)

"""Sends a result to a file or a stream, once it is known to fit."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any

from ssp_engine.cfp_tree.manifest import MANIFEST_NAME
from ssp_engine.errors import DiskLimitError, UsageError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import MIB
from ssp_engine.quantities import format_size
from ssp_engine.results.destination import Target, format_for, opened
from ssp_engine.results.options import OutputOptions
from ssp_engine.results.text import TextWriter
from ssp_engine.results.writer import Writer
lazy from ssp_engine.results.lazy import Results
lazy from ssp_engine.results.parquet import ParquetWriter
lazy from ssp_engine.results.table import TableWriter

# To count a listing takes a walk of its own, which on a large store can take as long as the listing. There,
# for a draft that can be taken back, the count waits for this many rows for each stored itemset. By then it
# adds little, and most listings never need it.
ROWS_BEFORE_COUNTING = 32
LARGE_STORE = 250_000  # closed itemsets, which take about 10 ms to count
MOST_BYTES_BEFORE_COUNTING = 1024 * MIB  # about a second's worth


def export(results: Results[Any], target: Target, format: str | None) -> int:
    """Returns the number of rows written."""
    format = OutputOptions(format=format).format or format_for(target)
    _refuse_own_files(results, target)
    rows = 0

    def counted(batches: Iterable[Sized]) -> Iterator[Sized]:
        nonlocal rows
        for batch in batches:
            rows += len(batch)
            yield batch

    with ExitStack() as scope:
        destination = scope.enter_context(opened(target))
        if format == "parquet" and destination.file.isatty():
            raise UsageError("Parquet is not for a terminal. Give a file with -o.")
        writer = _writer_of(format)(format, results.tree, results.columns_in(format), scope)
        rest = scope.enter_context(closing(results.batches(writer.finish)))
        first = deque(islice(rest, 2))
        batches: Iterator[Sized] = chain(_emptied(first), rest)
        if len(first) > 1 and (room := destination.room()) is not None:
            bytes_per_row = writer.bytes_per_row(first[0])
            stored = int(results.tree.manifest.closed_itemsets)
            grace = min(ROWS_BEFORE_COUNTING * stored, int(MOST_BYTES_BEFORE_COUNTING / bytes_per_row))
            check = partial(_refuse_past, room, results, bytes_per_row)
            if stored >= LARGE_STORE and destination.is_draft and grace * bytes_per_row < room:
                batches = _checked_after(grace, batches, check)
            else:
                check()
        writer.write(counted(batches), destination.write)
    return rows


def _writer_of(format: str) -> type[Writer]:
    return TableWriter if format == "table" else ParquetWriter if format == "parquet" else TextWriter


def _emptied(batches: deque[Sized]) -> Iterator[Sized]:
    while batches:
        yield batches.popleft()


def _checked_after(rows: int, batches: Iterator[Sized], check: Callable[[], None]) -> Iterator[Sized]:
    for batch in batches:
        if 0 <= rows < len(batch):
            check()
        rows -= len(batch)
        yield batch


def _refuse_own_files(results: Results[Any], target: Target) -> None:
    tree = results.tree
    own = (os.path.realpath(tree.folder / name) for name in (MANIFEST_NAME, tree.manifest.page_file))
    if isinstance(target, str | os.PathLike) and os.path.realpath(target) in own:
        raise UsageError(f"{target} is part of the store. Give another path.")


def _refuse_past(room: int, results: Results[Any], bytes_per_row: float) -> None:
    excess = results.rows_past(int(room / bytes_per_row))
    if excess is None:
        return
    rows, space = f"{excess.rows:,} {results.noun}", format_size(room)
    if excess.exact:
        size = format_size(int(excess.rows * bytes_per_row))
        cause = f"The listing has {rows}, which would take about {size}, and there is room for {space}."
    else:
        cause = f"The listing is too large: there is room for {space}, and its first {rows} would fill that."
    raise DiskLimitError(f"{cause} {results.ways_to_narrow}")

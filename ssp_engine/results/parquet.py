"""Writes Parquet, one row group at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from types import SimpleNamespace
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import MemoryBudgetError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import KIB, MIB
from ssp_engine.results.arrow import ArrowBatches
from ssp_engine.results.columns import Columns
from ssp_engine.results.libraries import import_cost, library
from ssp_engine.results.overlap import usable_threads, work_in_turn
from ssp_engine.results.writer import Sink, Writer

PURPOSE = "writing Parquet"
# The bytes of a row group before it is encoded.
LEAST_ROW_GROUP = 4 * MIB
USUAL_ROW_GROUP = 32 * MIB
# Beside the row group: the batch that ends it, the encoder's pages, and code that is loaded on first use.
WORKING_MEMORY = 18 * MIB
# Arrow's own allocator, which the encoders use unless this variable says "system", holds this much more.
ALLOCATOR_VARIABLE = "ARROW_DEFAULT_MEMORY_POOL"
ALLOCATOR_MEMORY = 24 * MIB
# Each column's encoder holds a page and a dictionary. Arrow's default for both is four times this.
PAGE_SIZE = 256 * KIB
# Of the memory that is left after the import. The rest is for the query, which may want more as it goes.
WRITER_SHARE = 0.6
# The footer grows in memory until the file ends: by this much for each column of each row group.
FOOTER_ENTRY = 1280


class ParquetWriter(Writer):
    def __init__(self, format: str, tree: StoredTree, columns: Columns, scope: ExitStack) -> None:
        super().__init__(format, tree, columns, scope)
        memory = tree.memory
        working = WORKING_MEMORY + ALLOCATOR_MEMORY * (os.environ.get(ALLOCATOR_VARIABLE) != "system")
        least = int((working + 2 * LEAST_ROW_GROUP) / WRITER_SHARE)
        memory.require(import_cost("pyarrow.parquet") + least, PURPOSE)
        self._parquet = library("pyarrow.parquet", PURPOSE, memory)
        self._arrow = library("pyarrow", PURPOSE, memory)
        self._batches = ArrowBatches(self._arrow, tree, columns, scope)
        # Half for the row groups and half for their entries in the footer allows the most rows.
        self._footer_room = half = max(LEAST_ROW_GROUP, (int(WRITER_SHARE * memory.available) - working) // 2)
        # With a thread to encode them, a row group is filled while earlier ones are written.
        self._threads = usable_threads(1) if half >= 3 * USUAL_ROW_GROUP else 0
        self._group_size = min(half, USUAL_ROW_GROUP)
        # Booked before the query starts, which takes as many threads as the memory that is left allows.
        groups = (1 + 2 * self._threads) * self._group_size
        scope.enter_context(memory.reserve(working + groups + self._footer_room, PURPOSE))

    def write(self, batches: Iterable[RuleBatch], sink: Sink) -> None:
        groups = self._within_footer(self._row_groups(batches, self._group_size))
        with self._file(sink) as file:

            def write_group(group: list[Any], await_turn: Callable[[], object]) -> None:
                await_turn()
                file.write_table(self._arrow.Table.from_batches(group))
                group.clear()

            work_in_turn(groups, write_group, self._threads, backlog=1)

    def _within_footer(self, groups: Iterator[list[Any]]) -> Iterator[list[Any]]:
        rows = 0
        for written, group in enumerate(groups):
            if written * FOOTER_ENTRY * len(self.columns.names) >= self._footer_room:
                raise MemoryBudgetError(
                    f"Parquet keeps a file's index in memory, and the budget allows {rows:,} rows. "
                    "Give a larger --memory, fewer "
                    "--measures, or the format csv or jsonl, which have no such limit."
                )
            rows += sum(map(len, group))
            yield group

    @contextmanager
    def _file(self, sink: Sink) -> Iterator[Any]:
        stream = SimpleNamespace(write=sink, closed=False, close=lambda: None)
        file = self._parquet.ParquetWriter(
            self._arrow.PythonFile(stream, "w"),
            self._batches.schema,
            # The least and greatest name help no reader, and finding them takes a quarter of the time.
            write_statistics=[name for name in self.columns.names if name not in self.columns.of_items],
            data_page_size=PAGE_SIZE,
            dictionary_pagesize_limit=PAGE_SIZE,
            memory_pool=self._arrow.system_memory_pool(),
        )
        try:
            yield file
            file.close()
        finally:
            # After a failure no footer may follow, or a stream that was cut short would look whole.
            stream.write = len
            with suppress(Exception):
                file.close()

    def _row_groups(self, batches: Iterable[RuleBatch], limit: int) -> Iterator[list[Any]]:
        group: list[Any] = []
        size = 0
        for batch in chain.from_iterable(map(self._batches.of, batches)):
            group.append(batch)
            size += batch.get_total_buffer_size()
            if size >= limit:
                yield group
                group, size = [], 0
        if group:
            yield group

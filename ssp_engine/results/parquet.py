"""Writes Parquet, one row group at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.memory import MIB
from ssp_engine.results.arrow import ArrowBatches
from ssp_engine.results.columns import Columns
from ssp_engine.results.libraries import import_cost, library
from ssp_engine.results.overlap import usable_threads, work_in_turn
from ssp_engine.results.writer import Sink, Writer

PURPOSE = "writing Parquet"
# The bytes of a row group before it is encoded.
LEAST_ROW_GROUP = 4 * MIB
MOST_ROW_GROUP = 32 * MIB
# Beside the row group: the batch that ends it, the encoder's pages, and code that is loaded on first use.
WORKING_MEMORY = 20 * MIB
# Left for the query, so that the budget which a refusal names is enough for all of the command.
QUERY_MEMORY = 10 * MIB
# The footer grows in memory until the file ends: by this much for each column of each row group.
FOOTER_ENTRY = 2048


class ParquetWriter(Writer):
    def __init__(self, format: str, tree: StoredTree, columns: Columns, scope: ExitStack) -> None:
        super().__init__(format, tree, columns, scope)
        memory = tree.memory
        memory.require(
            import_cost("pyarrow.parquet") + WORKING_MEMORY + LEAST_ROW_GROUP + QUERY_MEMORY, PURPOSE
        )
        self._parquet = library("pyarrow.parquet", PURPOSE, memory)
        self._arrow = library("pyarrow", PURPOSE, memory)
        self._batches = ArrowBatches(self._arrow, tree.items, columns)

    def write(self, batches: Iterable[RuleBatch], sink: Sink) -> None:
        memory = self.tree.memory
        spare = (memory.available - WORKING_MEMORY) // 2  # the query may want more as it goes
        # With a thread to encode it, one row group is filled while the one before is written.
        threads = usable_threads(1) if spare >= 4 * LEAST_ROW_GROUP else 0
        group_size = max(LEAST_ROW_GROUP, min(MOST_ROW_GROUP, spare // (1 + 2 * threads)))
        with (
            memory.reserve(WORKING_MEMORY + (1 + 2 * threads) * group_size, PURPOSE) as held,
            self._file(sink) as file,
        ):

            def write_group(group: list[Any], await_turn: Callable[[], object]) -> None:
                await_turn()
                held.grow(FOOTER_ENTRY * len(self.columns.names))
                file.write_table(self._arrow.Table.from_batches(group))
                group.clear()

            work_in_turn(self._row_groups(batches, group_size), write_group, threads, backlog=1)

    @contextmanager
    def _file(self, sink: Sink) -> Iterator[Any]:
        stream = SimpleNamespace(write=sink, closed=False, close=lambda: None)
        file = self._parquet.ParquetWriter(
            self._arrow.PythonFile(stream, "w"),
            self._batches.schema,
            # The least and greatest name help no reader, and finding them takes a quarter of the time.
            write_statistics=[name for name in self.columns.names if name not in self.columns.of_items],
            memory_pool=self._arrow.system_memory_pool(),  # the default pool keeps what it has freed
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
        for batch in self._batches.of(batches):
            group.append(batch)
            size += batch.get_total_buffer_size()
            if size >= limit:
                yield group
                group, size = [], 0
        if group:
            yield group

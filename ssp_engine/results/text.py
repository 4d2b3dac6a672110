"""Writes CSV, JSON Lines and FIMI. While the query goes on, other threads format its batches in turn."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, islice
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.measures import MEASURES
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError
from ssp_engine.kernels import formats
from ssp_engine.memory import KIB, MIB
from ssp_engine.results.columns import BASKET, ITEM, Columns, item_lists, numbers
from ssp_engine.results.dialects import DIALECTS
from ssp_engine.results.labels import Labels
from ssp_engine.results.overlap import usable_threads, work_in_turn
from ssp_engine.results.writer import Sink, Writer

PURPOSE = "formatting the results"
# A lane's memory is half for its lines and up to half for the tails that it keeps. The most holds a whole
# batch of the longest ordinary lines, so that a lane seldom waits for its turn with rows left to do.
LEAST_LANE_MEMORY = 256 * KIB
MOST_LANE_MEMORY = 12 * MIB
# A tail of few measures is made anew about as fast as it is fetched from beyond the processor's cache.
TAIL_MEMORY_PER_MEASURE = 512 * KIB
# A batch that waits for a lane, or is in one.
BATCH_MEMORY = 2 * MIB
# One thread runs the query, and one at a time writes, so more lanes than this would only wait.
MOST_LANES = 4


class TextWriter(Writer):
    def __init__(self, format: str, tree: StoredTree, columns: Columns, scope: ExitStack) -> None:
        super().__init__(format, tree, columns, scope)
        self._dialect = DIALECTS[format](columns, tree.items.integers)
        in_lists = Labels(tree.items, self._dialect, columns.subjects[-1], tree.memory, scope)
        self._labels = dict.fromkeys(columns.subjects, in_lists)
        if ITEM in columns.subjects:
            self._labels[ITEM] = Labels(tree.items, self._dialect, ITEM, tree.memory, scope)

    def write(self, batches: Iterable[RuleBatch], sink: Sink) -> None:
        pending = map(self._checked, batches)
        first = list(islice(pending, 2))
        sink(self._dialect.header.encode())
        with ExitStack() as scope:
            threads, lane_memory = self._plan(scope) if len(first) > 1 else (0, LEAST_LANE_MEMORY)
            idle = [self._lane(lane_memory, scope) for _ in range(max(1, threads))]

            def write_batch(batch: RuleBatch, await_turn: Callable[[], object]) -> None:
                lane = idle.pop()
                try:
                    for lines in lane.lines_of(batch):
                        await_turn()
                        sink(lines)
                finally:
                    idle.append(lane)

            work_in_turn(chain(first, pending), write_batch, threads, backlog=2 * threads - 1)

    def _checked(self, batch: RuleBatch) -> RuleBatch:
        for column in self.columns.of_items:
            if refused := self._labels[column].refused:
                for item in filter(refused.__getitem__, item_lists(batch, column).items):
                    raise UsageError(
                        f"FIMI cannot carry the item {self.tree.items.name_of(item)!r}, as its lines are "
                        "plain names with blanks between them. Use the format csv, jsonl or parquet."
                    )
        return batch

    def _plan(self, scope: ExitStack) -> tuple[int, int]:
        """The threads to format on, and the memory for each lane. Books the batches that will wait."""
        spare = self.tree.memory.available // 2  # the query may want more as it goes
        threads = usable_threads(min(MOST_LANES, spare // (3 * BATCH_MEMORY)))
        waiting = scope.enter_context(self.tree.memory.reserve(2 * threads * BATCH_MEMORY, PURPOSE))
        share = (spare - waiting.size) // max(1, threads)
        return threads, max(LEAST_LANE_MEMORY, min(MOST_LANE_MEMORY, share))

    def _lane(self, size: int, scope: ExitStack) -> "Lane":
        def allocate(size: int) -> memoryview:
            return scope.enter_context(self.tree.memory.allocate(size, PURPOSE)).view

        joints, subjects = self._dialect.joints(), self.columns.subjects
        tails = formats.Tails(
            formats.packed_pieces([*joints[len(subjects) :], self._dialect.infinity]),
            bytes(map(MEASURES.index, self.columns.measures)),
            self.tree.manifest.transactions,
            _power_table(),
            allocate(min(size // 2, TAIL_MEMORY_PER_MEASURE * max(1, len(self.columns.measures)))),
        )
        layouts = [
            (formats.packed_pieces([joint, self._dialect.separator]), labels.text, labels.ends, labels.slots)
            for joint, labels in zip(joints, self._labels.values(), strict=False)
        ]
        return Lane(formats.LineWriter(layouts, tails), subjects, allocate(size // 2), allocate)


class Lane:
    """What one thread formats with."""

    def __init__(
        self,
        kernel: Any,
        subjects: tuple[str, ...],
        buffer: memoryview,
        allocate: Callable[[int], memoryview],
    ) -> None:
        self._kernel = kernel
        self._subjects = subjects
        self._buffer = buffer
        self._allocate = allocate

    def lines_of(self, batch: RuleBatch) -> Iterator[memoryview]:
        """Runs of whole lines. Each is overwritten by the next."""
        subjects = [
            (None, numbers(batch, name)) if name == BASKET else item_lists(batch, name)
            for name in self._subjects
        ]
        row = 0
        while row < len(batch):
            row, size = self._kernel.write(subjects, batch, row, self._buffer)
            if size:
                yield self._buffer[:size]
            else:
                self._buffer = self._allocate(2 * len(self._buffer))


@cache
def _power_table() -> bytes:
    table: bytes = formats.power_table()
    return table

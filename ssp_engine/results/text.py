"""Writes CSV, JSON Lines and FIMI. While the query goes on, other threads format its batches in turn."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, islice
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.measures import MEASURES
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError
from ssp_engine.kernels import formats
from ssp_engine.memory import KIB, MIB, machine
from ssp_engine.results.columns import BASKET, ITEM, Columns, item_lists, numbers
from ssp_engine.results.dialects import DIALECTS
from ssp_engine.results.labels import Labels
from ssp_engine.results.writer import Sink, Writer

PURPOSE = "formatting the results"
# A lane's memory is half for its lines and half for the tails that it keeps. The most holds a whole
# batch of the longest ordinary lines, so that a lane seldom waits for its turn with rows left to do.
LEAST_LANE_MEMORY = 256 * KIB
MOST_LANE_MEMORY = 12 * MIB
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
            lanes = self._lanes(scope) if len(first) > 1 else [self._lane(LEAST_LANE_MEMORY, scope)]
            if len(lanes) > 1:
                _write_on_threads(chain(first, pending), lanes, sink)
                return
            for batch in chain(first, pending):
                for lines in lanes[0].lines_of(batch):
                    sink(lines)

    def _checked(self, batch: RuleBatch) -> RuleBatch:
        for column in self.columns.of_items:
            if refused := self._labels[column].refused:
                for item in filter(refused.__getitem__, item_lists(batch, column).items):
                    raise UsageError(
                        f"FIMI cannot carry the item {self.tree.items.name_of(item)!r}, as its lines are "
                        "plain names with blanks between them. Use the format csv, jsonl or parquet."
                    )
        return batch

    def _lanes(self, scope: ExitStack) -> "list[Lane]":
        spare = self.tree.memory.available // 2  # the query may want more as it goes
        count = min(machine.available_cores(), MOST_LANES, spare // (3 * BATCH_MEMORY))
        if count < 2 or machine.available_address_space() is not None:  # threads take much of it
            count = 1
        scope.enter_context(self.tree.memory.reserve(2 * (count - 1) * BATCH_MEMORY, PURPOSE))
        size = max(LEAST_LANE_MEMORY, min(MOST_LANE_MEMORY, spare // count - 2 * BATCH_MEMORY))
        return [self._lane(size, scope) for _ in range(count)]

    def _lane(self, size: int, scope: ExitStack) -> "Lane":
        def allocate(size: int) -> memoryview:
            return scope.enter_context(self.tree.memory.allocate(size, PURPOSE)).view

        joints, subjects = self._dialect.joints(), self.columns.subjects
        tails = formats.Tails(
            formats.packed_pieces([*joints[len(subjects) :], self._dialect.infinity]),
            bytes(map(MEASURES.index, self.columns.measures)),
            self.tree.manifest.transactions,
            _power_table(),
            allocate(size // 2),
        )
        layouts = [
            (formats.packed_pieces([joint, self._dialect.separator]), labels.text, labels.ends, labels.slots)
            for joint, labels in zip(joints, self._labels.values(), strict=False)
        ]
        return Lane(formats.LineWriter(layouts, tails), subjects, allocate(size // 2), allocate)


class Lane:
    """What one thread formats with."""

    def __init__(self, kernel: Any, subjects: tuple[str, ...], buffer: memoryview, allocate: Any) -> None:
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


def _write_on_threads(batches: Iterable[RuleBatch], lanes: list[Lane], sink: Sink) -> None:
    """A job formats at once, and writes when the job before it has. So a failure reaches all later jobs."""
    from concurrent.futures import Future, ThreadPoolExecutor

    idle = deque(lanes)

    def job(batch: RuleBatch, before: Future[None] | None) -> None:
        lane = idle.pop()
        try:
            for lines in lane.lines_of(batch):
                if before is not None:
                    before.result()
                sink(lines)
        finally:
            idle.append(lane)

    jobs: deque[Future[None]] = deque()
    pool = ThreadPoolExecutor(len(lanes))
    try:
        for batch in batches:
            jobs.append(pool.submit(job, batch, jobs[-1] if jobs else None))
            if len(jobs) >= 2 * len(lanes):
                jobs.popleft().result()
        jobs[-1].result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _power_table() -> bytes:
    table: bytes = formats.power_table()
    return table

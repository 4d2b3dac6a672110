"""The active stack: the conditional databases that wait at every level, and the order they spill in."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from ssp_engine.memory import MIB
from ssp_engine.search.level import Level, Queue
from ssp_storage.spool import Spool, SpoolArea

# A spill frees at least this share of what waits in memory, so that it serves the work ahead and not one row.
SPILL_SHARE = 1 / 4
# During delivery a spill is written in steps of this size, as the other threads wait for each.
SPILL_STEP = 1 * MIB


class ActiveStack:
    def __init__(self, area: SpoolArea) -> None:
        self.area = area
        self.levels: list[Level] = []
        self._bytes_ahead = 0
        self._chosen: deque[Spool] = deque()  # for a spill that is under way

    @contextmanager
    def expecting(self, size: int) -> Iterator[None]:
        """Within the block, a spill makes room for so many bytes of rows, a step at a time."""
        self._bytes_ahead = size
        try:
            yield
        finally:
            self._bytes_ahead, self._chosen = 0, deque()

    @contextmanager
    def pushed(self, level: Level) -> Iterator[None]:
        self.levels = [*self.levels, level]
        try:
            yield
        finally:
            self.levels = self.levels[:-1]

    def new_queues(self, ranges: list[range]) -> list[Queue]:
        return [Queue(keys, self.area.spool()) for keys in ranges]

    def spill_order(self) -> Iterator[Spool]:
        """What will be needed last goes first: bottom to top, and right to left."""
        for level in self.levels:
            yield from (queue.spool for queue in reversed(level.queues))
            yield from (part for part in level.source.parts if isinstance(part, Spool))

    def reclaim(self, wanted: int) -> int:
        """The memory manager calls this when a reservation does not fit."""
        with self.area.lock:
            ahead = max(wanted, self._bytes_ahead, int(self.area.resident_bytes * SPILL_SHARE))
            if self._bytes_ahead:
                return self.area.spill(self._next_step(max(wanted, SPILL_STEP), ahead), ahead)
            return self.area.spill(self.spill_order(), ahead)

    def _next_step(self, size: int, ahead: int) -> list[Spool]:
        step = _take(self._chosen, size)
        if missing := max(0, size - sum(spool.resident_bytes for spool in step)):
            self._chosen = deque(_take(deque(each for each in self.spill_order() if each not in step), ahead))
            step += _take(self._chosen, missing)
        return step

    def spill_queues(self, queues: list[Queue]) -> None:
        self.area.spill((queue.spool for queue in reversed(queues)), self.area.resident_bytes)


def _take(spools: deque[Spool], size: int) -> list[Spool]:
    """Removes the first spools, until they have `size` bytes in memory or none is left."""
    taken = []
    while spools and size > 0:
        taken.append(spools.popleft())
        size -= taken[-1].resident_bytes
    return taken

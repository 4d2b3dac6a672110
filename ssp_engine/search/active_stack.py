"""The active stack: the conditional databases that wait at every level, and the order they spill in."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssp_engine.search.level import Level, Queue
from ssp_storage.spool import Spool, SpoolArea

# A spill frees at least this share of what waits in memory, so that it serves the work ahead and not one row.
SPILL_SHARE = 1 / 4


class ActiveStack:
    def __init__(self, area: SpoolArea) -> None:
        self.area = area
        self.levels: list[Level] = []
        self.bytes_ahead = 0  # of rows that are known to be on their way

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
        ahead = max(self.bytes_ahead, int(self.area.resident_bytes * SPILL_SHARE))
        return self.area.spill(self.spill_order(), max(wanted, ahead))

    def spill_queues(self, queues: list[Queue]) -> None:
        self.area.spill((queue.spool for queue in reversed(queues)), self.area.resident_bytes)

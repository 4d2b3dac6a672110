"""The external partitioner: splits records by the hash of their names, until each part fits a grouper."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing

from ssp_engine.errors import MemoryBudgetError
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import parse
from ssp_engine.memory import KIB, MIB
from ssp_engine.readers.plan import PADDING
from ssp_engine.resources import Resources
from ssp_storage.blocks import Blocks, batches, read_batch
from ssp_storage.spool import Spool, SpoolArea

MAX_PARTS = 512
_MAX_DEPTH = 12
OUTER_SEED = _MAX_DEPTH + 1  # the seed of any other split is its depth
_PART_BYTES = 4 * MIB  # its names and lines then stay in the processor's cache
_GROUPING_COST = 6  # a grouper's bytes for each byte of records, at worst
_SPOOL_BYTES = 32 * KIB  # with less memory than this for each spool, spills are too small to be quick


def size_of(blocks: Blocks) -> int:
    return sum(blocks.block_sizes)


class BatchReader:
    """One thread's buffer for batches of records."""

    def __init__(self, space: parse.Workspace) -> None:
        self._space = space
        self._buffer: memoryview = space.allocate(0)

    def read(self, blocks: Blocks, batch: range) -> tuple[memoryview, int]:
        size = sum(blocks.block_sizes[index] for index in batch)
        if len(self._buffer) < size + PADDING:
            self._buffer = self._space.enlarge(self._buffer, size + size // 4 + PADDING)
        read_batch(blocks, batch, self._buffer)
        return self._buffer, size


class Partitioner:
    """`limit` is the memory of one grouper. Parts wait in spools, which spill when memory is short."""

    def __init__(self, resources: Resources, limit: int, threads: int) -> None:
        self._resources = resources
        self._threads = threads
        self._part_bytes = min(_PART_BYTES, limit // _GROUPING_COST)
        self._batch_bytes = min(2 * MIB, limit // 4)
        self._max_parts = max(16, min(MAX_PARTS, threads * limit // _SPOOL_BYTES))
        self._area: SpoolArea | None = None
        self._spools: set[Spool] = set()
        self._opening = threading.Lock()
        self._space = ExitStack()

    def part_count(self, records: Blocks) -> int:
        return min(self._max_parts, -(-size_of(records) // self._part_bytes))

    def split(
        self, records: Blocks, wanted: Sequence[bool], report: Callable[[float], None], seed: int = 0
    ) -> Sequence[Blocks]:
        """The first split, on all threads. Parts that are not wanted come back empty.

        Parts that another partitioner will split again need a `seed` of their own: `OUTER_SEED`.
        """
        if len(wanted) == 1:
            return [records]
        parts = self._new_spools(len(wanted))

        def reported() -> Iterator[range]:
            for batch in batches(records, self._batch_bytes):
                report(batch.start / len(records.block_sizes))
                yield batch

        self._resources.share_out(
            reported(), lambda jobs: self._scatter(records, jobs, parts, bytes(wanted), seed), self._threads
        )
        return parts

    def consume(self, part: Blocks, group: Callable[[Blocks], None], depth: int = 1) -> None:
        """Calls `group` on the part, or on the pieces of one that is too large for it, and frees it."""
        pieces: list[Spool] = []
        try:
            group(part)
        except parse.PartTooLarge:
            if depth == _MAX_DEPTH:
                raise MemoryBudgetError(
                    "The memory budget is too small for the largest basket. Check --transaction-col, "
                    "or give twice the --memory."
                ) from None
            pieces = self._new_spools(max(4, self.part_count(part)))
            self._scatter(part, batches(part, self._batch_bytes), pieces, b"\1" * len(pieces), depth)
        if isinstance(part, Spool) and self._area is not None:
            with self._area.lock:
                self._spools.discard(part)
                part.clear()
        for piece in pieces:
            self.consume(piece, group, depth + 1)

    def close(self) -> None:
        self._space.close()

    def _scatter(
        self, records: Blocks, jobs: Iterable[range], parts: list[Spool], wanted: bytes, seed: int
    ) -> None:
        assert self._area is not None
        with closing(parse.Workspace(self._resources.memory, "grouping")) as space:
            reader, scatterer = BatchReader(space), parse.Scatterer(space)
            for batch in jobs:
                self._resources.control.check()
                self._area.scatter(*scatterer.scatter(*reader.read(records, batch), wanted, seed), parts)
                self._resources.memory.reconcile()

    def _new_spools(self, count: int) -> list[Spool]:
        with self._opening:
            if self._area is None:
                self._area = self._space.enter_context(self._resources.spool_area("input-parts"))
                self._space.enter_context(self._resources.memory.reclaiming(self._spill))
        with self._area.lock:
            spools = [self._area.spool() for _ in range(count)]
            self._spools.update(spools)
        return spools

    def _spill(self, wanted: int) -> int:
        """The fullest spools go first, which makes the fewest blocks."""
        assert self._area is not None
        with self._area.lock:
            fullest = sorted(self._spools, key=lambda spool: -spool.resident_bytes)
            return self._area.spill(fullest, max(wanted, MIB))

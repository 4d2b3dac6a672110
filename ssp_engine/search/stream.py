"""Brings a source's rows into memory: all at once, or in batches on one thread or many."""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing

from ssp_engine.kernels import search as kernels
from ssp_engine.memory import KIB
from ssp_engine.search.allowance import MAX_BATCH, Allowance
from ssp_engine.search.context import Context
from ssp_engine.search.level import Node, Source
from ssp_storage.blocks import Blocks, batches, read_batch

READ_BYTES = 256 * KIB
# A long pass pauses this often, so that what it has done can be kept.
STINT_SECONDS = 4.0

Read = tuple[Blocks, range]  # some neighbouring blocks
Batches = Iterator["kernels.RowBuffer"]


class Stream:
    def __init__(
        self, context: Context, node: Node, source: Source, allowance: Allowance | None = None
    ) -> None:
        self.context = context
        self.node = node
        self.source = source
        self.allowance = allowance or context.allowance(node)
        self._size = sum(sum(part.block_sizes) for part in source.parts)
        self._largest_block = max((max(part.block_sizes, default=0) for part in source.parts), default=0)
        self._first_block = 0
        self._deadline = math.inf
        self.next_block = 0

    @property
    def has_ended(self) -> bool:
        return self.next_block == len(self.source.parts[0].block_sizes)

    def stints(self, first_block: int) -> Iterator[None]:
        """For a source of one part. In each turn `share` goes on for a few seconds, up to `next_block`."""
        self.next_block = first_block
        while not self.has_ended:
            self._first_block, self._deadline = self.next_block, time.monotonic() + STINT_SECONDS
            yield

    def whole(self, buffer: memoryview) -> kernels.RowBuffer:
        """All the rows, in a buffer of at least `buffer_size` bytes. Any more is room to work in."""
        (rows,) = self._fill(self._row_buffer(buffer, self.source.load), self._reads(None))
        return rows

    def buffer_size(self, load: int) -> int:
        """Beyond the load come an index's starts, or the longest row while it is unpacked."""
        longest_row = min(self._largest_block // 2, len(self.source.key_map or ()))
        return self._capacity(load) + 4 * max(longest_row, self.node.width) + 4 * KIB

    def share(
        self,
        work: Callable[[Batches], None],
        progress: Callable[[float], None] | None = None,
        threads: int | None = None,
        batch: int = MAX_BATCH,
    ) -> None:
        """Runs `work` on each thread, over that thread's share of the batches."""

        def own_share(own_reads: Iterator[Read]) -> None:
            load = min(self.source.load, self.allowance.batch, batch)
            with (
                self.context.resources.memory.allocate(self.buffer_size(load), "a batch of rows") as buffer,
                closing(self._fill(self._row_buffer(buffer.view, load), own_reads)) as filled,
            ):
                work(filled)

        threads = max(1, min(threads or self.allowance.threads, -(-self._size // READ_BYTES)))
        self.context.resources.share_out(self._reads(progress), own_share, threads)

    def _reads(self, progress: Callable[[float], None] | None) -> Iterator[Read]:
        for part in self.source.parts:
            for batch in batches(part, READ_BYTES, self._first_block):
                if progress:
                    progress(batch.start / len(part.block_sizes))
                yield part, batch
                if time.monotonic() >= self._deadline:
                    self.next_block = batch.stop
                    return
            self.next_block = len(part.block_sizes)

    def _capacity(self, load: int) -> int:
        return max(load, kernels.total_load(1, self.node.width))

    def _row_buffer(self, buffer: memoryview, load: int) -> kernels.RowBuffer:
        source = self.source
        return kernels.RowBuffer(buffer, self._capacity(load), source.key_map, source.required, source.owned)

    def _fill(self, rows: kernels.RowBuffer, reads: Iterable[Read]) -> Generator[kernels.RowBuffer]:
        """Gives the buffer each time it is full, and at the end. It is emptied only if more rows follow."""
        resources = self.context.resources
        size = min(self._size, max(READ_BYTES, self._largest_block))
        with resources.memory.allocate(size, "reading rows") as buffer:
            buffer.prepare(size)
            for part, batch in reads:
                resources.control.check()
                block = read_batch(part, batch, buffer.view)
                while block := block[rows.append(block) :]:
                    yield rows
                    rows.clear()
        yield rows

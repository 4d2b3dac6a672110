"""What every readable run of blocks offers, and how to read one in batches."""

import mmap
from collections.abc import Iterator, Sequence
from typing import Protocol


class Blocks(Protocol):
    """Blocks of bytes that any thread may read, in any order, as often as it likes."""

    @property
    def block_sizes(self) -> Sequence[int]: ...

    def read_block(self, index: int, into: memoryview) -> None:
        """Fills `into`, which has exactly the block's size."""


def batches(blocks: Blocks, limit: int, first: int = 0) -> Iterator[range]:
    """Groups blocks from `first` on, up to `limit` bytes. A larger block is a batch of its own."""
    size = 0
    for index, block_size in enumerate(blocks.block_sizes[first:], first):
        if size and size + block_size > limit:
            yield range(first, index)
            first, size = index, 0
        size += block_size
    if size:
        yield range(first, len(blocks.block_sizes))


def read_batch(blocks: Blocks, batch: range, buffer: memoryview) -> memoryview:
    """The batch's blocks, joined at the start of `buffer`."""
    filled = 0
    for index in batch:
        size = blocks.block_sizes[index]
        blocks.read_block(index, buffer[filled : filled + size])
        filled += size
    return buffer[:filled]


def in_whole_pages(size: int) -> int:
    """What so many bytes of a mapping take of the memory."""
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE

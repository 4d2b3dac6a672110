"""Loads a partition into memory: as rows, or as merged words if the level is narrow enough."""

import threading

from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.memory import MIB
from ssp_engine.search.context import Context
from ssp_engine.search.level import Node, Source
from ssp_engine.search.stream import Batches, Stream

ADAPTIVE = -1
REPRESENTATION = ADAPTIVE  # tests name one of kernels/search/frame.py instead
WORD_BITS = 64
# Rows only pass through a batch on their way to words, so a small one does, and stays in cache.
WORD_BATCH = 1 * MIB


def streamed_partition(context: Context, node: Node, keep: ExitStack) -> kernels.Partition:
    """A partition that has its columns and no rows. Like the others, it lasts as long as `keep`."""
    buffer = context.resources.memory.allocate(
        kernels.partition_overhead(node.width), "a partition's columns"
    )
    view = keep.enter_context(buffer).view
    return kernels.Partition(view, node, context.min_count, REPRESENTATION, context.options.looks_ahead)


def partition_size(stream: Stream) -> int:
    """With room to rebuild the rows in a denser representation, which costs nothing if it is not touched."""
    source = stream.source
    spare = 0 if source.owned else max(0, min(source.load + MIB, stream.allowance.partition - source.load))
    return stream.buffer_size(source.load) + spare


def load_rows(stream: Stream, keys: range, buffer: memoryview, keep: ExitStack) -> kernels.Partition:
    partition = streamed_partition(stream.context, stream.node, keep)
    partition.hold(stream.whole(buffer), keys.start, keys.stop)
    return partition


def load_words(context: Context, node: Node, source: Source, keep: ExitStack) -> kernels.Partition | None:
    """All of a level as bit rows, which take a fraction of the rows' load. None if they do not fit either."""
    if node.width > WORD_BITS or REPRESENTATION != ADAPTIVE:
        return None
    allowance = context.allowance(node)
    stream = Stream(context, node, source, allowance)
    lock = threading.Lock()
    with ExitStack() as held:
        partition = streamed_partition(context, node, held)
        size = min(allowance.partition, 2 * source.load) + kernels.words_overhead()
        buffer = held.enter_context(context.resources.memory.allocate(size, "bit rows"))
        partition.begin_words(buffer.view)

        def add(batches: Batches) -> None:
            for batch in batches:
                with lock:
                    if not partition.add_words(batch):
                        return

        stream.share(add, batch=WORD_BATCH)
        if (in_use := partition.finish_words()) is None:
            return None
        buffer.shrink(in_use)
        keep.enter_context(held.pop_all())
        return partition

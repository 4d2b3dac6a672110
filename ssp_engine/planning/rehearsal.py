"""Makes the search's own passes over some rows, up to the point where it would begin to mine."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from ssp_engine.coded_input import CodedInput
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.resources import Resources
from ssp_engine.search.active_stack import ActiveStack
from ssp_engine.search.context import Context
from ssp_engine.search.delivery import plan_delivery
from ssp_engine.search.ledger import Ledger
from ssp_engine.search.level import Level, Node, even_ranges, root_level, source_of
from ssp_engine.search.loading import load_rows, load_words, partition_size
from ssp_engine.search.miner import Miner
from ssp_engine.search.options import SearchOptions
from ssp_engine.search.routing import route
from ssp_engine.search.stream import Stream

STRIPS = 256
MOST_ARENA = 1 << 29

Loader = Callable[[range], "kernels.Partition | None"]


class Stage(NamedTuple):
    """The root's entries in strips of ranks, ready to be mined in any order."""

    strips: list[range]
    driver_for: Callable[[range], kernels.Driver | None]  # None if the strip's rows do not fit in memory
    seconds: float  # that the passes took
    delivered_bytes: int


class _RoomyMiner(Miner):
    """A scout cannot start again in a larger arena, so this one has its largest from the start."""

    def __init__(self, context: Context, node: Node, keep: ExitStack) -> None:
        allowance = context.allowance(node)
        super().__init__(context, node, min(MOST_ARENA, allowance.arena * allowance.threads), keep)
        while self._grow_arena():
            pass


@contextmanager
def rehearsing(
    coded: CodedInput, options: SearchOptions, resources: Resources, *, may_deliver: bool
) -> Iterator[Stage | None]:
    """None if the rows could only be pushed right, which allows no order but left to right."""
    memory, started = resources.memory, time.monotonic()
    with ExitStack() as keep:
        keep.enter_context(memory.reserve(8 * len(coded.item_of_code) + 40 * len(coded.frequent), "planning"))
        root = root_level(coded)
        ledger = Ledger(resources, resources.scratch / "tree", root.node, [])
        keep.enter_context(closing(ledger.pages))
        stack = ActiveStack(keep.enter_context(resources.spool_area("spill")))
        keep.enter_context(stack.pushed(root))
        keep.enter_context(memory.reclaiming(stack.reclaim))
        context = Context(options, coded.min_count, resources, stack, ledger)
        parts = min(STRIPS, context.allowance(root.node).queues // 2)
        strips = even_ranges(range(root.node.width), map(math.sqrt, root.node.counts), parts)
        load = (
            _as_words(context, root, keep)
            or (_delivered(context, root, strips, keep) if may_deliver else None)
            or _as_they_lie(context, root, keep)
        )
        if load is None:
            yield None
            return
        seconds, miner = time.monotonic() - started, _RoomyMiner(context, root.node, keep)
        delivered = sum(sum(queue.spool.block_sizes) for queue in root.queues)

        def driver_for(strip: range) -> kernels.Driver | None:
            return miner.attach(partition) if (partition := load(strip)) else None

        yield Stage(strips, driver_for, seconds, delivered)


def _as_words(context: Context, root: Level, keep: ExitStack) -> Loader | None:
    partition = load_words(context, root.node, root.source, keep)
    return (lambda _: partition) if partition else None


def _as_they_lie(context: Context, root: Level, keep: ExitStack) -> Loader | None:
    stream = Stream(context, root.node, root.source)
    if root.source.load > stream.allowance.partition:
        return None
    buffer = keep.enter_context(context.resources.memory.allocate(partition_size(stream), "planning"))
    partition = load_rows(stream, range(root.node.width), buffer.view, keep)
    return lambda _: partition


def _delivered(context: Context, root: Level, strips: list[range], keep: ExitStack) -> Loader | None:
    with ExitStack() as pairs:
        delivery = plan_delivery(context, root, [range(root.node.width)], pairs)
        if delivery is None:
            return None
        root.queues = context.stack.new_queues(strips)
        route(
            Stream(context, root.node, root.source.keeping(delivery.paired)), root.queues, delivery.configure
        )
    allowance = context.allowance(root.node)
    streams = {
        queue.keys: Stream(context, root.node, source_of([queue], owned=True), allowance)
        for queue in root.queues
        if queue.load <= allowance.partition
    }
    size = max(map(partition_size, streams.values()), default=0)
    buffer = keep.enter_context(context.resources.memory.allocate(size, "planning"))
    loaded = keep.enter_context(ExitStack())

    def load(strip: range) -> kernels.Partition | None:
        loaded.close()
        return load_rows(streams[strip], strip, buffer.view, loaded) if strip in streams else None

    return load

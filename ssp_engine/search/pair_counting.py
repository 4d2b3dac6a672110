"""Counts a level's pairs, in as many tiles of the triangular matrix as the memory calls for."""

import threading
from array import array
from bisect import bisect
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import accumulate

from ssp_engine.kernels import search as kernels
from ssp_engine.search.allowance import Allowance
from ssp_engine.search.context import Context
from ssp_engine.search.level import NO_KEY, Level, Node, Source, even_ranges
from ssp_engine.search.stream import Batches, Stream

# Of the memory for pairs, the share for the frequent ones. Their lists later take as much again.
FREQUENT_PAIRS_SHARE = 1 / 8
# Threads share a tile, and lock one stripe of its keys at a time. With this many each they rarely meet.
STRIPES_PER_THREAD = 8


def counter_bytes(width: int, keys: range) -> int:
    return 4 * int(kernels.pairs_before(width, keys.start, keys.stop))


def counter_room(allowance: Allowance, width: int) -> int:
    return max(4 * width, int(allowance.pairs * (1 - FREQUENT_PAIRS_SHARE)))


def tiles_of(width: int, room: int) -> list[range]:
    tiles: list[range] = []
    first = 0
    while first < width:
        size = bisect(
            range(first + 1, width + 1), room, key=lambda last: counter_bytes(width, range(first, last))
        )
        tiles.append(range(first, first + size))
        first += size
    return tiles


def pair_work(node: Node) -> list[float]:
    """For each key, about how many pairs its rows have with later keys."""
    later = accumulate(reversed(node.counts), initial=0)
    return [count * after / node.count for count, after in zip(reversed(node.counts), later, strict=False)][
        ::-1
    ]


def find_partners(context: Context, level: Level, keep: ExitStack) -> "kernels.Partners | None":
    """Each key's frequent partners, in memory that lasts as long as `keep`. None if they are too many."""
    node, memory = level.node, context.resources.memory
    allowance = context.allowance(node)
    tiles = tiles_of(node.width, counter_room(allowance, node.width))
    most_pairs = min(
        2 * counter_bytes(node.width, range(node.width)), int(allowance.pairs * FREQUENT_PAIRS_SHARE)
    )
    overhead = keep.enter_context(memory.allocate(kernels.partners_overhead(node.width), "frequent pairs"))
    partners = kernels.Partners(overhead.view, node.width, context.min_count)
    with memory.allocate(most_pairs, "frequent pairs") as pairs:
        filled = 0
        for done, keys in enumerate(tiles):
            with memory.allocate(counter_bytes(node.width, keys), "counting pairs") as counters:
                open_tile = partial(
                    kernels.PairTile, counters.view, node.width, keys.start, keys.stop, node.count
                )
                stream = Stream(context, node, _from_key(level, keys.start), allowance)
                stream.share(
                    _counter(stream, keys, open_tile),
                    context.reporter(node, "counting pairs", done, len(tiles)),
                )
                found = partners.gather(open_tile(), pairs.view[filled:])
            if found < 0:
                return None
            filled += found
        lists = keep.enter_context(memory.allocate(filled, "frequent pairs"))
        partners.list_by_key(pairs.view[:filled], lists.view)
    return partners


def _from_key(level: Level, first: int) -> Source:
    """The level's rows without the keys before `first`."""
    if not first:
        return level.source
    keys = level.source.key_map or range(level.node.width)
    return level.source._replace(key_map=array("I", (key if key >= first else NO_KEY for key in keys)))


def _counter(
    stream: Stream, keys: range, open_tile: Callable[[], "kernels.PairTile"]
) -> Callable[[Batches], None]:
    work = pair_work(stream.node)[keys.start : keys.stop]
    stripes = even_ranges(keys, work, STRIPES_PER_THREAD * stream.allowance.threads)
    locks = [threading.Lock() for _ in stripes]

    def count(batches: Batches) -> None:
        tile = open_tile()
        for batch in batches:
            tile.begin(batch)
            for stripe, lock in zip(reversed(stripes), locks, strict=True):
                stream.context.resources.control.check()
                with lock:
                    tile.count(stripe.start, stripe.stop)

    return count

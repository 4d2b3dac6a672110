"""Counts a level's pairs, in as many tiles of the triangular matrix as the memory calls for."""

import threading
import time
from array import array
from bisect import bisect
from collections.abc import Callable, Generator
from itertools import accumulate

from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.memory import MIB
from ssp_engine.search.context import Context
from ssp_engine.search.kept_pairs import KeptPairs
from ssp_engine.search.level import Level, Node, Source, even_ranges
from ssp_engine.search.stream import Batches, Stream

# Of the memory for pairs, the share for the frequent ones. Their lists later take as much again.
FREQUENT_PAIRS_SHARE = 1 / 16
# Threads share a tile, and lock one stripe of its keys at a time. With this many each they rarely meet.
STRIPES_PER_THREAD = 8
# Each batch goes through all the counters. Where those are few, it is better small enough to stay in cache.
CACHED_BATCH = 6 * MIB
# Counting that was quicker than this is not worth keeping for a resumed run.
WORTH_KEEPING_SECONDS = 1.0


def counter_starts(node: Node) -> array[int]:
    """Where each key's counters start in the whole matrix, and then its size."""
    sizes = map(kernels.counters_size, node.counts, reversed(range(node.width)), strict=True)
    return array("q", accumulate(sizes, initial=0))


class PairCounting:
    """The matrix is its tiles' counters one after another, wherever the tiles are cut."""

    def __init__(self, context: Context, level: Level) -> None:
        self._context = context
        self._level = level
        self._node = node = level.node
        self._allowance = context.allowance(node)
        self._starts = counter_starts(node)
        self._tile_room = max(8 * node.width, int(self._allowance.pairs * (1 - FREQUENT_PAIRS_SHARE)))
        self.pairs_room = min(4 * node.width**2, int(self._allowance.pairs * FREQUENT_PAIRS_SHARE))
        self.matrix_size = self._starts[-1]
        self.least_tiles = -(-self.matrix_size // self._tile_room)

    def find_partners(self, keep: ExitStack) -> kernels.Partners | None:
        """Each key's frequent partners, in memory that lasts as long as `keep`. None if they are too many."""
        context, width, memory = self._context, self._node.width, self._context.resources.memory
        pairings = keep.enter_context(memory.allocate(kernels.partners_overhead(width), "frequent pairs"))
        partners = kernels.Partners(pairings.view, width, context.min_count)
        with memory.allocate(self.pairs_room, "frequent pairs") as pairs:
            kept = KeptPairs(context, self._node, pairings.view, pairs.view)
            started = time.monotonic()
            while kept.next_key < width:
                keys = self._next_tile(kept)
                with memory.allocate(self._size_of(keys), "counting pairs") as counters:
                    self._count(counters.view, keys, self._level.source, kept)
                    found = partners.gather(self.open_tile(counters.view, keys), pairs.view[kept.filled :])
                if found < 0:
                    return None
                kept.finish_tile(keys, found, save=time.monotonic() - started >= WORTH_KEEPING_SECONDS)
            lists = keep.enter_context(memory.allocate(kept.filled, "frequent pairs"))
            partners.list_by_key(pairs.view[: kept.filled], lists.view)
        return partners

    def tiles(self, first: int = 0) -> Generator[tuple[range, kernels.PairTile]]:
        """Each tile from a key on, counted. It lasts until the next is asked for."""
        nothing = memoryview(bytearray())
        kept = KeptPairs(self._context, self._node, nothing, nothing)
        for keys, counters in self.empty_tiles(first):
            self._count(counters, keys, self._level.source, kept)
            yield keys, self.open_tile(counters, keys)
            kept.finish_tile(keys, 0, save=False)

    def empty_tiles(self, first: int = 0) -> Generator[tuple[range, memoryview]]:
        while first < self._node.width:
            keys = self._tile_from(first)
            with self._context.resources.memory.allocate(self._size_of(keys), "counting pairs") as counters:
                yield keys, counters.view
            first = keys.stop

    def _size_of(self, keys: range) -> int:
        return self._starts[keys.stop] - self._starts[keys.start]

    def _next_tile(self, kept: KeptPairs) -> range:
        if kept.open_tile and self._size_of(kept.open_tile) <= self._tile_room:
            return kept.open_tile
        return self._tile_from(kept.next_key)

    def _tile_from(self, first: int) -> range:
        return range(first, bisect(self._starts, self._starts[first] + self._tile_room) - 1)

    def open_tile(self, counters: memoryview, keys: range) -> kernels.PairTile:
        return kernels.PairTile(counters, keys, memoryview(self._node.counts), memoryview(self._starts))

    def _stripes(self, keys: range) -> list[range]:
        """Of like work, from the last key down: a key costs its rows, and the later keys in them."""
        node = self._node
        work = array("d", bytes(8 * node.width))
        later = 0.0
        for key in reversed(range(keys.start, node.width)):
            work[key] = node.counts[key] * (later + 4)
            later += node.counts[key] / node.count
        parts = STRIPES_PER_THREAD * self._allowance.threads
        return even_ranges(keys, work[keys.start : keys.stop], parts)[::-1]

    def _reporter(self, keys: range) -> Callable[[float], None] | None:
        """A tile stands for its share of the keys."""
        width = self._node.width
        return self._context.reporter(self._node, "counting pairs", keys.start / width, keys.stop / width)

    def count(self, counters: memoryview, keys: range, source: Source) -> None:
        """Adds the pairs of some of the level's rows to a tile's counters."""
        self._count(counters, keys, source, None)

    def _count(self, counters: memoryview, keys: range, source: Source, kept: KeptPairs | None) -> None:
        resources, node = self._context.resources, self._node
        stripes = [(stripe, threading.Lock()) for stripe in self._stripes(keys)]

        def count(batches: Batches) -> None:
            tile = self.open_tile(counters, keys)
            with resources.memory.allocate(kernels.least_tile_arena(node.width), "counting pairs") as arena:
                for batch in batches:
                    tile.begin(batch, arena.view)
                    for stripe, lock in stripes:
                        resources.control.check()
                        with lock:
                            tile.count(stripe.start, stripe.stop)

        source = source.keeping(bytes(keys.start) + b"\1" * (node.width - keys.start))
        stream = Stream(self._context, node, source, self._allowance)
        spare = (self._tile_room - len(counters)) // self._allowance.threads
        batch = min(self._allowance.least_counting_batch + spare, self._allowance.batch // 2)
        batch = min(batch, max(CACHED_BATCH, len(counters)))
        for _ in stream.stints(kept.load_counters(keys, counters) if kept else 0):
            stream.share(count, self._reporter(keys), batch=batch)
            if kept and not stream.has_ended:
                kept.save_counters(keys, counters, stream.next_block)

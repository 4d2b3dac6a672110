"""Counts a level's pairs, in as many tiles of the triangular matrix as the memory calls for."""

import threading
import time
from array import array
from bisect import bisect
from collections.abc import Callable
from contextlib import ExitStack
from itertools import accumulate

from ssp_engine.kernels import search as kernels
from ssp_engine.memory import MIB
from ssp_engine.search.context import Context
from ssp_engine.search.level import Level, even_ranges
from ssp_engine.search.stream import Batches, Stream

# Of the memory for pairs, the share for the frequent ones. Their lists later take as much again.
FREQUENT_PAIRS_SHARE = 1 / 16
# Threads share a tile, and lock one stripe of its keys at a time. With this many each they rarely meet.
STRIPES_PER_THREAD = 8
# The root's frequent pairs are kept for a resumed run if they were slow to count, and fit the least budget.
KEPT_NAME = "frequent-pairs"
WORTH_KEEPING_SECONDS = 1.0
MAX_KEPT_BYTES = 4 * MIB


class PairCounting:
    def __init__(self, context: Context, level: Level) -> None:
        self._context = context
        self._level = level
        self._node = node = level.node
        self._allowance = context.allowance(node)
        sizes = map(kernels.counters_size, node.counts, reversed(range(node.width)))
        self._starts = array("q", accumulate(sizes, initial=0))
        self._tile_room = max(8 * node.width, int(self._allowance.pairs * (1 - FREQUENT_PAIRS_SHARE)))
        self.matrix_size = self._starts[-1]
        self.least_tiles = -(-self.matrix_size // self._tile_room)

    def find_partners(self, keep: ExitStack) -> "kernels.Partners | None":
        """Each key's frequent partners, in memory that lasts as long as `keep`. None if they are too many."""
        context, width = self._context, self._node.width
        memory = context.resources.memory
        overhead = keep.enter_context(memory.allocate(kernels.partners_overhead(width), "frequent pairs"))
        partners = kernels.Partners(overhead.view, width, context.min_count)
        with ExitStack() as held:
            pairs = self._restored(overhead.view, held)
            if pairs is None:
                pairs = self._counted(partners, overhead.view, held)
            if pairs is None:
                return None
            partners.list_by_key(
                pairs, keep.enter_context(memory.allocate(len(pairs), "frequent pairs")).view
            )
        return partners

    def _counted(
        self, partners: "kernels.Partners", pairings: memoryview, held: ExitStack
    ) -> memoryview | None:
        context, node, memory = self._context, self._node, self._context.resources.memory
        started, tiles, filled = time.monotonic(), self._tiles(), 0
        room = min(4 * node.width**2, int(self._allowance.pairs * FREQUENT_PAIRS_SHARE))
        pairs = held.enter_context(memory.allocate(room, "frequent pairs")).view
        for done, keys in enumerate(tiles):
            with memory.allocate(
                self._starts[keys.stop] - self._starts[keys.start], "counting pairs"
            ) as counters:
                self._count(counters.view, keys, context.reporter(node, "counting pairs", done, len(tiles)))
                found = partners.gather(self._open_tile(counters.view, keys), pairs[filled:])
            if found < 0:
                return None
            filled += found
        if not node.path and time.monotonic() - started >= WORTH_KEEPING_SECONDS and filled <= MAX_KEPT_BYTES:
            with memory.reserve(2 * (filled + len(pairings)), "frequent pairs"):
                context.ledger.keep(KEPT_NAME, {"pairings": pairings, "pairs": pairs[:filled]})
        return pairs[:filled]

    def _restored(self, pairings: memoryview, held: ExitStack) -> memoryview | None:
        """The root's frequent pairs from an earlier attempt."""
        if self._node.path or not (saved := self._context.ledger.kept(KEPT_NAME)):
            return None
        held.enter_context(self._context.resources.memory.reserve(len(saved["pairs"]), "frequent pairs"))
        pairings[:] = saved["pairings"]
        return memoryview(saved["pairs"])

    def _tiles(self) -> list[range]:
        tiles: list[range] = []
        first = 0
        while first < self._node.width:
            tiles.append(range(first, bisect(self._starts, self._starts[first] + self._tile_room) - 1))
            first = tiles[-1].stop
        return tiles

    def _open_tile(self, counters: memoryview, keys: range) -> "kernels.PairTile":
        return kernels.PairTile(counters, keys, memoryview(self._node.counts), memoryview(self._starts))

    def _stripes(self, keys: range) -> list[range]:
        """Of like work, from the last key down: a key costs its rows, and the later keys in them."""
        node = self._node
        work = [0.0] * node.width
        later = 0.0
        for key in reversed(range(keys.start, node.width)):
            work[key] = node.counts[key] * (later + 4)
            later += node.counts[key] / node.count
        return even_ranges(keys, work[keys.start : keys.stop], STRIPES_PER_THREAD * self._allowance.threads)[
            ::-1
        ]

    def _count(self, counters: memoryview, keys: range, progress: Callable[[float], None] | None) -> None:
        resources, node = self._context.resources, self._node
        stripes = [(stripe, threading.Lock()) for stripe in self._stripes(keys)]

        def count(batches: Batches) -> None:
            tile = self._open_tile(counters, keys)
            with resources.memory.allocate(kernels.least_tile_arena(node.width), "counting pairs") as arena:
                for batch in batches:
                    tile.begin(batch, arena.view)
                    for stripe, lock in stripes:
                        resources.control.check()
                        with lock:
                            tile.count(stripe.start, stripe.stop)

        source = self._level.source.keeping(bytes(keys.start) + b"\1" * (node.width - keys.start))
        Stream(self._context, node, source, self._allowance).share(count, progress)

"""Delivery: each candidate gets only the parts of its rows that are frequent with it, merged.

This file decides whether that beats push-right, from the pair counts and before any row has moved.
"""

import math
from array import array
from bisect import bisect_left
from enum import IntEnum
from itertools import accumulate, chain
from typing import NamedTuple

from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.memory import MIB
from ssp_engine.search.allowance import Allowance
from ssp_engine.search.context import Context
from ssp_engine.search.level import Level
from ssp_engine.search.options import SearchOptions
from ssp_engine.search.pair_counting import PairCounting

# A level that fits in memory is mined as it lies if it is small enough to stay in cache, if it is so dense
# that its rows merge as they are, or if typical keys are frequent together by chance, so that little is cut.
CACHED_LOAD = 16 * MIB
DENSE_SHARE = 0.25
# Counting a tile reads the rows, which costs about this share of reading, writing and mining them.
TILE_COST = 1 / 8
# The bytes of a delivered row before its partners: its header, a weight, and its owner.
DELIVERED_ROW_BYTES = 6


class Wanted(IntEnum):
    """Which rows a key gets. One with no later partner can only show that its own entry is to be cut."""

    NO_ROWS = 0
    ROWS_WITH_CANDIDATES = 1
    ALL_ROWS = 2


class Delivery(NamedTuple):
    partners: kernels.Partners
    paired: bytearray  # for each key, whether it has a partner
    wanted: bytearray  # for each key, a `Wanted`
    volumes: array[float]  # for each key, the most bytes that it can get

    def configure(self, router: kernels.Router) -> None:
        router.deliver(self.partners, self.wanted)


def may_deliver(options: SearchOptions) -> bool:
    return options.routing == "deliver" or (options.routing == "auto" and options.strategy == "dynamic")


def choose_pair_counting(context: Context, level: Level) -> PairCounting | None:
    """None where the options rule it out, or it would cost more than it saves."""
    allowance, auto = context.allowance(level.node), context.options.routing == "auto"
    if not may_deliver(context.options) or (
        auto and _is_best_mined_as_it_lies(level, allowance, context.min_count)
    ):
        return None
    with context.stack.area.lending():
        counting = PairCounting(context, level)
    return None if auto and not _worth_counting_pairs(level, allowance, counting) else counting


def plan_delivery(
    context: Context, level: Level, unfinished: list[range], keep: ExitStack
) -> Delivery | None:
    """The delivery of the unfinished keys, or None where push-right is better or was asked for."""
    routing, allowance = context.options.routing, context.allowance(level.node)
    counting = choose_pair_counting(context, level)
    if counting is None:
        return None
    with ExitStack() as held:
        with context.stack.area.lending():
            partners = counting.find_partners(held)
        if partners is None:
            return None
        delivery = size_delivery(
            context, level, partners, unfinished, math.ceil(level.source.load / allowance.cut_batch)
        )
        if routing == "auto" and not _beats_push_right(context, level, allowance, sum(delivery.volumes)):
            return None
        keep.enter_context(held.pop_all())
        return delivery


def _row_length(level: Level) -> float:
    return sum(level.node.counts) / level.node.count


def _moves_per_row(level: Level, allowance: Allowance) -> float:
    """How many partitions push-right takes a row through, if its keys are spread evenly over them."""
    share = min(0.99, allowance.partition / level.source.load)
    return max(1, _row_length(level) * share / -math.log1p(-share))


def _is_best_mined_as_it_lies(level: Level, allowance: Allowance, min_count: int) -> bool:
    return level.source.load <= allowance.partition and (
        level.source.load <= CACHED_LOAD
        or _row_length(level) >= DENSE_SHARE * level.node.width
        or _typical_count(level) ** 2 >= min_count * level.node.count
    )


def _typical_count(level: Level) -> int:
    """Half of the rows' keys are at least this common."""
    counts = sorted(level.node.counts)
    return counts[bisect_left(list(accumulate(counts)), sum(counts) // 2)]


def _worth_counting_pairs(level: Level, allowance: Allowance, counting: PairCounting) -> bool:
    if level.source.load > allowance.partition:
        return counting.least_tiles * TILE_COST <= _moves_per_row(level, allowance)
    # Going through the counters must cost less than going through the rows' pairs.
    return counting.least_tiles == 1 and counting.matrix_size <= level.source.load * _row_length(level) / 4


def size_delivery(
    context: Context, level: Level, partners: kernels.Partners, unfinished: list[range], batches: int
) -> Delivery:
    """`batches` is the number of lots in which the rows will be cut and merged."""
    node, maximal = level.node, context.options.looks_ahead
    # Below 1 where rows are weighted.
    rows_per_basket = min(1, level.source.load / node.count / kernels.total_load(1, int(_row_length(level))))
    wanted, volumes = bytearray(node.width), array("d", bytes(8 * node.width))
    for key in chain.from_iterable(unfinished):
        all_partners, later_partners, pair_total, highest = partners.pairing(key)
        may_be_cut = highest == node.counts[key] or (maximal and all_partners and not later_partners)
        if later_partners or may_be_cut:
            wanted[key] = Wanted.ALL_ROWS if may_be_cut else Wanted.ROWS_WITH_CANDIDATES
            # Each batch merges its rows into at most one for each subset of the candidates.
            rows = min(node.counts[key], pair_total + batches) * rows_per_basket
            rows = min(rows, batches << min(40, all_partners if maximal else later_partners))
            keys = min(pair_total * rows_per_basket, rows * all_partners)
            volumes[key] = DELIVERED_ROW_BYTES * rows + 2 * keys
    paired = bytearray(bool(partners.pairing(key)[0]) for key in range(node.width))
    return Delivery(partners, paired, wanted, volumes)


def _beats_push_right(context: Context, level: Level, allowance: Allowance, volume: float) -> bool:
    packed = level.source.load / 4
    if level.source.load <= allowance.partition:
        # Nothing need move, so delivery must not spill, and must shrink what each entry's count reads.
        return volume <= min(allowance.room / 4, packed * _row_length(level))
    # Push-right needs room for the packed rows once, so a delivery no larger is no worse for the disk.
    disk_room = context.resources.disk.room(context.resources.scratch)
    return volume < packed * _moves_per_row(level, allowance) and volume <= max(packed, disk_room)

"""From what was found in a sample to what the whole run would take."""

import math
from typing import NamedTuple

from ssp_engine.coded_input import CodedInput
from ssp_engine.memory import machine
from ssp_engine.planning.sounding import Sounding
from ssp_engine.resources import Resources
from ssp_engine.search.options import SearchOptions
from ssp_storage.pages import PAGE_SIZE

STANDARD_ERRORS = 2.5
# A sample of the rows with a threshold of m can have 1 + SHORTFALL / sqrt(m) times too few itemsets, and a
# third of that too many. Quest data with long patterns comes near both; real logs stay well within them.
SHORTFALL = 30
# A sample with both a lower rate and a lower threshold can fall short by any amount.
THIN_RATE, THIN_COUNT = 0.7, 16
# Rows merge below the root, so the work there grows with a power of their number, between 0 and 1.
DEEP_POWERS = (0, 0.5, 1)
TIME_MARGIN = 1.6  # from one run to the next, and for threads that wait
TREE_MARGIN, REST_MARGIN = 1.06, 1.3  # links and pages are not all counted, and rare names are not read
MANIFEST_BYTES = 1000
BYTES_AN_ITEM = 20  # in the store, besides its name
LARGEST = 1e30


class Range(NamedTuple):
    low: float
    high: float


class Estimate(NamedTuple):
    """What `mine` would find and cost at one threshold."""

    min_count: int
    support: float
    frequent_items: int
    closed_itemsets: int
    closed_itemsets_range: Range
    store_bytes: int
    store_bytes_range: Range
    scratch_bytes: int
    scratch_bytes_range: Range
    seconds: float
    seconds_range: Range
    exact: bool  # the itemsets were counted
    lower_bound: bool  # the figures may be too low by any amount

    def at_least(self, higher: Estimate) -> Estimate:
        """No figure is less than at a higher threshold."""
        figures = ["closed_itemsets", "store_bytes", "scratch_bytes", "seconds"]
        raised = [name for name in figures if getattr(higher, name) > getattr(self, name)]
        return self._replace(
            **{key: getattr(higher, key) for name in raised for key in (name, f"{name}_range")}
        )


class _Spread(NamedTuple):
    low: float
    likely: float
    high: float

    def times(self, other: _Spread) -> _Spread:
        return _Spread(*(min(LARGEST, mine * theirs) for mine, theirs in zip(self, other, strict=True)))

    def plus(self, other: _Spread) -> _Spread:
        return _Spread(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def whole(self) -> tuple[int, Range]:
        return round(self.likely), Range(round(self.low), round(self.high))

    def to_a_millisecond(self) -> tuple[float, Range]:
        return round(self.likely, 3), Range(round(self.low, 3), round(self.high, 3))


def _about(value: float, factor: float = 1) -> _Spread:
    return _Spread(value / factor, value, value * factor)


def estimate_from(
    sounding: Sounding,
    coded: CodedInput,
    options: SearchOptions,
    resources: Resources,
    reading_seconds: float,
) -> Estimate:
    total, scale = sounding.total, sounding.scale
    shortfall = SHORTFALL * math.sqrt((1 - scale.rate) / scale.min_count)
    doubt = _about(1, 1 + STANDARD_ERRORS * min(total.error, 2))
    doubt = doubt.times(_Spread(1 / (1 + shortfall / 3), 1, 1 + shortfall))
    seconds = _search_seconds(sounding, doubt, resources).plus(_about(reading_seconds))
    # A sample can miss every item, but items of different counts lie in different closed itemsets.
    surely = min(1, len(coded.frequent)) if options.maximal else len(set(coded.frequent.counts))
    return Estimate(
        coded.min_count,
        coded.min_count / coded.transactions,
        len(coded.frequent),
        *_Spread(*(max(surely, each) for each in _about(total.itemsets).times(doubt))).whole(),
        *_store_bytes(_about(total.tree_bytes, TREE_MARGIN).times(doubt), coded).whole(),
        *_scratch_bytes(sounding, coded, resources).whole(),
        *seconds.times(_about(1, TIME_MARGIN)).to_a_millisecond(),
        exact=total.exact and scale.rate == 1 and options.max_len is None,
        lower_bound=not total.whole or (scale.rate < THIN_RATE and scale.min_count < THIN_COUNT),
    )


def _search_seconds(sounding: Sounding, doubt: _Spread, resources: Resources) -> _Spread:
    total, growth = sounding.total, 1 / sounding.scale.rate
    cores = min(resources.threads, machine.available_cores())
    deep = _Spread(*(total.deep_seconds / cores * growth**power for power in DEEP_POWERS)).times(doubt)
    return deep.plus(_about(growth * (sounding.passes_seconds + total.root_seconds / cores)))


def _store_bytes(tree: _Spread, coded: CodedInput) -> _Spread:
    """Whole pages hold the tree, the names of all items and the counts of the frequent ones."""
    items = coded.frequent
    name = len(items.names) / len(items) if items else 8
    content = tree.plus(_about((name + 1) * coded.distinct_items + BYTES_AN_ITEM * len(items), REST_MARGIN))
    pages = _Spread(*(PAGE_SIZE * (size // PAGE_SIZE + 1) for size in content))
    return pages.plus(_about(MANIFEST_BYTES, 5))


def _scratch_bytes(sounding: Sounding, coded: CodedInput, resources: Resources) -> _Spread:
    """The coded input, and the waiting rows that do not fit in memory. Push-right holds the input twice."""
    packed, room = sum(coded.rows.block_sizes), resources.memory.available
    delivered = sounding.delivered_bytes / sounding.scale.rate
    pushed = packed if not delivered and 8 * packed > room else 0
    spilled = _Spread(max(0, delivered / 2 - room), max(0, delivered - room / 2), 0)
    most = max(pushed, 1.5 * delivered if 4 * delivered > room else 0)
    return spilled._replace(high=most).plus(_about(packed))

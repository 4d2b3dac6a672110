"""The thresholds that a plan tries, from high to low, and the one that it suggests."""

import math
import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, count, takewhile

from ssp_engine.coded_input import CodedInput
from ssp_engine.planning.estimate import Estimate, estimate_from
from ssp_engine.planning.samples import items_reaching, raised
from ssp_engine.planning.sounding import Care, sound
from ssp_engine.quantities import count_for
from ssp_engine.resources import Resources
from ssp_engine.search.options import SearchOptions

PHASE = "sampling"
LOWEST_COUNTS = (10, 5, 3, 2, 1)
FEW_ITEMS = 5  # a threshold that fewer items reach is not worth a rung
EXPLOSION = 1e9  # the ladder ends at the first rung with more itemsets
RUNGS_AT_ONCE = 3  # the time that is left is shared among so many. The higher rungs need little of theirs
LEAST_SECONDS = 0.25
# The standard error, and the threshold within the sample, at which an estimate is good enough.
ONE_ERROR, RUNG_ERROR, RUNG_COUNT = 0.03, 0.1, 500

# The suggestion is the lowest rung within all of these.
SUGGESTED_ITEMSETS = 1_000_000
SUGGESTED_SECONDS = 60  # or some times the highest rung's, on a large input
SUGGESTED_COUNT, SUGGESTED_SUPPORT = 5, 0.25  # below both, most of what is frequent is so by chance


def estimate_one(
    coded: CodedInput, options: SearchOptions, resources: Resources, seconds: float, reading: float
) -> Estimate:
    resources.control.report(PHASE, None)
    sounding = sound(coded, options, resources, Care(seconds, ONE_ERROR, math.inf))
    return estimate_from(sounding, coded, options, resources, reading)


def estimate_ladder(
    coded: CodedInput, options: SearchOptions, resources: Resources, seconds: float, reading: float
) -> list[Estimate]:
    """`reading` is how long the input took to read."""
    resources.control.report(PHASE, None)
    deadline, rungs, estimates = time.monotonic() + seconds, rungs_of(coded), []
    for index, min_count in enumerate(rungs):
        share = (deadline - time.monotonic()) / min(RUNGS_AT_ONCE, len(rungs) - index)
        with raised(coded, min_count, resources) as rung:
            sounding = sound(
                rung, options, resources, Care(max(LEAST_SECONDS, share), RUNG_ERROR, RUNG_COUNT)
            )
            estimates.append(estimate_from(sounding, rung, options, resources, reading))
        if (
            estimates[-1].lower_bound
            or estimates[-1].closed_itemsets > EXPLOSION
            or time.monotonic() > deadline
        ):
            break
    if len(estimates) > 1 and estimates[-1].lower_bound:
        estimates[-1] = estimates[-1].at_least(estimates[-2])
    return _without_repeats(estimates)


def round_supports() -> Iterator[Fraction]:
    """90%, 80% and on to 10%; then 5%, 2%, 1%, 0.5% and so on without end."""
    tenths = (Fraction(tenths, 10) for tenths in range(9, 0, -1))
    return chain(tenths, (Fraction(digit, 10**power) for power in count(2) for digit in (5, 2, 1)))


def shares_by_count(transactions: int) -> dict[int, Fraction]:
    """The round supports, down to where counts are easier to think in."""
    supports = takewhile(lambda support: support * transactions > 1.5 * LOWEST_COUNTS[0], round_supports())
    return {count_for(support, transactions): support for support in supports}


def rungs_of(coded: CodedInput) -> list[int]:
    counts = [*shares_by_count(coded.transactions), *LOWEST_COUNTS]
    enough = max(1, min(FEW_ITEMS, len(coded.frequent) // 2))
    rungs = [each for each in counts if each >= coded.min_count and items_reaching(coded, each) >= enough]
    return rungs or [coded.min_count]


def _without_repeats(estimates: list[Estimate]) -> list[Estimate]:
    """Leaves out each rung that has much the same itemsets as the one above it, but not the last."""
    kept = estimates[:1]
    for estimate in estimates[1:]:
        if estimate.closed_itemsets >= 1.5 * kept[-1].closed_itemsets or estimate is estimates[-1]:
            kept.append(estimate)
    return kept


def suggest(estimates: list[Estimate], disk_room: int) -> Estimate:
    """A store answers at any higher threshold, so the lowest that is cheap is the best."""
    seconds = max(SUGGESTED_SECONDS, 5 * estimates[0].seconds)
    cheap = [
        each
        for each in estimates
        if not each.lower_bound
        and each.closed_itemsets <= SUGGESTED_ITEMSETS
        and each.seconds <= seconds
        and each.store_bytes_range.high + each.scratch_bytes_range.high <= disk_room
    ]
    telling = [
        each for each in cheap if each.min_count >= SUGGESTED_COUNT or each.support >= SUGGESTED_SUPPORT
    ]
    return (telling or cheap[:1] or estimates[:1])[-1]

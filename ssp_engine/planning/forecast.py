"""A quick estimate of a run that is under way, in memory that the run can spare."""

import math
from array import array
from itertools import accumulate
from typing import NamedTuple

from ssp_engine.coded_input import CodedInput
from ssp_engine.memory import MemoryManager, machine
from ssp_engine.memory.manager import MARGIN
from ssp_engine.planning.estimate import DEEP_POWERS, estimate_from
from ssp_engine.planning.sounding import Care, Sounding, sound
from ssp_engine.resources import Resources
from ssp_engine.search.options import SearchOptions
from ssp_storage import spill

ERROR = 0.05


class Forecast(NamedTuple):
    work_before: array[float] | None  # the work before each rank of the root, and then all of it
    seconds: float | None  # for all of the mining, unless only a lower bound is known
    store_bytes: float  # the low end of the estimate's range


def forecast(
    coded: CodedInput, options: SearchOptions, resources: Resources, room: int, seconds: float
) -> Forecast:
    """Takes one thread, and at most `room` bytes, which the caller has reserved."""
    # Nothing is delivered, so nothing spills, and what is booked for that is never touched.
    own = resources.replaced(memory=MemoryManager(room + MARGIN + spill.RESIDENT_COST), threads=1)
    sounding = sound(coded, options, own, Care(seconds, ERROR, math.inf, may_deliver=False))
    estimate = estimate_from(sounding, coded, options, own, 0)
    work = _work_before(sounding, len(coded.frequent)) if sounding.total.whole and sounding.strips else None
    cores = min(resources.threads, machine.available_cores())
    expected = work[-1] / cores if work and not estimate.lower_bound else None
    return Forecast(work, expected, estimate.store_bytes_range.low)


def _work_before(sounding: Sounding, width: int) -> array[float]:
    """A sample may lack the rarest items, which have the first ranks. Its last ranks are the input's last."""
    growth = 1 / sounding.scale.rate
    seconds = [
        tally and tally.root_seconds * growth + tally.deep_seconds * growth ** DEEP_POWERS[1]
        for tally in sounding.strips.values()
    ]
    visited = [place for place, each in enumerate(seconds) if each is not None]
    work = array("d")
    for place, strip in enumerate(sounding.strips):
        nearest = min(visited, key=lambda other: abs(other - place))
        work.extend([(seconds[nearest] or 0) / len(strip)] * len(strip))
    return array("d", accumulate(work[:1] * (width - len(work)) + work, initial=0))

"""Surveys the tree of one threshold, on the largest sample of the rows that the time allows.

A sample of the rows has fewer closed itemsets than all of them, as it lacks the few baskets that tell two
itemsets apart. So the first sample is small, and serves mainly to find out how large the next may be.
"""

import time
from contextlib import suppress
from typing import NamedTuple

from ssp_engine.coded_input import CodedInput
from ssp_engine.errors import MemoryBudgetError
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.memory import MIB
from ssp_engine.planning.errand import Overdue, errand
from ssp_engine.planning.rehearsal import rehearsing
from ssp_engine.planning.samples import Scale, load_of, sampled
from ssp_engine.planning.survey import Survey, Tally
from ssp_engine.resources import Resources
from ssp_engine.search.allowance import COLUMN_ROOM
from ssp_engine.search.options import SearchOptions
from ssp_storage import spill

SMALL_LOAD = 16 * MIB  # drawn and loaded in a few hundredths of a second
# Shares of the time that is left: for a first look at a sample, for the passes over the last one, and for
# those over one that comes between.
FIRST_LOOK, LAST_PASSES, MIDDLE_PASSES = 0.05, 0.65, 0.12
# From one sample's size to the next. The cost of a longer step is too unsure to stake the time on.
LEAST_STEP, SURE_STEP = 1.7, 8


class Care(NamedTuple):
    """How good an estimate should be. Work ends when it is that good, or at the latest after `seconds`."""

    seconds: float
    error: float  # the standard error of the survey, as a share
    sample_count: float  # the threshold in the sample
    may_deliver: bool = True


class Sounding(NamedTuple):
    """What was found in one sample."""

    scale: Scale
    total: Tally
    strips: dict[range, Tally | None]  # by the ranks of the sample's items, from left to right
    passes_seconds: float
    delivered_bytes: int


NO_TREE = Tally(0, 0, 0, 0, 0, exact=True, whole=True)


def sound(coded: CodedInput, options: SearchOptions, resources: Resources, care: Care) -> Sounding:
    return _Soundings(coded, options, resources, care).best()


class _Soundings:
    def __init__(self, coded: CodedInput, options: SearchOptions, resources: Resources, care: Care) -> None:
        self._coded = coded
        self._options = options
        self._resources = resources
        self._care = care
        self._deadline = time.monotonic() + care.seconds
        self._latest = Sounding(
            Scale(1, coded.min_count), NO_TREE._replace(exact=False, whole=False), {}, 0, 0
        )
        # A search holds rows in half of its room, and their load is known only roughly before they are drawn.
        room = resources.memory.available - spill.RESIDENT_COST - 2 * COLUMN_ROOM * len(coded.frequent)
        self._room = max(2 * MIB, 0.4 * room)

    def best(self) -> Sounding:
        small, load = min(SMALL_LOAD, self._room), load_of(self._coded)
        rate = self._try(1 if load <= small else small / 2 / load, is_first=True)
        # Whatever becomes of a larger sample, the last one's result stands.
        with suppress(Overdue, MemoryBudgetError):
            while rate:
                rate = self._try(rate, is_first=False)
        return self._latest

    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _try(self, rate: float, *, is_first: bool) -> float | None:
        """Returns the rate of the next sample, if there should be one."""
        scale, started = Scale.near(rate, self._coded.min_count), time.monotonic()
        with ExitStack() as keep:
            resources = keep.enter_context(errand(self._resources, "sounding"))
            if not is_first:
                resources.control.limit_time(0.9 * self._left())
            sample = keep.enter_context(sampled(self._coded, scale, resources))
            if not sample.frequent:
                self._latest = Sounding(scale, NO_TREE, {}, time.monotonic() - started, 0)
                return self._next_rate(scale, time.monotonic() - started)
            buffer = keep.enter_context(resources.memory.allocate(kernels.scout_size(), "planning"))
            may_deliver = self._care.may_deliver and not is_first
            stage = keep.enter_context(rehearsing(sample, self._options, resources, may_deliver=may_deliver))
            if stage is None:
                fitting = min(scale.rate / 2, self._room / load_of(self._coded))
                return fitting if is_first or fitting >= LEAST_STEP * self._latest.scale.rate else None
            passes = time.monotonic() - started
            survey = Survey(stage, buffer.view, self._resources.control)
            next_rate = None
            if scale.rate < 1:
                survey.go_on(time.monotonic() + FIRST_LOOK * self._left(), self._care.error)
                next_rate = self._next_rate(scale, passes + survey.total().root_seconds / resources.threads)
            if next_rate is None:
                survey.go_on(self._deadline, self._care.error)
            strips = {strip: survey.tallies.get(strip) for strip in stage.strips}
            if survey.total().whole or not self._latest.total.whole:
                self._latest = Sounding(scale, survey.total(), strips, stage.seconds, stage.delivered_bytes)
            return next_rate

    def _next_rate(self, scale: Scale, seconds: float) -> float | None:
        """`seconds` is the part of this sample's cost that grows with its rows."""
        wanted = min(1, self._care.sample_count / self._coded.min_count)
        if not self._care.may_deliver:
            wanted = min(wanted, self._room / load_of(self._coded))
        affordable = scale.rate * self._left() / seconds
        rate = min(wanted, LAST_PASSES * affordable)
        if rate > max(SURE_STEP * scale.rate, LAST_PASSES * affordable / 2):
            rate = max(LEAST_STEP * scale.rate, min(rate / 4, MIDDLE_PASSES * affordable))
        return rate if scale.rate < 1 and rate >= min(1, LEAST_STEP * scale.rate) else None

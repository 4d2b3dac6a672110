"""Estimates a tree as closely as the time allows.

A scout goes over the strips of the root's entries in rounds, each with a larger quota than the last. A strip
whose result is exact is not visited again, so a small tree ends up counted and not estimated.
"""

import math
import time
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ssp_engine.control import Control
from ssp_engine.kernels import search as kernels
from ssp_engine.planning.rehearsal import Stage

FIRST_QUOTA = 1.0
MOST_GROWTH = 10  # of the quota, from one round to the next
LEAST_GROWTH = 1.5  # for which another round is worth its time
FIRST_ROUND_WASTE = 3  # it does not know the sizes of the strata, and so enters more than its quota
# Where the root's entries are dear, one round may be all. The quota then grows with the seconds spent on
# them, so that about as much is spent below.
QUOTA_A_SECOND = 30
# With a smaller quota, a large subtree is too easily missed for the variance to be believed.
TRUSTED_QUOTA = 50
FINISHING_SECONDS = 0.4  # a tree that takes no longer is counted, however close its estimate is
STRETCH_EFFORT = 100_000  # in the driver's units, which are about nanoseconds
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class Tally(NamedTuple):
    """Estimates for a part of the tree."""

    itemsets: float
    variance: float  # of `itemsets`
    tree_bytes: float
    root_seconds: float  # of one core, for loading and counting the root's own entries
    deep_seconds: float  # and for all below them
    exact: bool  # nothing was left out
    whole: bool  # nothing was left out for lack of time or memory

    @property
    def error(self) -> float:
        """The standard error of `itemsets`, as a share of them."""
        return math.sqrt(self.variance) / max(1, self.itemsets)


class Survey:
    """`buffer` is the scout's."""

    def __init__(self, stage: Stage, buffer: memoryview, control: Control) -> None:
        self.tallies: dict[range, Tally] = {}
        self._stage = stage
        self._control = control
        self._scout = kernels.Scout(buffer)
        self._costs: dict[range, float] = {}  # the seconds that each strip of this round took
        self._rounds = 0
        self._seconds = self._core_seconds = 0.01  # so that one pause in a short survey means little
        self._begin_round([stage.strips[index] for index in _scattered(len(stage.strips))], FIRST_QUOTA)

    def go_on(self, deadline: float, error: float) -> None:
        """Until the deadline, or until the standard error is no more than that share."""
        started, core_started = time.monotonic(), time.thread_time()
        self._make_rounds(deadline, error)
        self._seconds += time.monotonic() - started
        self._core_seconds += time.thread_time() - core_started

    def _make_rounds(self, deadline: float, error: float) -> None:
        while self._finish_round(deadline):
            strips = [strip for strip in self._costs if not self.tallies[strip].exact]
            at_root = sum(self.tallies[strip].root_seconds for strip in strips)
            to_finish = at_root + sum(self.tallies[strip].deep_seconds for strip in strips)
            left = 0.85 * (deadline - time.monotonic())
            growth = (left - at_root) / max(1e-4, sum(map(self._costs.__getitem__, strips)) - at_root)
            growth *= FIRST_ROUND_WASTE if self._rounds == 1 else 1
            is_close = self._scout.quota >= TRUSTED_QUOTA and self.total().error <= error
            if strips and to_finish < min(FINISHING_SECONDS, left / 2):
                self._begin_round(strips, math.inf)
            elif strips and growth >= LEAST_GROWTH and not is_close:
                self._begin_round(strips, self._scout.quota * min(MOST_GROWTH, growth))
            else:
                return

    def total(self) -> Tally:
        """Strips that were not visited are taken to be like the others, and the machine to stay as busy."""
        found = [self.tallies[strip] for strip in self._stage.strips if strip in self.tallies]
        whole = bool(found) and all(each.whole for each in found)
        scale = len(self._stage.strips) / len(found) if whole else 1
        # The visited strips are evenly spread, so only the differences between neighbours are chance.
        gaps = [right.itemsets - left.itemsets for left, right in pairwise(found)]
        gaps = gaps or [sum(each.itemsets for each in found)]
        between = scale * (scale - 1) * len(found) * sum(gap * gap for gap in gaps) / (2 * len(gaps))
        itemsets, variance, size, at_root, deep = (
            scale * sum(each[field] for each in found) for field in range(5)
        )
        exact = whole and scale == 1 and all(each.exact for each in found)
        busy = self._seconds / self._core_seconds
        return Tally(itemsets, variance + between, size, busy * at_root, busy * deep, exact, whole)

    def _begin_round(self, strips: list[range], quota: float) -> None:
        self._rounds += 1
        self._pending = deque(strips)
        self._costs = {}
        self._seconds_at_root = 0.0
        self._scout.begin_round(quota)

    def _finish_round(self, deadline: float) -> bool:
        while self._pending:
            strip, started = self._pending[0], time.monotonic()
            tally = self._explore(strip, deadline)
            if tally and not tally.whole and time.monotonic() > deadline:
                # A strip that was cut short is kept only if it says more than all the others do.
                if tally.itemsets >= self.total().itemsets:
                    self.tallies[strip] = tally
                return False
            self._pending.popleft()
            if tally:
                self.tallies[strip], self._costs[strip] = tally, time.monotonic() - started
                self._seconds_at_root += tally.root_seconds
                self._scout.quota = max(self._scout.quota, self._seconds_at_root * QUOTA_A_SECOND)
        return True

    def _explore(self, strip: range, deadline: float) -> Tally | None:
        """The driver's effort is only roughly time, so each short stretch of it is timed."""
        scout, started = self._scout, time.thread_time()
        if not (driver := self._stage.driver_for(strip)):
            return None
        scout.start(driver, strip.start, strip.stop)
        at_root, deep = time.thread_time() - started, 0.0
        while True:
            self._control.check()
            effort, started = scout.effort, time.thread_time()
            done = scout.run(STRETCH_EFFORT)
            pace = (time.thread_time() - started) / max(1, scout.spent)
            at_root += pace * scout.spent_at_root
            deep += pace * (scout.effort - effort - scout.spent_at_root)
            if done or time.monotonic() > deadline:
                break
        whole = done and scout.whole
        exact = whole and scout.exact
        return Tally(scout.itemsets, scout.variance, scout.tree_bytes, at_root, deep, exact, whole)


def _scattered(size: int) -> Iterator[int]:
    """The numbers below `size`, in an order of which every beginning is evenly spread."""
    stride = round(size / GOLDEN_RATIO)
    while math.gcd(stride, size) > 1:
        stride += 1
    return ((size // 2 + index * stride) % size for index in range(size))

"""Samples the search tree, by steering the driver past most of it.

A node that the driver has just counted is entered with some probability, and what lies below it then
counts for the inverse, so every sum is unbiased. Nodes that look alike form a *stratum*, and each stratum
gets a quota of visits however many nodes it has: Chen's form of Knuth's estimator. So the few large
subtrees are all entered, and few of the many small ones.
"""

import cython
from cython.cimports.libc.math import log2

if not cython.compiled:
    from ssp_engine.kernels.chance import random_fraction
    from ssp_engine.kernels.primitives import address_of, f64, i64, u64
    from ssp_engine.kernels.search.driver import (
        ARENA_FULL,
        DONE,
        EFFORT_SPENT,
        MAX_FRAMES,
        RECORDS_FULL,
        Driver,
    )
    from ssp_engine.kernels.search.frame import p_Frame

# A subtree grows with its node's candidates, with how far their counts are above the least, and with
# the share of the node's baskets that they are in. A stratum is one class of each.
CANDIDATE_CLASSES = cython.declare(cython.const[i64], 32)
HEADROOM_CLASSES = cython.declare(cython.const[i64], 12)
DENSITY_CLASSES = cython.declare(cython.const[i64], 4)
# A node with no more candidates than this costs less to search than it did to reach.
FEW_CANDIDATES = cython.declare(cython.const[i64], 4)
# Part of many wide nodes says more than all of a few, so one that is entered by chance has only about
# this many of its entries counted.
WIDE_NODE = cython.declare(cython.const[f64], 24)
LEAST_SHARE = cython.declare(cython.const[f64], 0.1)

Stratum = cython.struct(
    seen=f64,  # the nodes that it is estimated to have, so far in this round
    seen_before=f64,  # and in the last round
    below=f64,  # the effort that is estimated to lie below them
    share=f64,  # of the quota
    credit=f64,  # chances add up to a visit, which varies less than a throw for each node would
)
p_Stratum = cython.typedef(cython.pointer[Stratum])

# What the scout knows of a frame on the driver's stack.
Visit = cython.struct(
    weight=f64,  # the nodes that it stands for; 0 if it is being passed over
    stride=f64,  # one in so many of its entries is counted
    gap=f64,  # the entries to skip before the next of those
    variance_factor=f64,
    itemsets_before=f64,
    effort_before=f64,
    stratum=i64,  # or -1
)
p_Visit = cython.typedef(cython.pointer[Visit])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def all_strata() -> i64:
    return CANDIDATE_CLASSES * HEADROOM_CLASSES * DENSITY_CLASSES


def scout_size() -> int:
    return all_strata() * cython.sizeof(Stratum) + MAX_FRAMES * cython.sizeof(Visit)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def stratum_of(frame: p_Frame, min_count: i64) -> i64:
    candidates: i64 = frame.width - frame.evidence
    mean: f64 = 0
    place: i64
    for place in range(frame.evidence, frame.width):
        mean += frame.columns[place].count
    mean /= candidates
    many: i64 = min(CANDIDATE_CLASSES - 1, cython.cast(i64, 3 * log2(candidates / (FEW_CANDIDATES + 1.0))))
    headroom: i64 = cython.cast(i64, 2 * log2(1 + 8 * log2(max(1.0, mean / min_count))))
    density: i64 = min(DENSITY_CLASSES - 1, cython.cast(i64, DENSITY_CLASSES * mean / frame.count))
    return (many * HEADROOM_CLASSES + min(HEADROOM_CLASSES - 1, headroom)) * DENSITY_CLASSES + density


@cython.final
@cython.cclass
class Scout:
    """The driver's output is measured and thrown away. The buffer has `scout_size` bytes, all zero."""

    driver: Driver
    buffer: object
    strata: p_Stratum
    visits: p_Visit
    state: u64
    quota = cython.declare(f64, visibility="public")
    # Estimates for the task.
    itemsets = cython.declare(f64, visibility="readonly")
    variance = cython.declare(f64, visibility="readonly")
    tree_bytes = cython.declare(f64, visibility="readonly")
    effort = cython.declare(f64, visibility="readonly")
    # The effort that the last `run` really spent, and how much of it on entries of the bottom frame.
    spent = cython.declare(i64, visibility="readonly")
    spent_at_root = cython.declare(i64, visibility="readonly")
    exact = cython.declare(cython.bint, visibility="readonly")  # nothing was left out by chance
    whole = cython.declare(cython.bint, visibility="readonly")  # nor for lack of arena

    def __init__(self, buffer: memoryview) -> None:
        self.buffer = buffer
        self.strata = cython.cast(p_Stratum, address_of(buffer))
        self.visits = cython.cast(p_Visit, self.strata + all_strata())
        self.state = 0

    def begin_round(self, quota: f64) -> None:
        """The strata that had more below them in the last round get more of the quota."""
        self.quota = quota
        most: f64 = 1
        index: i64
        for index in range(all_strata()):
            most = max(most, self.strata[index].below)
        for index in range(all_strata()):
            last: Stratum = self.strata[index]
            share: f64 = max(LEAST_SHARE, last.below / most) if last.seen else 1
            self.state += 1
            self.strata[index] = Stratum(0, last.seen, 0, share, random_fraction(self.state))

    def start(self, driver: Driver, first: i64, last: i64) -> None:
        """The task is a range of the partition's own entries, and those are all counted."""
        self.driver = driver
        driver.start((), first, last)
        self.visits[0] = Visit(1, 1, 0, 0, 0, 0, -1)
        self.itemsets = self.variance = self.tree_bytes = self.effort = 0
        self.exact = self.whole = True

    def run(self, effort: i64) -> bool:
        """Goes on for about that much of the driver's effort. True once the task is done."""
        with cython.nogil:
            pause: i64 = self.explore(effort)
        return pause == DONE

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def explore(self, effort: i64) -> i64:
        self.spent = self.spent_at_root = 0
        while self.spent < effort:
            frame: p_Frame = self.driver.top
            visit: p_Visit = self.visits + (frame - self.driver.frames)
            skipped: i64 = cython.cast(i64, visit.gap)
            visit.gap -= skipped
            frame.position = min(frame.last, frame.position + skipped)
            if frame.position < frame.last:
                self.count_entry(frame, visit)
            elif frame == self.driver.frames:
                return DONE
            else:
                self.leave(frame, visit)
        return EFFORT_SPENT

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_entry(self, frame: p_Frame, visit: p_Visit) -> cython.void:
        closed: i64 = self.driver.closed
        size: i64 = self.driver.written + self.driver.record_top
        self.driver.taken = self.driver.written
        pause: i64 = self.driver.search(1)
        if pause == RECORDS_FULL:
            self.drop_records()
            return
        if pause == ARENA_FULL:
            self.whole = False
            frame.position += 1
        visit.gap += visit.stride - 1
        weight: f64 = visit.weight * visit.stride
        effort: i64 = self.driver.space.effort
        self.itemsets += weight * (self.driver.closed - closed)
        self.tree_bytes += weight * (self.driver.written + self.driver.record_top - size)
        self.effort += weight * effort
        self.spent += effort
        self.spent_at_root += effort if frame == self.driver.frames else 0
        if self.driver.top != frame:
            self.enter(frame + 1, visit + 1, weight)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def enter(self, frame: p_Frame, visit: p_Visit, weight: f64) -> cython.void:
        """Decides on a node that the driver has pushed, and that stands for `weight` nodes."""
        visit[0] = Visit(weight, 1, 0, 0, self.itemsets, self.effort, -1)
        candidates: i64 = frame.last - frame.position
        if candidates <= FEW_CANDIDATES:
            return
        visit.stratum = stratum_of(frame, self.driver.space.min_count)
        stratum: p_Stratum = self.strata + visit.stratum
        stratum.seen += weight
        visits: f64 = self.quota * stratum.share * weight / max(stratum.seen, stratum.seen_before)
        if visits >= 1:
            visit.variance_factor = (1 - 1 / (visit - 1).stride) / (visit - 1).weight
            return
        visit.stride = max(1.0, min(1 / visits, candidates / WIDE_NODE))
        chance: f64 = visits * visit.stride
        self.exact = False
        stratum.credit += chance
        if stratum.credit < 1:
            visit.weight = 0
            frame.position = frame.last
            return
        stratum.credit -= 1
        self.state += 1
        visit.gap = visit.stride * random_fraction(self.state)
        visit.weight = weight / chance
        visit.variance_factor = (1 - chance / (visit - 1).stride) / (visit - 1).weight

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def leave(self, frame: p_Frame, visit: p_Visit) -> cython.void:
        size: i64 = self.driver.written + self.driver.record_top
        self.driver.taken = self.driver.written
        self.driver.finish(frame)
        self.tree_bytes += visit.weight * (self.driver.written + self.driver.record_top - size)
        added: f64 = self.itemsets - visit.itemsets_before
        self.variance += visit.variance_factor * added * added
        if visit.stratum >= 0:
            self.strata[visit.stratum].below += self.effort - visit.effort_before

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def drop_records(self) -> cython.void:
        frame: p_Frame = self.driver.frames
        while frame <= self.driver.top:
            frame.head_start = frame.record_start = 0
            frame += 1
        self.driver.record_top = 0

"""Collects what a depth-first miner finds, and tells it which branches hold no closed itemset.

An itemset's *tag* is the sum of its baskets' tags. Itemsets with the same baskets have the same count
and tag, so one look-up finds an earlier superset that makes a branch redundant, as in Zaki and Hsiao's
CHARM. The superset is then checked item by item, so a collision can cost time but never a result.
"""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.baselines.columns import p_Column
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.baselines.table import Table, p_Slot
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import i64, p_i64, p_u32, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fingerprint_of(count: i64, tag: u32) -> u64:
    return cython.cast(u64, cython.cast(u64, count) << 33 | cython.cast(u64, tag) << 1 | 1)


@cython.final
@cython.cclass
class Listing:
    job: Job
    itemsets: RowList
    earlier: Table  # from a fingerprint to an itemset's offset
    space: Space
    last_seen_in: p_i64  # for each item, one more than the offset of some itemset that has it
    path: p_u32  # the items of the current itemset. Setting `length` back drops the last ones
    length: i64

    def __init__(self, job: Job) -> None:
        self.job = job
        self.itemsets = RowList(job, "the itemsets")
        workspace: Workspace = job.workspace("the itemsets")
        self.earlier = Table(workspace)
        self.space = Space(workspace, 16 * job.width)
        self.last_seen_in = cython.cast(p_i64, self.space.base)
        self.path = cython.cast(p_u32, self.last_seen_in + job.width)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def push(self, item: u32) -> cython.void:
        self.path[self.length] = item
        self.length += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def push_perfect(self, tally: Tally, columns: p_Column) -> cython.void:
        """An item that is in all of the current itemset's baskets leaves the search and joins it."""
        index: i64
        for index in range(tally.perfect_size):
            self.push(columns[tally.perfect[index].key].item)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_subsumed(self, count: i64, tag: u32) -> cython.bint:
        """Whether a superset of the current itemset was listed with the same count."""
        slot: p_Slot = self.earlier.find(fingerprint_of(count, tag))
        if slot.key == 0:
            return False
        stamp: i64 = slot.value + 1
        superset: p_Row = self.itemsets.at(slot.value)
        index: i64
        for index in range(superset.length):
            self.last_seen_in[keys_of(superset)[index]] = stamp
        shared: i64 = 0
        for index in range(self.length):
            shared += self.last_seen_in[self.path[index]] == stamp
        return shared == self.length and superset.weight == count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add(self, count: i64) -> i64:
        """Lists the current itemset, and returns its offset."""
        spare: p_u32 = self.path + self.job.width
        memcpy(spare, self.path, 4 * self.length)
        self.job.spend(16 + self.length)
        return self.itemsets.add(spare, self.length, count)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add_tagged(self, count: i64, tag: u32) -> cython.int:
        """Lists it and, unless there is a length limit, lets it cut later branches."""
        offset: i64 = self.add(count)
        if self.job.cuts_branches:
            fingerprint: u64 = fingerprint_of(count, tag)
            self.earlier.put(self.earlier.find(fingerprint), fingerprint, offset)
        return 0

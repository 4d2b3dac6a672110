"""For each key, a list of the baskets that have it, and a way to narrow those lists as an itemset grows.

`narrow(key)` refills the lists of some of a key's partners with only the baskets in the key's own list.
Partners are smaller keys, so a search that takes keys in ascending order overwrites only lists that it
is done with, and needs no memory beyond the first lists.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import i64, p_i64, p_u8, p_u32, u32
    from ssp_engine.kernels.workspace import Space, Words, Workspace


@cython.final
@cython.cclass
class Occurrences:
    job: Job
    baskets: RowList
    offsets: Words  # all the lists
    space: Space
    starts: p_i64
    ends: p_i64
    wanted: p_u8  # the lists that the next `narrow` fills

    def __init__(self, job: Job, workspace: Workspace) -> None:
        self.job = job
        self.offsets = Words(workspace)
        self.space = Space(workspace, 17 * job.width)
        self.starts = cython.cast(p_i64, self.space.base)
        self.ends = self.starts + job.width
        self.wanted = cython.cast(p_u8, self.ends + job.width)

    def index(self, baskets: RowList) -> None:
        self.baskets = baskets
        key: i64
        with cython.nogil:
            memset(self.ends, 0, 8 * self.job.width)
            self.pass_over_baskets(False)
            total: i64 = 0
            for key in range(self.job.width):
                self.starts[key] = total
                total += self.ends[key]
                self.ends[key] = self.starts[key]
            self.offsets.make_room(total)
            self.pass_over_baskets(True)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def pass_over_baskets(self, filling: cython.bint) -> cython.int:
        offset: i64 = 0
        while offset < self.baskets.cells.size:
            row: p_Row = self.baskets.at(offset)
            index: i64
            for index in range(row.length):
                key: u32 = keys_of(row)[index]
                if filling:
                    self.offsets.at[self.ends[key]] = offset
                self.ends[key] += 1
            self.job.spend(row.length)
            offset = self.baskets.after(offset)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def size_of(self, key: i64) -> i64:
        return self.ends[key] - self.starts[key]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def list_of(self, key: i64) -> p_u32:
        return self.offsets.at + self.starts[key]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def count_partners(self, key: u32, tally: Tally) -> cython.int:
        offsets: p_u32 = self.list_of(key)
        index: i64
        for index in range(self.size_of(key)):
            row: p_Row = self.baskets.at(offsets[index])
            weight: i64 = row.weight
            partner: p_u32 = keys_of(row)
            while partner[0] != key:
                tally.add(partner[0], weight)
                partner += 1
        return self.job.spend(16 * self.size_of(key))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def want(self, partner: i64) -> cython.void:
        self.wanted[partner] = True
        self.ends[partner] = self.starts[partner]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def narrow(self, key: u32) -> cython.int:
        """The caller clears `wanted` afterwards."""
        offsets: p_u32 = self.list_of(key)
        lists: p_u32 = self.offsets.at
        ends: p_i64 = self.ends
        wanted: p_u8 = self.wanted
        index: i64
        for index in range(self.size_of(key)):
            offset: u32 = offsets[index]
            partner: p_u32 = keys_of(self.baskets.at(offset))
            while partner[0] != key:
                if wanted[partner[0]]:
                    lists[ends[partner[0]]] = offset
                    ends[partner[0]] += 1
                partner += 1
        return self.job.spend(16 * self.size_of(key))

"""Counts of pairs: a triangular matrix of all of them, or triples (item, item, count) of those that occur."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.baselines.candidates import Candidates
    from ssp_engine.kernels.baselines.job import Job, check_index
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.baselines.table import Slot, Table, p_Slot
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import i64, p_i64, p_u32, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace


def triangle_bytes(width: i64) -> int:
    return 4 * width * (width - 1)


def pairs_in(baskets: RowList) -> tuple[int, float]:
    """The pairs in each basket, added up: as they are, and times the basket's weight."""
    pairs: i64 = 0
    weighted: cython.double = 0
    offset: i64 = 0
    while offset < baskets.cells.size:
        length: i64 = baskets.at(offset).length
        pairs += length * (length - 1) // 2
        weighted += 0.5 * length * (length - 1) * baskets.at(offset).weight
        offset = baskets.after(offset)
    return pairs, weighted


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pair_of(item: u32, partner: u32) -> u64:
    return cython.cast(u64, item) << 32 | partner


@cython.final
@cython.cclass
class Triangle:
    job: Job
    workspace: Workspace
    space: Space

    def __init__(self, job: Job) -> None:
        self.job = job
        self.workspace = job.workspace("its counts of pairs")
        self.space = Space(self.workspace, triangle_bytes(job.width))

    def count(self, baskets: RowList) -> None:
        offset: i64 = 0
        index: i64
        other: i64
        with cython.nogil:
            while offset < baskets.cells.size:
                row: p_Row = baskets.at(offset)
                keys: p_u32 = keys_of(row)
                weight: i64 = row.weight
                for index in range(1, row.length):
                    counts: p_i64 = self.counts_with(keys[index])
                    for other in range(index):
                        counts[keys[other]] += weight
                    self.job.spend(index)
                offset = baskets.after(offset)

    def hand_over(self, candidates: Candidates, min_count: i64) -> None:
        """Adds the frequent pairs to the candidates, and frees the counts."""
        tally: Tally = Tally(self.workspace, self.job.width)
        item: i64
        partner: i64
        with cython.nogil:
            for item in range(self.job.width):
                counts: p_i64 = self.counts_with(item)
                for partner in range(item):
                    if counts[partner] >= min_count:
                        tally.add(partner, counts[partner])
                candidates.adopt(1 + item, tally, min_count)
                self.job.spend(item)
        self.workspace.close()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def counts_with(self, item: i64) -> p_i64:
        return cython.cast(p_i64, self.space.base) + item * (item - 1) // 2


@cython.final
@cython.cclass
class Triples:
    job: Job
    workspace: Workspace
    table: Table

    def __init__(self, job: Job) -> None:
        self.job = job
        self.workspace = job.workspace("its counts of pairs")
        self.table = Table(self.workspace)

    def count(self, baskets: RowList) -> None:
        offset: i64 = 0
        index: i64
        other: i64
        with cython.nogil:
            while offset < baskets.cells.size:
                row: p_Row = baskets.at(offset)
                for index in range(1, row.length):
                    for other in range(index):
                        self.add(pair_of(keys_of(row)[index], keys_of(row)[other]), row.weight)
                    self.job.spend(index)
                offset = baskets.after(offset)

    def hand_over(self, candidates: Candidates, min_count: i64) -> None:
        """Adds the frequent pairs to the candidates, and frees the counts."""
        tally: Tally = Tally(self.workspace, self.job.width)
        space: Space = Space(self.workspace, 4 * self.job.width)
        chains: p_u32 = cython.cast(p_u32, space.base)
        item: i64
        with cython.nogil:
            self.chain_by_item(chains, min_count)
            for item in range(self.job.width):
                link: i64 = chains[item]
                while link:
                    slot: Slot = self.table.slots[link - 1]
                    tally.add(cython.cast(u32, slot.key), slot.value)
                    link = slot.key >> 32
                candidates.adopt(1 + item, tally, min_count)
        self.workspace.close()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add(self, pair: u64, weight: i64) -> cython.int:
        slot: p_Slot = self.table.find(pair)
        return self.table.put(slot, pair, slot.value + weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def chain_by_item(self, chains: p_u32, min_count: i64) -> cython.int:
        """In each frequent triple, the item gives way to a link to its next one: a slot's number plus one."""
        check_index(self.table.capacity)
        index: i64
        for index in range(self.table.capacity):
            slot: p_Slot = self.table.slots + index
            if slot.value >= min_count:
                item: i64 = slot.key >> 32
                slot.key = pair_of(chains[item], cython.cast(u32, slot.key))
                chains[item] = index + 1
        return 0

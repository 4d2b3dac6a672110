"""Partition's first scan: finds every itemset that is frequent in one partition, from its tid lists.

Perfect extensions are not pruned, since one that holds in this partition need not hold in the others.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.baselines.candidates import Candidates
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.occurrences import Occurrences
    from ssp_engine.kernels.baselines.row_list import RowList
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import i64, u32
    from ssp_engine.kernels.workspace import Words, Workspace


@cython.final
@cython.cclass
class LocalSearch:
    job: Job
    workspace: Workspace
    candidates: Candidates
    min_count: i64
    occurrences: Occurrences
    tally: Tally
    frequent: Words  # for each open node, the keys that are frequent with it here

    def __init__(self, job: Job, candidates: Candidates, min_count: i64) -> None:
        self.job = job
        self.workspace = job.workspace("a partition's tid lists")
        self.candidates = candidates
        self.min_count = min_count
        self.occurrences = Occurrences(job, self.workspace)
        self.tally = Tally(self.workspace, job.width)
        self.frequent = Words(self.workspace)

    def add_candidates(self, partition: RowList) -> None:
        self.occurrences.index(partition)
        item: i64
        with cython.nogil:
            for item in range(self.job.width if self.job.max_len > 1 else 0):
                self.extend(1 + item, item, 1)

    def close(self) -> None:
        self.workspace.close()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def extend(self, node: i64, key: u32, depth: i64) -> cython.int:
        self.occurrences.count_partners(key, self.tally)
        width: i64 = self.candidates.adopt(node, self.tally, self.min_count)
        if width < 2 or depth + 1 == self.job.max_len:
            return 0
        first: i64 = self.frequent.size
        index: i64
        for index in range(1, width):  # the smallest key has no partner
            self.frequent.push(self.candidates.keys[index])
            self.occurrences.want(self.candidates.keys[index])
        self.occurrences.narrow(key)
        for index in range(1, width):
            self.occurrences.wanted[self.candidates.keys[index]] = False
        for index in range(first, first + width - 1):
            partner: u32 = self.frequent.at[index]
            self.extend(self.candidates.child_of(node, partner), partner, depth + 1)
        self.frequent.size = first
        return 0

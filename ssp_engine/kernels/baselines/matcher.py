"""Subset matching: counts one round's candidates in a batch of baskets.

All the baskets go down the tree of candidates together. At each node, those that have its itemset are
handed on to the children whose items they have, and add their weight to the candidates among them.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.baselines.candidates import Candidate, Candidates, p_Candidate
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.occurrences import Occurrences
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.baselines.table import Table
    from ssp_engine.kernels.primitives import i64, p_u32, p_u64, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace


@cython.cclass
class Matcher:
    job: Job
    workspace: Workspace
    candidates: Candidates
    occurrences: Occurrences
    sums: Space  # by key. Only those of a node's children mean anything, and the others may wrap around
    seen: Table

    def __init__(self, job: Job, candidates: Candidates) -> None:
        self.job = job
        self.workspace = job.workspace("counting its candidates")
        self.candidates = candidates
        self.occurrences = Occurrences(job, self.workspace)
        self.sums = Space(self.workspace, 8 * job.width)
        self.seen = Table(self.workspace)

    def trim(self, baskets: RowList, length: i64) -> None:
        """Drops the items that are in no candidate, and then the baskets that are shorter than one."""
        with cython.nogil:
            baskets.trim(self.candidates.in_use, length, self.seen)

    def count(self, baskets: RowList) -> None:
        self.occurrences.index(baskets)
        with cython.nogil:
            self.match_children(self.candidates.nodes[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def match(self, node: Candidate) -> cython.int:
        """The list of the node's key holds the baskets that have its itemset."""
        children: p_Candidate = self.candidates.nodes + node.first
        has_candidates: cython.bint = False
        leads_on: cython.bint = False
        index: i64
        for index in range(node.size):
            has_candidates |= children[index].born == self.candidates.round
            if children[index].reach == self.candidates.round:
                self.occurrences.want(children[index].key)
                leads_on = True
        if has_candidates:
            self.count_children(node)
        if leads_on:
            self.occurrences.narrow(node.key)
            for index in range(node.size):
                self.occurrences.wanted[children[index].key] = False
            self.match_children(node)
        return self.job.spend(node.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def match_children(self, node: Candidate) -> cython.int:
        index: i64
        for index in range(node.first, node.first + node.size):
            child: Candidate = self.candidates.nodes[index]
            if child.reach == self.candidates.round and self.occurrences.size_of(child.key):
                self.match(child)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def count_children(self, node: Candidate) -> cython.int:
        children: p_Candidate = self.candidates.nodes + node.first
        sums: p_u64 = cython.cast(p_u64, self.sums.base)
        index: i64
        for index in range(node.size):
            sums[children[index].key] = 0
        last: u32 = children[node.size - 1].key
        offsets: p_u32 = self.occurrences.list_of(node.key)
        for index in range(self.occurrences.size_of(node.key)):
            row: p_Row = self.occurrences.baskets.at(offsets[index])
            weight: u64 = row.weight
            partner: p_u32 = keys_of(row)
            while partner[0] <= last:
                sums[partner[0]] = cython.cast(u64, sums[partner[0]] + weight)
                partner += 1
        for index in range(node.size):
            if children[index].born == self.candidates.round:
                children[index].count += sums[children[index].key]
        return self.job.spend(16 * self.occurrences.size_of(node.key))

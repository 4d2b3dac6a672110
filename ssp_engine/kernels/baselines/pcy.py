"""What Park, Chen and Yu add to Apriori: hashed buckets of pairs, and DHP's trimming of baskets.

An item of a frequent itemset of k + 1 items is in k of its subsets. So once a basket has been matched
against the candidates of k items, an item that was in fewer than k of its matches is struck out.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.baselines.candidates import Candidate, Candidates, p_Candidate
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.matcher import Matcher
    from ssp_engine.kernels.baselines.pair_counts import Triples, pair_of
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.primitives import NONE, bit, i64, p_u8, p_u32, scramble, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace

IN_PREFIX = cython.declare(cython.const[i64], 1)
IN_CANDIDATE = cython.declare(cython.const[i64], 2)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def strike_out(row: p_Row, matches: p_u32, needed: i64) -> cython.void:
    index: i64
    for index in range(row.length):
        if matches[index] < needed:
            keys_of(row)[index] = NONE


@cython.final
@cython.cclass
class PairBuckets:
    """2**bits counters, which stop at the threshold and then shrink to one bit each."""

    job: Job
    workspace: Workspace
    bits: i64
    full: i64
    space: Space

    def __init__(self, job: Job, bits: i64) -> None:
        self.job = job
        self.workspace = job.workspace("its buckets of pairs")
        self.bits = bits
        self.full = min(job.min_count, NONE)
        self.space = Space(self.workspace, 4 * bit(bits))

    def count(self, baskets: RowList) -> None:
        counters: p_u32 = cython.cast(p_u32, self.space.base)
        offset: i64 = 0
        index: i64
        other: i64
        with cython.nogil:
            while offset < baskets.cells.size:
                row: p_Row = baskets.at(offset)
                weight: i64 = min(row.weight, self.full)
                for index in range(1, row.length):
                    for other in range(index):
                        bucket: i64 = self.bucket_of(pair_of(keys_of(row)[index], keys_of(row)[other]))
                        counters[bucket] = min(counters[bucket] + weight, self.full)
                    self.job.spend(index)
                offset = baskets.after(offset)

    def shrink_to_bitmap(self) -> None:
        counters: Space = self.space
        self.space = Space(self.workspace, bit(self.bits) // 8 + 1)
        bitmap: p_u8 = self.space.base
        bucket: i64
        with cython.nogil:
            for bucket in range(cython.cast(i64, bit(self.bits))):
                is_frequent: cython.bint = cython.cast(p_u32, counters.base)[bucket] == self.full
                bitmap[bucket >> 3] |= is_frequent << (bucket & 7)
        self.workspace.release(counters.view)

    def sift(self, baskets: RowList, triples: Triples) -> None:
        """Counts the pairs in frequent buckets, and strikes out the items that are in fewer than two."""
        space: Space = Space(self.workspace, 4 * self.job.width)
        matches: p_u32 = cython.cast(p_u32, space.base)
        offset: i64 = 0
        with cython.nogil:
            while offset < baskets.cells.size:
                self.sift_row(baskets.at(offset), triples, matches)
                strike_out(baskets.at(offset), matches, 2)
                offset = baskets.after(offset)
        self.workspace.release(space.view)

    def close(self) -> None:
        self.workspace.close()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def bucket_of(self, pair: u64) -> i64:
        mixed: u64 = scramble(pair)
        return scramble(mixed ^ (mixed >> 32)) >> (64 - self.bits)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def sift_row(self, row: p_Row, triples: Triples, matches: p_u32) -> cython.int:
        index: i64
        other: i64
        for index in range(row.length):
            matches[index] = 0
            for other in range(index):
                pair: u64 = pair_of(keys_of(row)[index], keys_of(row)[other])
                bucket: i64 = self.bucket_of(pair)
                if self.space.base[bucket >> 3] >> (bucket & 7) & 1:
                    triples.add(pair, row.weight)
                    matches[index] += 1
                    matches[other] += 1
            self.job.spend(index)
        return 0


@cython.final
@cython.cclass
class TrimmingMatcher(Matcher):
    """Strikes items out as it counts. `trim` drops them, and must come before the baskets are used again."""

    matches: Space  # a number beside each cell of the baskets
    roles: Space  # by key, at the current node: IN_PREFIX, IN_CANDIDATE or 0

    def __init__(self, job: Job, candidates: Candidates) -> None:
        Matcher.__init__(self, job, candidates)
        self.matches = Space(self.workspace)
        self.roles = Space(self.workspace, job.width)

    def count(self, baskets: RowList) -> None:
        self.matches.hold(4 * baskets.cells.size)
        memset(self.matches.base, 0, 4 * baskets.cells.size)
        Matcher.count(self, baskets)
        offset: i64 = 0
        with cython.nogil:
            while offset < baskets.cells.size:
                strike_out(baskets.at(offset), self.matches_of(offset), self.candidates.round + 1)
                offset = baskets.after(offset)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def matches_of(self, offset: i64) -> p_u32:
        return cython.cast(p_u32, self.matches.base) + offset

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def match(self, node: Candidate) -> cython.int:
        self.roles.base[node.key] = IN_PREFIX
        Matcher.match(self, node)
        self.roles.base[node.key] = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def count_children(self, node: Candidate) -> cython.int:
        Matcher.count_children(self, node)
        children: p_Candidate = self.candidates.nodes + node.first
        index: i64
        for index in range(node.size):
            self.roles.base[children[index].key] = IN_CANDIDATE
        offsets: p_u32 = self.occurrences.list_of(node.key)
        for index in range(self.occurrences.size_of(node.key)):
            self.credit(self.occurrences.baskets.at(offsets[index]), self.matches_of(offsets[index]))
        for index in range(node.size):
            self.roles.base[children[index].key] = 0
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def credit(self, row: p_Row, matches: p_u32) -> cython.void:
        """A candidate's last item is in one match, and the prefix's items, which come later, are in all."""
        roles: p_u8 = self.roles.base
        found: u32 = 0
        index: i64
        for index in range(row.length):
            role: u32 = roles[keys_of(row)[index]]
            found += role == IN_CANDIDATE
            matches[index] += found * (role == IN_PREFIX) + (role == IN_CANDIDATE)

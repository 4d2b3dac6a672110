"""Candidate itemsets in a prefix tree, and the prefix join that makes the next ones.

A node's children lie side by side, by ascending key, and have smaller keys than it has. A child with its
parent's count is a *perfect extension*: it is in all of the parent's baskets, so it is listed with the
parent and joined with nothing. A frequent child that is not one is *live*.

Work goes in rounds: `join` makes candidates, with a count of 0, and a scan then counts that round's.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.baselines.job import Job, check_index
    from ssp_engine.kernels.baselines.listing import Listing
    from ssp_engine.kernels.baselines.row_list import RowList, put_sorted
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8, p_u32, u16, u32
    from ssp_engine.kernels.workspace import Space, Words, Workspace

# `born` is the round in which it is counted, and `reach` the last round with a candidate below it.
Candidate = cython.struct(count=i64, key=u32, first=u32, size=u32, born=u16, reach=u16)
p_Candidate = cython.typedef(cython.pointer[Candidate])


@cython.final
@cython.cclass
class Candidates:
    """Node 0 is the root, and node 1 + k is item k. A pointer to a node lasts until children are added."""

    job: Job
    space: Space
    nodes: p_Candidate
    size: i64
    round: i64
    min_count: i64  # of the current join
    rejoining: cython.bint
    made: i64
    subsets: Words  # for each node on the way down, the nodes of its itemset less one item
    by_key: Space
    keys: p_u32  # two rows' worth of room to work in
    in_use: p_u8  # the keys of this round's candidates

    def __init__(self, job: Job, item_counts: object) -> None:
        workspace: Workspace = job.workspace("its candidates")
        self.job = job
        self.space = Space(workspace, (1 + job.width) * cython.sizeof(Candidate))
        self.nodes = cython.cast(p_Candidate, self.space.base)
        self.subsets = Words(workspace)
        self.by_key = Space(workspace, 9 * job.width)
        self.keys = cython.cast(p_u32, self.by_key.base)
        self.in_use = cython.cast(p_u8, self.keys + 2 * job.width)
        self.round = 1
        self.size = 1 + job.width
        self.nodes[0] = Candidate(0, 0, 1, job.width, 0, 1)
        counts: p_i64 = cython.cast(p_i64, address_of(item_counts))
        item: i64
        for item in range(job.width):
            self.nodes[1 + item] = Candidate(counts[item], item, 0, 0, 0, 1)

    def join(self, min_count: i64, everywhere: bool = False) -> int:
        """Extends the last round's live nodes, or all that are live. Returns the number of new candidates."""
        self.round += 1
        self.min_count = min_count
        self.rejoining = everywhere
        self.made = 0
        with cython.nogil:
            memset(self.in_use, 0, self.job.width)
            self.join_below(0, 0)
        return self.made

    def count_again(self, shortest: i64) -> None:
        """Forgets the counts of all but the items. Itemsets this long or longer make up a new round."""
        self.round += 1
        with cython.nogil:
            self.forget_below(0, 0, shortest)

    def frequent_itemsets(self) -> RowList:
        """Each live node, with the perfect extensions on its path."""
        listing: Listing = Listing(self.job)
        self.min_count = self.job.min_count
        with cython.nogil:
            memset(self.in_use, 0, self.job.width)
            self.list_below(0, listing)
        return listing.itemsets

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_live(self, node: i64, parent: i64) -> cython.bint:
        return self.nodes[node].count >= self.min_count and self.nodes[node].count != self.nodes[parent].count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def child_of(self, node: i64, key: u32) -> i64:
        """0 if there is none."""
        low: i64 = self.nodes[node].first
        size: i64 = self.nodes[node].size
        while size > 1:
            half: i64 = size >> 1
            low += half if self.nodes[low + half].key <= key else 0
            size -= half
        return low if size and self.nodes[low].key == key else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_children(self, node: i64, keys: p_u32, size: i64) -> i64:
        """Takes ascending keys, and returns how many were new. If any was, all the children move."""
        check_index(self.size + self.nodes[node].size + size)
        self.space.hold((self.size + self.nodes[node].size + size) * cython.sizeof(Candidate))
        self.nodes = cython.cast(p_Candidate, self.space.base)
        old: i64 = self.nodes[node].first
        old_end: i64 = old + self.nodes[node].size
        out: i64 = self.size
        index: i64 = 0
        while old < old_end or index < size:
            if index == size or (old < old_end and self.nodes[old].key <= keys[index]):
                index += index < size and self.nodes[old].key == keys[index]
                self.nodes[out] = self.nodes[old]
                old += 1
            else:
                self.nodes[out] = Candidate(0, keys[index], 0, 0, self.round, 0)
                index += 1
            out += 1
        added: i64 = out - self.size - self.nodes[node].size
        if added:
            self.nodes[node].first = self.size
            self.nodes[node].size = out - self.size
            self.size = out
        return added

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def adopt(self, node: i64, tally: Tally, min_count: i64) -> i64:
        """Ends a tally: its frequent keys become children, with their counts, and are left in `keys`."""
        tally.rank(min_count, 0)
        index: i64
        for index in range(tally.width):
            tally.touched[index] = tally.ranked[index].key
        put_sorted(self.keys, tally.touched, tally.width)
        self.add_children(node, self.keys, tally.width)
        for index in range(tally.width):
            self.nodes[self.child_of(node, tally.ranked[index].key)].count = tally.ranked[index].count
        self.job.spend(16 * tally.width)
        return tally.width

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def join_below(self, node: i64, depth: i64) -> cython.int:
        """The node's `depth` subsets are the last ones in `subsets`."""
        top: i64 = self.subsets.size
        has_sibling: cython.bint = False
        child: i64
        for child in range(self.nodes[node].first, self.nodes[node].first + self.nodes[node].size):
            if not self.is_live(child, node):
                continue
            is_fresh: cython.bint = self.rejoining or self.nodes[child].born == self.round - 1
            leads_on: cython.bint = self.rejoining or self.nodes[child].reach == self.round - 1
            if has_sibling and (is_fresh or leads_on) and self.push_subsets(node, child, depth):
                made_before: i64 = self.made
                if is_fresh and 0 < depth < self.job.max_len - 1:
                    self.join_siblings(node, child, depth)
                if leads_on:
                    self.join_below(child, depth + 1)
                if self.made > made_before:
                    self.nodes[child].reach = self.round
                    self.in_use[self.nodes[child].key] = True
            self.subsets.size = top
            has_sibling = True
        return self.job.spend(self.nodes[node].size * (depth + 1))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push_subsets(self, parent: i64, node: i64, depth: i64) -> cython.int:
        """Pushes the node's subsets, its parent last. False if one is missing: then nothing extends it."""
        index: i64
        for index in range(self.subsets.size - depth, self.subsets.size):
            subset: i64 = self.child_of(self.subsets.at[index], self.nodes[node].key)
            if not subset:
                return False
            self.subsets.push(subset)
        self.subsets.push(parent)
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def join_siblings(self, parent: i64, node: i64, depth: i64) -> cython.int:
        """Joins a node with each live sibling before it, unless the union has an infrequent subset."""
        size: i64 = 0
        index: i64
        for index in range(self.nodes[parent].first, node):
            self.keys[size] = self.nodes[index].key
            size += self.is_live(index, parent)
        for index in range(self.subsets.size - 1 - depth, self.subsets.size - 1):
            size = self.keep_frequent_with(self.subsets.at[index], size)
        for index in range(size):
            self.in_use[self.keys[index]] = True
        self.made += self.add_children(node, self.keys, size)
        return self.job.spend(node - self.nodes[parent].first)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_frequent_with(self, subset: i64, size: i64) -> i64:
        """Keeps those of the first `size` keys that are frequent children of a node. Returns how many."""
        child: p_Candidate = self.nodes + self.nodes[subset].first
        end: p_Candidate = child + self.nodes[subset].size
        kept: i64 = 0
        index: i64 = 0
        while index < size and child < end:
            key: u32 = self.keys[index]
            theirs: u32 = child.key
            if key == theirs and child.count >= self.min_count:
                self.keys[kept] = key
                kept += 1
            index += key <= theirs
            child += theirs <= key
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def forget_below(self, node: i64, depth: i64, shortest: i64) -> cython.int:
        child: i64
        for child in range(self.nodes[node].first, self.nodes[node].first + self.nodes[node].size):
            self.forget_below(child, depth + 1, shortest)
            if depth:
                self.nodes[child].count = 0
            if depth + 1 >= shortest:
                self.nodes[child].born = self.round
            if depth + 1 >= shortest or self.nodes[child].reach == self.round:
                self.nodes[node].reach = self.round
        return self.job.spend(self.nodes[node].size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def list_below(self, node: i64, listing: Listing) -> cython.int:
        """Here `in_use` marks the perfect extensions on the path, which may be found again further down."""
        first: i64 = self.nodes[node].first
        end: i64 = first + self.nodes[node].size
        length: i64 = listing.length
        child: i64
        for child in range(first, end):
            if self.nodes[child].count == self.nodes[node].count and not self.in_use[self.nodes[child].key]:
                self.in_use[self.nodes[child].key] = True
                listing.push(self.nodes[child].key)
        if node:
            listing.add(self.nodes[node].count)
        for child in range(first, end):
            if self.is_live(child, node):
                listing.push(self.nodes[child].key)
                self.list_below(child, listing)
                listing.length -= 1
        while listing.length > length:
            listing.length -= 1
            self.in_use[listing.path[listing.length]] = False
        return 0

"""Eclat (Zaki): each itemset has a list of its baskets, and joining two lists counts their union.

A level is an equivalence class: the extensions of one prefix P. It holds *tid lists*, with
t(PXY) = t(PX) & t(PY), until *diffsets* would be shorter. Those list the baskets of P that an extension
lacks, and d(PXY) = d(PY) - d(PX). As in the paper, pairs are counted from the baskets and not by joins.
Tids are numbered afresh within each first item, which keeps the arrays that they index in cache.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.baselines.columns import Column, Columns, Level, p_Column
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.listing import Listing
    from ssp_engine.kernels.baselines.occurrences import Occurrences
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.baselines.unpacker import tag_of
    from ssp_engine.kernels.primitives import NONE, i64, p_i64, p_u32, u32
    from ssp_engine.kernels.workspace import Space, Words, Workspace

Span = cython.struct(first=i64, size=i64)
p_Span = cython.typedef(cython.pointer[Span])


@cython.final
@cython.cclass
class Eclat:
    job: Job
    listing: Listing
    columns: Columns
    tally: Tally
    occurrences: Occurrences
    tids: Words  # the lists of all open classes
    joined: Space  # by key, the span of each list that was just made
    # For each tid: its tag, its weight, and what it weighs in a join of tid lists or of diffsets.
    by_tid: Space
    tags: p_u32
    weights: p_i64
    inside: p_i64  # 0 but for the tids of the list that is being joined
    outside: p_i64  # the weight but for those

    def __init__(self, job: Job, item_counts: object, baskets: RowList) -> None:
        workspace: Workspace = job.workspace("its tid lists")
        self.job = job
        self.listing = Listing(job)
        self.columns = Columns(workspace, item_counts, job.width)
        self.tally = Tally(workspace, job.width)
        self.tids = Words(workspace)
        self.joined = Space(workspace, job.width * cython.sizeof(Span))
        self.by_tid = Space(workspace)
        self.occurrences = Occurrences(job, workspace)
        self.occurrences.index(baskets)

    def mine(self) -> RowList:
        item: i64
        with cython.nogil:
            for item in range(self.job.width - 1, -1, -1):
                self.listing.length = self.tids.size = 0
                self.listing.push(item)
                self.mine_first_item(self.columns.of(self.columns.root)[item])
        return self.listing.itemsets

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def mine_first_item(self, column: Column) -> cython.int:
        column.first = 0
        column.size = self.occurrences.size_of(column.item)
        self.number_tids(self.occurrences.list_of(column.item), column.size)
        tag: u32 = self.sum_of_tags(column)
        if self.listing.is_subsumed(column.count, tag):
            return 0
        if self.job.max_len > 1:
            self.occurrences.count_partners(column.item, self.tally)
        self.tally.rank(self.job.min_count, column.count)
        if self.tally.width:
            self.list_pairs(column)
        return self.descend(self.columns.root, column, tag, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def number_tids(self, offsets: p_u32, size: i64) -> cython.int:
        self.by_tid.hold(28 * size)
        self.weights = cython.cast(p_i64, self.by_tid.base)
        self.inside = self.weights + size
        self.outside = self.inside + size
        self.tags = cython.cast(p_u32, self.outside + size)
        memset(self.inside, 0, 8 * size)
        tid: i64
        for tid in range(size):
            self.weights[tid] = self.outside[tid] = self.occurrences.baskets.at(offsets[tid]).weight
            self.tags[tid] = tag_of(offsets[tid])
            self.tids.push(tid)
        return self.job.spend(size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def list_pairs(self, column: Column) -> cython.int:
        """Makes the tid list of each frequent pair with the item."""
        joined: p_Span = cython.cast(p_Span, self.joined.base)
        index: i64
        for index in range(self.tally.width):
            most: i64 = min(self.tally.ranked[index].count, column.size)
            joined[self.tally.ranked[index].key] = Span(self.tids.size, 0)
            self.tids.make_room(most)
            self.tids.size += most
        offsets: p_u32 = self.occurrences.list_of(column.item)
        tid: i64
        for tid in range(column.size):
            row: p_Row = self.occurrences.baskets.at(offsets[tid])
            partner: p_u32 = keys_of(row)
            while partner[0] != column.item:
                if self.tally.new_keys[partner[0]] != NONE:
                    span: p_Span = joined + partner[0]
                    self.tids.at[span.first + span.size] = tid
                    span.size += 1
                partner += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def descend(self, level: Level, prefix: Column, tag: u32, diffsets: cython.bint) -> cython.int:
        """Lists the current itemset, whose joins were just ranked, and mines its class."""
        self.listing.push_perfect(self.tally, self.columns.of(level))
        self.listing.add_tagged(prefix.count, tag)
        if not self.tally.width:
            return 0
        self.columns.push(level, self.tally)
        child: Level = self.columns.below(level, self.tally)
        columns: p_Column = self.columns.of(child)
        total: i64 = 0
        key: i64
        for key in range(child.width):
            span: Span = cython.cast(p_Span, self.joined.base)[self.tally.ranked[key].key]
            columns[key].first = span.first
            columns[key].size = span.size
            total += span.size
        if not diffsets and 2 * total > child.width * prefix.size:
            diffsets = True
            for key in range(child.width):
                self.make_diffset(prefix, columns + key)
        return self.mine_class(child, tag, diffsets)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def mine_class(self, level: Level, prefix_tag: u32, diffsets: cython.bint) -> cython.int:
        length: i64 = self.listing.length
        top: i64 = self.tids.size
        key: i64
        for key in range(level.width - 1, -1, -1):
            column: Column = self.columns.of(level)[key]
            self.listing.length = length
            self.tids.size = top
            self.listing.push(column.item)
            tag: u32 = self.sum_of_tags(column)
            if diffsets:
                tag = cython.cast(u32, prefix_tag - tag)
            if not self.listing.is_subsumed(column.count, tag):
                if key and level.depth < self.job.max_len:
                    self.join_with_commoner(level, key, diffsets)
                self.tally.rank(self.job.min_count, column.count)
                self.descend(level, column, tag, diffsets)
            self.job.spend(column.size)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def join_with_commoner(self, level: Level, key: i64, diffsets: cython.bint) -> cython.int:
        columns: p_Column = self.columns.of(level)
        scale: p_i64 = self.outside if diffsets else self.inside
        self.toggle(scale, columns[key])
        other: i64
        for other in range(key):
            first: i64 = self.tids.size
            weight: i64 = self.keep_weighed(scale, columns[other])
            count: i64 = columns[key].count - weight if diffsets else weight
            if count >= self.job.min_count:
                self.tally.add(other, count)
                cython.cast(p_Span, self.joined.base)[other] = Span(first, self.tids.size - first)
            else:
                self.tids.size = first
        self.toggle(scale, columns[key])
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def toggle(self, scale: p_i64, column: Column) -> cython.void:
        """Switches each tid of a list between its weight and 0."""
        tids: p_u32 = self.tids.at + column.first
        weights: p_i64 = self.weights
        index: i64
        for index in range(column.size):
            scale[tids[index]] ^= weights[tids[index]]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def keep_weighed(self, scale: p_i64, column: Column) -> i64:
        """Makes a list of a column's tids that weigh something. Returns their weight."""
        self.tids.make_room(column.size)
        tids: p_u32 = self.tids.at + column.first
        out: p_u32 = self.tids.at + self.tids.size
        kept: i64 = 0
        total: i64 = 0
        index: i64
        for index in range(column.size):
            tid: u32 = tids[index]
            weight: i64 = scale[tid]
            out[kept] = tid
            kept += weight != 0
            total += weight
        self.tids.size += kept
        self.job.spend(column.size)
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_diffset(self, prefix: Column, column: p_Column) -> cython.int:
        first: i64 = self.tids.size
        self.toggle(self.outside, column[0])
        self.keep_weighed(self.outside, prefix)
        self.toggle(self.outside, column[0])
        column.first = first
        column.size = self.tids.size - first
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_of_tags(self, column: Column) -> u32:
        tids: p_u32 = self.tids.at + column.first
        total: u32 = 0
        index: i64
        for index in range(column.size):
            total = cython.cast(u32, total + self.tags[tids[index]])
        return total

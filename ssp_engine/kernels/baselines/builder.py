"""Builds the CFP-tree from a flat list of itemsets: the very bytes that SSP writes.

The list must have, for each frequent itemset within the length limit, a superset with the same count.
The closed itemsets do, and other frequent ones do no harm. An itemset's count is then the largest among
its listed supersets, so this is pattern growth over the list with *max* in place of *sum*.

A row waits in the column of its last key, and is pushed right from there. Its `mark` is the first item
that was passed over in it, as a place in `passed`. An entry's cutter is the least mark among the rows
that reach its count. Rows with the same keys are merged, so a node has about one for each entry below it.
"""

from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.baselines.columns import COLUMN_CELLS, Column, Columns, Level, p_Column
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.row_list import RowList, keys_of, p_Row
    from ssp_engine.kernels.baselines.table import Table
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import NONE, i64, p_u8, p_u32, u32
    from ssp_engine.kernels.tree.encoder import (
        MAX_ENTRY_BYTES,
        MAX_ITEM_BYTES,
        ItemList,
        put_head,
        put_link,
        put_slot,
    )
    from ssp_engine.kernels.tree.layout import HAS_CHILD, UNCLOSED
    from ssp_engine.kernels.workspace import Space, Words, Workspace

OUTPUT_BYTES = cython.declare(cython.const[i64], 256 << 10)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def keep_better(kept: p_Row, other: p_Row) -> cython.void:
    if other.weight > kept.weight or (other.weight == kept.weight and other.mark < kept.mark):
        kept.weight = other.weight
        kept.mark = other.mark


@cython.final
@cython.cclass
class TreeBuilder:
    """It uses up the list. `write` is given the tree's bytes, piece by piece."""

    job: Job
    rows: RowList  # the list, and above it the rows of each open node
    columns: Columns
    tally: Tally
    seen: Table
    passed: Words  # the items passed over on the way here: nearest the root first, then leftmost
    records: Space  # the finished entries of the open nodes
    record_top: i64
    output: Space
    waiting: i64
    written: i64
    closed: i64
    write: Any

    def __init__(
        self, job: Job, itemsets: RowList, item_counts: object, write: Callable[[memoryview], object]
    ) -> None:
        workspace: Workspace = job.workspace("the tree under construction")
        self.job = job
        self.rows = itemsets
        self.columns = Columns(workspace, item_counts, job.width)
        self.tally = Tally(workspace, job.width)
        self.seen = Table(workspace)
        self.passed = Words(workspace)
        self.records = Space(workspace)
        self.output = Space(workspace)
        self.write = write

    def build(self) -> tuple[int, int, int]:
        """Returns the sizes of the root's record and of its descendants, and the number of closed entries."""
        offset: i64 = 0
        with cython.nogil:
            while offset < self.rows.cells.size:
                following: i64 = self.rows.after(offset)
                self.place(self.columns.root, offset)
                self.job.spend(following - offset)
                offset = following
            record_size: i64 = self.build_node(self.columns.root)
        self.flush()
        return record_size, self.written - record_size, self.closed

    def flush(self) -> None:
        self.write(self.output.view[: self.waiting])
        self.waiting = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def place(self, level: Level, offset: i64) -> cython.void:
        """Takes a row's last key off, and puts what is left in that key's column."""
        row: p_Row = self.rows.at(offset)
        row.length -= 1
        column: p_Column = self.columns.of(level) + keys_of(row)[row.length]
        if row.weight == column.count:
            column.cutter = min(column.cutter, row.mark)
        if row.length:
            row.link = column.first
            column.first = offset
            column.size += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def build_node(self, level: Level) -> i64:
        """Writes a node's subtree, and returns the size of its record."""
        record_start: i64 = self.record_top
        passed_before: i64 = self.passed.size
        previous: i64 = self.job.min_count
        key: i64
        for key in range(level.width - 1, -1, -1):
            column: Column = self.columns.of(level)[key]
            self.records.hold(self.record_top + MAX_ITEM_BYTES * key + MAX_ENTRY_BYTES)
            self.passed.push(column.item)
            if column.cutter != NONE and self.job.cuts_branches:
                cutter: u32 = self.passed.at[column.cutter]
                self.end_at(put_slot(self.record_end(), column.item, column.count - previous, cutter))
                self.push_right(level, key)
            else:
                self.build_entry(level, key, column.count - previous)
            previous = column.count
            self.job.spend(16 * (column.size + 1))
        self.passed.size = passed_before
        return self.write_record(record_start)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def build_entry(self, level: Level, key: i64, count_step: i64) -> cython.int:
        column: p_Column = self.columns.of(level) + key
        marks: i64 = 0
        if level.depth < self.job.max_len:
            self.merge_and_count(column)
            marks = UNCLOSED if column.cutter != NONE else 0
        self.closed += marks == 0
        self.tally.rank(self.job.min_count, column.count)
        marks |= HAS_CHILD if self.tally.width else 0
        self.end_at(put_head(self.record_end(), column.item, count_step, self.run_in(level), marks))
        if not marks & HAS_CHILD:
            self.push_right(level, key)
            return 0

        rows_before: i64 = self.rows.cells.size
        written_before: i64 = self.written
        child: Level = self.columns.below(level, self.tally)
        self.columns.push(level, self.tally)
        if child.depth < self.job.max_len:
            self.project(self.columns.of(level)[key].first, child)
        self.push_right(level, key)
        record_size: i64 = self.build_node(child)
        self.rows.cells.size = rows_before
        items: ItemList = ItemList(cython.cast(p_u32, self.columns.of(child)), COLUMN_CELLS, child.width)
        descendants_size: i64 = self.written - written_before - record_size
        self.end_at(put_link(self.record_end(), record_size, descendants_size, items))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def merge_and_count(self, column: p_Column) -> cython.int:
        offset: i64 = column.first
        if offset == NONE:
            return 0
        self.seen.reset(column.size)
        column.first = NONE
        while offset != NONE:
            row: p_Row = self.rows.at(offset)
            following: i64 = row.link
            first: i64 = self.rows.first_like(offset, self.seen)
            if first == offset or row.weight > self.rows.at(first).weight:
                index: i64
                for index in range(row.length):
                    self.tally.raise_to(keys_of(row)[index], row.weight)
            if first == offset:
                row.link = column.first
                column.first = offset
            else:
                keep_better(self.rows.at(first), row)
            offset = following
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def run_in(self, level: Level) -> ItemList:
        """The items that were just found in every row, in the node's order."""
        size: i64 = self.tally.perfect_size
        index: i64
        for index in range(size):
            self.tally.touched[size - 1 - index] = self.columns.of(level)[self.tally.perfect[index].key].item
        return ItemList(self.tally.touched, 1, size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def project(self, offset: i64, child: Level) -> cython.int:
        while offset != NONE:
            row: p_Row = self.rows.at(offset)
            mark: u32 = row.mark
            offset = row.link
            length: i64 = self.tally.rename(keys_of(row), row.length)
            if length:
                copy: i64 = self.rows.add(self.tally.touched, length, row.weight)
                self.rows.at(copy).mark = mark
                self.place(child, copy)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def push_right(self, level: Level, key: i64) -> cython.void:
        offset: i64 = self.columns.of(level)[key].first
        while offset != NONE:
            row: p_Row = self.rows.at(offset)
            following: i64 = row.link
            row.mark = min(row.mark, self.passed.size - 1)
            self.place(level, offset)
            offset = following

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def record_end(self) -> p_u8:
        return self.records.base + self.record_top

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def end_at(self, end: p_u8) -> cython.void:
        self.record_top = end - self.records.base

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def write_record(self, start: i64) -> i64:
        size: i64 = self.record_top - start
        self.output.hold(self.waiting + size)
        memcpy(self.output.base + self.waiting, self.records.base + start, size)
        self.record_top = start
        self.waiting += size
        self.written += size
        if self.waiting >= OUTPUT_BYTES:
            with cython.gil:
                self.flush()
        return size

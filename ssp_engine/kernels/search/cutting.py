"""Cuts rows down to some of their keys and merges them, a slice at a time, on their way to a queue."""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64, lowest_bit, p_u32, popcount, u32, u64
    from ssp_engine.kernels.search.arrays import Cut, key_mapping, merge_rows, merging_size
    from ssp_engine.kernels.search.bit_rows import (
        WORD_BITS,
        bits_of,
        keep_rows_with,
        merge_bit_rows,
        rows_to_words,
    )
    from ssp_engine.kernels.search.frame import (
        ADAPTIVE,
        Column,
        Frame,
        Workspace,
        p_Column,
        p_Frame,
        workspace_size,
    )
    from ssp_engine.kernels.search.partners import Partners
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, measure, set_weight

# A slice has at most this many rows, which keeps the hash table in cache.
ROWS_PER_SLICE = cython.declare(cython.const[i64], 1 << 15)


def least_cutting_arena(width: i64) -> int:
    """Enough to cut one row that has every key."""
    return workspace_size(width) + 8 * width + cython.sizeof(Frame) + WORD_BITS * cython.sizeof(Column) + 2048


@cython.final
@cython.cclass
class RowCutter:
    """The rows that it gives are valid until the next slice is taken."""

    space: Workspace
    arena_mark: i64
    width: i64
    marks: p_u32
    stamp: u32
    narrow: p_Frame

    def __init__(self, arena: memoryview, width: i64) -> None:
        self.space = Workspace(arena, width, 1, ADAPTIVE)
        self.width = width
        self.marks = cython.cast(p_u32, self.space.arena.take(4 * width))
        self.stamp = NONE
        self.narrow = cython.cast(p_Frame, self.space.arena.take(cython.sizeof(Frame)))
        self.narrow.columns = cython.cast(p_Column, self.space.arena.take(WORD_BITS * cython.sizeof(Column)))
        self.arena_mark = self.space.arena.top

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def take_slice(self, waiting: Rows) -> Rows:
        """As many of the first rows as the arena can cut and merge."""
        self.space.arena.top = self.arena_mark
        rows: Rows = measure(Rows(waiting.cells, waiting.offsets, min(waiting.size, ROWS_PER_SLICE), 0))
        while not self.space.arena.fits(merging_size(rows.size, rows.keys) + 16 * rows.size):
            rows = measure(Rows(rows.cells, rows.offsets, rows.size >> 1, 0))
        return rows

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cut_by_table(self, rows: Rows, first_candidate: i64, candidates: i64, keep_bare: cython.bint) -> Rows:
        """Keeps the keys that have a `key_mapping` in the workspace's table."""
        if self.stamp > NONE - ROWS_PER_SLICE:
            memset(self.marks, 0, 4 * self.width)
            self.stamp = 1
        cut: Cut = Cut(first_candidate, candidates, keep_bare, self.marks, self.stamp)
        self.stamp += rows.size
        return merge_rows(self.space, rows, rows.keys, cut)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cut_to_partners(self, rows: Rows, found: Partners, key: i64, keep_bare: cython.bint) -> Rows:
        size: i64 = found.pairings[key].partners
        partners: p_u32 = found.lists + (found.ends[key] - size)
        candidates: i64 = found.pairings[key].later_partners
        place: i64
        if size <= WORD_BITS:
            for place in range(size):
                self.narrow.columns[place].key = partners[place]
            self.narrow.width = size
            self.narrow.evidence = size - candidates
            self.merge_as_words(rows, keep_bare)
            return self.spell_out(partners)
        for place in range(size):
            self.space.table[partners[place]] = key_mapping(
                partners[place], place - (size - candidates), candidates
            )
        merged: Rows = self.cut_by_table(rows, key, candidates, keep_bare)
        for place in range(size):
            self.space.table[partners[place]] = 0
        return merged

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_as_words(self, rows: Rows, keep_bare: cython.bint) -> cython.void:
        """Bit rows merge faster, and only the merged ones need be spelled out again."""
        narrow: p_Frame = self.narrow
        narrow.rows = rows
        rows_to_words(self.space, narrow)
        if not keep_bare:
            keep_rows_with(bits_of(narrow, narrow.evidence), narrow, narrow)
        merge_bit_rows(self.space, narrow)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def spell_out(self, key_of_bit: p_u32) -> Rows:
        narrow: p_Frame = self.narrow
        keys: i64 = 0
        index: i64
        for index in range(narrow.size):
            keys += popcount(narrow.words[index])
        offsets: p_u32 = cython.cast(p_u32, self.space.arena.take(4 * narrow.size))
        cells: p_u32 = cython.cast(p_u32, self.space.arena.take(4 * (keys + ROW_HEADER * narrow.size)))
        end: i64 = 0
        for index in range(narrow.size):
            rest: u64 = narrow.words[index]
            offsets[index] = end
            cells[end] = popcount(rest)
            set_weight(cells + end, narrow.weights[index])
            end += ROW_HEADER
            while rest:
                cells[end] = key_of_bit[lowest_bit(rest)]
                rest &= rest - 1
                end += 1
        return Rows(cells, offsets, narrow.size, keys)

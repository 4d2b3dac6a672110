"""Cuts rows down to some of their keys and merges them, a slice at a time, on their way to a queue."""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import NONE, i64, lowest_bit, p_u32, p_u64, popcount, u32, u64
    from ssp_engine.kernels.search.arrays import Cut, key_mapping, merge_rows, merging_size
    from ssp_engine.kernels.search.bit_rows import (
        WORD_BITS,
        bits_of,
        keep_rows_with,
        merge_bit_rows,
        rows_to_words,
        take_bit_rows,
    )
    from ssp_engine.kernels.search.frame import (
        ADAPTIVE,
        Column,
        Frame,
        Toolkit,
        p_Column,
        p_Frame,
        toolkit_size,
    )
    from ssp_engine.kernels.search.partners import Partners
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, measure, row_at, set_weight, weight_of

# A slice has at most this many rows, which keeps the hash table in cache.
ROWS_PER_SLICE = cython.declare(cython.const[i64], 1 << 15)
# In skewed data most keys have no partners but the commonest few, the *hubs*. One word for each row says
# which hubs it has, and cutting it for such a key is then a single AND.
HUBS = cython.declare(cython.const[i64], 64)


def least_cutting_arena(width: i64) -> int:
    """Enough to cut one row that has every key."""
    return toolkit_size(width) + 8 * width + cython.sizeof(Frame) + WORD_BITS * cython.sizeof(Column) + 4096


@cython.final
@cython.cclass
class RowCutter(Apart):
    """The rows that it gives are valid until the next slice is taken."""

    space: Toolkit
    arena_mark: i64
    width: i64
    marks: p_u32
    stamp: u32
    narrow: p_Frame
    fixed_mark: i64
    first_hub: i64
    hub_keys: p_u32
    hub_words: p_u64  # by a quarter of the row's offset, which no two rows share. NULL if there are none
    taken: i64  # the rows in the last slice

    def __init__(self, arena: memoryview, width: i64) -> None:
        self.space = Toolkit(arena, width, 1, ADAPTIVE)
        self.width = width
        self.marks = cython.cast(p_u32, self.space.arena.take(4 * width))
        self.stamp = NONE
        self.narrow = cython.cast(p_Frame, self.space.arena.take(cython.sizeof(Frame)))
        self.narrow.columns = cython.cast(p_Column, self.space.arena.take(WORD_BITS * cython.sizeof(Column)))
        self.first_hub = max(0, width - HUBS)
        self.hub_keys = cython.cast(p_u32, self.space.arena.take(4 * HUBS))
        hub: i64
        for hub in range(HUBS):
            self.hub_keys[hub] = self.first_hub + hub
        self.arena_mark = self.fixed_mark = self.space.arena.top

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_hubs(self, rows: Rows) -> cython.void:
        """For all rows of a batch, unless they are weighted or their words would crowd the arena."""
        size: i64 = 8 * ((rows.keys + ROW_HEADER * rows.size) // 4 + 1)
        self.space.arena.top = self.arena_mark = self.fixed_mark
        self.hub_words = cython.NULL
        if not self.space.arena.fits(size + size // 4 + 4 * self.width + 2048):
            return
        words: p_u64 = cython.cast(p_u64, self.space.arena.take(size))
        first_hub: u32 = self.first_hub
        index: i64
        place: i64
        for index in range(rows.size):
            row: p_u32 = row_at(rows, index)
            if weight_of(row) != 1:
                return
            word: u64 = 0
            for place in range(ROW_HEADER, ROW_HEADER + row[0]):
                word |= cython.cast(u64, row[place] >= first_hub) << ((row[place] - first_hub) & 63)
            words[rows.offsets[index] >> 2] = word
        self.hub_words = words
        self.arena_mark = self.space.arena.top

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def take_slice(self, waiting: Rows, keys_per_row: i64) -> Rows:
        """As many of the first rows as the arena can cut and merge. Given 0 keys a row, it measures."""
        self.space.arena.top = self.arena_mark
        self.taken = min(waiting.size, ROWS_PER_SLICE)
        while True:
            rows: Rows = Rows(waiting.cells, waiting.offsets, self.taken, self.taken * keys_per_row)
            if not keys_per_row:
                rows = measure(rows)
            if self.space.arena.fits(merging_size(rows.size, rows.keys) + 16 * rows.size):
                return rows
            self.taken >>= 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cut_by_table(self, rows: Rows, first_candidate: i64, candidates: i64, keep_bare: cython.bint) -> Rows:
        """Keeps the keys that have a `key_mapping` in the toolkit's table."""
        if self.stamp > NONE - ROWS_PER_SLICE:
            memset(self.marks, 0, 4 * self.width)
            self.stamp = 1
        cut: Cut = Cut(first_candidate, candidates, keep_bare, self.marks, self.stamp)
        self.stamp += rows.size
        return merge_rows(self.space, rows, rows.keys, cut)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cut_to_partners(self, waiting: Rows, found: Partners, key: i64, keep_bare: cython.bint) -> Rows:
        """Cuts the next slice of the key's rows."""
        size: i64 = found.pairings[key].partners
        partners: p_u32 = found.lists + (found.ends[key] - size)
        candidates: i64 = found.pairings[key].later_partners
        only_hubs: cython.bint = self.hub_words != cython.NULL and partners[0] >= self.first_hub
        rows: Rows = self.take_slice(waiting, size if only_hubs else 0)
        place: i64
        if size <= WORD_BITS:
            narrow: p_Frame = self.narrow
            for place in range(size):
                narrow.columns[place].key = partners[place] - (self.first_hub if only_hubs else 0)
            narrow.width = size
            narrow.evidence = size - candidates
            narrow.rows = rows
            if only_hubs:
                self.copy_hub_words(rows)
            else:
                rows_to_words(self.space, narrow)
            if not keep_bare:
                keep_rows_with(bits_of(narrow, narrow.evidence), narrow, narrow)
            merge_bit_rows(self.space, narrow)
            return self.spell_out(self.hub_keys if only_hubs else partners)
        exact: i64 = size if self.space.maximal else candidates
        for place in range(size):
            self.space.table[partners[place]] = key_mapping(partners[place], place - (size - exact), exact)
        merged: Rows = self.cut_by_table(rows, 0 if self.space.maximal else key, exact, keep_bare)
        for place in range(size):
            self.space.table[partners[place]] = 0
        return merged

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def copy_hub_words(self, rows: Rows) -> cython.void:
        narrow: p_Frame = self.narrow
        take_bit_rows(self.space, narrow, rows.size)
        partners: u64 = bits_of(narrow, 0)
        index: i64
        for index in range(rows.size):
            narrow.words[index] = self.hub_words[rows.offsets[index] >> 2] & partners
            narrow.weights[index] = 1
        narrow.size = rows.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def spell_out(self, key_of_bit: p_u32) -> Rows:
        """Bit rows merge faster than arrays, and only the merged ones need be spelled out again."""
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

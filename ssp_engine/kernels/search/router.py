"""Sends a batch's rows on to waiting conditional databases, packed, one piece at a time.

Push-right sends each row whole to the queue of its next candidate. Delivery gives each candidate its own
rows, cut to its frequent partners and merged, with itself as their owner.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.packed_rows import PACKED_HEADER_CELLS, pack_row
    from ssp_engine.kernels.primitives import (
        NONE,
        address_of,
        i64,
        lowest_bit,
        p_u8,
        p_u16,
        p_u32,
        popcount,
        u32,
        u64,
    )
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
    from ssp_engine.kernels.search.row_buffer import RowBuffer, load_of
    from ssp_engine.kernels.search.rows import (
        ROW_HEADER,
        Index,
        Rows,
        index_rows,
        measure,
        row_at,
        rows_with,
        set_weight,
        weight_of,
    )

PUSH_RIGHT = cython.declare(cython.const[i64], 0)
DELIVER = cython.declare(cython.const[i64], 1)
PROJECT = cython.declare(cython.const[i64], 2)
# Which rows a key gets, as in `search.delivery.Wanted`. A bare row has no candidate but its owner.
ALL_ROWS = cython.declare(cython.const[i64], 2)
# An item's rows are cut and merged this many at a time at most, which keeps the hash table in cache.
ROWS_PER_MERGE = cython.declare(cython.const[i64], 1 << 15)


def least_router_arena(width: i64) -> int:
    """Enough to cut one row that has every key."""
    return workspace_size(width) + 8 * width + cython.sizeof(Frame) + WORD_BITS * cython.sizeof(Column) + 2048


def least_piece(width: i64) -> int:
    return 2 * PACKED_HEADER_CELLS + 4 * width


@cython.final
@cython.cclass
class Router:
    """Choose a way of routing once. Then for each batch call `begin`, and `next_piece` until it gives None.

    Queue q takes the keys from `borders[q]` up to `borders[q + 1]`.
    """

    buffers: list[object]
    space: Workspace
    scratch_mark: i64
    width: i64
    borders: p_u32
    queues: i64
    output: p_u16
    output_cells: i64
    mode: i64
    partners: Partners
    wanted: p_u8  # for delivery, which rows each key gets
    first_candidate: i64  # for projection
    marks: p_u32
    stamp: u32
    narrow: p_Frame
    owned: cython.bint  # whether the rows that go out are
    index: Index  # of the batch: by queue, or for delivery by key
    cursor: i64  # the index's current list
    waiting: Rows  # the rest of that list
    ready: Rows  # rows that only need packing
    queue: i64
    piece_load: i64

    def __init__(self, arena: memoryview, output: memoryview, width: i64, borders: memoryview) -> None:
        self.buffers = [output, borders]
        self.space = Workspace(arena, width, 1, ADAPTIVE)
        self.width = width
        self.marks = cython.cast(p_u32, self.space.arena.take(4 * width))
        self.stamp = NONE
        self.narrow = cython.cast(p_Frame, self.space.arena.take(cython.sizeof(Frame)))
        self.narrow.columns = cython.cast(p_Column, self.space.arena.take(WORD_BITS * cython.sizeof(Column)))
        self.scratch_mark = self.space.arena.top
        self.borders = cython.cast(p_u32, address_of(borders))
        self.queues = len(borders) - 1
        self.output = cython.cast(p_u16, address_of(output))
        self.output_cells = len(output) // 2
        self.mode = PUSH_RIGHT

    def deliver(self, partners: Partners, wanted: object) -> None:
        self.mode = DELIVER
        self.partners = partners
        self.buffers.append(wanted)
        self.wanted = address_of(wanted)

    def project(self, keys: list[int], evidence: i64) -> None:
        """Sends all rows to queue 0, merged, with `keys[place]` renamed to `place` and other keys dropped."""
        self.mode = PROJECT
        self.first_candidate = evidence
        for place, key in enumerate(keys):
            self.space.table[key] = key_mapping(place, place >= evidence)

    def begin(self, batch: RowBuffer) -> None:
        with cython.nogil:
            rows: Rows = batch.rows()
            self.owned = self.mode == DELIVER or (self.mode == PUSH_RIGHT and batch.owned)
            self.queue = 0
            self.ready = self.waiting = Rows(rows.cells, rows.offsets, 0, 0)
            if self.mode == DELIVER:
                self.index = index_rows(
                    batch.arena, rows, self.borders[0], self.borders[self.queues], False, cython.NULL
                )
                self.cursor = cython.cast(i64, self.borders[0]) - 1
            elif self.mode == PUSH_RIGHT:
                self.sort_by_queue(batch, rows)
                self.cursor = -1
            else:
                self.waiting = rows

    def next_piece(self) -> tuple[int, int, int] | None:
        """The queue, size and load of the piece that is now in the output buffer."""
        with cython.nogil:
            cells: i64 = self.fill_piece()
        return (self.queue, 2 * cells, self.piece_load) if cells else None

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def queue_of(self, row: p_u32) -> i64:
        """The queue of the row's first key from `borders[0]` on. One past the last if there is none."""
        first: u32 = self.borders[0]
        nearest: u32 = self.borders[self.queues] - first
        place: i64
        for place in range(ROW_HEADER, ROW_HEADER + (1 if self.owned else row[0])):
            nearest = min(nearest, cython.cast(u32, row[place] - first))
        queue: i64 = 0
        span: i64 = self.queues + 1
        while span > 1:
            half: i64 = span >> 1
            queue += half if self.borders[queue + half] <= first + nearest else 0
            span -= half
        return queue

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort_by_queue(self, batch: RowBuffer, rows: Rows) -> cython.void:
        starts: p_u32 = cython.cast(p_u32, batch.arena.take(4 * (self.queues + 2)))
        offsets: p_u32 = cython.cast(p_u32, batch.arena.take(4 * rows.size))
        memset(starts, 0, 4 * (self.queues + 2))
        index: i64
        for index in range(rows.size):
            starts[self.queue_of(row_at(rows, index))] += 1
        for index in range(self.queues + 1):
            starts[index + 1] += starts[index]
        for index in range(rows.size - 1, -1, -1):
            queue: i64 = self.queue_of(row_at(rows, index))
            starts[queue] -= 1
            offsets[starts[queue]] = rows.offsets[index]
        self.index = Index(rows.cells, offsets, starts, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_piece(self) -> i64:
        out: p_u16 = self.output
        wide: cython.bint = self.width > 0x10000
        self.piece_load = 0
        while self.ready.size or self.prepare(out != self.output):
            row: p_u32 = row_at(self.ready, 0)
            length: i64 = row[0] + (self.mode == DELIVER)
            if (out - self.output) + PACKED_HEADER_CELLS + 2 * length > self.output_cells:
                break
            weight: i64 = weight_of(row)
            keys: p_u32 = row + ROW_HEADER
            if self.mode == DELIVER:
                keys -= 1
                keys[0] = self.cursor  # over the weight, which has been read
            out = pack_row(out, keys, length, weight, wide)
            self.piece_load += load_of(length, self.owned)
            self.ready = Rows(self.ready.cells, self.ready.offsets + 1, self.ready.size - 1, 0)
        return out - self.output

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def prepare(self, stay_in_queue: cython.bint) -> cython.bint:
        """Makes more rows ready. False at the end of the batch, or of the queue if asked to stay in it."""
        while not self.ready.size:
            if not self.waiting.size and not self.advance(stay_in_queue):
                return False
            if self.mode == PUSH_RIGHT:
                self.ready = self.waiting
                self.waiting = Rows(cython.NULL, cython.NULL, 0, 0)
            elif self.waiting.size:
                self.ready = self.cut_rows(self.next_slice())
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def advance(self, stay_in_queue: cython.bint) -> cython.bint:
        if self.mode == PROJECT:
            return False
        cursor: i64 = self.cursor + 1
        queue: i64 = (
            cursor if self.mode == PUSH_RIGHT else self.queue + (cursor == self.borders[self.queue + 1])
        )
        if queue == self.queues or (stay_in_queue and queue != self.queue):
            return False
        self.cursor = cursor
        self.queue = queue
        if self.mode == PUSH_RIGHT or self.wanted[cursor]:
            self.waiting = rows_with(self.index, cursor)
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_slice(self) -> Rows:
        """As many waiting rows as the arena can cut and merge."""
        self.space.arena.top = self.scratch_mark
        rows: Rows = measure(
            Rows(self.waiting.cells, self.waiting.offsets, min(self.waiting.size, ROWS_PER_MERGE), 0)
        )
        while not self.space.arena.fits(merging_size(rows.size, rows.keys) + 16 * rows.size):
            rows = measure(Rows(rows.cells, rows.offsets, rows.size >> 1, 0))
        self.waiting = Rows(rows.cells, rows.offsets + rows.size, self.waiting.size - rows.size, 0)
        return rows

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_slice(self, rows: Rows, first_candidate: i64, keep_bare: cython.bint) -> Rows:
        if self.stamp > NONE - ROWS_PER_MERGE:
            memset(self.marks, 0, 4 * self.width)
            self.stamp = 1
        cut: Cut = Cut(first_candidate, keep_bare, self.marks, self.stamp)
        self.stamp += rows.size
        return merge_rows(self.space, rows, rows.keys, cut)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cut_rows(self, rows: Rows) -> Rows:
        if self.mode == PROJECT:
            return self.merge_slice(rows, self.first_candidate, False)
        size: i64 = self.partners.pairings[self.cursor].partners
        partners: p_u32 = self.partners.lists + (self.partners.ends[self.cursor] - size)
        if size <= WORD_BITS:
            return self.cut_through_words(rows, partners, size)
        place: i64
        for place in range(size):
            self.space.table[partners[place]] = key_mapping(partners[place], partners[place] > self.cursor)
        merged: Rows = self.merge_slice(rows, self.cursor, self.wanted[self.cursor] == ALL_ROWS)
        for place in range(size):
            self.space.table[partners[place]] = 0
        return merged

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cut_through_words(self, rows: Rows, partners: p_u32, size: i64) -> Rows:
        """Few partners: bit rows merge faster, and only the merged rows are spelled out again."""
        narrow: p_Frame = self.narrow
        place: i64
        for place in range(size):
            narrow.columns[place].key = partners[place]
        narrow.width = size
        narrow.evidence = size - self.partners.pairings[self.cursor].later_partners
        narrow.rows = rows
        rows_to_words(self.space, narrow)
        if self.wanted[self.cursor] != ALL_ROWS:
            keep_rows_with(bits_of(narrow, narrow.evidence), narrow, narrow)
        merge_bit_rows(self.space, narrow)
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
                cells[end] = partners[lowest_bit(rest)]
                rest &= rest - 1
                end += 1
        return Rows(cells, offsets, narrow.size, keys)

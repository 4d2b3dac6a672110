"""Sends a batch's rows on to waiting conditional databases, packed, in pieces.

Push-right sends each row whole to the queue of its next candidate. Delivery gives each candidate its own
rows, cut to its frequent partners and merged, with itself as their owner.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.packed_rows import PACKED_HEADER_CELLS, pack_row
    from ssp_engine.kernels.primitives import address_of, i64, p_u8, p_u16, p_u32, u32
    from ssp_engine.kernels.search.arrays import key_mapping
    from ssp_engine.kernels.search.cutting import RowCutter
    from ssp_engine.kernels.search.partners import Partners
    from ssp_engine.kernels.search.row_buffer import RowBuffer, load_of
    from ssp_engine.kernels.search.rows import (
        ROW_HEADER,
        Index,
        Rows,
        index_rows,
        row_at,
        rows_after,
        rows_with,
        weight_of,
    )

PUSH_RIGHT = cython.declare(cython.const[i64], 0)
DELIVER = cython.declare(cython.const[i64], 1)
PROJECT = cython.declare(cython.const[i64], 2)
# Which rows a key gets, as in `search.delivery.Wanted`. A bare row has no candidate but its owner.
ALL_ROWS = cython.declare(cython.const[i64], 2)


# The output holds a table of pieces, and then their rows.
MAX_PIECES = cython.declare(cython.const[i64], 1024)
# Half a block of a spool, so that pieces fill blocks well.
PIECE_CELLS = cython.declare(cython.const[i64], 60_000)

Piece = cython.struct(queue=i64, start=i64, end=i64, load=i64)
p_Piece = cython.typedef(cython.pointer[Piece])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def piece_cells(width: i64) -> i64:
    return max(PIECE_CELLS, PACKED_HEADER_CELLS + 2 * width)


def least_router_output(width: i64) -> int:
    return MAX_PIECES * cython.sizeof(Piece) + 2 * piece_cells(width)


@cython.final
@cython.cclass
class Router(Apart):
    """Choose a way of routing once. Then for each batch call `begin`, and `next_pieces` until it gives none.

    Queue q takes the keys from `borders[q]` up to `borders[q + 1]`.
    """

    buffers: list[object]
    cutter: RowCutter
    width: i64
    borders: p_u32
    queues: i64
    pieces: p_Piece
    output: p_u16
    output_cells: i64
    mode: i64
    partners: Partners
    wanted: p_u8  # for delivery, which rows each key gets
    first_candidate: i64  # for projection
    candidates: i64
    owned: cython.bint  # whether the rows that go out are
    index: Index  # of the batch: by queue, or for delivery by key
    cursor: i64  # the index's current list
    waiting: Rows  # the rest of that list
    ready: Rows  # rows that only need packing
    queue: i64

    def __init__(self, arena: memoryview, output: memoryview, width: i64, borders: memoryview) -> None:
        self.buffers = [output, borders]
        self.cutter = RowCutter(arena, width)
        self.width = width
        self.borders = cython.cast(p_u32, address_of(borders))
        self.queues = len(borders) - 1
        self.output = cython.cast(p_u16, address_of(output))
        self.output_cells = len(output) // 2
        self.pieces = cython.cast(p_Piece, self.output)
        self.mode = PUSH_RIGHT

    def count_evidence(self) -> None:
        """For the maximal search: rows merge only if their evidence is the same too."""
        self.cutter.space.maximal = True

    def deliver(self, partners: Partners, wanted: object) -> None:
        self.mode = DELIVER
        self.partners = partners
        self.buffers.append(wanted)
        self.wanted = address_of(wanted)

    def project(self, keys: list[int], evidence: i64) -> None:
        """Sends all rows to queue 0, merged, with `keys[place]` renamed to `place` and other keys dropped."""
        self.mode = PROJECT
        self.first_candidate = 0 if self.cutter.space.maximal else evidence
        self.candidates = len(keys) - self.first_candidate
        for place, key in enumerate(keys):
            self.cutter.space.table[key] = key_mapping(place, place - self.first_candidate, self.candidates)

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
                self.cutter.find_hubs(rows)
                self.cursor = cython.cast(i64, self.borders[0]) - 1
            elif self.mode == PUSH_RIGHT:
                self.sort_by_queue(batch, rows)
                self.cursor = -1
            else:
                self.waiting = rows

    def next_pieces(self) -> list[tuple[int, int, int, int]]:
        """The queue, the start and end in the output buffer, and the load of each of some pieces."""
        size: i64 = 0
        start: i64 = MAX_PIECES * cython.sizeof(Piece) // 2
        with cython.nogil:
            while size < MAX_PIECES and start + piece_cells(self.width) <= self.output_cells:
                self.pieces[size] = self.fill_piece(start)
                if self.pieces[size].end == start:
                    break
                start = self.pieces[size].end
                size += 1
        pieces: p_Piece = self.pieces
        return [
            (pieces[i].queue, 2 * pieces[i].start, 2 * pieces[i].end, pieces[i].load) for i in range(size)
        ]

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
    def fill_piece(self, start: i64) -> Piece:
        first: p_u16 = self.output + start
        out: p_u16 = first
        wide: cython.bint = self.width > 0x10000
        load: i64 = 0
        while self.ready.size or self.prepare(out != first):
            row: p_u32 = row_at(self.ready, 0)
            length: i64 = row[0] + (self.mode == DELIVER)
            if (out - first) + PACKED_HEADER_CELLS + 2 * length > piece_cells(self.width):
                break
            weight: i64 = weight_of(row)
            keys: p_u32 = row + ROW_HEADER
            if self.mode == DELIVER:
                keys -= 1
                keys[0] = self.cursor  # over the weight, which has been read
            out = pack_row(out, keys, length, weight, wide)
            load += load_of(length, self.owned)
            self.ready = rows_after(self.ready, 1)
        return Piece(self.queue, start, out - self.output, load)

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
                self.waiting = rows_after(self.waiting, self.waiting.size)
            elif self.waiting.size:
                self.ready = self.cut_next_slice()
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
    def cut_next_slice(self) -> Rows:
        if self.mode == PROJECT:
            rows: Rows = self.cutter.take_slice(self.waiting, 0)
            rows = self.cutter.cut_by_table(rows, self.first_candidate, self.candidates, False)
        else:
            keep_bare: cython.bint = self.wanted[self.cursor] == ALL_ROWS
            rows = self.cutter.cut_to_partners(self.waiting, self.partners, self.cursor, keep_bare)
        self.waiting = rows_after(self.waiting, self.cutter.taken)
        return rows

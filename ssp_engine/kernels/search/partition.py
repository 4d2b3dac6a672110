"""A partition in memory: the bottom frame of the search, which any number of threads may share."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import NONE, address_of, bit, i64, p_i64, p_u32, u64
    from ssp_engine.kernels.search.bit_rows import BIT_ROW_BYTES, merge_bit_rows, take_bit_rows
    from ssp_engine.kernels.search.counted_pairs import take_tile
    from ssp_engine.kernels.search.frame import (
        ARRAY,
        STREAMED,
        Column,
        Frame,
        Toolkit,
        p_Column,
        p_Frame,
        toolkit_size,
    )
    from ssp_engine.kernels.search.pairs import PairTile
    from ssp_engine.kernels.search.representations import (
        MAX_BUCKET_CANDIDATES,
        build_from_rows,
        choose,
        finish_words,
    )
    from ssp_engine.kernels.search.row_buffer import RowBuffer
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, index_rows, row_at, weight_of


def partition_overhead(width: i64) -> int:
    """The size of a `Partition`'s own buffer."""
    return toolkit_size(width) + cython.sizeof(Column) * width


def words_overhead() -> int:
    """What a buffer for bit rows needs besides them: room to round up, and for the largest buckets."""
    return 1024 + 16 * bit(MAX_BUCKET_CANDIDATES)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def word_of(row: p_u32) -> u64:
    word: u64 = 0
    place: i64
    for place in range(ROW_HEADER, ROW_HEADER + row[0]):
        word |= bit(row[place])
    return word


@cython.final
@cython.cclass
class Partition:
    """Starts with its rows streamed, for counting one entry that is too large for memory."""

    space: Toolkit
    buffer: object
    frame: p_Frame
    word_capacity: i64  # the bit rows that it can collect; 0 once they have proved too many

    def __init__(
        self, buffer: memoryview, node: object, min_count: i64, preferred: i64, maximal: bool = False
    ) -> None:
        """`node` has the fields of `search.level.Node`."""
        width: i64 = len(node.items)
        self.buffer = buffer
        self.space = Toolkit(buffer, width, min_count, preferred)
        self.space.maximal = maximal
        frame: p_Frame = cython.cast(p_Frame, self.space.arena.take(cython.sizeof(Frame)))
        frame.columns = cython.cast(p_Column, self.space.arena.take(width * cython.sizeof(Column)))
        items: p_u32 = cython.cast(p_u32, address_of(node.items))
        counts: p_i64 = cython.cast(p_i64, address_of(node.counts))
        place: i64
        for place in range(width):
            frame.columns[place] = Column(items[place], place, counts[place])
        frame.kind = STREAMED
        frame.count = node.count
        frame.evidence = node.evidence
        frame.width = frame.covered = width
        frame.cutter = NONE
        frame.unclosed = node.unclosed
        self.frame = frame

    def hold(self, buffer: RowBuffer, first: i64, last: i64) -> None:
        """Takes over a buffer that has every row of the columns [first, last)."""
        frame: p_Frame = self.frame
        self.space.arena = buffer.arena
        with cython.nogil:
            frame.rows = buffer.rows()
            kind: i64 = ARRAY if buffer.owned else choose(self.space, frame, frame.rows.size, False)
            if kind == ARRAY or not build_from_rows(self.space, frame, kind):
                frame.kind = ARRAY
                frame.index = index_rows(buffer.arena, frame.rows, first, last, buffer.owned, cython.NULL)

    def hold_pairs(self, tile: PairTile) -> None:
        """For the entries of the tile's keys, while its counters last."""
        with cython.nogil:
            take_tile(self.frame, tile)

    def begin_words(self, buffer: memoryview) -> None:
        """Gets ready to collect all rows as bit rows instead. Each key is its own bit."""
        self.space.arena = Arena(buffer)
        self.word_capacity = (len(buffer) - words_overhead()) // BIT_ROW_BYTES + 1
        take_bit_rows(self.space, self.frame, self.word_capacity)
        self.frame.size = self.frame.settled = self.frame.origin = 0

    def add_words(self, batch: RowBuffer) -> bool:
        """Merges whenever the buffer is full. False if that leaves too little room to go on."""
        frame: p_Frame = self.frame
        index: i64
        with cython.nogil:
            rows: Rows = batch.rows()
            for index in range(rows.size):
                if frame.size == self.word_capacity:
                    merge_bit_rows(self.space, frame)
                    if 4 * frame.size > 3 * self.word_capacity:
                        self.word_capacity = 0
                if not self.word_capacity:
                    break
                frame.words[frame.size] = word_of(row_at(rows, index))
                frame.weights[frame.size] = weight_of(row_at(rows, index))
                frame.size += 1
        return self.word_capacity != 0

    def finish_words(self) -> int | None:
        """The bytes of the buffer that stay in use, or None if the rows were too many."""
        if not self.word_capacity:
            return None
        with cython.nogil:
            finish_words(self.space, self.frame, choose(self.space, self.frame, self.frame.size, True))
        return self.space.arena.top

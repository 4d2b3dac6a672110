"""Pair counting in a tile of the triangular matrix, where each key has a counter for every later key.

No pair is commoner than its key, so a key's counters are only as wide as its own count needs.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8, p_u16, p_u32, u32
    from ssp_engine.kernels.search.row_buffer import RowBuffer
    from ssp_engine.kernels.search.rows import (
        ROW_HEADER,
        Index,
        Rows,
        index_rows,
        measure,
        row_at,
        rows_with,
        weight_of,
    )
    from ssp_engine.kernels.search.stage import Stage, stage_rows, stage_size, take_stage, usual_length

p_counter = cython.fused_type(p_u16, p_u32, p_i64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def counter_size(count: i64) -> i64:
    return 2 if count >> 16 == 0 else 4 if count >> 32 == 0 else 8


def counters_size(count: i64, later_keys: i64) -> int:
    """The bytes of one key's counters."""
    return (counter_size(count) * later_keys + 7) & -8


def least_tile_arena(width: i64) -> int:
    return stage_size(width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_partners(counters: p_counter, rows: Rows, stage: Stage, weighted: cython.bint) -> cython.void:
    """Adds each row's weight to the counter of each of its keys."""
    index: i64 = 0
    place: i64
    if weighted:
        for index in range(rows.size):
            row: p_u32 = row_at(rows, index)
            for place in range(ROW_HEADER, ROW_HEADER + row[0]):
                counters[row[place]] += weight_of(row)
        return
    usual: i64 = usual_length(rows)
    while index < rows.size:
        staged: i64 = stage_rows(stage, rows, index, usual)
        for place in range(stage.starts[staged]):
            counters[stage.keys[place]] += 1
        index += staged


@cython.final
@cython.cclass
class PairTile:
    """One thread's hold on the counters of a range of keys. Its batches have no earlier key.

    Rows are rebuilt from the last key down. When a key is put back, its rows hold exactly its later
    keys, and all that is counted for it falls in its own short run of counters.
    """

    buffers: object
    counters: p_u8
    counts: p_i64  # of each key
    starts: p_i64  # where each key's counters would start if the matrix were one tile
    width: i64
    first: i64
    last: i64
    stage: Stage
    index: Index
    weighted: cython.bint

    def __init__(self, counters: memoryview, keys: range, counts: memoryview, starts: memoryview) -> None:
        self.buffers = [counters, counts, starts]
        self.counters = address_of(counters)
        self.counts = cython.cast(p_i64, address_of(counts))
        self.starts = cython.cast(p_i64, address_of(starts))
        self.width = len(counts)
        self.first = keys.start
        self.last = keys.stop

    def begin(self, batch: RowBuffer, arena: memoryview) -> None:
        """Indexes a batch, and takes the tile's keys out of its rows."""
        self.stage = take_stage(Arena(arena), self.width)
        last: u32 = self.last
        weighted: cython.bint = False
        index: i64
        place: i64
        with cython.nogil:
            rows: Rows = batch.rows()
            self.index = index_rows(batch.arena, rows, self.first, self.last, False, cython.NULL)
            for index in range(rows.size):
                row: p_u32 = row_at(rows, index)
                end: i64 = ROW_HEADER
                for place in range(ROW_HEADER, ROW_HEADER + (row[0] if last < self.width else 0)):
                    key: u32 = row[place]
                    row[end] = key
                    end += key >= last
                row[0] = end - ROW_HEADER
                weighted |= weight_of(row) != 1
        self.weighted = weighted

    def count(self, first: i64, last: i64) -> None:
        """Counts the batch for the keys [first, last), which come just below those counted before."""
        key: i64
        with cython.nogil:
            for key in range(last - 1, first - 1, -1):
                self.count_key(key)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def counters_of(self, key: i64) -> p_u8:
        """Placed so that a later key is its counter's index."""
        return self.counters + (
            self.starts[key] - self.starts[self.first] - (key + 1) * counter_size(self.counts[key])
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_key(self, key: i64) -> cython.void:
        rows: Rows = measure(rows_with(self.index, key))
        counters: p_u8 = self.counters_of(key)
        size: i64 = counter_size(self.counts[key])
        if size == 2:
            count_partners(cython.cast(p_u16, counters), rows, self.stage, self.weighted)
        elif size == 4:
            count_partners(cython.cast(p_u32, counters), rows, self.stage, self.weighted)
        else:
            count_partners(cython.cast(p_i64, counters), rows, self.stage, self.weighted)
        index: i64
        for index in range(rows.size):
            row: p_u32 = row_at(rows, index)
            row[ROW_HEADER + row[0]] = key
            row[0] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def counter_at(counters: p_u8, size: i64, later: i64) -> i64:
    if size == 2:
        return cython.cast(p_u16, counters)[later]
    if size == 4:
        return cython.cast(p_u32, counters)[later]
    return cython.cast(p_i64, counters)[later]

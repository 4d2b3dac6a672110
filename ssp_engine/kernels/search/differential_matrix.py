"""The differential matrix, which gives the exact load of any partition after one scan.

Candidates are grouped into buckets of ranks. For each bucket j that a row has a key in, with p the
bucket before it in that row (-1 for none), the row's load is added to C[p][j]. A row belongs to the
partition of buckets l..r through exactly one such pair, the one with p < l <= j <= r.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, bit, i64, lowest_bit, p_i64, p_u32, p_u64, u64
    from ssp_engine.kernels.search.row_buffer import RowBuffer, load_of
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, row_at


def matrix_size(buckets: i64) -> int:
    return 8 * (buckets * buckets + (buckets >> 6) + 1)


@cython.final
@cython.cclass
class DifferentialMatrix:
    buffers: object
    buckets: i64
    bucket_of: p_u32  # for each key; `buckets` for one that is in none
    cells: p_i64  # C[p][j] is at (p + 1) * buckets + j
    present: p_u64  # the buckets of the row at hand

    def __init__(self, buffer: memoryview, buckets: i64, bucket_of: object) -> None:
        """The buffer is zeroed, and has `matrix_size` bytes."""
        self.buffers = (buffer, bucket_of)
        self.buckets = buckets
        self.bucket_of = cython.cast(p_u32, address_of(bucket_of))
        self.cells = cython.cast(p_i64, address_of(buffer))
        self.present = cython.cast(p_u64, self.cells + buckets * buckets)

    def add(self, batch: RowBuffer) -> None:
        index: i64
        with cython.nogil:
            rows: Rows = batch.rows()
            for index in range(rows.size):
                self.add_row(row_at(rows, index))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(self, row: p_u32) -> cython.void:
        place: i64
        for place in range(ROW_HEADER, ROW_HEADER + row[0]):
            bucket: i64 = self.bucket_of[row[place]]
            self.present[bucket >> 6] |= bit(bucket & 63)
        self.present[self.buckets >> 6] &= ~bit(self.buckets & 63)
        previous: i64 = -1
        word: i64
        for word in range((self.buckets >> 6) + 1):
            rest: u64 = self.present[word]
            self.present[word] = 0
            while rest:
                bucket = 64 * word + lowest_bit(rest)
                rest &= rest - 1
                self.cells[(previous + 1) * self.buckets + bucket] += load_of(row[0], False)
                previous = bucket

    def added_load(self, first: i64, bucket: i64) -> int:
        """What a bucket adds to the load of a partition that starts at bucket `first`."""
        load: i64 = 0
        previous: i64
        for previous in range(-1, first):
            load += self.cells[(previous + 1) * self.buckets + bucket]
        return load

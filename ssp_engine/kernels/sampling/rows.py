"""Draws a sample of packed rows, in one pass that costs next to nothing for a row that is left out."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.chance import random_fraction
    from ssp_engine.kernels.packed_rows import PackedRow, pack_row, packed_key, packed_row_at
    from ssp_engine.kernels.primitives import address_of, f64, i64, p_i64, p_u16, p_u32, u32, u64

MOST_NARROW_KEYS = cython.declare(cython.const[i64], 65536)


@cython.final
@cython.cclass
class RowSampler:
    """Draws each basket with probability `rate`. A row of weight w stands for w baskets.

    The drawn rows have item numbers as keys, and only those items that `counts` has a place for.
    """

    buffers: object
    item_of_code: p_u32
    items: i64
    counts: p_i64  # of each item in the drawn rows
    keys: p_u32  # room for one row's items, and one more
    rate: f64
    throws: u64
    baskets = cython.declare(i64, visibility="readonly")
    rows = cython.declare(i64, visibility="readonly")
    key_count = cython.declare(i64, visibility="readonly")

    def __init__(self, item_of_code: object, counts: object, keys: object, rate: f64) -> None:
        self.buffers = (item_of_code, counts, keys)
        self.item_of_code = cython.cast(p_u32, address_of(item_of_code))
        self.items = len(counts)  # type: ignore[arg-type]
        self.counts = cython.cast(p_i64, address_of(counts))
        self.keys = cython.cast(p_u32, address_of(keys))
        self.rate = rate
        self.throws = self.baskets = self.rows = self.key_count = 0

    def draw(self, block: memoryview, output: memoryview) -> int:
        """Returns the bytes written. The output has twice the block's size, as keys may widen."""
        start: p_u16 = cython.cast(p_u16, address_of(block))
        end: p_u16 = start + len(block) // 2
        first: p_u16 = cython.cast(p_u16, address_of(output))
        out: p_u16 = first
        with cython.nogil:
            while start < end:
                row: PackedRow = packed_row_at(start)
                weight: i64 = self.thinned(row.weight)
                if weight:
                    out = self.keep(row, weight, out)
                start = row.end
        return 2 * (out - first)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def thinned(self, weight: i64) -> i64:
        """The weight times the rate, rounded up or down at random so that its mean is exact."""
        self.throws += 1
        return cython.cast(i64, weight * self.rate + random_fraction(self.throws))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def keep(self, row: PackedRow, weight: i64, out: p_u16) -> p_u16:
        keys: p_u32 = self.keys
        items: i64 = self.items
        length: i64 = 0
        index: i64
        for index in range(row.length):
            item: u32 = self.item_of_code[packed_key(row, index)]
            keys[length] = item
            length += item < items
        if not length:
            return out
        for index in range(length):
            self.counts[keys[index]] += weight
        self.baskets += weight
        self.rows += 1
        self.key_count += length
        return pack_row(out, keys, length, weight, items > MOST_NARROW_KEYS)

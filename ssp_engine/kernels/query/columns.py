"""A result as a row, and a batch of them as the flat columns that Python is given."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u32

# Items are copied this many at a time, past the end if need be, which spares a call for each row.
CHUNK_ITEMS = cython.declare(cython.const[i64], 16)

# An itemset is a row with no consequent.
Row = cython.struct(
    count=i64,
    antecedent_count=i64,
    consequent_count=i64,
    tag=i64,  # a recommendation's basket. While ranked rows are compacted: the row's place in the ranking
    start=i64,  # of its items: the antecedent's, then the consequent's
    antecedent_length=cython.int,
    consequent_length=cython.int,
)
p_Row = cython.typedef(cython.pointer[Row])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def append_list(offsets: p_u32, items: p_u32, source: p_u32, length: i64) -> cython.void:
    out: p_u32 = items + offsets[0]
    offsets[1] = offsets[0] + length
    copied: i64 = 0
    while copied < length:
        memcpy(out + copied, source + copied, 4 * CHUNK_ITEMS)
        copied += CHUNK_ITEMS


@cython.final
@cython.cclass
class Columns:
    """`views` has offsets, items and counts. For rules the same follow for the consequents, and then the
    antecedents' counts and the tags."""

    views = cython.declare(list, visibility="readonly")
    rules: cython.bint
    offsets: p_u32
    items: p_u32
    counts: p_i64
    consequent_offsets: p_u32
    consequent_items: p_u32
    consequent_counts: p_i64
    antecedent_counts: p_i64
    tags: p_i64

    def __init__(self, size: int, items: int, consequent_items: int, rules: bool) -> None:
        self.views = []
        self.rules = rules
        self.offsets = cython.cast(p_u32, address_of(self.add_column("i", 4, size + 1)))
        self.items = cython.cast(p_u32, address_of(self.add_column("I", 4, items)))
        self.counts = cython.cast(p_i64, address_of(self.add_column("q", 8, size)))
        if rules:
            self.consequent_offsets = cython.cast(p_u32, address_of(self.add_column("i", 4, size + 1)))
            self.consequent_items = cython.cast(p_u32, address_of(self.add_column("I", 4, consequent_items)))
            self.consequent_counts = cython.cast(p_i64, address_of(self.add_column("q", 8, size)))
            self.antecedent_counts = cython.cast(p_i64, address_of(self.add_column("q", 8, size)))
            self.tags = cython.cast(p_i64, address_of(self.add_column("q", 8, size)))

    def add_column(self, code: Any, width: int, length: int) -> bytearray:
        content = bytearray(width * (length + CHUNK_ITEMS))
        self.views.append(memoryview(content).cast(code)[:length])
        return content

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def put(self, place: i64, row: p_Row, items: p_u32) -> cython.void:
        """Rows are put in order. `items` must be readable for a chunk past the row's."""
        append_list(self.offsets + place, self.items, items + row.start, row.antecedent_length)
        self.counts[place] = row.count
        if self.rules:
            consequent: p_u32 = items + row.start + row.antecedent_length
            append_list(
                self.consequent_offsets + place, self.consequent_items, consequent, row.consequent_length
            )
            self.consequent_counts[place] = row.consequent_count
            self.antecedent_counts[place] = row.antecedent_count
            self.tags[place] = row.tag

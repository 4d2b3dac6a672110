"""Unpacks blocks of rows into memory: a whole partition, or one batch of a pass over a stream.

A row's *load* is the memory it takes here, with its offset and its places in an index. Partitions
are sized by it.
"""

from collections.abc import Sized

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart, bytes_apart
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.packed_rows import PackedRow, packed_key, packed_row_at
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u16, p_u32, u32
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, set_weight

# Rows are listed by length, this many at a time, so that those of one key still lie near each other.
SORTED_ROWS = cython.declare(cython.const[i64], 8192)
LONGEST_SORTED = cython.declare(cython.const[i64], 126)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def load_of(length: i64, owned: cython.bint) -> i64:
    """A delivered row is `owned`: it serves only its first key, and is indexed only there."""
    return 4 * (ROW_HEADER + 1 + length + (1 if owned else length))


def total_load(rows: i64, keys: i64) -> int:
    """The load of rows that are not owned."""
    return rows * load_of(0, False) + keys * (load_of(1, False) - load_of(0, False))


def reverse_numbers(key_map: Sized, width: u32) -> None:
    """Numbers the items of a map from the other end. NONE stays as it is."""
    keys: p_u32 = cython.cast(p_u32, address_of(key_map))
    code: i64
    for code in range(len(key_map)):
        keys[code] = NONE if keys[code] == NONE else width - 1 - keys[code]


@cython.final
@cython.cclass
class RowBuffer(Apart):
    """Holds rows up to a load of `capacity`. What its buffer has beyond that is for working on them."""

    arena: Arena
    capacity: i64
    owned: cython.bint
    key_map: p_u32  # the key for each stored key, or NONE to drop it. NULL changes nothing
    key_map_buffer: object
    required: u32  # only rows that have this key are kept, unless it is NONE
    cells: p_u32
    filled: i64
    size: i64
    load: i64
    place_buffer: object
    places: p_u32  # for each length, where its next row is listed

    def __init__(
        self, buffer: memoryview, capacity: i64, key_map: object, required: int | None, owned: bool
    ) -> None:
        self.arena = Arena(buffer)
        self.cells = cython.cast(p_u32, self.arena.base)
        self.capacity = capacity
        self.place_buffer = bytes_apart(4 * (LONGEST_SORTED + 2))
        self.places = cython.cast(p_u32, address_of(self.place_buffer))
        self.owned = owned
        self.key_map_buffer = key_map
        self.key_map = cython.NULL if key_map is None else cython.cast(p_u32, address_of(key_map))
        self.required = NONE if required is None else required

    def clear(self) -> None:
        self.filled = self.size = self.load = 0

    def append(self, block: memoryview) -> int:
        """Takes rows from the start of a block while they fit. Returns the bytes taken."""
        start: p_u16 = cython.cast(p_u16, address_of(block))
        end: p_u16 = start + len(block) // 2
        with cython.nogil:
            rest: p_u16 = self.unpack_rows(start, end)
        return 2 * (rest - start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def unpack_rows(self, packed: p_u16, end: p_u16) -> p_u16:
        while packed < end:
            source: PackedRow = packed_row_at(packed)
            if 4 * (self.filled + ROW_HEADER + source.length) > self.arena.size:
                break
            row: p_u32 = self.cells + self.filled
            length: i64 = self.unpack_keys(source, row + ROW_HEADER)
            if length and self.is_wanted(row + ROW_HEADER, length):
                if self.load + load_of(length, self.owned) > self.capacity:
                    break
                row[0] = length
                set_weight(row, source.weight)
                self.filled += ROW_HEADER + length
                self.size += 1
                self.load += load_of(length, self.owned)
            packed = source.end
        return packed

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def unpack_keys(self, source: PackedRow, keys: p_u32) -> i64:
        key_map: p_u32 = self.key_map
        index: i64
        if key_map == cython.NULL:
            for index in range(source.length):
                keys[index] = packed_key(source, index)
            return source.length
        length: i64 = 0
        for index in range(source.length):
            key: u32 = key_map[packed_key(source, index)]
            keys[length] = key
            length += key != NONE
        return length

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_wanted(self, keys: p_u32, length: i64) -> cython.bint:
        if self.required == NONE:
            return True
        found: cython.int = 0
        index: i64
        for index in range(1 if self.owned else length):
            found |= keys[index] == self.required
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rows(self) -> Rows:
        """All the rows. Whatever was made from them in the arena before is freed."""
        self.arena.trim(self.arena.base, 4 * self.filled)
        offsets: p_u32 = cython.cast(p_u32, self.arena.take(4 * self.size))
        offset: i64 = 0
        first: i64 = 0
        while first < self.size:
            offset = self.list_by_length(offsets + first, min(SORTED_ROWS, self.size - first), offset)
            first += SORTED_ROWS
        return Rows(self.cells, offsets, self.size, self.filled - ROW_HEADER * self.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def list_by_length(self, offsets: p_u32, size: i64, start: i64) -> i64:
        """Lists the `size` rows from the cell `start` on, and returns the cell after them.

        A loop over a row then mostly ends where the last one did, which the processor foresees.
        """
        cells: p_u32 = self.cells
        places: p_u32 = self.places
        memset(places, 0, 4 * (LONGEST_SORTED + 2))
        offset: i64 = start
        index: i64
        for _ in range(size):
            places[min(cells[offset], LONGEST_SORTED) + 1] += 1
            offset += ROW_HEADER + cells[offset]
        for index in range(LONGEST_SORTED):
            places[index + 1] += places[index]
        offset = start
        for _ in range(size):
            place: p_u32 = places + min(cells[offset], LONGEST_SORTED)
            offsets[place[0]] = offset
            place[0] += 1
            offset += ROW_HEADER + cells[offset]
        return offset

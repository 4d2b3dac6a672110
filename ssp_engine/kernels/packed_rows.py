"""Packed rows: how rows lie in the coded input and in waiting conditional databases.

A block is a run of rows, so blocks can be joined freely. A row is made of 16-bit cells:

    header    length << 2 | WIDE | WEIGHTED, with LONG_ROW for a length that follows as a number
    weight    a number, present if WEIGHTED; 1 otherwise
    keys      distinct and in any order: one cell each, or two (low, high) if WIDE

A number takes 15 bits from each cell, lowest first; a cell's top bit says that another follows.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_u16, p_u32, u16, u32

WEIGHTED = cython.declare(cython.const[i64], 1)
WIDE = cython.declare(cython.const[i64], 2)
LONG_ROW = cython.declare(cython.const[i64], 0x3FFF)
# The most cells before a row's keys: the header, a long length and a 63-bit weight.
PACKED_HEADER_CELLS = cython.declare(cython.const[i64], 9)

PackedRow = cython.struct(
    length=i64,
    weight=i64,
    wide=cython.bint,
    keys=p_u16,
    end=p_u16,  # where the next row starts
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pack_number(out: p_u16, number: i64) -> p_u16:
    while number > 0x7FFF:
        out[0] = (number & 0x7FFF) | 0x8000
        out += 1
        number >>= 15
    out[0] = number
    return out + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def number_at(cells: p_u16) -> i64:
    number: i64 = cells[0] & 0x7FFF
    index: i64 = 0
    while cells[index] & 0x8000:
        index += 1
        number |= cython.cast(i64, cells[index] & 0x7FFF) << (15 * index)
    return number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def after_number(cells: p_u16) -> p_u16:
    while cells[0] & 0x8000:
        cells += 1
    return cells + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pack_row(out: p_u16, keys: p_u32, length: i64, weight: i64, wide: cython.bint) -> p_u16:
    """Writes one row and returns its end. `wide` must be true if any key can pass 65,535."""
    out[0] = min(length, LONG_ROW) << 2 | (WIDE if wide else 0) | (WEIGHTED if weight != 1 else 0)
    out += 1
    if length >= LONG_ROW:
        out = pack_number(out, length)
    if weight != 1:
        out = pack_number(out, weight)
    index: i64
    if wide:
        for index in range(length):
            out[2 * index] = cython.cast(u16, keys[index])
            out[2 * index + 1] = keys[index] >> 16
        return out + 2 * length
    for index in range(length):
        out[index] = keys[index]
    return out + length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def packed_row_at(cells: p_u16) -> PackedRow:
    header: i64 = cells[0]
    length: i64 = header >> 2
    weight: i64 = 1
    cells += 1
    if length == LONG_ROW:
        length = number_at(cells)
        cells = after_number(cells)
    if header & WEIGHTED:
        weight = number_at(cells)
        cells = after_number(cells)
    wide: cython.bint = header & WIDE != 0
    return PackedRow(length, weight, wide, cells, cells + (2 * length if wide else length))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def packed_key(row: PackedRow, index: i64) -> u32:
    if row.wide:
        return row.keys[2 * index] | cython.cast(u32, row.keys[2 * index + 1]) << 16
    return row.keys[index]

"""Rows in memory, and the two passes that every wide representation needs: tallying and indexing.

A row is 32-bit cells: its length, its 64-bit weight, then its keys in any order. A key is a column's
number in the conditional database that the row belongs to.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import i64, p_i64, p_u32, u32

ROW_HEADER = cython.declare(cython.const[i64], 3)
# This many cells after any row may be read, though what they hold means nothing.
OVERREAD = cython.declare(cython.const[i64], 64)
SPARE_LISTS = cython.declare(cython.const[i64], 8)

# Some rows of one block of cells. Choosing rows copies only their offsets.
Rows = cython.struct(
    cells=p_u32,
    offsets=p_u32,
    size=i64,
    keys=i64,  # at least the sum of their lengths; set by `measure`
)

# For each key from `first` on, the rows that have it.
Index = cython.struct(cells=p_u32, offsets=p_u32, starts=p_u32, first=i64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def row_at(rows: Rows, index: i64) -> p_u32:
    return rows.cells + rows.offsets[index]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rows_after(rows: Rows, skipped: i64) -> Rows:
    return Rows(rows.cells, rows.offsets + skipped, rows.size - skipped, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def weight_of(row: p_u32) -> i64:
    return cython.cast(p_i64, row + 1)[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def set_weight(row: p_u32, weight: i64) -> cython.void:
    cython.cast(p_i64, row + 1)[0] = weight


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def measure(rows: Rows) -> Rows:
    """Sets `keys`. The loop has no branch to mispredict, so it also fetches many rows from memory at once."""
    keys: i64 = 0
    index: i64
    for index in range(rows.size):
        keys += row_at(rows, index)[0]
    return Rows(rows.cells, rows.offsets, rows.size, keys)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def tally_rows(rows: Rows, tally: p_i64) -> cython.void:
    """Adds each row's weight to the tally of each of its keys."""
    index: i64
    place: i64
    for index in range(rows.size):
        row: p_u32 = row_at(rows, index)
        weight: i64 = weight_of(row)
        for place in range(ROW_HEADER, ROW_HEADER + row[0]):
            tally[row[place]] += weight


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def clear_tally(rows: Rows, tally: p_i64) -> cython.void:
    index: i64
    place: i64
    for index in range(rows.size):
        row: p_u32 = row_at(rows, index)
        for place in range(ROW_HEADER, ROW_HEADER + row[0]):
            tally[row[place]] = 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def index_size(keys: i64, span: i64) -> i64:
    return 4 * (keys + span + 2 * SPARE_LISTS + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def list_of(key: u32, place: i64, first: i64, span: u32, places: p_i64) -> u32:
    """Keys out of the range go to spare lists that never grow, which saves a branch for each key.

    There are several, or each such key would wait for the one before it.
    """
    shifted: u32 = cython.cast(u32, (key if places == cython.NULL else places[key] - 1) - first)
    return min(shifted, span + (cython.cast(u32, place) & (SPARE_LISTS - 1)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def index_rows(
    arena: Arena, rows: Rows, first: i64, last: i64, owners_only: cython.bint, places: p_i64
) -> Index:
    """Lists the rows of each key in [first, last), by counting sort. A row's owner is its first key.

    Unless `places` is NULL, a key stands for the number that it has there, less one.
    """
    span: u32 = last - first
    starts: p_u32 = cython.cast(p_u32, arena.take(4 * (span + SPARE_LISTS + 1)))
    ends: p_u32 = starts + 1
    memset(starts, 0, 4 * (span + SPARE_LISTS + 1))
    index: i64
    place: i64
    for index in range(rows.size):
        row: p_u32 = row_at(rows, index)
        for place in range(ROW_HEADER, ROW_HEADER + (1 if owners_only else row[0])):
            ends[list_of(row[place], place, first, span, places)] += 1
    total: u32 = 0
    for index in range(span + SPARE_LISTS):
        size: u32 = ends[index] if index < span else 1
        ends[index] = total
        total += size
    offsets: p_u32 = cython.cast(p_u32, arena.take(4 * cython.cast(i64, total)))
    for index in range(rows.size):
        offset: u32 = rows.offsets[index]
        row = rows.cells + offset
        for place in range(ROW_HEADER, ROW_HEADER + (1 if owners_only else row[0])):
            chosen: u32 = list_of(row[place], place, first, span, places)
            end: u32 = ends[chosen]
            offsets[end] = offset
            ends[chosen] = end + (chosen < span)
    return Index(rows.cells, offsets, starts, first)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rows_with(index: Index, key: i64) -> Rows:
    start: u32 = index.starts[key - index.first]
    return Rows(index.cells, index.offsets + start, index.starts[key - index.first + 1] - start, 0)

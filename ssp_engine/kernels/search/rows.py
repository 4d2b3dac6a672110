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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def index_size(keys: i64, span: i64) -> i64:
    return 4 * (keys + span + 3)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def index_rows(arena: Arena, rows: Rows, first: i64, last: i64, owners_only: cython.bint) -> Index:
    """Lists the rows of each key in [first, last), by counting sort. A row's owner is its first key.

    Keys out of the range go to one spare list that never grows, which saves a branch for each key.
    """
    span: u32 = last - first
    starts: p_u32 = cython.cast(p_u32, arena.take(4 * (span + 2)))
    ends: p_u32 = starts + 1
    memset(starts, 0, 4 * (span + 2))
    index: i64
    place: i64
    for index in range(rows.size):
        row: p_u32 = row_at(rows, index)
        for place in range(ROW_HEADER, ROW_HEADER + (1 if owners_only else row[0])):
            ends[min(span, cython.cast(u32, row[place] - first))] += 1
    total: u32 = 0
    for index in range(span + 1):
        size: u32 = ends[index]
        ends[index] = total
        total += size
    offsets: p_u32 = cython.cast(p_u32, arena.take(4 * (cython.cast(i64, ends[span]) + 1)))
    for index in range(rows.size):
        offset: u32 = rows.offsets[index]
        row = rows.cells + offset
        for place in range(ROW_HEADER, ROW_HEADER + (1 if owners_only else row[0])):
            key: u32 = min(span, cython.cast(u32, row[place] - first))
            end: u32 = ends[key]
            offsets[end] = offset
            ends[key] = end + (key < span)
    return Index(rows.cells, offsets, starts, first)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rows_with(index: Index, key: i64) -> Rows:
    start: u32 = index.starts[key - index.first]
    return Rows(index.cells, index.offsets + start, index.starts[key - index.first + 1] - start, 0)

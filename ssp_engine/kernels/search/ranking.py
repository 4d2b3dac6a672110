"""Sorts columns by ascending count. The sort is stable, so equal counts keep the parent's order."""

import cython
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import i64, p_u32, u32
    from ssp_engine.kernels.search.frame import Column, p_Column

# Columns arrive nearly in order, which insertion sort is best at up to about this many.
INSERTION_SORT_LIMIT = cython.declare(cython.const[i64], 24)
# Counts just above a low threshold are in no order, and there counting sort is best from this many on.
COUNTING_SORT_LIMIT = cython.declare(cython.const[i64], 10)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def insertion_sort(columns: p_Column, size: i64) -> cython.void:
    index: i64
    for index in range(1, size):
        moving: Column = columns[index]
        place: i64 = index
        while place > 0 and columns[place - 1].count > moving.count:
            columns[place] = columns[place - 1]
            place -= 1
        columns[place] = moving


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge_sort(columns: p_Column, size: i64, spare: p_Column) -> cython.void:
    if size <= INSERTION_SORT_LIMIT:
        insertion_sort(columns, size)
        return
    half: i64 = size >> 1
    merge_sort(columns, half, spare)
    merge_sort(columns + half, size - half, spare)
    memcpy(spare, columns, half * cython.sizeof(Column))
    left: i64 = 0
    right: i64 = half
    while left < half:
        if right < size and columns[right].count < spare[left].count:
            columns[left + right - half] = columns[right]
            right += 1
        else:
            columns[left + right - half] = spare[left]
            left += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def counting_sort(columns: p_Column, size: i64, lowest: i64, spare: p_Column, ends: p_u32) -> cython.void:
    """For counts that are mostly below `lowest + size`. The others share a last place, and are merged."""
    memcpy(spare, columns, size * cython.sizeof(Column))
    memset(ends, 0, 4 * (size + 1))
    index: i64
    for index in range(size):
        ends[min(size, spare[index].count - lowest)] += 1
    start: u32 = 0
    for index in range(size + 1):
        start += ends[index]
        ends[index] = start - ends[index]
    high: i64 = ends[size]
    for index in range(size):
        end: p_u32 = ends + min(size, spare[index].count - lowest)
        columns[end[0]] = spare[index]
        end[0] += 1
    merge_sort(columns + high, size - high, spare)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rank(arena: Arena, columns: p_Column, size: i64, lowest: i64) -> cython.void:
    """No count is below `lowest`. Needs room for the columns once more, which `take_columns` made sure of."""
    crowded: cython.bint = size > COUNTING_SORT_LIMIT and columns[size >> 1].count - lowest < size
    if size <= INSERTION_SORT_LIMIT and not crowded:
        insertion_sort(columns, size)
        return
    mark: i64 = arena.top
    spare: p_Column = cython.cast(p_Column, arena.take(size * cython.sizeof(Column)))
    if crowded and arena.fits(4 * (size + 1)):
        counting_sort(columns, size, lowest, spare, cython.cast(p_u32, arena.take(4 * (size + 1))))
    else:
        merge_sort(columns, size, spare)
    arena.top = mark

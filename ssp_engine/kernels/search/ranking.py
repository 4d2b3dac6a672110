"""Sorts columns by ascending count. The sort is stable, so equal counts keep the parent's order."""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import i64
    from ssp_engine.kernels.search.frame import Column, p_Column

# Columns arrive nearly in order, which insertion sort is best at up to about this many.
INSERTION_SORT_LIMIT = cython.declare(cython.const[i64], 24)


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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rank(arena: Arena, columns: p_Column, size: i64) -> cython.void:
    """Needs room for the columns once more in the arena, which `take_columns` made sure of."""
    if size <= INSERTION_SORT_LIMIT:
        insertion_sort(columns, size)
        return
    mark: i64 = arena.top
    merge_sort(columns, size, cython.cast(p_Column, arena.take(size * cython.sizeof(Column))))
    arena.top = mark

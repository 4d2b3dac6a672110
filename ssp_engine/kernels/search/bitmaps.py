"""Vertical bitmaps, for few baskets: each column has a bitmap, with a bit for each basket.

A row of weight w takes w bits, so a count is always a popcount. Uses `words` (the bitmaps, by key)
and `size` (words in a bitmap).
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, bit, i64, p_i64, p_u32, p_u64, popcount, u64
    from ssp_engine.kernels.search.frame import Column, Workspace, number_columns, p_Column, p_Frame
    from ssp_engine.kernels.search.rows import ROW_HEADER, row_at, weight_of


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_bitmaps(space: Workspace, child: p_Frame) -> cython.bint:
    size: i64 = (child.count + 63) >> 6
    if not space.arena.fits(8 * size * (child.width + 1)):
        return False
    # Dropped keys map to 0, so they land in a spare bitmap ahead of the others.
    words: p_u64 = cython.cast(p_u64, space.arena.take(8 * size * (child.width + 1)))
    memset(words, 0, 8 * size * (child.width + 1))
    table: p_i64 = space.table
    place: i64
    for place in range(child.width):
        table[child.columns[place].key] = size * (place + 1)
    basket: i64 = 0
    index: i64
    for index in range(child.rows.size):
        row: p_u32 = row_at(child.rows, index)
        end: i64 = basket + weight_of(row)
        while basket < end:
            taken: i64 = min(end - basket, 64 - (basket & 63))
            mask: u64 = (2 * (bit(taken - 1) - 1) + 1) << (basket & 63)
            for place in range(ROW_HEADER, ROW_HEADER + row[0]):
                words[table[row[place]] + (basket >> 6)] |= mask
            basket += taken
    space.clear_table(child)
    number_columns(child)
    child.words = words + size
    child.size = size
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_both(left: p_u64, right: p_u64, size: i64) -> i64:
    if size == 1:
        return popcount(left[0] & right[0])
    count: i64 = 0
    word: i64
    for word in range(size):
        count += popcount(left[word] & right[word])
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_bitmaps(space: Workspace, frame: p_Frame, child: p_Frame) -> cython.bint:
    if not space.take_columns(child, frame.width):
        return False
    size: i64 = frame.size
    words: p_u64 = frame.words
    own: p_u64 = words + frame.position * size
    columns: p_Column = frame.columns
    found: p_Column = child.columns
    min_count: i64 = space.min_count
    own_count: i64 = child.count
    space.effort += frame.width * (size + 1)
    child.cutter = NONE
    width: i64 = 0
    place: i64
    for place in range(frame.position):
        count: i64 = count_both(own, words + place * size, size)
        if count == own_count:
            # The driver cuts the branch here or marks all of it unclosed, so no evidence is needed below.
            child.cutter = columns[place].item
            width = 0
            break
        found[width] = Column(columns[place].item, place, count)
        width += count >= min_count
    child.evidence = width
    if child.cutter == NONE or not space.cuts_branches:
        for place in range(frame.position + 1, frame.width):
            count = count_both(own, words + place * size, size)
            found[width] = Column(columns[place].item, place, count)
            width += count >= min_count
    child.width = width
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def intersect_bitmaps(space: Workspace, frame: p_Frame, child: p_Frame) -> cython.bint:
    size: i64 = frame.size
    if not space.arena.fits(8 * size * child.width):
        return False
    words: p_u64 = cython.cast(p_u64, space.arena.take(8 * size * child.width))
    own: p_u64 = frame.words + frame.position * size
    place: i64
    word: i64
    for place in range(child.width):
        other: p_u64 = frame.words + child.columns[place].key * size
        if size == 1:
            words[place] = own[0] & other[0]
        else:
            for word in range(size):
                words[place * size + word] = own[word] & other[word]
    child.words = words
    child.size = size
    return True

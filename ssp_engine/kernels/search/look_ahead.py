"""Look-ahead, for the maximal search: are all of a counted child's candidates frequent together?

If so, the child's subtree has at most one maximal itemset, the one with all of them, and need not be
searched. Each function gives that itemset's count, or EXTENDED if it is also frequent with an evidence
item. APART is always a safe answer, since the search then goes on as usual.
"""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_i64, p_u32, p_u64, u64
    from ssp_engine.kernels.search.bit_rows import bit_of, bits_of, weigh_bits
    from ssp_engine.kernels.search.bitmaps import count_both
    from ssp_engine.kernels.search.buckets import SUBSET_SHIFT
    from ssp_engine.kernels.search.frame import BIT_ROWS, BITMAPS, BUCKETS, STREAMED, Toolkit, p_Frame
    from ssp_engine.kernels.search.rows import ROW_HEADER, row_at, weight_of

APART = cython.declare(cython.const[i64], -1)
EXTENDED = cython.declare(cython.const[i64], 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_ahead_in_buckets(space: Toolkit, child: p_Frame) -> i64:
    subset: i64 = child.size
    place: i64
    for place in range(child.evidence, child.width):
        subset |= child.columns[place].key >> SUBSET_SHIFT
    if child.weights[subset] < space.min_count:
        return APART
    for place in range(child.evidence):
        if child.weights[subset | child.columns[place].key >> SUBSET_SHIFT] >= space.min_count:
            return EXTENDED
    return child.weights[subset]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_ahead_in_bit_rows(space: Toolkit, child: p_Frame) -> i64:
    candidates: u64 = bits_of(child, child.evidence)
    count: i64 = weigh_bits(child, candidates)
    if count < space.min_count:
        return APART
    place: i64
    for place in range(child.evidence):
        if weigh_bits(child, candidates | bit_of(child.columns[place])) >= space.min_count:
            return EXTENDED
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_ahead_in_bitmaps(space: Toolkit, frame: p_Frame, child: p_Frame) -> i64:
    size: i64 = frame.size
    if not space.arena.fits(8 * size):
        return APART
    mark: i64 = space.arena.top
    common: p_u64 = cython.cast(p_u64, space.arena.take(8 * size))
    space.arena.top = mark
    memcpy(common, frame.words + frame.position * size, 8 * size)
    count: i64 = 0
    place: i64
    word: i64
    for place in range(child.evidence, child.width):
        other: p_u64 = frame.words + child.columns[place].key * size
        count = count_both(common, other, size)
        if count < space.min_count:
            return APART
        for word in range(size):
            common[word] &= other[word]
    for place in range(child.evidence):
        if count_both(common, frame.words + child.columns[place].key * size, size) >= space.min_count:
            return EXTENDED
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def has_all_candidates(row: p_u32, table: p_i64, candidates: i64) -> cython.bint:
    if row[0] < candidates:
        return False
    place: i64
    for place in range(ROW_HEADER, ROW_HEADER + row[0]):
        candidates -= table[row[place]] < 0
    return candidates == 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_ahead_in_rows(space: Toolkit, child: p_Frame) -> i64:
    """The table marks a candidate with -1, and holds an evidence item's tally plus one."""
    table: p_i64 = space.table
    place: i64
    for place in range(child.width):
        table[child.columns[place].key] = 1 if place < child.evidence else -1
    count: i64 = 0
    spare: i64 = child.count - space.min_count  # the baskets that may yet lack a candidate
    index: i64 = 0
    while index < child.rows.size and spare >= 0:
        row: p_u32 = row_at(child.rows, index)
        if has_all_candidates(row, table, child.width - child.evidence):
            count += weight_of(row)
            for place in range(ROW_HEADER, ROW_HEADER + row[0]):
                table[row[place]] += weight_of(row) if table[row[place]] > 0 else 0
        else:
            spare -= weight_of(row)
        index += 1
    outcome: i64 = count if count >= space.min_count else APART
    for place in range(child.evidence):
        if table[child.columns[place].key] > space.min_count:
            outcome = EXTENDED
    space.clear_table(child)
    return outcome


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def look_ahead(space: Toolkit, frame: p_Frame, child: p_Frame) -> i64:
    """For a child that is counted and ranked, but not yet projected."""
    if child.width == child.evidence:
        return EXTENDED if child.evidence else child.count
    if frame.kind == BUCKETS:
        return look_ahead_in_buckets(space, child)
    if frame.kind == BITMAPS:
        return look_ahead_in_bitmaps(space, frame, child)
    if frame.kind == BIT_ROWS:
        return look_ahead_in_bit_rows(space, child)
    return APART if frame.kind == STREAMED else look_ahead_in_rows(space, child)

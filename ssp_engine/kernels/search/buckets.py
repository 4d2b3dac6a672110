"""Bucket counting, for the last few candidates: a bucket for each subset of them.

Bit rows are dropped into their buckets, and each bucket is then summed over its supersets, in k * 2**k
steps for k candidates. After that a bucket holds its subset's count and the bits that all its rows
have, so the whole subtree is mined by looking up.

Uses `weights` and `words` (the buckets), `size` (the node's own subset), and `settled` and `origin` as
bit rows do. A column's key holds its bit of a subset, above its place in a word.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import ALL_BITS, bit, i64, p_i64, p_u32, p_u64, u32, u64
    from ssp_engine.kernels.search.bit_rows import bit_of, settle
    from ssp_engine.kernels.search.frame import Column, Toolkit, p_Column, p_Frame

SUBSET_SHIFT = cython.declare(cython.const[i64], 8)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_buckets(weights: p_i64, words: p_u64, into: i64, other: i64) -> cython.void:
    weights[into] += weights[other]
    words[into] &= words[other]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sum_over_supersets(weights: p_i64, words: p_u64, buckets: i64) -> cython.void:
    """There are at least four buckets. The two lowest bits go together, as they are too close for vectors."""
    group: i64
    for group in range(buckets >> 2):
        add_buckets(weights, words, 4 * group, 4 * group + 1)
        add_buckets(weights, words, 4 * group + 2, 4 * group + 3)
        add_buckets(weights, words, 4 * group, 4 * group + 2)
        add_buckets(weights, words, 4 * group + 1, 4 * group + 3)
    step: i64 = 4
    while step < buckets:
        start: i64 = 0
        while start < buckets:
            subset: i64
            for subset in range(start, start + step):
                weights[subset] += weights[subset + step]
            for subset in range(start, start + step):
                words[subset] &= words[subset + step]
            start += 2 * step
        step *= 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fill_buckets(space: Toolkit, child: p_Frame) -> cython.bint:
    """Turns the child's bit rows into buckets."""
    first: i64 = space.first_exact(child)
    candidates: p_Column = child.columns + first
    buckets: i64 = bit(max(2, child.width - first))
    size: i64 = child.size
    if not space.arena.fits(16 * buckets + 4 * size):
        return False
    weights: p_i64 = cython.cast(p_i64, space.arena.take(8 * buckets))
    words: p_u64 = cython.cast(p_u64, space.arena.take(8 * buckets))
    subsets: p_u32 = cython.cast(p_u32, space.arena.take(4 * size))
    rows: p_u64 = child.words
    index: i64
    for index in range(buckets):
        weights[index] = 0
        words[index] = ALL_BITS
    for index in range(size):
        subsets[index] = 0
    place: i64
    for place in range(child.width - first):
        position: i64 = candidates[place].key
        for index in range(size):
            subsets[index] |= (cython.cast(u32, rows[index] >> position) & 1) << place
        candidates[place].key = position | bit(place + SUBSET_SHIFT)
    for index in range(size):
        weights[subsets[index]] += child.weights[index]
        words[subsets[index]] &= rows[index]
    sum_over_supersets(weights, words, buckets)
    space.effort += 2 * buckets + 4 * size
    child.weights = weights
    child.words = words
    child.size = 0
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_buckets(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    if not space.take_columns(child, frame.width):
        return False
    columns: p_Column = frame.columns
    found: p_Column = child.columns
    weights: p_i64 = frame.weights
    min_count: i64 = space.min_count
    subset: i64 = frame.size | columns[frame.position].key >> SUBSET_SHIFT
    own_and_later: u64 = bit_of(columns[frame.position])
    width: i64 = 0
    place: i64
    for place in range(frame.position if space.maximal else 0):
        found[width] = columns[place]
        found[width].count = weights[subset | columns[place].key >> SUBSET_SHIFT]
        width += found[width].count >= min_count
    evidence: i64 = width
    for place in range(frame.position + 1, frame.width):
        column: Column = columns[place]
        count: i64 = weights[subset | column.key >> SUBSET_SHIFT]
        own_and_later |= bit_of(column)
        found[width] = Column(column.item, column.key, count)
        width += count >= min_count
    child.width = width
    child.size = subset
    child.weights = weights
    child.words = frame.words
    settle(frame, child, frame.words[subset], own_and_later)
    child.evidence = evidence
    return True

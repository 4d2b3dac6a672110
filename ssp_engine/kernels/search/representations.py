"""The adaptive choice of a representation, and the two things the driver asks of any: count and project."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import bit, f64, i64
    from ssp_engine.kernels.search.arrays import build_array, build_pseudo, count_array, count_pseudo
    from ssp_engine.kernels.search.bit_rows import (
        WORD_BITS,
        count_bit_rows,
        merge_bit_rows,
        rows_to_words,
        trim_bit_rows,
    )
    from ssp_engine.kernels.search.bitmaps import build_bitmaps, count_bitmaps, intersect_bitmaps
    from ssp_engine.kernels.search.buckets import count_buckets, fill_buckets
    from ssp_engine.kernels.search.counted_pairs import count_pairs
    from ssp_engine.kernels.search.counting import collect_by_columns
    from ssp_engine.kernels.search.frame import (
        ADAPTIVE,
        ARRAY,
        BIT_ROWS,
        BITMAPS,
        BUCKETS,
        NEEDLESS,
        PAIRS,
        PSEUDO,
        STREAMED,
        TRIE,
        Toolkit,
        p_Frame,
    )
    from ssp_engine.kernels.search.rows import row_at
    from ssp_engine.kernels.search.trie import build_trie, count_trie

# Each of these was chosen by timing chess, connect, retail, BMS-WebView-1 and Quest data around it.
MAX_BUCKET_CANDIDATES = cython.declare(cython.const[i64], 12)
BUCKETS_PER_ROW = cython.declare(cython.const[i64], 24)
MAX_BITMAP_COUNT = cython.declare(cython.const[i64], 1024)  # the stage must have a row for each word
MAX_NARROW_BITMAP_COUNT = cython.declare(cython.const[i64], 128)  # where bit rows would do too
# Arrays take about this many steps for each pair of columns in a basket, where bitmaps take one for a word.
BITMAP_GAIN = cython.declare(cython.const[f64], 9)
MAX_TRIE_WIDTH = cython.declare(cython.const[i64], 255)
MIN_TRIE_DENSITY = cython.declare(cython.const[f64], 0.33)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def density_of(child: p_Frame) -> f64:
    """The share of the child's baskets that its average column is in."""
    total: f64 = 0
    place: i64
    for place in range(child.width):
        total += child.columns[place].count
    return total / child.width / child.count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def are_bitmaps_quicker(child: p_Frame, density: f64) -> cython.bint:
    """For each entry and column, bitmaps cost the entry's words, and arrays the baskets that have both."""
    keys: f64 = 1
    pairs: f64 = 1
    index: i64
    for index in range(child.rows.size):
        length: f64 = row_at(child.rows, index)[0]
        keys += length
        pairs += length * length
    skew: f64 = pairs * child.rows.size / (keys * keys)  # 1 if all rows are of one length
    return min(density, 1 / 64.0) <= BITMAP_GAIN * density * density * skew


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def choose(space: Toolkit, child: p_Frame, rows: i64, from_words: cython.bint) -> i64:
    """The representation for a counted child. Rows that are words already stay so, or fill buckets."""
    narrow: cython.bint = child.width <= WORD_BITS
    candidates: i64 = child.width - space.first_exact(child)
    few_candidates: cython.bint = narrow and candidates <= MAX_BUCKET_CANDIDATES
    few_baskets: cython.bint = not from_words and child.count <= MAX_BITMAP_COUNT
    if space.preferred == TRIE and space.maximal:
        return ARRAY
    if space.preferred != ADAPTIVE:
        if space.preferred == BUCKETS and few_candidates:
            return BUCKETS
        if space.preferred == BUCKETS or space.preferred == BIT_ROWS:
            return BIT_ROWS if narrow else ARRAY
        return ARRAY if space.preferred == BITMAPS and not few_baskets else space.preferred
    if narrow:
        if few_candidates and cython.cast(i64, bit(candidates)) <= BUCKETS_PER_ROW * rows:
            return BUCKETS
        return BITMAPS if few_baskets and child.count <= MAX_NARROW_BITMAP_COUNT else BIT_ROWS
    density: f64 = density_of(child)
    if few_baskets and are_bitmaps_quicker(child, density):
        return BITMAPS
    dense: cython.bint = child.width <= MAX_TRIE_WIDTH and density >= MIN_TRIE_DENSITY
    return TRIE if dense and not space.maximal else ARRAY  # a trie's nodes do not count evidence


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def finish_words(space: Toolkit, child: p_Frame, kind: i64) -> cython.void:
    if kind == BUCKETS and fill_buckets(space, child):
        child.kind = BUCKETS
    else:
        merge_bit_rows(space, child)
        trim_bit_rows(space, child)
        child.kind = BIT_ROWS


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_from_rows(space: Toolkit, child: p_Frame, kind: i64) -> cython.bint:
    """Physical construction from `child.rows`. If the arena is too full, nothing has changed."""
    mark: i64 = space.arena.top
    built: cython.bint = False
    child.kind = kind
    if kind == ARRAY:
        built = build_array(space, child)
    elif kind == TRIE:
        built = build_trie(space, child)
    elif kind == BITMAPS:
        built = build_bitmaps(space, child)
    elif kind != PSEUDO and rows_to_words(space, child):
        finish_words(space, child, kind)
        built = True
    if not built:
        space.arena.top = mark
    return built


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_child(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    """Lists the columns that are frequent with the frame's current entry, in the frame's order, and finds
    the cutter. The columns may be left out if the cutter ends the branch. False if the arena is full."""
    if frame.kind == BUCKETS:
        return count_buckets(space, frame, child)
    if frame.kind == BITMAPS:
        return count_bitmaps(space, frame, child)
    if frame.kind == BIT_ROWS:
        return count_bit_rows(space, frame, child)
    if frame.kind == ARRAY:
        return count_array(space, frame, child)
    if frame.kind == TRIE:
        return count_trie(space, frame, child)
    if frame.kind == PSEUDO:
        return count_pseudo(space, frame, child)
    if frame.kind == PAIRS:
        return count_pairs(space, frame, child)
    if not space.take_columns(child, frame.width):
        return False
    collect_by_columns(space, frame, child)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def project_child(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    """Gives a counted and ranked child its conditional database. False if the arena is full."""
    child.kind = frame.kind
    if frame.kind == BUCKETS or frame.kind == STREAMED:
        return True
    if frame.kind == BITMAPS:
        return intersect_bitmaps(space, frame, child)
    if frame.kind == BIT_ROWS:
        finish_words(space, child, choose(space, child, child.size, True))
        return True
    if build_from_rows(space, child, choose(space, child, child.rows.size, False)):
        return True
    child.kind = PSEUDO
    return (space.may_go_pseudo or space.preferred == PSEUDO) and build_pseudo(space, child)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def note_slot(frame: p_Frame) -> cython.void:
    """The current entry has a cutter. That holds for any task, so threads may share the mark."""
    if frame.kind == ARRAY or frame.kind == BITMAPS or frame.kind == TRIE:
        frame.columns[frame.position].key |= NEEDLESS

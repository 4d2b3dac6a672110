"""Vertical bitmaps, for few baskets: each column has a bitmap, with a bit for each basket.

A row of weight w takes w bits, so a count is always a popcount. Uses `words` (the bitmaps, by key)
and `size` (words in a bitmap).
"""

import cython
from cython.cimports.libc.string import memmove, memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, bit, i64, p_i64, p_u32, p_u64, popcount, u32, u64
    from ssp_engine.kernels.search.frame import NEEDLESS, Column, Toolkit, number_columns, p_Column, p_Frame
    from ssp_engine.kernels.search.rows import ROW_HEADER, row_at, weight_of

# Compacting bitmaps costs about as much as counting this many entries in them.
COMPACTION_COST = cython.declare(cython.const[i64], 4)
# Evidence is thinned for at least this many candidates, by this many of its items. Timed on BMS-WebView-1.
MANY_CANDIDATES = cython.declare(cython.const[i64], 4)
MAX_COVERS = cython.declare(cython.const[i64], 32)

# An entry's bitmap without its empty words. The first is kept apart, so that it can stay in a register.
Baskets = cython.struct(first_word=u64, first_place=i64, words=p_u64, places=p_u32)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_bitmaps(space: Toolkit, child: p_Frame) -> cython.bint:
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
    count: i64 = 0
    word: i64
    for word in range(size):
        count += popcount(left[word] & right[word])
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_with(own: Baskets, words: i64, bitmap: p_u64) -> i64:
    count: i64 = popcount(own.first_word & bitmap[own.first_place])
    index: i64
    for index in range(1, words):
        count += popcount(own.words[index] & bitmap[own.places[index]])
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_frequent(
    space: Toolkit, frame: p_Frame, own: Baskets, words: i64, first: i64, last: i64, stop_at: i64
) -> i64:
    """Lists in the stage the columns of [first, last) that are frequent with the current entry.

    Returns how many, or -1 less the place of the first whose count is `stop_at`.
    """
    size: i64 = frame.size
    bitmaps: p_u64 = frame.words
    places: p_u32 = space.stage.keys
    min_count: i64 = space.min_count
    found: i64 = 0
    place: i64
    for place in range(first, last):
        count: i64 = count_with(own, words, bitmaps + place * size)
        if count == stop_at:
            return -1 - place
        places[found] = place
        found += count >= min_count
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def list_found(
    space: Toolkit, frame: p_Frame, child: p_Frame, own: Baskets, words: i64, found: i64, left_out: u32
) -> cython.void:
    size: i64 = frame.size
    bitmaps: p_u64 = frame.words
    columns: p_Column = frame.columns
    places: p_u32 = space.stage.keys
    listed: p_Column = child.columns + child.width
    index: i64
    for index in range(found):
        place: i64 = places[index]
        column: Column = columns[place]
        listed[0] = Column(column.item, place, count_with(own, words, bitmaps + place * size))
        listed += column.key & left_out == 0
    child.width = listed - child.columns


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_in_words(space: Toolkit, frame: p_Frame, child: p_Frame, own: Baskets, words: i64) -> cython.void:
    child.width = 0
    found: i64 = find_frequent(space, frame, own, words, 0, frame.position, child.count)
    # With a cutter, the driver cuts the branch or marks all of it unclosed, so no evidence is needed below.
    child.cutter = frame.columns[-1 - found].item if found < 0 else NONE
    if found < 0 and space.cuts_branches:
        space.effort -= found * words
        return
    list_found(space, frame, child, own, words, found, NEEDLESS)
    child.evidence = child.width
    found = find_frequent(space, frame, own, words, frame.position + 1, frame.width, -1)
    list_found(space, frame, child, own, words, found, 0)
    space.effort += frame.width * (words + 1) // 2 + 3 * child.width


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_bitmaps(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    if not space.take_columns(child, frame.width):
        return False
    bitmap: p_u64 = frame.words + frame.position * frame.size
    own: Baskets = Baskets(bitmap[0], 0, space.stage.running, space.stage.starts)
    words: i64 = 1
    if frame.size > 1:
        words = 0
        place: i64
        for place in range(frame.size):
            own.words[words] = bitmap[place]
            own.places[words] = place
            words += bitmap[place] != 0
        own.first_word = own.words[0]
        own.first_place = own.places[0] if words else 0
    # The compiler makes a loop of its own for each of the commonest sizes.
    if words <= 1:
        count_in_words(space, frame, child, own, 1)
    elif words == 2:
        count_in_words(space, frame, child, own, 2)
    else:
        count_in_words(space, frame, child, own, words)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def squeeze(words: p_u64, size: i64, kept: u64) -> cython.void:
    """Moves the `kept` bits of each word to its low end, and clears the rest.

    A bit moves down by the number of gaps below it. Each round makes the moves of one power of two.
    """
    index: i64
    for index in range(size):
        words[index] &= kept
    gaps: u64 = ~kept << 1
    distance: i64 = 1
    while kept & (kept + 1):
        odd: u64 = gaps  # becomes the places with an odd number of gaps at or below them
        for index in range(6):
            odd ^= odd << bit(index)
        moving: u64 = odd & kept
        for index in range(size):
            moved: u64 = words[index] & moving
            words[index] = (words[index] ^ moved) | (moved >> distance)
        kept = (kept ^ moving) | (moving >> distance)
        gaps &= ~odd
        distance *= 2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compact_bitmaps(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.void:
    """Gives the child a bit for each of its own baskets only."""
    size: i64 = child.size
    words: p_u64 = child.words
    across: p_u64 = space.stage.running  # one word of each column
    memset(words, 0, 8 * size * child.width)
    basket: i64 = 0
    word: i64
    place: i64
    for word in range(frame.size):
        kept: u64 = frame.words[frame.position * frame.size + word]
        if not kept:
            continue
        for place in range(child.width):
            across[place] = frame.words[child.columns[place].key * frame.size + word]
        squeeze(across, child.width, kept)
        for place in range(child.width):
            words[place * size + (basket >> 6)] |= across[place] << (basket & 63)
        if (basket & 63) + popcount(kept) > 64:
            for place in range(child.width):
                words[place * size + (basket >> 6) + 1] = across[place] >> (64 - (basket & 63))
        basket += popcount(kept)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def drop_needless_evidence(child: p_Frame) -> cython.void:
    """In one word. An item whose baskets all have an earlier one is never the first cutter."""
    words: p_u64 = child.words
    kept: i64 = 0
    place: i64
    earlier: i64
    for place in range(child.evidence):
        word: u64 = words[place]
        is_covered: i64 = 0
        for earlier in range(min(kept, MAX_COVERS)):
            is_covered |= word & ~words[earlier] == 0
        words[kept] = word
        child.columns[kept] = child.columns[place]
        kept += not is_covered
    dropped: i64 = child.evidence - kept
    memmove(words + dropped, words, 8 * kept)
    memmove(child.columns + dropped, child.columns, kept * cython.sizeof(Column))
    child.words += dropped
    child.columns += dropped
    child.evidence = kept
    child.width -= dropped


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def intersect_bitmaps(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    size: i64 = frame.size
    if not space.arena.fits(8 * size * child.width):
        return False
    least: i64 = (child.count + 63) >> 6
    compacts: cython.bint = (size - least) * (child.width - child.evidence) >= COMPACTION_COST * size
    child.size = least if compacts else size
    words: p_u64 = cython.cast(p_u64, space.arena.take(8 * child.size * child.width))
    child.words = words
    own: p_u64 = frame.words + frame.position * size
    place: i64
    word: i64
    if compacts:
        compact_bitmaps(space, frame, child)
    elif size == 1:
        for place in range(child.width):
            words[place] = own[0] & frame.words[child.columns[place].key]
    else:
        for place in range(child.width):
            other: p_u64 = frame.words + child.columns[place].key * size
            for word in range(size):
                words[place * size + word] = own[word] & other[word]
    if child.size == 1 and child.width - child.evidence >= MANY_CANDIDATES:
        drop_needless_evidence(child)
    return True

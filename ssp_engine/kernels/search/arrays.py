"""The array representation, for sparse data: merged rows of keys, and an index of each candidate's rows.

Uses `index`. Its pseudo-construction copies no row: the index points into an ancestor's cells, and
the columns keep that ancestor's keys.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import (
        bit,
        bits_to_hold,
        i64,
        p_i64,
        p_u8,
        p_u32,
        p_u64,
        popcount,
        scramble,
        u32,
        u64,
    )
    from ssp_engine.kernels.search.counting import count_rows
    from ssp_engine.kernels.search.frame import Toolkit, number_columns, p_Frame
    from ssp_engine.kernels.search.rows import (
        OVERREAD,
        ROW_HEADER,
        Rows,
        clear_tally,
        index_rows,
        index_size,
        measure,
        row_at,
        rows_with,
        set_weight,
        weight_of,
    )

EXACT_CANDIDATES = cython.declare(cython.const[i64], 30)

# How rows are cut down. The toolkit's table has a `key_mapping` for each key that stays.
Cut = cython.struct(
    first_candidate=i64,  # new keys below this are evidence
    candidates=i64,
    keep_bare=cython.bint,  # keep rows that have no candidate left
    marks=p_u32,  # a number for each new key, which no row has stamped yet
    stamp=u32,  # the rows are stamped from here on
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def key_mapping(new_key: i64, candidate: i64, candidates: i64) -> i64:
    """The new key plus one, and above it a positive hash if it is a candidate, numbered from 0.

    Few candidates get a bit each, so that equal sums of hashes mean equal sets.
    """
    if candidate < 0:
        return new_key + 1
    mixed: u64 = scramble(new_key + 1)
    hashed: i64 = (
        bit(candidate + 1) if candidates <= EXACT_CANDIDATES else scramble(mixed ^ (mixed >> 29)) >> 33 | 1
    )
    return hashed << 32 | (new_key + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def absorb(kept: p_u32, row: p_u32, hashed: u64, cut: Cut, stamp: u32) -> cython.bint:
    """Merges `row` into `kept`, which has the same hash, if their candidates are the same.

    Hashes are positive and add up, so it is enough that all of `kept`'s candidates are in `row`.
    """
    if cut.candidates <= EXACT_CANDIDATES and kept[0] == popcount(hashed >> 1):  # it has no evidence left
        set_weight(kept, weight_of(kept) + weight_of(row))
        return True
    place: i64
    for place in range(ROW_HEADER, ROW_HEADER + row[0]):
        cut.marks[row[place]] = stamp
    missing: cython.int = 0
    for place in range(ROW_HEADER, ROW_HEADER + kept[0]):
        missing |= (cut.marks[kept[place]] != stamp) & (kept[place] >= cut.first_candidate)
    if missing:
        return False
    end: i64 = ROW_HEADER
    for place in range(ROW_HEADER, ROW_HEADER + kept[0]):
        key: u32 = kept[place]
        kept[end] = key
        end += cut.marks[key] == stamp
    kept[0] = end - ROW_HEADER
    set_weight(kept, weight_of(kept) + weight_of(row))
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def merging_size(rows: i64, keys: i64) -> i64:
    """The arena that `merge_rows` needs, if at most `keys` keys stay."""
    return 4 * (keys + OVERREAD) + (4 * ROW_HEADER + 4 + 8 + 16) * rows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge_rows(space: Toolkit, rows: Rows, kept_keys: i64, cut: Cut) -> Rows:
    """Copies rows, cut down. Rows with the same candidates become one, which has the evidence they share.

    If the arena has no room for them all it counts on enough of them merging, and gives a size of -1 if not.
    """
    most_rows: i64 = rows.size
    most_keys: i64 = kept_keys
    while not space.arena.fits(merging_size(most_rows, most_keys)):
        if not most_rows:
            return Rows(rows.cells, rows.offsets, -1, 0)
        most_rows = 3 * most_rows // 4
        most_keys = 3 * most_keys // 4
    tight: cython.bint = most_rows < rows.size
    most_cells: i64 = most_keys + ROW_HEADER * most_rows
    offsets: p_u32 = cython.cast(p_u32, space.arena.take(4 * most_rows))
    cells: p_u32 = cython.cast(p_u32, space.arena.take(4 * (most_cells + OVERREAD)))
    hashes: p_u64 = cython.cast(p_u64, space.arena.take(8 * most_rows))
    slot_bits: i64 = max(1, bits_to_hold(2 * most_rows))
    slots: p_u32 = cython.cast(p_u32, space.arena.take(4 * bit(slot_bits)))  # a row's number plus one
    memset(slots, 0, 4 * bit(slot_bits))
    table: p_i64 = space.table
    size: i64 = 0
    filled: i64 = 0
    index: i64
    place: i64
    for index in range(rows.size):
        source: p_u32 = row_at(rows, index)
        if tight and (size == most_rows or filled + ROW_HEADER + source[0] > most_cells):
            return Rows(cells, offsets, -1, 0)
        row: p_u32 = cells + filled
        end: i64 = ROW_HEADER
        hashed: u64 = cut.keep_bare
        for place in range(ROW_HEADER, ROW_HEADER + source[0]):
            mapping: i64 = table[source[place]]
            row[end] = cython.cast(u32, mapping - 1)
            end += mapping != 0
            hashed += mapping >> 32
        if hashed == 0:
            continue
        row[0] = end - ROW_HEADER
        set_weight(row, weight_of(source))
        slot: u64 = scramble(hashed) >> (64 - slot_bits)
        while slots[slot]:
            other: i64 = slots[slot] - 1
            if hashes[other] == hashed and absorb(
                cells + offsets[other], row, hashed, cut, cut.stamp + index
            ):
                break
            slot = (slot + 1) & (bit(slot_bits) - 1)
        if not slots[slot]:
            hashes[size] = hashed
            offsets[size] = filled
            size += 1
            slots[slot] = size
            filled += end
    space.arena.trim(cython.cast(p_u8, cells), 4 * filled)
    return Rows(cells, offsets, size, filled - ROW_HEADER * size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def kept_keys_of(child: p_Frame, first: i64) -> i64:
    """At least the number of keys that stay when the child's rows are cut to the columns from `first` on."""
    keys: i64 = 0
    place: i64
    for place in range(first, child.width):
        keys += min(child.columns[place].count, child.rows.size)
    return min(keys, child.rows.keys)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def project_rows(space: Toolkit, child: p_Frame) -> Rows:
    """The child's rows, cut to its columns and merged, with each column's place as its key."""
    marks: p_u32 = cython.cast(p_u32, space.arena.take(4 * child.width))
    memset(marks, 0, 4 * child.width)
    first: i64 = space.first_exact(child)
    place: i64
    for place in range(child.width):
        space.table[child.columns[place].key] = key_mapping(place, place - first, child.width - first)
    cut: Cut = Cut(first, child.width - first, False, marks, 1)
    merged: Rows = merge_rows(space, child.rows, kept_keys_of(child, 0), cut)
    space.clear_table(child)
    return merged


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_array(space: Toolkit, child: p_Frame) -> cython.bint:
    if not space.arena.fits(4 * child.width):
        return False
    merged: Rows = project_rows(space, child)
    if merged.size < 0 or not space.arena.fits(index_size(merged.keys, child.width)):
        return False
    child.index = index_rows(space.arena, merged, child.evidence, child.width, False, cython.NULL)
    number_columns(child)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_array(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    child.rows = measure(rows_with(frame.index, frame.position))
    return count_rows(space, frame, child, True)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_pseudo(space: Toolkit, child: p_Frame) -> cython.bint:
    if not space.arena.fits(index_size(kept_keys_of(child, child.evidence), child.width)):
        return False
    space.map_keys_to_places(child)
    child.index = index_rows(space.arena, child.rows, child.evidence, child.width, False, space.table)
    space.clear_table(child)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_pseudo(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    child.rows = measure(rows_with(frame.index, frame.position))
    if not count_rows(space, frame, child, False):
        return False
    # The rows still have keys that are no longer columns, and those were tallied too.
    clear_tally(child.rows, space.table)
    return True

"""Bit rows, for at most 64 columns: each row is one word and a weight.

A column's bit is fixed when the rows first become words, in the frame `origin` levels up. Frames
below that one list no evidence, which lives on in the words alone, unless the search is the maximal one.
Uses `words`, `weights`, `size` (rows) and `settled` (the bits that every row has: the node's own items).
"""

import cython
from cython.cimports.libc.string import memmove, memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import (
        ALL_BITS,
        NONE,
        bit,
        bits_to_hold,
        i64,
        p_i64,
        p_u8,
        p_u32,
        p_u64,
        scramble,
        u64,
    )
    from ssp_engine.kernels.search.frame import Column, Toolkit, number_columns, p_Column, p_Frame
    from ssp_engine.kernels.search.rows import Rows, row_at, weight_of
    from ssp_engine.kernels.search.stage import Stage, stage_rows, usual_length

WORD_BITS = cython.declare(cython.const[i64], 64)
BIT_ROW_BYTES = cython.declare(cython.const[i64], 32)  # a word, a weight, and up to four slots for merging


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bit_of(column: Column) -> u64:
    """The column's bit in a word. Bucket counting uses the key's higher bits."""
    return bit(column.key & 63)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bits_of(frame: p_Frame, first: i64) -> u64:
    """The bits of the columns from `first` on."""
    bits: u64 = 0
    place: i64
    for place in range(first, frame.width):
        bits |= bit_of(frame.columns[place])
    return bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def keep_rows_with(bits: u64, frame: p_Frame, child: p_Frame) -> cython.void:
    """Copies the rows that have any of the bits. The two frames may be the same."""
    words: p_u64 = frame.words
    weights: p_i64 = frame.weights
    kept_words: p_u64 = child.words
    kept_weights: p_i64 = child.weights
    kept: i64 = 0
    index: i64
    for index in range(frame.size):
        word: u64 = words[index]
        kept_words[kept] = word
        kept_weights[kept] = weights[index]
        kept += word & bits != 0
    child.size = kept


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take_bit_rows(space: Toolkit, child: p_Frame, most: i64) -> cython.bint:
    """Makes sure of room for merging them too."""
    if not space.arena.fits(BIT_ROW_BYTES * most):
        return False
    child.words = cython.cast(p_u64, space.arena.take(8 * most))
    child.weights = cython.cast(p_i64, space.arena.take(8 * most))
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def rows_to_words(space: Toolkit, child: p_Frame) -> cython.bint:
    """Makes the child an origin: column `place` becomes bit `place`."""
    rows: Rows = child.rows
    if not take_bit_rows(space, child, rows.size):
        return False
    table: p_u64 = cython.cast(p_u64, space.table)
    place: i64
    for place in range(child.width):
        table[child.columns[place].key] = bit(place)
    # A row's keys differ, so its word is the difference of a running XOR between its two ends.
    stage: Stage = space.stage
    usual: i64 = usual_length(rows)
    done: i64 = 0
    while done < rows.size:
        staged: i64 = stage_rows(stage, rows, done, usual)
        running: u64 = 0
        stage.running[0] = 0
        for place in range(stage.starts[staged]):
            running ^= table[stage.keys[place]]
            stage.running[place + 1] = running
        for place in range(staged):
            child.words[done + place] = (
                stage.running[stage.starts[place]] ^ stage.running[stage.starts[place + 1]]
            )
            child.weights[done + place] = weight_of(row_at(rows, done + place))
        done += staged
    space.clear_table(child)
    number_columns(child)
    child.size = rows.size
    child.settled = 0
    child.origin = 0
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge_bit_rows(space: Toolkit, child: p_Frame) -> cython.void:
    """Rows with the same candidates become one, in place, which has the evidence they share."""
    candidates: u64 = bits_of(child, space.first_exact(child))
    words: p_u64 = child.words
    weights: p_i64 = child.weights
    mark: i64 = space.arena.top
    slot_bits: i64 = max(1, bits_to_hold(2 * child.size))
    slots: p_u32 = cython.cast(p_u32, space.arena.take(4 * bit(slot_bits)))  # a row's number plus one
    memset(slots, 0, 4 * bit(slot_bits))
    size: i64 = 0
    index: i64
    for index in range(child.size):
        word: u64 = words[index]
        slot: u64 = scramble(word & candidates) >> (64 - slot_bits)
        while slots[slot] and (words[slots[slot] - 1] ^ word) & candidates:
            slot = (slot + 1) & (bit(slot_bits) - 1)
        if slots[slot]:
            words[slots[slot] - 1] &= word
            weights[slots[slot] - 1] += weights[index]
        else:
            words[size] = word
            weights[size] = weights[index]
            size += 1
            slots[slot] = size
    space.effort += 4 * child.size
    space.arena.top = mark
    child.size = size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def trim_bit_rows(space: Toolkit, child: p_Frame) -> cython.void:
    """Frees the room of the rows that were left out or merged. They must be the arena's last allocation."""
    weights: p_i64 = child.weights
    space.arena.trim(cython.cast(p_u8, child.words), 8 * child.size)
    child.weights = cython.cast(p_i64, space.arena.take(8 * child.size))
    memmove(child.weights, weights, 8 * child.size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def first_passed_over(frame: p_Frame, bits: u64) -> i64:
    """Of the evidence items with these bits, the one that was passed over first."""
    ancestor: p_Frame = frame - frame.origin
    while True:
        place: i64
        for place in range(ancestor.position):
            if bits & bit_of(ancestor.columns[place]):
                return ancestor.columns[place].item
        ancestor += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def settle(frame: p_Frame, child: p_Frame, in_every_row: u64, own_and_later: u64) -> cython.void:
    """Any other bit that is new in every row of the child is evidence that it is not closed."""
    evidence: u64 = in_every_row & ~(frame.settled | own_and_later)
    child.cutter = first_passed_over(frame, evidence) if evidence else NONE
    child.settled = in_every_row
    child.origin = frame.origin + 1
    child.evidence = 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def weigh_bits(frame: p_Frame, bits: u64) -> i64:
    """The weight of the rows that have all of the bits."""
    words: p_u64 = frame.words
    weights: p_i64 = frame.weights
    total: i64 = 0
    index: i64
    for index in range(frame.size):
        total += weights[index] & -cython.cast(i64, bits & ~words[index] == 0)
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def list_frequent_bits(space: Toolkit, frame: p_Frame, child: p_Frame, first: i64, last: i64) -> cython.void:
    """Adds to the child those of the frame's columns [first, last) that are frequent in its rows."""
    width: i64 = child.width
    place: i64
    for place in range(first, last):
        column: Column = frame.columns[place]
        count: i64 = weigh_bits(child, bit_of(column))
        child.columns[width] = Column(column.item, column.key, count)
        width += count >= space.min_count
    child.width = width


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_bit_rows(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    """Copies the entry's rows to the child, unmerged, and counts the later candidates in them."""
    most: i64 = min(frame.size, child.count) + 1
    index: i64
    if not space.arena.fits(2 * BIT_ROW_BYTES * most):  # short of room, so worth a pass to know better
        most = 1
        for index in range(frame.size):
            most += (frame.words[index] >> frame.columns[frame.position].key) & 1
    if not space.take_columns(child, frame.width) or not take_bit_rows(space, child, most):
        return False
    words: p_u64 = child.words
    columns: p_Column = frame.columns
    keep_rows_with(bit_of(columns[frame.position]), frame, child)
    size: i64 = child.size
    space.effort += frame.size + size * (frame.width - frame.position) // 4

    in_every_row: u64 = ALL_BITS
    for index in range(size):
        in_every_row &= words[index]
    settle(frame, child, in_every_row, bits_of(frame, frame.position))

    child.width = 0
    if child.cutter == NONE or not space.cuts_branches:
        list_frequent_bits(space, frame, child, 0, frame.position if space.maximal else 0)
        child.evidence = child.width
        list_frequent_bits(space, frame, child, frame.position + 1, frame.width)
    return True

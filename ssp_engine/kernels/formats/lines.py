"""A batch as lines of text. A format is nothing but its pieces and its way of writing each name."""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.formats.digits import NUMBER_ROOM, write_integer
    from ssp_engine.kernels.formats.names import Names, name_start, names_in
    from ssp_engine.kernels.formats.pieces import PIECE_SIZE, write_piece, write_text
    from ssp_engine.kernels.formats.tails import Tails
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8, p_u32

# A short name lies in a slot with the separator after it, and their length in the slot's last byte.
# Most names are short, and then cost one load and one store. A long name's slot has the length 0.
SLOT_SIZE = cython.declare(cython.const[i64], 16)
# The rows whose tails are fetched together, so that their cache misses overlap.
FETCHED_TOGETHER = cython.declare(cython.const[i64], 32)

# One of the columns before the count: a list of items in each row, or else an integer.
Subject = cython.struct(
    pieces=p_u8,  # the text before it, and the text between its items
    names=Names,  # as the format writes them, with COPY_STEP bytes to spare at the end
    slots=p_u8,
    offsets=p_u32,  # NULL for integers
    values=p_u8,
)
p_subject = cython.typedef(cython.pointer[Subject])


def slots_size(items: int) -> int:
    return SLOT_SIZE * items


def fill_slots(slots: memoryview, text: object, ends: object, separator: bytes) -> None:
    """`slots` starts as zeros."""
    names: Names = names_in(text, ends)
    slot: p_u8 = address_of(slots)
    after: p_u8 = address_of(separator)
    step: i64 = len(separator)
    item: i64
    for item in range(len(slots) // SLOT_SIZE):
        start: i64 = name_start(names, item)
        size: i64 = names.ends[item] - start
        if size + step < SLOT_SIZE:
            memcpy(slot, names.text + start, size)
            memcpy(slot + size, after, step)
            slot[SLOT_SIZE - 1] = size + step
        slot += SLOT_SIZE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_subject(out: p_u8, limit: p_u8, subject: Subject, row: i64) -> p_u8:
    """Returns NULL rather than let a name pass `limit`."""
    out = write_piece(out, subject.pieces)
    if not subject.offsets:
        return write_integer(out, cython.cast(p_i64, subject.values)[row])
    items: p_u32 = cython.cast(p_u32, subject.values)
    separator: p_u8 = subject.pieces + PIECE_SIZE
    first: i64 = subject.offsets[row]
    last: i64 = subject.offsets[row + 1]
    spare: i64 = (limit - out) - SLOT_SIZE * (last - first)  # what long names may take
    if spare < 0:
        return cython.NULL
    index: i64
    for index in range(first, last):
        slot: p_u8 = subject.slots + SLOT_SIZE * items[index]
        size: i64 = slot[SLOT_SIZE - 1]
        if size:
            memcpy(out, slot, SLOT_SIZE)
            out += size
            continue
        start: i64 = name_start(subject.names, items[index])
        size = subject.names.ends[items[index]] - start
        spare -= size
        if spare < 0:
            return cython.NULL
        out = write_piece(write_text(out, subject.names.text + start, size), separator)
    return out - separator[PIECE_SIZE - 1]


@cython.final
@cython.cclass
class LineWriter:
    """`layouts` has each subject's two pieces, and the text, ends and slots of its names."""

    sources: object
    subjects: p_subject
    subject_count: i64
    tails: Tails

    def __init__(self, layouts: list[tuple[bytes, object, object, object]], tails: Tails) -> None:
        subjects = bytearray(len(layouts) * cython.sizeof(Subject))
        self.sources = (layouts, subjects)
        self.subjects = cython.cast(p_subject, address_of(subjects))
        self.subject_count = len(layouts)
        self.tails = tails
        place: i64
        for place, (pieces, text, ends, slots) in enumerate(layouts):
            self.subjects[place].pieces = address_of(pieces)
            self.subjects[place].names = names_in(text, ends)
            self.subjects[place].slots = address_of(slots)

    def write(self, subjects: list[object], batch: object, row: i64, buffer: memoryview) -> tuple[int, int]:
        """Writes whole lines from `row` on, while they fit. Returns the next row and the bytes written.

        `subjects` has each one's offsets and items, or None and its integers.
        """
        place: i64
        for place, (offsets, values) in enumerate(subjects):  # type: ignore[misc]
            self.subjects[place].offsets = cython.NULL
            if offsets is not None:  # type: ignore[has-type]
                self.subjects[place].offsets = cython.cast(p_u32, address_of(offsets))  # type: ignore[has-type]
            self.subjects[place].values = address_of(values)  # type: ignore[has-type]
        counts: p_i64 = cython.cast(p_i64, address_of(batch.counts))
        antecedent_counts: p_i64 = cython.cast(p_i64, address_of(batch.antecedent_counts))
        consequent_counts: p_i64 = cython.cast(p_i64, address_of(batch.consequent_counts))
        rows: i64 = len(batch.counts)
        start: p_u8 = address_of(buffer)
        # What follows a line's last name is written unchecked.
        reserve: i64 = self.tails.room + self.subject_count * (2 * PIECE_SIZE + NUMBER_ROOM)
        limit: p_u8 = start + (len(buffer) - reserve)
        out: p_u8 = start
        ahead: i64
        with cython.nogil:
            while row < rows and out < limit:
                if row % FETCHED_TOGETHER == 0:
                    for ahead in range(row, min(rows, row + FETCHED_TOGETHER)):
                        self.tails.fetch(counts[ahead], antecedent_counts[ahead], consequent_counts[ahead])
                tail: p_u8 = self.write_subjects(out, limit, row)
                if not tail:
                    break
                out = self.tails.write(tail, counts[row], antecedent_counts[row], consequent_counts[row])
                row += 1
        return row, out - start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write_subjects(self, out: p_u8, limit: p_u8, row: i64) -> p_u8:
        place: i64
        for place in range(self.subject_count):
            out = write_subject(out, limit, self.subjects[place], row)
            if not out:
                break
        return out

"""A batch as lines of text. A format is nothing but its pieces and its way of writing each name."""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.formats.digits import NUMBER_ROOM, write_integer
    from ssp_engine.kernels.formats.families import Families
    from ssp_engine.kernels.formats.names import SLOT_SIZE, Subject, name_start, names_in, p_subject
    from ssp_engine.kernels.formats.pieces import PIECE_SIZE, write_piece, write_text
    from ssp_engine.kernels.formats.tails import Tails
    from ssp_engine.kernels.primitives import address_of, bit, i64, p_i64, p_u8, p_u32

# The rows whose tails are fetched together, so that their cache misses overlap.
FETCHED_TOGETHER = cython.declare(cython.const[i64], 32)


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
    reserve: i64  # for what follows a line's last name, which is written unchecked

    def __init__(self, layouts: list[tuple[bytes, object, object, object]], tails: Tails) -> None:
        subjects = bytearray(len(layouts) * cython.sizeof(Subject))
        self.sources = (layouts, subjects)
        self.subjects = cython.cast(p_subject, address_of(subjects))
        self.subject_count = len(layouts)
        self.tails = tails
        self.reserve = tails.room + self.subject_count * (2 * PIECE_SIZE + NUMBER_ROOM)
        place: i64
        for place, (pieces, text, ends, slots) in enumerate(layouts):
            self.subjects[place].pieces = address_of(pieces)
            self.subjects[place].names = names_in(text, ends)
            self.subjects[place].slots = address_of(slots)

    def aim_at(self, subjects: list[object]) -> None:
        """`subjects` has each one's offsets and items in a batch, or None and its integers."""
        place: i64
        for place, (offsets, values) in enumerate(subjects):  # type: ignore[misc]
            self.subjects[place].offsets = cython.NULL
            if offsets is not None:  # type: ignore[has-type]
                self.subjects[place].offsets = cython.cast(p_u32, address_of(offsets))  # type: ignore[has-type]
            self.subjects[place].values = address_of(values)  # type: ignore[has-type]

    def write(self, batch: object, row: i64, buffer: memoryview) -> tuple[int, int, int]:
        """Writes whole lines from `row` on, while they fit. Returns the next row, the lines and the bytes."""
        counts: p_i64 = cython.cast(p_i64, address_of(batch.counts))
        antecedent_counts: p_i64 = cython.cast(p_i64, address_of(batch.antecedent_counts))
        consequent_counts: p_i64 = cython.cast(p_i64, address_of(batch.consequent_counts))
        rows: i64 = len(batch.counts)
        start: p_u8 = address_of(buffer)
        limit: p_u8 = start + (len(buffer) - self.reserve)
        first: i64 = row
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
        return row, row - first, out - start

    def write_folded(
        self, families: Families, batch: object, row: i64, buffer: memoryview
    ) -> tuple[int, int, int]:
        """The same for a batch of itemsets that have optional items."""
        counts: p_i64 = cython.cast(p_i64, address_of(batch.counts))
        offsets: p_u32 = cython.cast(p_u32, address_of(batch.optional.offsets))
        optional: p_u32 = cython.cast(p_u32, address_of(batch.optional.items))
        subject: Subject = self.subjects[0]
        rows: i64 = len(batch.counts)
        start: p_u8 = address_of(buffer)
        limit: p_u8 = start + (len(buffer) - self.reserve)
        out: p_u8 = start
        lines: i64 = 0
        with cython.nogil:
            while row < rows:
                choices: i64 = offsets[row + 1] - offsets[row]
                end: p_u8 = cython.NULL
                if choices:
                    end = families.write(
                        out, limit, subject, row, counts[row], optional + offsets[row], choices
                    )
                elif out < limit:  # most rows of sparse data
                    end = write_subject(out, limit, subject, row)
                    if end:
                        end = self.tails.write(end, counts[row], counts[row], counts[row])
                if not end:
                    break
                out = end
                lines += bit(choices)
                row += 1
        return row, lines, out - start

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

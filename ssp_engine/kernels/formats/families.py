"""The lines of a family of itemsets, each made from an earlier one by putting in one name.

A family has one count, some fixed items, and each subset of some optional ones. Its lines come in the
order of counting in binary, so each optional item in turn doubles the lines that there are.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import bytes_apart
    from ssp_engine.kernels.formats.names import Subject, write_name
    from ssp_engine.kernels.formats.pieces import COPY_STEP, PIECE_SIZE, write_piece, write_text
    from ssp_engine.kernels.formats.tails import Tails
    from ssp_engine.kernels.primitives import address_of, bit, i64, p_i64, p_u8, p_u32
    from ssp_engine.kernels.query.folding import MOST_OPTIONAL

LONGEST_SEPARATOR = cython.declare(cython.const[i64], 8)

# Where an optional item belongs in the family's first line.
Gap = cython.struct(
    offset=i64,
    earlier=i64,  # bit n + 1 is set if optional item n comes before it
)
p_gap = cython.typedef(cython.pointer[Gap])


@cython.final
@cython.cclass
class Families:
    """`marks` has a zero byte for each item, and `longest` is the size of the longest name."""

    sources: object
    tails: Tails
    widest: i64  # of a name with its separator
    marks: p_u8  # for the present family's optional item n: n + 1
    gaps: p_gap  # by mark
    growths: p_i64  # how much longer each line is than the first
    insertion: p_u8  # a name between two separators

    def __init__(self, tails: Tails, marks: memoryview, longest: int) -> None:
        self.tails = tails
        self.widest = longest + LONGEST_SEPARATOR
        gaps, growths = bytes_apart(cython.sizeof(Gap) * (MOST_OPTIONAL + 1)), bytes_apart(8 << MOST_OPTIONAL)
        insertion = bytes_apart(longest + 2 * PIECE_SIZE + COPY_STEP)
        self.sources = (marks, gaps, growths, insertion)
        self.marks = address_of(marks)
        self.gaps = cython.cast(p_gap, address_of(gaps))
        self.growths = cython.cast(p_i64, address_of(growths))
        self.insertion = address_of(insertion)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, start: p_u8, limit: p_u8, subject: Subject, row: i64, count: i64, optional: p_u32, choices: i64
    ) -> p_u8:
        """Writes all the lines of a row with `choices` optional items. Returns NULL if they may not fit."""
        if self.widest * (subject.offsets[row + 1] - subject.offsets[row]) > limit - start:
            return cython.NULL
        place: i64
        for place in range(choices):
            self.marks[optional[place]] = place + 1
        names_size: i64 = self.write_fixed(start, subject, row) - start
        separator: p_u8 = subject.pieces + PIECE_SIZE
        step: i64 = separator[PIECE_SIZE - 1]
        out: p_u8 = self.tails.write(start + (names_size - step), count, count, count)
        size: i64 = out - start
        if (size + choices * self.widest) << choices > limit - start:
            for place in range(choices):
                self.marks[optional[place]] = 0
            return cython.NULL
        for place in range(choices):
            self.marks[optional[place]] = 0
            name: p_u8 = write_piece(self.insertion, separator)
            width: i64 = write_name(name, subject, optional[place]) - name
            gap: Gap = self.gaps[place + 1]
            # After the last fixed item a name follows its separator, and elsewhere it leads it.
            back: i64 = step if gap.offset == names_size else 0
            gap.offset -= back
            out = self.double_lines(out, start, size, bit(place), gap, name - back, width)
        return out

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write_fixed(self, start: p_u8, subject: Subject, row: i64) -> p_u8:
        """Writes the fixed items, each with a separator, and notes the gaps of the others."""
        items: p_u32 = cython.cast(p_u32, subject.values)
        marks: p_u8 = self.marks
        gaps: p_gap = self.gaps
        out: p_u8 = write_piece(start, subject.pieces)
        earlier: i64 = 0
        index: i64
        for index in range(subject.offsets[row], subject.offsets[row + 1]):
            mark: i64 = marks[items[index]]
            width: i64 = write_name(out, subject, items[index]) - out
            gaps[mark] = Gap(out - start, earlier)
            earlier |= bit(mark)
            out += width * (mark == 0)
        return out

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def double_lines(
        self, out: p_u8, line: p_u8, size: i64, lines: i64, gap: Gap, name: p_u8, width: i64
    ) -> p_u8:
        """Writes the lines again with a name in its gap. The first has `size` bytes."""
        growths: p_i64 = self.growths
        index: i64
        for index in range(lines):
            length: i64 = size + growths[index]
            cut: i64 = gap.offset + growths[index & (gap.earlier >> 1)]
            growths[lines + index] = growths[index] + width
            out = write_text(write_text(write_text(out, line, cut), name, width), line + cut, length - cut)
            line += length
        return out

"""Splits delimited text into rows of cells.

A first pass, with no branch that depends on the text, lists the *stops*: the bytes that may end a cell.
A second turns stops into cells, and looks at a cell only if it starts or ends with a blank, a quote or
a byte beyond ASCII. A quote counts only at the start of a cell, as in a spreadsheet.
"""

import cython
from cython.cimports.libc.string import memchr

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.parse.names import NAME_END, Cell, Fault, p_cell, word_at
    from ssp_engine.kernels.primitives import address_of, bit, i64, p_u8, p_u32, p_u64, popcount, u8, u64
    from ssp_engine.kernels.workspace import Space, Workspace

QUOTE = cython.declare(cython.const[u8], 0x22)
SPACE = cython.declare(cython.const[u8], 0x20)
TAB = cython.declare(cython.const[u8], 0x09)
LINE_FEED = cython.declare(cython.const[u8], 0x0A)
RETURN = cython.declare(cython.const[u8], 0x0D)
# Multiplying by this gathers the low bits of a word's eight bytes in its top byte.
GATHER_BITS = cython.declare(cython.const[u64], 0x0102040810204080)
# Text is split this much at a time, so that its cells are still in the cache when they are coded.
WINDOW_BYTES = cython.declare(cython.const[i64], 4096)
# The row that a window cuts is split again in the next, so a window should hold this many.
WINDOW_ROWS = cython.declare(cython.const[i64], 8)
MAX_SAMPLED_COLUMNS = cython.declare(cython.const[i64], 100_000)
LEAST_SAMPLED_ROWS = cython.declare(cython.const[i64], 3)

Dialect = cython.struct(
    delimiter=u8,
    other_delimiter=u8,
    row_end=u8,
    other_row_end=u8,
    quoted=cython.bint,
)


@cython.cfunc
def dialect_of(delimiter: u8) -> Dialect:
    """A space stands for blanks. A delimiter beyond ASCII means rows that a reader wrote, with no quotes."""
    if delimiter >= 0x80:
        return Dialect(delimiter, delimiter, NAME_END, NAME_END, False)
    return Dialect(delimiter, TAB if delimiter == SPACE else delimiter, LINE_FEED, RETURN, True)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def ends_row(dialect: Dialect, byte: u8) -> cython.bint:
    return (byte == dialect.row_end) | (byte == dialect.other_row_end)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_stop(dialect: Dialect, byte: u8) -> cython.bint:
    return (byte == dialect.delimiter) | (byte == dialect.other_delimiter) | ends_row(dialect, byte)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_unusual(byte: u8) -> cython.bint:
    return cython.cast(cython.schar, byte) <= cython.cast(cython.schar, QUOTE)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_blank(start: p_u8, size: i64) -> cython.bint:
    """Whether these 1 to 3 bytes are one blank: ASCII's, NUL, a no-break space or an ideographic one."""
    if size == 1:
        return start[0] == SPACE or TAB <= start[0] <= RETURN or start[0] == 0
    if size == 2:
        return start[0] == 0xC2 and start[1] == 0xA0
    return start[0] == 0xE3 and start[1] == 0x80 and start[2] == 0x80


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def stripped(start: p_u8, size: i64) -> Cell:
    width: i64 = 1
    while width <= min(size, 3) and is_unusual(start[0]):
        if is_blank(start, width):
            start, size, width = start + width, size - width, 0
        width += 1
    width = 1
    while width <= min(size, 3) and is_unusual(start[size - 1]):
        if is_blank(start + size - width, width):
            size, width = size - width, 0
        width += 1
    return Cell(start, size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def next_quote(text: p_u8, start: i64, end: i64) -> i64:
    found: p_u8 = cython.cast(p_u8, memchr(text + start, QUOTE, end - start))
    return found - text if found else end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def closing_quote(text: p_u8, opening: i64, end: i64) -> i64:
    """Where the quoted cell closes, or `end`. Two quotes in a row stand for one."""
    at: i64 = next_quote(text, opening + 1, end)
    while at + 1 < end and text[at + 1] == QUOTE:
        at = next_quote(text, at + 2, end)
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def opens_cell(dialect: Dialect, text: p_u8, quote: i64) -> cython.bint:
    while quote and not is_stop(dialect, text[quote - 1]):
        if text[quote - 1] != SPACE and text[quote - 1] != TAB:
            return False
        quote -= 1
    return True


def whole_rows(block: object, size: i64, delimiter: u8) -> i64:
    """Where the last row that is surely complete ends, in text that starts with a row."""
    text: p_u8 = address_of(block)
    dialect: Dialect = dialect_of(delimiter)
    whole: i64 = 0
    start: i64 = 0
    with cython.nogil:
        size -= size > 0 and text[size - 1] == RETURN  # its line feed may follow
        while start < size:
            quote: i64 = next_quote(text, start, size)
            end: i64 = quote
            while end > start and not ends_row(dialect, text[end - 1]):
                end -= 1
            whole = end if end > start else whole
            if quote < size and opens_cell(dialect, text, quote):
                quote = closing_quote(text, quote, size)
            start = quote + 1
    return whole


def survey(block: object, size: i64) -> tuple[int, bool, bool]:
    """The number of line ends, whether all is ASCII, and whether there is a NUL."""
    text: p_u8 = address_of(block)
    lines: i64 = 0
    all_bits: u8 = 0
    least: u8 = 0xFF
    index: i64
    with cython.nogil:
        while size:
            step: i64 = min(size, 240)  # a byte can count this many, and bytes make the widest vectors
            ends: u8 = 0
            for index in range(step):
                byte: u8 = text[index]
                ends += (byte == LINE_FEED) | ((byte == RETURN) & (text[index + 1] != LINE_FEED))
                all_bits |= byte
                least = min(least, byte)
            lines += ends
            text += step
            size -= step
    return lines, all_bits < 0x80, least == 0


@cython.final
@cython.cclass
class Splitter(Apart):
    """After `split`, row r has the cells from `row_ends[r]` up to `row_ends[r + 1]`."""

    dialect: Dialect
    drop_empty: cython.bint  # leave out empty cells, where positions do not matter
    text: p_u8
    cells: p_cell
    row_ends: p_u32
    row_stops: p_u32  # for each row, how many stops come before it
    row_count: i64
    row_bytes: i64  # of a typical row
    stops: p_u32
    window: i64  # the offset that stops count from
    unquoted_end: p_u8
    bit_places: object  # for each byte, the places of its set bits, as eight 32-bit numbers
    places: p_u64
    marks: Space
    stop_space: Space
    cell_space: Space

    def __init__(self, workspace: Workspace) -> None:
        self.bit_places = bytearray(256 * 32)
        self.places = cython.cast(p_u64, address_of(self.bit_places))
        byte: i64
        place: i64
        for byte in range(256):
            for place in range(8):
                if byte >> place & 1:
                    cython.cast(p_u32, self.places + 4 * byte)[popcount(byte & (bit(place) - 1))] = place
        self.marks = Space(workspace)
        self.stop_space = Space(workspace)
        self.cell_space = Space(workspace)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def split(self, start: i64, end: i64) -> i64:
        """Splits some rows from `start` on, at least one. Returns where they end."""
        size: i64 = min(max(WINDOW_BYTES, WINDOW_ROWS * self.row_bytes), end - start)
        self.window = start
        while True:
            stop_count: i64 = self.find_stops(self.text + start, size)
            self.cut_cells(self.text + start, size, stop_count)
            if self.row_count:
                self.row_bytes = min(
                    (self.row_start(self.row_count) - start) // self.row_count, 2 * WINDOW_BYTES
                )
                return self.row_start(self.row_count)
            if start + size == end:
                self.refuse_quote(start)
            size = min(2 * size, end - start)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def row_start(self, row: i64) -> i64:
        return self.window + (self.stops[self.row_stops[row] - 1] + 1 if row else 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find_stops(self, text: p_u8, size: i64) -> i64:
        self.marks.hold(size + 8)
        marks: p_u8 = self.marks.base
        dialect: Dialect = self.dialect
        index: i64
        for index in range(size):
            marks[index] = is_stop(dialect, text[index])
        cython.cast(p_u64, marks + size)[0] = 0
        self.stop_space.hold(4 * (size + 8))
        stops: p_u32 = cython.cast(p_u32, self.stop_space.base)
        all_places: p_u64 = self.places
        offsets: u64 = 0  # the word's offset, in both halves
        count: i64 = 0
        for index in range((size + 7) // 8):
            bits: u64 = cython.cast(u64, word_at(marks + 8 * index) * GATHER_BITS) >> 56
            places: p_u64 = all_places + 4 * bits
            out: p_u64 = cython.cast(p_u64, stops + count)
            out[0], out[1] = places[0] + offsets, places[1] + offsets
            if popcount(bits) > 4:
                out[2], out[3] = places[2] + offsets, places[3] + offsets
            count += popcount(bits)
            offsets += cython.cast(u64, 8) << 32 | 8
        self.stops = stops
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut_cells(self, text: p_u8, size: i64, stop_count: i64) -> cython.int:
        self.cell_space.hold((stop_count + 2) * (cython.sizeof(Cell) + 8))
        cells: p_cell = cython.cast(p_cell, self.cell_space.base)
        row_ends: p_u32 = cython.cast(p_u32, cells + stop_count + 1)
        row_stops: p_u32 = row_ends + stop_count + 2
        self.cells, self.row_ends, self.row_stops = cells, row_ends, row_stops
        self.unquoted_end = self.marks.base  # the marks have served, and quoted cells are no longer
        row_ends[0] = row_stops[0] = 0
        stops: p_u32 = self.stops
        dialect: Dialect = self.dialect
        keep_empty: cython.bint = not self.drop_empty
        rows: i64 = 1
        count: i64 = 0
        start: i64 = 0
        index: i64 = 0
        while index < stop_count:
            end: i64 = stops[index]
            cells[count] = Cell(text + start, end - start)
            if end == start:
                count += keep_empty
            elif is_unusual(text[start]) | is_unusual(text[end - 1]):
                index = self.tidy(cells + count, text, size, index, stop_count)
                if index == stop_count:
                    break
                end = stops[index]
                count += keep_empty or cells[count].size > 0
            else:
                count += 1
            index += 1
            start = end + 1
            row_ends[rows] = count
            row_stops[rows] = index
            rows += ends_row(dialect, text[end])
        self.row_count = rows - 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def tidy(self, cell: p_cell, text: p_u8, size: i64, index: i64, stop_count: i64) -> i64:
        """Takes blanks and quotes off a cell. Returns its stop, or `stop_count` if that is yet to come."""
        cell[0] = stripped(cell.start, cell.size)
        opening: i64 = cell.start - text
        if not (cell.size and text[opening] == QUOTE and self.dialect.quoted):
            return index
        if not opens_cell(self.dialect, text, opening):
            return index
        closing: i64 = closing_quote(text, opening, size)
        last: i64 = index
        while last < stop_count and self.stops[last] < closing:
            last += 1
        if last == stop_count:
            return last
        if stripped(text + closing + 1, self.stops[last] - closing - 1).size == 0:
            cell[0] = self.unquoted(text + opening + 1, closing - opening - 1)
        elif last != index:  # otherwise the quotes are part of a name, as in: "Best" coffee
            self.refuse_quote(self.window + opening)
        return last

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def unquoted(self, start: p_u8, size: i64) -> Cell:
        if next_quote(start, 0, size) == size:
            return stripped(start, size)
        copy: p_u8 = self.unquoted_end
        kept: i64 = 0
        done: i64 = 0
        while done < size:
            copy[kept] = start[done]
            kept += 1
            done += 1 + (start[done] == QUOTE)
        self.unquoted_end = copy + kept
        return stripped(copy, kept)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def refuse_quote(self, offset: i64) -> cython.int:
        raise Fault('a quote (") opens a cell and does not close it. Close it, or remove it', offset)


def split_rows(
    splitter: Splitter, block: object, size: i64, delimiter: u8, most_rows: i64, most_cells: i64
) -> list[tuple[int, list[str]]]:
    """The first rows, each as the offset of its end and its cells. Too many cells end the list early."""
    splitter.text, splitter.dialect, splitter.drop_empty = address_of(block), dialect_of(delimiter), False
    rows: list[tuple[int, list[str]]] = []
    start: i64 = 0
    row: i64
    while start < size:
        start = splitter.split(start, size)
        for row in range(splitter.row_count):
            offset: i64 = splitter.row_start(row)
            if offset and splitter.text[offset - 1] == RETURN and splitter.text[offset] == LINE_FEED:
                continue
            first: i64 = splitter.row_ends[row]
            count: i64 = min(splitter.row_ends[row + 1] - first, MAX_SAMPLED_COLUMNS)
            rows.append((splitter.row_start(row + 1), decoded(splitter.cells + first, count)))
            most_cells -= count
            if len(rows) == most_rows or (most_cells < 0 and len(rows) >= LEAST_SAMPLED_ROWS):
                return rows
    return rows


@cython.cfunc
def decoded(cells: p_cell, count: i64) -> list[str]:
    texts: list[str] = []
    index: i64
    for index in range(count):
        content: bytes = cython.cast(cython.p_char, cells[index].start)[: cells[index].size]
        texts.append(content.decode())
    return texts

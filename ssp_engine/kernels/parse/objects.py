"""Writes rows of Python values as text, with CELL_END between cells and NAME_END after each row."""

import cython
from cython.cimports.cpython.long import PyLong_AsLongLongAndOverflow
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.parse.names import CELL_END, NAME_END, PADDING, Fault
    from ssp_engine.kernels.primitives import address_of, i64, p_u8, p_u64, u64

INTEGER_ROOM = cython.declare(cython.const[i64], 24)
SHORT_TEXT = cython.declare(cython.const[i64], 24)  # three words, with the NUL after the text

p_size = cython.typedef(cython.pointer[cython.Py_ssize_t])


@cython.final
@cython.cclass
class RowWriter:
    """Values other than str, int and None go through `convert`, which returns one of those, or a list.

    `cells_of` turns a row that is no list or tuple into one, or raises.
    """

    convert: object
    cells_of: object
    max_row_bytes: i64
    text: bytearray
    out: p_u8
    filled: i64
    room: i64  # how far `filled` may go
    results: object  # a word for the C functions to answer in
    result: p_u8
    rows = cython.declare(i64, visibility="readonly")
    saw_text = cython.declare(cython.bint, visibility="readonly")
    saw_integer = cython.declare(cython.bint, visibility="readonly")

    def __init__(self, convert: object, cells_of: object, max_row_bytes: i64) -> None:
        self.convert, self.cells_of, self.max_row_bytes = convert, cells_of, max_row_bytes
        self.results = bytearray(8)
        self.result = address_of(self.results)
        self.rows = 0
        self.saw_text = self.saw_integer = False

    def write(self, rows: object, size: i64) -> tuple[bytearray, int]:
        """Takes rows from an iterator until they fill `size` bytes. Returns the text and where it ends."""
        self.filled = 0
        self.move_to(bytearray(size + size // 8 + PADDING))
        try:
            self.write_rows(rows, size)
        except UnicodeEncodeError as error:
            if error.reason != "surrogates not allowed":  # the rows' own, and not ours to explain
                raise
            text = error.object
            raise Fault(
                f"{text!r:.60} has half of a surrogate pair, which is not text. Correct it", -1
            ) from None
        return self.text, self.filled

    def move_to(self, text: bytearray) -> None:
        self.text, self.out, self.room = text, address_of(text), len(text) - PADDING

    def write_rows(self, rows: object, size: i64) -> None:
        for row in rows:
            start: i64 = self.filled
            if type(row) is list:  # the same loop, which then needs no iterator
                for cell in cython.cast(list, row):
                    self.write_cell(cell, start)
            else:
                for cell in row if type(row) is tuple else self.cells_of(row):
                    self.write_cell(cell, start)
            self.make_room(1)
            self.filled += self.filled == start
            self.out[self.filled - 1] = NAME_END
            self.rows += 1
            if self.filled >= size:
                break

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def write_cell(self, cell: object, row_start: i64) -> cython.int:
        if type(cell) is str:
            self.saw_text |= self.write_text(cell) > 0
        elif type(cell) is int:
            self.write_integer(cell)
            self.saw_integer = True
        elif cell is None:
            self.make_room(1)
        else:
            return self.write_converted(cell, row_start)
        self.out[self.filled] = CELL_END
        self.filled += 1
        return self.refuse_row() if self.filled - row_start > self.max_row_bytes else 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def write_converted(self, cell: object, row_start: i64) -> cython.int:
        converted = self.convert(cell)
        for part in converted if type(converted) is list else [converted]:
            self.write_cell(part, row_start)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def refuse_row(self) -> cython.int:
        raise Fault(f"the row is longer than {self.max_row_bytes >> 20} MiB, the limit", -1)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def write_text(self, text: object) -> i64:
        answer: p_size = cython.cast(p_size, self.result)
        start: p_u8 = cython.cast(p_u8, PyUnicode_AsUTF8AndSize(text, answer))
        size: i64 = answer[0]
        if size > self.max_row_bytes:
            self.refuse_row()
        self.make_room(size + 1)
        if size < SHORT_TEXT:
            copy_short_text(cython.cast(p_u64, self.out + self.filled), cython.cast(p_u64, start), size >> 3)
        else:
            memcpy(self.out + self.filled, start, size)
        self.filled += size
        return size

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def write_integer(self, number: object) -> i64:
        value: i64 = PyLong_AsLongLongAndOverflow(
            number, cython.cast(cython.pointer[cython.int], self.result)
        )
        if value < 0:  # which is also how overflow shows
            return self.write_text(str(number))
        self.make_room(INTEGER_ROOM)
        rest: u64 = value
        digits: i64 = 1
        power: u64 = 10
        while rest >= power:
            digits += 1
            power *= 10
        self.filled += digits
        end: p_u8 = self.out + self.filled
        index: i64
        for index in range(digits):
            end[-1 - index] = ord("0") + rest % 10
            rest //= 10
        return digits

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def make_room(self, size: i64) -> cython.int:
        return self.grow(size) if self.filled + size > self.room else 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def grow(self, size: i64) -> cython.int:
        self.move_to(self.text + bytes(size + len(self.text) // 2))
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_short_text(out: p_u64, words: p_u64, last: i64) -> cython.void:
    """With no branch on its length. Python's UTF-8 starts on a word, so the word that ends it is readable."""
    out[0] = words[0]
    out[min(1, last)] = words[min(1, last)]
    out[last] = words[last]

"""Writes columns that are laid out as Arrow lays them out as rows of text, as `RowWriter` does for Python."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.parse.names import CELL_END, NAME_END, PADDING, Cell, copy_name
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8

TextColumn = cython.struct(
    text=p_u8,
    padded_to=i64,  # a value that ends by here has PADDING bytes after it
    ends=p_i64,  # where the first value starts, and then where each ends
    list_ends=p_i64,  # the same for each row's values. NULL if every row has one
)
p_text_column = cython.typedef(cython.pointer[TextColumn])


def join_columns(columns: list[tuple[Any, Any, Any]], rows: i64) -> tuple[bytearray, int]:
    """Each column is its `text`, its `ends` and its `list_ends` or None. Returns the text and its size."""
    width: i64 = len(columns)
    layout = bytearray(width * cython.sizeof(TextColumn))
    listed: p_text_column = cython.cast(p_text_column, address_of(layout))
    room: i64 = 0
    place: i64
    for place in range(width):
        text, ends, list_ends = columns[place]
        listed[place].text = address_of(text)
        listed[place].padded_to = len(text) - PADDING
        listed[place].ends = cython.cast(p_i64, address_of(ends))
        listed[place].list_ends = cython.NULL
        if list_ends is not None:
            listed[place].list_ends = cython.cast(p_i64, address_of(list_ends))
        room += ends[len(ends) - 1] - ends[0] + len(ends) + rows
    joined = bytearray(room + PADDING)
    start: p_u8 = address_of(joined)
    out: p_u8 = start
    row: i64
    with cython.nogil:
        for row in range(rows):
            for place in range(width):
                out = write_cells(out, listed[place], row)
            (out - 1)[0] = NAME_END
    return joined, out - start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_cells(out: p_u8, column: TextColumn, row: i64) -> p_u8:
    """An empty list makes one empty cell."""
    if not column.list_ends:
        return write_value(out, column, row)
    if column.list_ends[row] == column.list_ends[row + 1]:
        out[0] = CELL_END
        return out + 1
    index: i64
    for index in range(column.list_ends[row], column.list_ends[row + 1]):
        out = write_value(out, column, index)
    return out


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_value(out: p_u8, column: TextColumn, index: i64) -> p_u8:
    value: Cell = Cell(column.text + column.ends[index], column.ends[index + 1] - column.ends[index])
    if column.ends[index + 1] <= column.padded_to:
        copy_name(out, value)
    else:
        memcpy(out, value.start, value.size)
    out[value.size] = CELL_END
    return out + value.size + 1

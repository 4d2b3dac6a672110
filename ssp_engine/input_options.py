"""The options that say how to read the input."""

import codecs
import operator
from typing import Any

from ssp_engine.options import Options, one_of, option
from ssp_engine.quantities import whole_number

BLANKS = " "  # as a delimiter: any run of spaces and tabs
DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": BLANKS}
_OTHER_SPELLINGS = {"\\t": "\t", "blank": BLANKS, "blanks": BLANKS}

Column = str | int  # a name, or a position counted from 1


def _delimiter(value: Any) -> str:
    character = (DELIMITER_NAMES | _OTHER_SPELLINGS).get(str(value).lower(), str(value))
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise ValueError(f"give one ASCII character, or one of {', '.join(DELIMITER_NAMES)}, not {value!r}.")
    return character


def _encoding(value: Any) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError(f"{value!r} is not an encoding such as utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(value).name


def _column(value: Any) -> Column:
    return value if isinstance(value, str) else operator.index(value)


def _switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"give True or False, not {value!r}.")
    return bool(value)


class InputOptions(Options):
    layout: str | None = option(
        one_of("baskets", "long", "onehot", "table", "vertical"),
        "baskets (one a row), long (one order line a row), onehot (a column for each item), "
        "table (each cell becomes column=value) or vertical (an item, then its basket ids)",
        "NAME",
    )
    delimiter: str | None = option(_delimiter, "what separates cells: a character, tab or space", "C")
    encoding: str | None = option(_encoding, "the text's encoding, such as cp1252 or shift_jis", "E")
    sheet: Column | None = option(_column, "the workbook's sheet, by name or position (default: 1)", "S")
    header: bool | None = option(_switch, "whether the first row names the columns")
    skip_rows: int | None = option(whole_number(0), "leave out this many rows at the top of each file", "N")
    transaction_col: tuple[Column, ...] = option(
        _column, "a column that identifies the basket", "C", default=(), repeatable=True
    )
    item_col: Column | None = option(_column, "the column that holds the item", "C")
    item_separator: str | None = option(_delimiter, "what separates several items within one cell", "C")
    weight_col: Column | None = option(_column, "the column that says how often the basket counts", "C")
    ignore_col: tuple[Column, ...] = option(
        _column, "a column to leave out", "C", default=(), repeatable=True
    )
    ignore_item: tuple[str, ...] = option(str, "an item to leave out", "ITEM", default=(), repeatable=True)

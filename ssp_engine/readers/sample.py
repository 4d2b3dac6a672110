"""The first rows of a table, and the questions that can be asked of them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ssp_engine.errors import InputError
from ssp_engine.input_options import Column
from ssp_engine.printable import printable
from ssp_engine.readers.plan import ABSENT, PRESENT

SAMPLE_ROWS = 200
SAMPLE_CELLS = 20_000  # wide tables show their layout in fewer rows
_SHOWN_ROWS = 5
_SHOWN_NAMES = 60
_MARKS = frozenset(["", "0", "1", "0.0", "1.0", *PRESENT, *ABSENT])

Row = list[str]


class Sample(NamedTuple):
    origin: str
    rows: list[Row]
    names: Row | None = None  # where the container itself names the columns
    lists: frozenset[int] = frozenset()  # the columns whose cells are lists
    blank_separated: bool = False
    numbered: bool = False  # the names are Python ints, so that an int means a name and not a position
    is_unnamed: bool = False  # the names are a frame's default ones, which say nothing

    def unclear(self, doubt: str, choices: dict[str, str]) -> InputError:
        """Shows the first rows, and for each way to read them the options that choose it."""
        rows = [self.names, *self.rows] if self.names else self.rows
        shown = [printable(" | ".join(row[:50])) for row in rows[:_SHOWN_ROWS]]
        lines = [f"{self.origin} can be read in more than one way: {doubt}. It starts:"]
        lines += [f"    {line[:97]}{'...' if len(line) > 97 else ''}" for line in shown]
        lines += [f"For {meaning}, add: {options}" for meaning, options in choices.items()]
        return InputError("\n".join(lines))


def folded(name: str) -> str:
    """A column's name without what people vary: letter case, blanks and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def is_position(column: Column) -> bool:
    return isinstance(column, int) or (column.isascii() and column.isdigit())


def places_of(column: Column, names: Row) -> list[int]:
    """The columns with this very name, or else with one like it."""
    wanted = str(column).strip()
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [index for index, name in enumerate(names) if folded(name) == folded(wanted) != ""]


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN_NAMES:,} more" if len(names) > _SHOWN_NAMES else ""
    return ", ".join(repr(name[:60]) for name in names[:_SHOWN_NAMES]) + more


def filled(row: Row) -> int:
    return len(row) - row.count("")


def trimmed(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def column_of(rows: Iterable[Row], index: int) -> Row:
    """The cells of a column that are not empty."""
    return [row[index] for row in rows if index < len(row) and row[index]]


def usual(values: Iterable[int]) -> tuple[int, float]:
    """The commonest value, and its share."""
    counts = Counter(values)
    value, count = max(counts.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return value, count / max(1, counts.total())


def is_number(cell: str) -> bool:
    return cell.isdigit() or (
        not cell[:1].isalpha() and re.fullmatch(r"[-+]?[\d.,]++(?<=\d)(?:[eE][-+]?\d+)?", cell) is not None
    )


def has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def is_mark(cell: str) -> bool:
    return cell.lower() in _MARKS


def all_distinct(cells: Row) -> bool:
    return len(set(cells)) == len(cells)


def is_total(row: Row) -> bool:
    """Whether a row is the word Total and then nothing but numbers."""
    first, *others = [cell for cell in row if cell] or [""]
    return folded(first) in ("total", "totals", "grandtotal") and all(map(is_number, others))

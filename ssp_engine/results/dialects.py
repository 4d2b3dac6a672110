"""The text formats, each as its punctuation and its way of writing a name. docs/output.md shows them."""

import re
from abc import ABC, abstractmethod
from itertools import pairwise
lazy import json

from ssp_engine.printable import printable
from ssp_engine.results.columns import BASKET, COUNT, ITEM, Columns

# Spreadsheets run a cell that starts with one of these.
_FORMULA_STARTS = "=+-@"


def json_string_body(name: str) -> str:
    """A name as it stands between JSON's quotes, with nothing left that could steer a terminal."""
    body = json.dumps(name, ensure_ascii=False)[1:-1]
    if body.isprintable():
        return body
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in body)


class Dialect(ABC):
    """A line is each column's opening, value and closing, with `between` between columns."""

    # Matches in every UTF-8 name that `label` or `refuses` needs to see.
    special = re.compile(rb'[\x00-\x1f"\\\x7f\xc2\xe2]')
    separator: str  # of the items in a list
    infinity = "inf"
    header = ""

    def __init__(self, columns: Columns, integers: bool) -> None:
        self.columns = columns
        self.integers = integers

    @abstractmethod
    def brackets(self, column: str) -> tuple[str, str]:
        """The text before and after a column's values."""

    @abstractmethod
    def label(self, name: str, column: str) -> str | None:
        """A name as it is written in a column, or None if the format cannot carry it."""

    def joints(self) -> list[str]:
        """The fixed text before each column's values, and then the end of the line."""
        brackets = [("", ""), *map(self.brackets, self.columns.names), ("\n", "")]
        return [left[1] + right[0] for left, right in pairwise(brackets)]


class JsonLines(Dialect):
    infinity = "null"  # JSON has no infinity, and no measure is ever missing

    def __init__(self, columns: Columns, integers: bool) -> None:
        super().__init__(columns, integers)
        self.quote = "" if integers else '"'
        self.separator = f"{self.quote}, {self.quote}"

    def brackets(self, column: str) -> tuple[str, str]:
        key = ("{" if column == self.columns.names[0] else "") + f'"{column}": '
        after = "}" if column == self.columns.names[-1] else ", "
        if column == ITEM:
            return key + self.quote, self.quote + after
        if column in self.columns.of_items:
            return f"{key}[{self.quote}", f"{self.quote}]{after}"
        return key, after

    def label(self, name: str, column: str) -> str:
        return json_string_body(name)


class Csv(Dialect):
    """A list is a JSON array, so its cell starts with a bracket and is no formula."""

    special = re.compile(Dialect.special.pattern + rb"|[;'=+@-]")

    def __init__(self, columns: Columns, integers: bool) -> None:
        super().__init__(columns, integers)
        self.quote = "" if integers else '""'
        self.separator = f"{self.quote}, {self.quote}"
        self.header = ",".join(columns.names) + "\n"

    def brackets(self, column: str) -> tuple[str, str]:
        after = "" if column == self.columns.names[-1] else ","
        if column == ITEM and not self.integers:
            return '"', '"' + after
        if column != ITEM and column in self.columns.of_items:
            return f'"[{self.quote}', f'{self.quote}]"{after}'
        return "", after

    def label(self, name: str, column: str) -> str:
        if self.integers:
            return name
        # Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
        starts_cell = re.compile(rf"(?<=;)(?=[ \\\"]*[{re.escape(_FORMULA_STARTS)}])")
        if column != ITEM:
            parts = starts_cell.split(json_string_body(name))
            text = "".join(part[:-1] + r"\u003b" for part in parts[:-1]) + parts[-1]
        else:
            text = "'" * name.startswith(tuple(_FORMULA_STARTS)) + starts_cell.sub("'", printable(name))
        return text.replace('"', '""')


class Fimi(Dialect):
    """`1 5 9 (42)`, and for a rule `1 5 => 9 (42, 0.84, 1.2)`."""

    special = re.compile(rb"[\x00-\x20=\x7f\xc2\xe1-\xe3]")
    separator = " "

    def brackets(self, column: str) -> tuple[str, str]:
        if column in self.columns.subjects:
            return "", {BASKET: ": ", ITEM: ": ", "antecedents": " => "}.get(column, " ")
        return "(" if column == COUNT else ", ", ")" if column == self.columns.names[-1] else ""

    def label(self, name: str, column: str) -> str | None:
        is_arrow = name == "=>" and column != "items"
        return name if name.split() == [printable(name)] and not is_arrow else None


DIALECTS: dict[str, type[Dialect]] = {"csv": Csv, "jsonl": JsonLines, "fimi": Fimi}

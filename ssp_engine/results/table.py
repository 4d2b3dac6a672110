"""Writes a table for people to read. Figures come first, so that long lists of items disturb no column."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.printable import printable
from ssp_engine.results.columns import BASKET, COUNT, ITEM, PythonValues
from ssp_engine.results.writer import Sink, Writer

FIGURE_WIDTH = 9  # holds four significant digits with an exponent
WIDEST_ITEM_COLUMN = 40


class TableWriter(Writer):
    def write(self, batches: Iterable[RuleBatch], sink: Sink) -> None:
        values = PythonValues(self.tree.items, self.columns)
        leading = [name for name in self.columns.subjects if name in (BASKET, ITEM)]
        lists = [name for name in self.columns.subjects if name not in leading]
        figures = [COUNT, *self.columns.measures]
        label = lru_cache(1 << 12)(_label)
        batches = iter(batches)
        first = list(islice(batches, 1))

        widths = {name: max(len(name), FIGURE_WIDTH) for name in figures}
        widths[COUNT] = max(len(COUNT), len(f"{self.tree.manifest.highest_count:,}"))
        for name in leading:
            cells = [name, *(label(cell) for batch in first for cell in values.column(batch, name))]
            widths[name] = min(WIDEST_ITEM_COLUMN, max(map(_width, cells)))

        def line(*cells: Any) -> bytes:
            row = dict(zip(self.columns.names, cells, strict=True))
            left = [
                text + " " * (widths[name] - _width(text)) for name in leading for text in [label(row[name])]
            ]
            middle = [_figure(row[name]).rjust(widths[name]) for name in figures]
            right = " => ".join([", ".join(map(label, row[name])) for name in lists])
            return "  ".join([*left, *middle, right]).encode() + b"\n"

        sink(line(*([name] if name in lists else name for name in self.columns.names)))
        for batch in chain(first, batches):
            for row in values.rows(batch):
                sink(line(*row))


def _label(item: Item) -> str:
    """A name in quotes if it could be taken for two."""
    text = printable(str(item))
    if "," in text or "=>" in text or text.startswith('"'):
        return '"' + text.replace('"', '""') + '"'
    return text


def _figure(value: str | int | float) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 999.95 <= value < 9_999_999 else f"{value:#.4g}"
    return f"{value:,}" if isinstance(value, int) else value


def _width(text: str) -> int:
    """In a terminal's cells."""
    return sum(
        0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )

"""Decides a table's layout and the role of each column, or stops and asks. It never guesses in silence."""

import itertools
import shlex
from collections import Counter
from typing import NamedTuple

from ssp_engine.errors import InputError, UsageError
from ssp_engine.readers import headers
from ssp_engine.readers.options import Column, InputOptions
from ssp_engine.readers.plan import BASKET, IGNORED, ITEM, KEY, MARK, SURPLUS, VALUE, WEIGHT
from ssp_engine.readers.sample import (
    Row,
    Sample,
    all_distinct,
    column_of,
    filled,
    folded,
    has_digit,
    is_mark,
    is_number,
    is_position,
    is_total,
    listed,
    places_of,
    trimmed,
    usual,
)
from ssp_engine.readers.summary import counted

_MANY_ROWS = 20  # this many baskets are not all of one length by chance
_FEW_ROWS = 5


class Shape(NamedTuple):
    layout: str
    first_row: int  # the sample's first row of data
    names: Row  # one for each column, made of its position where there is no header
    roles: str  # one for each column, and one for all further columns
    description: str
    doubt: str | None = None  # the error to give if all rows are pairs, and no item is in all of them

    @property
    def has_columns(self) -> bool:
        """Whether every row has the same columns, as opposed to a list of any length."""
        return self.roles[-1] == SURPLUS


def shape_of(sample: Sample, options: InputOptions) -> Shape:
    header = None if sample.names is not None else headers.header_row(sample, options)
    if header is not None and options.header is None:
        headers.refuse_second_header(sample, header)
    elif header is None and sample.names is None and options.skip_rows is None:
        headers.refuse_title(sample)
    table = _Table(sample, options, header)
    layout = options.layout or table.guess_layout()
    return table.shape(layout)


class _Table:
    def __init__(self, sample: Sample, options: InputOptions, header: int | None) -> None:
        self.sample = sample
        self.options = options
        self.first_row = 0 if header is None else header + 1
        self.rows = [row for row in sample.rows[self.first_row :] if any(row)]
        if self.rows and is_total(self.rows[-1]):
            self.rows.pop()
        self.header = sample.names if header is None else trimmed(sample.rows[header])
        self.has_header_row = header is not None
        self.width = max(len(self.header or []), *map(len, map(trimmed, self.rows)), 0)
        self.roles: dict[int, str] = {}
        self.doubt: str | None = None
        for flag, role, columns in [
            ("--ignore-col", IGNORED, options.ignore_col),
            ("--weight-col", WEIGHT, [options.weight_col]),
            ("--transaction-col", KEY, options.transaction_col),
            ("--item-col", ITEM, [options.item_col]),
        ]:
            for column in columns:
                if column is not None and self.roles.setdefault(self._place(column, flag), role) != role:
                    raise UsageError(f"{flag}: column {column!r} is given for two purposes. Give it for one.")

    def _place(self, column: Column, flag: str) -> int:
        is_label = self.sample.numbered and str(column) in (self.header or [])
        width = max([self.width, *map(len, self.rows)])
        if is_position(column) and not is_label and 0 < int(column) <= (width or int(column)):
            return int(column) - 1
        places = places_of(column, self.header or [])
        if len(places) > 1:
            raise InputError(
                f"{flag}: {self.sample.origin} has {len(places)} columns named {column!r}. "
                f"Give the position of one: {' or '.join(str(place + 1) for place in places)}."
            )
        if not places:
            raise headers.no_such_column(self.sample, flag, column, self.header, width)
        return places[0]

    def _name(self, index: int) -> str:
        return (self.header[index] if self.header and index < len(self.header) else "") or str(index + 1)

    def _having(self, role: str) -> list[int]:
        return sorted(index for index, given in self.roles.items() if given == role)

    def _free(self) -> list[int]:
        return [index for index in range(self.width) if index not in self.roles]

    def _named(self, names: frozenset[str] | set[str]) -> list[int]:
        return [index for index in self._free() if folded(self._name(index)) in names]

    def _cells(self, columns: list[int]) -> list[Row]:
        if len(columns) == self.width:
            return self.rows
        return [[row[index] for index in columns if index < len(row)] for row in self.rows]

    def guess_layout(self) -> str:
        if self._having(KEY):
            return "long"
        if self.sample.lists or not self.rows or (self._having(ITEM) and self.options.item_separator):
            return "baskets"
        if self._having(ITEM):
            return "long"
        if self.header and self._is_onehot():
            return "onehot"
        self._refuse_mostly_onehot()
        if self.sample.is_unnamed:
            self.header = None
        if self.header and self._has_id_then_items():
            self.roles[self._free()[0]] = IGNORED
            return "baskets"
        if self._named(headers.ITEM_NAMES) and self._named(headers.ID_NAMES):
            return "long"
        self._refuse_packed_cells(self._free()[-1:] if len(self._free()) <= 2 else [])
        doubt = self._doubt_about_baskets()
        if doubt:
            raise self.sample.unclear(doubt, self._choices())
        return "baskets"

    def _id_columns(self) -> list[int]:
        """Columns that are named as ids are, and have another value in each row."""
        named = [index for index in self._free() if self.header and index < len(self.header)]
        named = [index for index in named if self.header and headers.is_id_name(self.header[index])]
        return [index for index in named if all_distinct(column_of(self.rows, index))]

    def _is_onehot(self) -> bool:
        ids = self._id_columns()
        columns = [index for index in self._free() if index not in ids]
        cells = Counter(itertools.chain.from_iterable(self._cells(columns)))
        if len(columns) < 2 or (self._named(headers.ITEM_NAMES) and len(columns) < 3):
            return False
        return all(map(is_mark, cells)) and self.width == len(self.header or [])

    def _refuse_mostly_onehot(self) -> None:
        ids = self._id_columns()
        columns = [index for index in self._free() if index not in ids] if self.header else []
        cells = {index: column_of(self.rows, index) for index in columns}
        others = [index for index in columns if not all(map(is_mark, cells[index]))]
        if (
            others
            and sum(map(bool, cells.values())) - len(others) > 2 * len(others)
            and not self._named(headers.ITEM_NAMES)
        ):
            ignored = " ".join(f"--ignore-col {self._argument(index)}" for index in others[:20])
            raise self.sample.unclear(
                f"its columns hold marks such as 0 and 1, except {listed(list(map(self._name, others)))}",
                {
                    "a column for each item, without those": f"--layout onehot {ignored}",
                    "a column for each item, with quantities": "--layout onehot",
                    "categories, as column=value": "--layout table",
                },
            )

    def _has_id_then_items(self) -> bool:
        """As under `id, items` or `id, item 1, item 2`."""
        free = self._free()
        if len(free) < 3 or free[0] not in self._id_columns():
            return False
        return self.width > len(self.header or []) or self._share_items(free[1:])

    def _share_items(self, columns: list[int]) -> bool:
        """Whether the columns are places in a basket: they draw on the same items, once each in a row."""
        stems = {folded(self._name(index)).rstrip("0123456789") for index in columns}
        if len(stems) == 1 and stems <= headers.ITEM_NAMES:
            return True
        rows = [[cell for cell in row if cell] for row in self._cells(columns)]
        if 2 * sum(map(all_distinct, rows)) < len(rows):
            return False
        homes = Counter(cell for index in columns for cell in set(column_of(self.rows, index)))
        cells = list(itertools.chain.from_iterable(rows))
        is_regular = usual(map(len, rows))[1] >= 0.9
        if self.header and all(map(is_number, cells)) and len(stems) > 1:
            return False
        return sum(homes[cell] > 1 for cell in cells) >= (0.3 if is_regular else 0.1) * len(cells)

    def _doubt_about_baskets(self) -> str | None:
        free = self._free()
        if len(free) < 2:
            return None
        rows = self._cells(free)
        width, share = usual(map(filled, rows))
        if self.sample.blank_separated and not self.header and (share < 0.9 or width > 3):
            return None
        if self._first_column_differs(free):
            return f"column {self._name(free[0])!r} looks like ids, counts or names, and the others do not"
        if self.header:
            return None if self._share_items(free) else "it has named columns"
        if all(map(is_mark, itertools.chain.from_iterable(rows))) and not all(map(all_distinct, rows)):
            return "its cells are all marks such as 0 and 1"
        has_gaps = 2 * sum("" in trimmed(row) for row in rows) > len(rows)
        if (share >= 0.9 or has_gaps) and width >= 2 and self._looks_like_records(free, width):
            return f"its rows all have {width} cells, as in a log or a table"
        return None

    def _first_column_differs(self, free: list[int]) -> bool:
        first = column_of(self.rows, free[0])
        others = [cell for row in self._cells(free[1:]) for cell in row if cell]
        if len(first) < _FEW_ROWS or len(set(others)) < 2 or len(set(first)) < 2:
            return False
        if all(map(is_number, first)) and all(map(is_number, others)):
            counts_up = all(map(str.isdigit, first)) and all(
                len(below) < 19 and int(below) == int(above[:19]) + 1
                for above, below in itertools.pairwise(first)
            )
            return counts_up and len(first) >= _MANY_ROWS
        if not set(first).isdisjoint(others):
            return False
        numbers = sum(map(is_number, others))
        if all(map(is_number, first)):
            return 2 * numbers < len(others)
        return all_distinct(first) and 2 * len(set(others)) <= len(others) + len(first)

    def _looks_like_records(self, free: list[int], width: int) -> bool:
        columns = [column for index in free if (column := column_of(self.rows, index))]
        varying = [column for column in columns if len(set(column)) > 1]
        if len(varying) < 2:
            # One item in every basket, beside ids? Or a sorted log, whose first run fills the sample?
            if width == 2 and len(self.rows) >= _MANY_ROWS and varying:
                self.doubt = str(
                    self.sample.unclear("its rows all have 2 cells, as in a log", self._choices())
                )
            return width > 2 and len(self.rows) >= _MANY_ROWS and bool(varying)
        rows = [[cell for cell in row if cell] for row in self._cells(free)]
        if all(map(str.isdecimal, itertools.chain.from_iterable(rows))):
            ascend = all(row == sorted(set(row), key=lambda cell: (len(cell), cell)) for row in rows)
            enough = _FEW_ROWS if not (ascend or self.sample.blank_separated) else _MANY_ROWS
            apart = not self._share_items(free) and not all_distinct(columns[0])
            return not (ascend and width > 3) and (len(rows) >= enough or (apart and width == 2))
        if self._share_items(free):
            return False
        kinds = {all(map(has_digit, column)) for column in varying}
        repeats = not all(map(all_distinct, varying))
        return len(kinds) > 1 or len(rows) >= _MANY_ROWS or (repeats and not self.sample.blank_separated)

    def _refuse_packed_cells(self, columns: list[int]) -> None:
        """A cell such as `milk, bread` in each row is a basket, and would be mined as one item."""
        for index in columns if not self.options.item_separator else []:
            cells = column_of(self.rows, index)
            for separator in ",;|" + (" " if folded(self._name(index)) in ("items", "products") else ""):
                if 2 * sum(separator in cell for cell in cells) > len(cells):
                    column = f"--item-col {self._argument(index)} " if self.width > 1 else ""
                    raise self.sample.unclear(
                        f"the cells of column {self._name(index)!r} look like lists",
                        {
                            "a basket in each cell": f"{column}--item-separator {shlex.quote(separator)}",
                            "an item in each cell": "--layout long" if self.width > 1 else "--layout baskets",
                        },
                    )

    def _argument(self, index: int) -> str:
        name = self._name(index)
        return shlex.quote(name) if name.isprintable() and not is_position(name) else str(index + 1)

    def _log_options(self) -> str:
        free = self._free()
        keys = (
            self._having(KEY) or self._named(headers.BASKET_NAMES) or self._named(headers.OWNER_NAMES) or free
        )
        items = self._having(ITEM) or self._named(headers.ITEM_NAMES) or free[-1:]
        key, item = (self._argument(found[0]) if found else "COLUMN" for found in (keys, items))
        return f"--transaction-col {key} --item-col {item}"

    def _choices(self) -> dict[str, str]:
        first = self._argument(self._free()[0])
        return {
            "one order line a row": self._log_options(),
            "one basket a row": "--layout baskets",
            "one basket a row, after an id": f"--layout baskets --ignore-col {first}",
            "a column for each item": "--layout onehot",
            "categories, as column=value": "--layout table",
            "an item, then its baskets' ids": "--layout vertical",
        }

    def shape(self, layout: str) -> Shape:
        if layout == "long":
            self._choose_log_columns()
        elif layout == "baskets":
            self._choose_basket_columns()
        else:
            self._check_options_fit(layout)
        if layout == "onehot":
            self.roles |= dict.fromkeys(self._id_columns() if len(self.rows) > 2 else [], IGNORED)
        if layout == "vertical" and not self._having(ITEM):
            self.roles[next(index for index in itertools.count() if index not in self.roles)] = ITEM
        others, further = {
            "baskets": (IGNORED, IGNORED) if self._having(ITEM) else (ITEM, ITEM),
            "long": (IGNORED, SURPLUS),
            "onehot": (MARK, SURPLUS),
            "table": (VALUE, SURPLUS),
            "vertical": (BASKET, BASKET),
        }[layout]
        width = max([self._table_width() if further == SURPLUS else self.width, *(i + 1 for i in self.roles)])
        names = [self._name(index) for index in range(width)]
        roles = "".join(self.roles.get(index, others) for index in range(width))
        return Shape(layout, self.first_row, names, roles + further, self._describe(layout), self.doubt)

    def _table_width(self) -> int:
        """A cell past this is a sign of a delimiter inside a name, which shifts the cells after it."""
        regular = usual(map(len, self.rows))[0]
        if self.has_header_row:  # whose last cells may be empty
            regular = min(regular, len(self.sample.rows[self.first_row - 1]))
        return max(len(self.header or []), regular)

    def _choose_log_columns(self) -> None:
        for role, candidates in [
            (ITEM, lambda: sorted(self.sample.lists) or self._named(headers.ITEM_NAMES)),
            (KEY, lambda: self._named(headers.BASKET_NAMES)),
        ]:
            if not self._having(role) and len(found := candidates()) == 1:  # type: ignore[no-untyped-call]
                self.roles[found[0]] = role
        missing = [role for role in (KEY, ITEM) if not self._having(role)]
        if missing and len(self._free()) != len(missing) and self.width:
            raise self.sample.unclear(
                f"which column holds the {'basket id' if missing[0] == KEY else 'item'} is not clear"
                + (f" among {listed(self.header)}" if self.header else ""),
                {
                    "one order line a row": self._log_options(),
                    "categories, as column=value": "--layout table",
                },
            )
        self.roles |= dict(zip(self._free() or itertools.count(), missing, strict=False))
        if not self.options.layout and not self.options.item_col:
            keys = column_of(self.rows, self._having(KEY)[0])
            self._refuse_packed_cells(self._having(ITEM) if all_distinct(keys) else [])

    def _choose_basket_columns(self) -> None:
        lists = [index for index in self._free() if index in self.sample.lists]
        if lists and not self._having(ITEM):
            chosen = lists if len(lists) == 1 else [i for i in self._named(headers.ITEM_NAMES) if i in lists]
            if len(chosen) != 1:
                raise self.sample.unclear(
                    "several columns hold lists",
                    {f"the lists in {self._name(i)!r}": f"--item-col {self._argument(i)}" for i in lists},
                )
            self.roles[chosen[0]] = ITEM

    def _check_options_fit(self, layout: str) -> None:
        unfit = {
            "onehot": {"--transaction-col": KEY, "--item-col": ITEM},
            "table": {"--item-col": ITEM},
            "vertical": {"--transaction-col": KEY, "--weight-col": WEIGHT},
        }[layout]
        given = [flag for flag, role in unfit.items() if self._having(role)]
        given += ["--item-separator"] if self.options.item_separator else []
        if given:
            raise UsageError(
                f"{given[0]} does not go with --layout {layout}. To leave a column out, give --ignore-col."
            )

    def _describe(self, layout: str) -> str:
        parts = [
            {
                "baskets": "one basket a row",
                "long": "one order line a row",
                "onehot": "a column for each item",
                "table": "categories, each cell an item column=value",
                "vertical": "an item and its baskets' ids in each row",
            }[layout]
        ]
        for role, phrase in [
            (KEY, "baskets by"),
            (ITEM, "items in"),
            (WEIGHT, "weights in"),
            (IGNORED, "without"),
        ]:
            if self._having(role):
                names = [self._name(index) for index in self._having(role)]
                parts.append(f"{phrase} {listed(names) if self.header else 'column ' + ' and '.join(names)}")
        if self.has_header_row:
            above = sum(map(any, self.sample.rows[: self.first_row - 1]))
            parts.append(
                f"with a header under {counted(above, 'row')} of title" if above else "with a header"
            )
        return ", ".join(parts)

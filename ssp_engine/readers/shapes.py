"""A table's shape: its layout, where its data starts, and the role of each column."""

import itertools
from typing import NamedTuple

from ssp_engine.errors import UsageError
from ssp_engine.input_options import InputOptions
from ssp_engine.readers import headers
from ssp_engine.readers.guessing import guess_layout, refuse_packed_cells
from ssp_engine.readers.plan import BASKET, IGNORED, ITEM, KEY, MARK, SURPLUS, VALUE, WEIGHT
from ssp_engine.readers.sample import (
    Row,
    Sample,
    all_distinct,
    column_of,
    listed,
    usual,
)
from ssp_engine.readers.summary import counted
from ssp_engine.readers.table import Table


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
    table = Table(sample, options, header)
    layout = options.layout or guess_layout(table)
    if layout == "baskets" and header is not None and options.header is None:
        headers.refuse_doubtful_header(sample, header, options)
    return _shape(table, layout)


def _shape(table: Table, layout: str) -> Shape:
    if layout == "long":
        _choose_log_columns(table)
    elif layout == "baskets":
        _choose_basket_columns(table)
    else:
        _check_options_fit(table, layout)
    if layout == "onehot":
        table.roles |= dict.fromkeys(table.id_columns() if len(table.rows) > 2 else [], IGNORED)
    if layout == "vertical" and not table.having(ITEM):
        table.roles[next(index for index in itertools.count() if index not in table.roles)] = ITEM
    others, further = {
        "baskets": (IGNORED, IGNORED) if table.having(ITEM) else (ITEM, ITEM),
        "long": (IGNORED, SURPLUS),
        "onehot": (MARK, SURPLUS),
        "table": (VALUE, SURPLUS),
        "vertical": (BASKET, BASKET),
    }[layout]
    width = max([_table_width(table) if further == SURPLUS else table.width, *(i + 1 for i in table.roles)])
    names = [table.name(index) for index in range(width)]
    roles = "".join(table.roles.get(index, others) for index in range(width))
    return Shape(layout, table.first_row, names, roles + further, _describe(table, layout), table.doubt)


def _table_width(table: Table) -> int:
    """A cell past this is a sign of a delimiter inside a name, which shifts the cells after it."""
    regular = usual(map(len, table.rows))[0]
    if table.has_header_row:  # whose last cells may be empty
        regular = min(regular, len(table.sample.rows[table.first_row - 1]))
    return max(len(table.header or []), regular)


def _choose_log_columns(table: Table) -> None:
    for role, candidates in [
        (ITEM, lambda: sorted(table.sample.lists) or table.named(headers.ITEM_NAMES)),
        (KEY, lambda: table.named(headers.BASKET_NAMES)),
    ]:
        if not table.having(role) and len(found := candidates()) == 1:  # type: ignore[no-untyped-call]
            table.roles[found[0]] = role
    missing = [role for role in (KEY, ITEM) if not table.having(role)]
    if missing and len(table.free()) != len(missing) and table.width:
        raise table.sample.unclear(
            f"which column holds the {'basket id' if missing[0] == KEY else 'item'} is not clear"
            + (f" among {listed(table.header)}" if table.header else ""),
            {
                "one order line a row": table.log_options(),
                "categories, as column=value": "--layout table",
            },
        )
    table.roles |= dict(zip(table.free() or itertools.count(), missing, strict=False))
    if not table.options.layout and not table.options.item_col:
        keys = column_of(table.rows, table.having(KEY)[0])
        refuse_packed_cells(table, table.having(ITEM) if all_distinct(keys) else [])


def _choose_basket_columns(table: Table) -> None:
    lists = [index for index in table.free() if index in table.sample.lists]
    if lists and not table.having(ITEM):
        chosen = lists if len(lists) == 1 else [i for i in table.named(headers.ITEM_NAMES) if i in lists]
        if len(chosen) != 1:
            raise table.sample.unclear(
                "several columns hold lists",
                {f"the lists in {table.name(i)!r}": f"--item-col {table.argument(i)}" for i in lists},
            )
        table.roles[chosen[0]] = ITEM


def _check_options_fit(table: Table, layout: str) -> None:
    unfit = {
        "onehot": {"--transaction-col": KEY, "--item-col": ITEM},
        "table": {"--item-col": ITEM},
        "vertical": {"--transaction-col": KEY, "--weight-col": WEIGHT},
    }[layout]
    given = [flag for flag, role in unfit.items() if table.having(role)]
    given += ["--item-separator"] if table.options.item_separator else []
    if given:
        raise UsageError(
            f"{given[0]} does not go with --layout {layout}. To leave a column out, give --ignore-col."
        )


def _describe(table: Table, layout: str) -> str:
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
        if table.having(role):
            names = [table.name(index) for index in table.having(role)]
            parts.append(f"{phrase} {listed(names) if table.header else 'column ' + ' and '.join(names)}")
    if table.has_header_row:
        above = sum(map(any, table.sample.rows[: table.first_row - 1]))
        parts.append(f"with a header under {counted(above, 'row')} of title" if above else "with a header")
    return ", ".join(parts)

"""Tells a table's layout from its first rows, or stops and asks."""

import itertools
from collections import Counter
lazy import shlex

from ssp_engine.readers import headers
from ssp_engine.readers.plan import IGNORED, ITEM, KEY
from ssp_engine.readers.sample import (
    all_distinct,
    column_of,
    filled,
    folded,
    has_digit,
    is_mark,
    is_number,
    listed,
    trimmed,
    usual,
)
from ssp_engine.readers.table import Table

_MANY_ROWS = 20  # this many baskets are not all of one length by chance
_FEW_ROWS = 5


def guess_layout(table: Table) -> str:
    if table.having(KEY):
        return "long"
    if table.sample.lists or not table.rows or (table.having(ITEM) and table.options.item_separator):
        return "baskets"
    if table.having(ITEM):
        return "long"
    if table.header and _is_onehot(table):
        return "onehot"
    _refuse_mostly_onehot(table)
    if table.sample.is_unnamed:
        table.header = None
    if table.header and _has_id_then_items(table):
        table.roles[table.free()[0]] = IGNORED
        return "baskets"
    if table.named(headers.ITEM_NAMES) and table.named(headers.ID_NAMES):
        return "long"
    refuse_packed_cells(table, table.free()[-1:] if len(table.free()) <= 2 else [])
    doubt = _doubt_about_baskets(table)
    if doubt:
        raise table.sample.unclear(doubt, _choices(table))
    return "baskets"


def _is_onehot(table: Table) -> bool:
    ids = table.id_columns()
    columns = [index for index in table.free() if index not in ids]
    cells = Counter(itertools.chain.from_iterable(table.cells(columns)))
    could_be_items = len(columns) < (3 if table.named(headers.ITEM_NAMES) else 2)
    if could_be_items and not (cells and {cell.lower() for cell in cells} <= {"true", "false"}):
        return False
    return all(map(is_mark, cells)) and table.width == len(table.header or [])


def _refuse_mostly_onehot(table: Table) -> None:
    ids = table.id_columns()
    columns = [index for index in table.free() if index not in ids] if table.header else []
    cells = {index: column_of(table.rows, index) for index in columns}
    others = [index for index in columns if not all(map(is_mark, cells[index]))]
    if (
        others
        and sum(map(bool, cells.values())) - len(others) > 2 * len(others)
        and not table.named(headers.ITEM_NAMES)
    ):
        ignored = " ".join(f"--ignore-col {table.argument(index)}" for index in others[:20])
        raise table.sample.unclear(
            f"its columns hold marks such as 0 and 1, except {listed(list(map(table.name, others)))}",
            {
                "a column for each item, without those": f"--layout onehot {ignored}",
                "a column for each item, with quantities": "--layout onehot",
                "categories, as column=value": "--layout table",
            },
        )


def _has_id_then_items(table: Table) -> bool:
    """As under `id, items` or `id, item 1, item 2`."""
    free = table.free()
    if len(free) < 3 or free[0] not in table.id_columns():
        return False
    return table.width > len(table.header or []) or _share_items(table, free[1:])


def _share_items(table: Table, columns: list[int]) -> bool:
    """Whether the columns are places in a basket: they draw on the same items, once each in a row."""
    stems = {folded(table.name(index)).rstrip("0123456789") for index in columns}
    if len(stems) == 1 and stems <= headers.ITEM_NAMES:
        return True
    rows = [[cell for cell in row if cell] for row in table.cells(columns)]
    if 2 * sum(map(all_distinct, rows)) < len(rows):
        return False
    homes = Counter(cell for index in columns for cell in set(column_of(table.rows, index)))
    cells = list(itertools.chain.from_iterable(rows))
    is_regular = usual(map(len, rows))[1] >= 0.9
    if table.header and all(map(is_number, cells)) and len(stems) > 1:
        return False
    return sum(homes[cell] > 1 for cell in cells) >= (0.3 if is_regular else 0.1) * len(cells)


def _doubt_about_baskets(table: Table) -> str | None:
    free = table.free()
    if len(free) < 2:
        return None
    rows = table.cells(free)
    width, share = usual(map(filled, rows))
    if table.sample.blank_separated and not table.header and (share < 0.9 or width > 3):
        return None
    if _first_column_differs(table, free):
        return f"column {table.name(free[0])!r} looks like ids, counts or names, and the others do not"
    if table.header:
        return None if _share_items(table, free) else "it has named columns"
    if all(map(is_mark, itertools.chain.from_iterable(rows))) and not all(map(all_distinct, rows)):
        return "its cells are all marks such as 0 and 1"
    has_gaps = 2 * sum("" in trimmed(row) for row in rows) > len(rows)
    if (share >= 0.9 or has_gaps) and width >= 2 and _looks_like_records(table, free, width):
        return f"its rows all have {width} cells, as in a log or a table"
    return None


def _first_column_differs(table: Table, free: list[int]) -> bool:
    first = column_of(table.rows, free[0])
    others = [cell for row in table.cells(free[1:]) for cell in row if cell]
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


def _looks_like_records(table: Table, free: list[int], width: int) -> bool:
    columns = [column for index in free if (column := column_of(table.rows, index))]
    varying = [column for column in columns if len(set(column)) > 1]
    if len(varying) < 2:
        # One item in every basket, beside ids? Or a sorted log, whose first run fills the sample?
        if width == 2 and len(table.rows) >= _MANY_ROWS and varying:
            table.doubt = str(table.sample.unclear("its rows all have 2 cells, as in a log", _choices(table)))
        return width > 2 and len(table.rows) >= _MANY_ROWS and bool(varying)
    rows = [[cell for cell in row if cell] for row in table.cells(free)]
    if all(map(str.isdecimal, itertools.chain.from_iterable(rows))):
        ascend = all(row == sorted(set(row), key=lambda cell: (len(cell), cell)) for row in rows)
        enough = _FEW_ROWS if not (ascend or table.sample.blank_separated) else _MANY_ROWS
        apart = not _share_items(table, free) and not all_distinct(columns[0])
        return not (ascend and width > 3) and (len(rows) >= enough or (apart and width == 2))
    if _share_items(table, free):
        return False
    kinds = {all(map(has_digit, column)) for column in varying}
    repeats = not all(map(all_distinct, varying))
    return len(kinds) > 1 or len(rows) >= _MANY_ROWS or (repeats and not table.sample.blank_separated)


def refuse_packed_cells(table: Table, columns: list[int]) -> None:
    """A cell such as `milk, bread` in each row is a basket, and would be mined as one item."""
    for index in columns if not table.options.item_separator else []:
        cells = column_of(table.rows, index)
        for separator in ",;|" + (" " if folded(table.name(index)) in ("items", "products") else ""):
            if 2 * sum(separator in cell for cell in cells) > len(cells):
                column = f"--item-col {table.argument(index)} " if table.width > 1 else ""
                raise table.sample.unclear(
                    f"the cells of column {table.name(index)!r} look like lists",
                    {
                        "a basket in each cell": f"{column}--item-separator {shlex.quote(separator)}",
                        "an item in each cell": "--layout long" if table.width > 1 else "--layout baskets",
                    },
                )


def _choices(table: Table) -> dict[str, str]:
    first = table.argument(table.free()[0])
    return {
        "one order line a row": table.log_options(),
        "one basket a row": "--layout baskets",
        "one basket a row, after an id": f"--layout baskets --ignore-col {first}",
        "a column for each item": "--layout onehot",
        "categories, as column=value": "--layout table",
        "an item, then its baskets' ids": "--layout vertical",
    }

"""A sample below its header, and the roles that its columns have been given so far."""

lazy import shlex

from ssp_engine.errors import InputError, UsageError
from ssp_engine.input_options import Column, InputOptions
from ssp_engine.readers import headers
from ssp_engine.readers.plan import IGNORED, ITEM, KEY, WEIGHT
from ssp_engine.readers.sample import (
    Row,
    Sample,
    all_distinct,
    column_of,
    folded,
    is_position,
    is_total,
    places_of,
    trimmed,
)


class Table:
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

    def name(self, index: int) -> str:
        return (self.header[index] if self.header and index < len(self.header) else "") or str(index + 1)

    def having(self, role: str) -> list[int]:
        return sorted(index for index, given in self.roles.items() if given == role)

    def free(self) -> list[int]:
        return [index for index in range(self.width) if index not in self.roles]

    def named(self, names: frozenset[str] | set[str]) -> list[int]:
        return [index for index in self.free() if folded(self.name(index)) in names]

    def cells(self, columns: list[int]) -> list[Row]:
        if len(columns) == self.width:
            return self.rows
        return [[row[index] for index in columns if index < len(row)] for row in self.rows]

    def id_columns(self) -> list[int]:
        """Columns that are named as ids are, and have another value in each row."""
        named = [index for index in self.free() if self.header and index < len(self.header)]
        named = [index for index in named if self.header and headers.is_id_name(self.header[index])]
        return [index for index in named if all_distinct(column_of(self.rows, index))]

    def argument(self, index: int) -> str:
        name = self.name(index)
        return shlex.quote(name) if name.isprintable() and not is_position(name) else str(index + 1)

    def log_options(self) -> str:
        free = self.free()
        keys = self.having(KEY) or self.named(headers.BASKET_NAMES) or self.named(headers.OWNER_NAMES) or free
        items = self.having(ITEM) or self.named(headers.ITEM_NAMES) or free[-1:]
        key, item = (self.argument(found[0]) if found else "COLUMN" for found in (keys, items))
        return f"--transaction-col {key} --item-col {item}"

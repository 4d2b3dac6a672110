"""Rows of Python values, from any container that gives them: written as text, a chunk at a time."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ssp_engine.errors import InputError
from ssp_engine.kernels import parse
from ssp_engine.memory import MIB
from ssp_engine.readers.context import Context
from ssp_engine.readers.plan import (
    BASKET,
    CHUNK_BYTES,
    IGNORED,
    ITEM,
    KEY,
    MARK,
    MAX_ROW_BYTES,
    SURPLUS,
    VALUE,
    WEIGHT,
    Chunk,
    Plan,
    error_at,
    plan_for,
)
from ssp_engine.readers.sample import SAMPLE_CELLS, SAMPLE_ROWS, Row, Sample, listed
from ssp_engine.readers.shapes import Shape

ORIGIN = "The input"  # of rows that come from Python
BATCH_CELLS = 16_384  # Python values that are made at a time
BATCH_BYTES = 4 * MIB  # what they take, with a sample of them

Cell = str | int | None
_PLAIN_TYPES = {str, int}
_SCALAR_TYPES = {*_PLAIN_TYPES, bool, float, type(None)}  # known at a glance to hold no other values


class UnfitValue(Exception):
    """Says what is wrong. The reader adds where."""


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) == 1


def _is_nested(value: object) -> bool:
    return is_list(value) or isinstance(value, Mapping)


def plain(value: Any) -> Cell:
    """A value as text or an int, or None if it is missing. Whole floats are ints that had to hold a NaN."""
    if type(value) is str or type(value) is int:
        return value
    if type(value) is bool or type(value).__name__ in ("bool", "bool_"):
        return "true" if value else "false"
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        text = value.decode(errors="surrogateescape")
        return text if text.isprintable() and text == text.strip() else f"0x{value.hex()}"
    if _is_nested(value):
        raise UnfitValue(f"{value!r:.60} is nested, where a name or a number belongs. Flatten it")
    if hasattr(value, "__index__"):
        return operator.index(value)
    if hasattr(value, "is_integer"):
        return None if value != value else int(value) if value.is_integer() else str(value)
    return str(value)


def _spread(value: Any) -> Cell | list[Any]:
    if type(value) is list:
        return value or [None]
    if not is_list(value):
        return plain(value)
    return (value.tolist() if hasattr(value, "tolist") else list(value)) or [None]


def text_of(value: Any) -> str:
    """For a sample."""
    if type(value) in _PLAIN_TYPES:
        return str(value).strip()
    if type(value) not in _SCALAR_TYPES and _is_nested(value):
        return f"{value!s:.100}"
    cell = plain(value)
    return "" if cell is None else str(cell).strip()


def note_item_types(context: Context, kinds: Iterable[type]) -> None:
    """Items come back as ints if they all were. `kinds` are among str and int."""
    seen = set(kinds)
    if "integers" in context.findings:
        seen.add(int if context.findings["integers"] else str)
    if len(seen) > 1:
        raise InputError(
            "The items are of mixed types, int and str, so 1 and '1' could be one item or two. "
            "Convert them all to one type."
        )
    if seen:
        context.findings["integers"] = int in seen


def item_types(values: list[Any]) -> set[type]:
    """Which of str and int the values are written as, those in lists included."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= _PLAIN_TYPES:
        return kinds
    lists = [value for value in values if is_list(value)]
    others = [value for value in values if type(value) is not list and not _is_nested(value)]
    kinds = set(map(type, map(plain, others))) - {type(None)}
    return kinds | item_types(list(itertools.chain.from_iterable(lists)))


def take_sample(rows: Iterator[Any]) -> list[Any]:
    sample, cells = [], 0
    for row in rows:
        sample.append(row)
        cells += len(row) if hasattr(row, "__len__") else 1
        if len(sample) == SAMPLE_ROWS or (cells > SAMPLE_CELLS and len(sample) > 2):
            break
    return sample


def sample_of(origin: str, rows: Sequence[Sequence[Any]], names: Row | None = None) -> Sample:
    lists = frozenset(
        index
        for row in rows
        for index, value in enumerate(row)
        if type(value) not in _SCALAR_TYPES and is_list(value)
    )
    return Sample(origin, [list(map(text_of, row)) for row in rows], names, lists)


class Projection:
    """The columns that a shape uses, in the order in which to write them, and their plan.

    A column of lists comes last, where its values can spread over any number of cells.
    """

    def __init__(self, shape: Shape, sample: Sample, context: Context) -> None:
        used = [index for index, role in enumerate(shape.roles[:-1]) if role != IGNORED]
        if not used or (sample.names is not None and used[-1] >= len(sample.names)):
            raise InputError(f"{sample.origin} has no columns to read. Check it, and any --ignore-col.")
        lists = [index for index in used if index in sample.lists]
        if (len(lists) > 1 and shape.layout != "baskets") or any(
            shape.roles[i] not in ITEM + BASKET for i in lists
        ):
            raise InputError(
                f"{sample.origin} has lists in {listed([shape.names[index] for index in lists])}, and only "
                "the items' column may. Give --item-col for that one, or --ignore-col for the others."
            )
        self.columns = sorted(used, key=lambda index: index in lists)
        self.item_columns = [index for index in used if shape.roles[index] == ITEM]
        self.has_lists = bool(lists)
        roles = "".join(shape.roles[index] for index in self.columns)
        roles += roles[-1] if lists else shape.roles[-1] if shape.roles[-1] != IGNORED else ITEM
        names = [shape.names[index] for index in self.columns]
        plan = plan_for(roles, names, context.options.item_separator, context.space)
        # What was left out, or a list's brackets, showed that the row is there.
        is_there = bool(lists) or len(used) < len(shape.roles) - 1
        self.plan = plan._replace(keeps_empty_rows=is_there and not {KEY, BASKET, WEIGHT} & set(roles))


class RowText:
    """Turns rows into chunks. `rows` counts those that were written, and is the position after a chunk."""

    def __init__(
        self,
        origin: str,
        plan: Plan,
        *,
        first_row: int = 1,
        convert: Callable[[Any], Any] | None = None,
        cells_of: Callable[[Any], Iterable[Any]] = iter,
        spreads: bool = False,
    ) -> None:
        self.origin, self.plan, self.first_row = origin, plan, first_row
        self.writer = parse.RowWriter(convert or (_spread if spreads else plain), cells_of, MAX_ROW_BYTES)

    def chunks(
        self, rows: Iterable[Any], fraction: Callable[[int], float | None] = lambda _: None
    ) -> Iterator[Chunk]:
        pending = iter(rows)
        while True:
            first = self.first_row + self.writer.rows
            try:
                text, size = self.writer.write(pending, CHUNK_BYTES)
            except (UnfitValue, parse.Fault) as problem:
                raise error_at(
                    self.origin, self.first_row + self.writer.rows, problem.args[0], "row"
                ) from None
            if not size:
                return
            done = self.first_row - 1 + self.writer.rows
            yield Chunk(text, 0, size, self.plan, self.origin, first, done, fraction(done))
            if size < CHUNK_BYTES:
                return


class Records:
    """Rows that are mappings. Their keys are the columns, and more may turn up at any row."""

    def __init__(self, origin: str, kind: str, head: Sequence[Mapping[Any, Any]], context: Context) -> None:
        self._origin, self._context = origin, context
        self._keys = list(dict.fromkeys(itertools.chain.from_iterable(head)))
        self._sample = sample_of(origin, [list(map(row.get, self._keys)) for row in head], self._names())
        self.shape = context.shape_of(self._sample)
        self.projection = Projection(self.shape, self._sample, context)
        context.announce(origin, f"{kind}: {self.shape.description}")

    def _names(self) -> Row:
        return [str(key).strip() for key in self._keys]

    def text(self, first_row: int) -> RowText:
        return RowText(
            self._origin, self.projection.plan, first_row=first_row, spreads=self.projection.has_lists
        )

    def rows_of(self, records: Sequence[Mapping[Any, Any]]) -> Iterator[Sequence[Any]]:
        """Call this before `text`, as it can change the plan."""
        role = {"onehot": MARK, "table": VALUE}.get(self.shape.layout, self.shape.roles[-1])
        if role not in (IGNORED, SURPLUS) and (more := set().union(*records).difference(self._keys)):
            self._keys += sorted(more, key=str)
            roles = self.shape.roles[:-1] + role * len(more) + self.shape.roles[-1]
            self.shape = self.shape._replace(names=self._names(), roles=roles)
            self._sample = self._sample._replace(names=self._names())
            self.projection = Projection(self.shape, self._sample, self._context)
        keys = [self._keys[index] for index in self.projection.columns]
        return zip(*(map(operator.methodcaller("get", key), records) for key in keys), strict=True)

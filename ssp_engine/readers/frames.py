"""pandas and polars data frames, a slice of the wanted columns at a time."""

import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

lazy import pyarrow

from ssp_engine.kernels import parse
from ssp_engine.memory import MIB
from ssp_engine.readers.context import ARROW, Context
from ssp_engine.readers.plan import KEY, MARK, WEIGHT, Chunk
from ssp_engine.readers.rows import (
    BATCH_BYTES,
    BATCH_CELLS,
    ORIGIN,
    Projection,
    RowText,
    UnfitValue,
    item_types,
    note_item_types,
    sample_of,
    text_of,
)
from ssp_engine.readers.sample import SAMPLE_CELLS, SAMPLE_ROWS
lazy from ssp_engine.readers.arrow_text import batch_rows, is_list, item_type, joined
lazy from ssp_engine.readers.factors import factor_of, factored_rows
lazy from ssp_engine.readers.matrices import marked_chunks

_INTEGER_TYPE = re.compile(r"u?int\d+(\[pyarrow\])?", re.IGNORECASE)
_POLARS_TYPE = re.compile(r"(List\()?(String|U?Int(8|16|32|64))\)?")
_ROWS_WORTH_ARROW = 500_000
_COMPARED_ROWS = 1 << 17  # at a time, as they may be copied
_LIST_CELLS = 32  # what a list is taken to hold, in sizing slices
# A slice that is factored has this many cells, or more if the budget is ample, as each has its fixed costs.
_FACTORED_CELLS = 2 * BATCH_CELLS
_MOST_FACTORED_SLICES = 16  # taken as one
_AMPLE_MEMORY = 64 * MIB  # for each of those


class _Frame:
    """What the two libraries spell differently."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.is_pandas = hasattr(frame, "iloc")

    def part(self, rows: slice, columns: list[int]) -> Any:
        return self.frame.iloc[rows, columns] if self.is_pandas else self.frame[rows, columns]

    def values(self, part: Any) -> list[list[Any]]:
        if not self.is_pandas:
            return [column.to_list() for column in part.get_columns()]
        if part.shape[1] > _LIST_CELLS:
            return list(part.to_numpy(dtype=object, na_value=None).T.tolist())
        return [column.to_numpy(dtype=object, na_value=None).tolist() for _, column in part.items()]

    def head(self, count: int) -> list[list[Any]]:
        return self.values(self.frame.iloc[:count] if self.is_pandas else self.frame[:count])

    def is_all_boolean(self) -> bool:
        """With no missing value, so that any row shows the layout as well as another."""
        return self.is_pandas and set(map(str, set(self.frame.dtypes))) == {"bool"}

    def are_numbers(self, columns: list[int]) -> bool:
        kinds = list(self.frame.dtypes)
        names = {str(kind).lower().removeprefix("sparse[") for kind in {kinds[index] for index in columns}}
        return all(
            name.startswith(("bool", "int8", "int16", "int32", "int64", "uint", "float")) for name in names
        )

    def suits_arrow(self, columns: list[int]) -> bool:
        """Whether the columns reach Arrow with no Python value made, and it names them as Python would."""
        kinds = list(self.frame.dtypes)
        if not self.is_pandas:
            return all(_POLARS_TYPE.fullmatch(str(kinds[index])) for index in columns)
        others = [
            kind
            for kind in map(kinds.__getitem__, columns)
            if kind.type is not str or getattr(kind, "storage", None) != "pyarrow"
        ]
        return len(others) < len(columns) and all(_INTEGER_TYPE.fullmatch(str(kind)) for kind in others)

    def has_sorted_integers(self, column: int) -> bool:
        """With none missing."""
        series = self.frame.iloc[:, column] if self.is_pandas else self.frame.to_series(column)
        if not _INTEGER_TYPE.fullmatch(str(series.dtype)):
            return False
        starts = range(0, len(series), _COMPARED_ROWS)
        return all(self._is_sorted(series, slice(start, start + _COMPARED_ROWS + 1)) for start in starts)

    def _is_sorted(self, series: Any, rows: slice) -> bool:
        if self.is_pandas:
            return bool(series.iloc[rows].is_monotonic_increasing)
        part = series[rows]  # its own `is_sorted` would believe a wrong `set_sorted`
        return not part.null_count() and bool((part[:-1] <= part[1:]).all())

    def array(self, column: int) -> Any:
        return self.frame.iloc[:, column].array if self.is_pandas else self.frame.to_series(column)

    def in_arrow(self, array: Any, start: int, stop: int) -> Any:
        if self.is_pandas:
            return pyarrow.array(array[start:stop])
        # A mere slice of lists would have the whole column's values converted.
        return (
            array.gather(list(range(start, stop))) if array.dtype.is_nested() else array[start:stop]
        ).to_arrow()

    def marks(self, part: Any) -> Any:
        """A one-hot slice as a matrix, in which missing values are NaN or 0."""
        if not self.is_pandas:
            return part.fill_null(strategy="zero").to_numpy()
        matrix = part.to_numpy()
        return part.to_numpy(dtype=float, na_value=0) if matrix.dtype == object else matrix


def frame_chunks(source: Any, context: Context) -> Iterator[Chunk]:
    frame, labels = _Frame(source), list(source.columns)
    context.space.enter_context(context.resources.memory.reserve(BATCH_BYTES, "reading"))
    telling_rows = 0 if frame.is_all_boolean() else min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, len(labels)))
    head = frame.head(max(3, telling_rows))
    sample = sample_of(ORIGIN, list(zip(*head, strict=True)), list(map(text_of, labels)))
    sample = sample._replace(
        numbered=item_types(labels) == {int} and not any(type(x) is tuple for x in labels)
    )
    # Columns that are only numbered have no names to go by.
    is_unnamed = sample.numbered and labels == list(range(len(labels)))
    shape = context.shape_of(sample._replace(is_unnamed=is_unnamed))
    context.announce("the data frame", shape.description)
    projection = Projection(shape, sample, context)
    columns = projection.columns
    if shape.layout == "onehot":
        marked = [labels[index] for index in columns if shape.roles[index] == MARK]
        note_item_types(context, {int if item_types(marked) == {int} and sample.numbered else str})
        if len(marked) == len(columns) and frame.are_numbers(columns):
            names = [shape.names[index] for index in columns]
            yield from marked_chunks(
                lambda rows: frame.marks(frame.part(rows, columns)), len(source), names, context
            )
            return
    if shape.layout == "long" and shape.roles.count(KEY) == 1 and WEIGHT not in shape.roles:
        projection.plan = projection.plan._replace(
            is_in_order=frame.has_sorted_integers(shape.roles.index(KEY))
        )
    is_narrow = len(columns) <= _LIST_CELLS
    if is_narrow and frame.suits_arrow(columns) and (frame.is_pandas or _loads_arrow(len(source), context)):
        yield from _arrow_chunks(frame, projection, context)
    elif is_narrow and frame.is_pandas and not projection.has_lists:
        yield from _factored_chunks(frame, projection, context)
    else:
        yield from _plain_chunks(frame, range(len(source)), projection, context)


def _loads_arrow(rows: int, context: Context) -> bool:
    """polars does without pyarrow, which is imported only where that pays."""
    pays = rows >= _ROWS_WORTH_ARROW and context.resources.memory.available >= 4 * ARROW.cost
    if pays and find_spec(ARROW.package):
        context.load(ARROW, "a polars frame")
    return ARROW.module in sys.modules


def _plain_chunks(frame: _Frame, rows: range, projection: Projection, context: Context) -> Iterator[Chunk]:
    columns = projection.columns
    text = RowText(ORIGIN, projection.plan, first_row=rows.start + 1, spreads=projection.has_lists)
    step = max(64, 2 * BATCH_CELLS // (len(columns) + _LIST_CELLS * projection.has_lists))
    for start in rows[::step]:
        values = frame.values(frame.part(slice(start, min(start + step, rows.stop)), columns))
        for index in projection.item_columns:
            note_item_types(context, item_types(values[columns.index(index)]))
        yield from text.chunks(zip(*values, strict=True), lambda done: done / len(frame.frame))


def _arrow_chunks(frame: _Frame, projection: Projection, context: Context) -> Iterator[Chunk]:
    total = len(frame.frame)
    arrays = {index: frame.array(index) for index in projection.columns}
    size = sum(array.nbytes if frame.is_pandas else array.estimated_size() for array in arrays.values())
    step = batch_rows(total, size, len(arrays))
    for start in range(0, total, step):
        done = min(total, start + step)
        parts = {index: frame.in_arrow(array, start, done) for index, array in arrays.items()}
        for part in map(parts.__getitem__, projection.item_columns):
            items = part.flatten() if is_list(part.type) else part
            if items.null_count < len(items):
                note_item_types(context, [item_type(part.type)])
        text, size, plan = joined(list(parts.values()), projection.plan)
        yield Chunk(text, 0, size, plan, ORIGIN, start + 1, done, done / total)


def _factored_chunks(frame: _Frame, projection: Projection, context: Context) -> Iterator[Chunk]:
    memory, total = context.resources.memory, len(frame.frame)
    slices = max(1, min(_MOST_FACTORED_SLICES, memory.available // _AMPLE_MEMORY))
    context.space.enter_context(memory.reserve((slices - 1) * BATCH_BYTES, "reading"))
    arrays = {index: frame.array(index) for index in projection.columns}
    step = slices * _FACTORED_CELLS // len(arrays)
    for done in range(0, total, step):
        rows = range(done, min(done + step, total))
        factors = {index: factor_of(array[rows.start : rows.stop]) for index, array in arrays.items()}
        try:
            factored = factored_rows(list(factors.values()))
        except UnfitValue, parse.Fault:
            yield from _plain_chunks(frame, rows, projection, context)  # which finds the row to blame
            continue
        for index in projection.item_columns:
            note_item_types(context, item_types(factors[index].values))
        for text, size, count in factored:
            first, done = done + 1, done + count
            yield Chunk(text, 0, size, projection.plan, ORIGIN, first, done, done / total)

"""Input from Python: baskets, rows or records in any iterable. Frames and matrices are passed on."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from ssp_engine.errors import InputError
from ssp_engine.readers.context import Context
from ssp_engine.readers.plan import Chunk, plan_for
from ssp_engine.readers.rows import (
    BATCH_BYTES,
    ORIGIN,
    Cell,
    Projection,
    Records,
    RowText,
    UnfitValue,
    item_types,
    note_item_types,
    plain,
    sample_of,
    take_sample,
)
lazy from ssp_engine.readers.arrow import arrow_chunks
lazy from ssp_engine.readers.frames import frame_chunks
lazy from ssp_engine.readers.matrices import is_onehot, matrix_chunks

# Coding this many baskets on a second thread gains about what that thread costs.
_ROWS_PER_THREAD = 20_000
_TABULAR_LIBRARIES = ("numpy", "polars", "pyarrow")


def threads_for(source: Any) -> int:
    """One writes text, which needs the GIL, while another codes it. A cursor may insist on its own thread."""
    if isinstance(source, list | tuple):
        rows = len(source) if source and isinstance(source[0], list | tuple | set | frozenset) else 0
    else:
        is_tabular = hasattr(source, "iloc") or _library_of(source) in _TABULAR_LIBRARIES
        rows = (
            len(source) if is_tabular and isinstance(source, Sized) and getattr(source, "ndim", 1) != 0 else 0
        )
    return 2 if rows >= _ROWS_PER_THREAD else 1


def _library_of(source: Any) -> str:
    return type(source).__module__.partition(".")[0]


def object_chunks(source: Any, context: Context) -> Iterator[Chunk]:
    library = _library_of(source)
    if hasattr(source, "collect") and library == "polars":
        raise InputError("A lazy frame cannot be read. Give its .collect(), or its .sink_parquet() file.")
    if hasattr(source, "columns") and (hasattr(source, "iloc") or library == "polars"):
        return frame_chunks(source, context)
    if hasattr(source, "tocsr") or (getattr(source, "ndim", 0) == 2 and source.dtype.kind in "biuf"):
        if is_onehot(source, context.options):
            return matrix_chunks(source, context)
        if hasattr(source, "tocsr"):
            raise InputError(
                "A sparse matrix has a column for each item. Leave out the layout and the columns."
            )
    if library == "pyarrow" or (hasattr(source, "__arrow_c_stream__") and not isinstance(source, Iterable)):
        return arrow_chunks(source, ORIGIN, context)
    if isinstance(source, Mapping):
        raise InputError("A dict is not a list of baskets. Give its .values(), or a data frame made from it.")
    if (
        isinstance(source, bytes)
        or hasattr(source, "read")
        or not isinstance(source, Iterable)
        or getattr(source, "ndim", 1) == 0
    ):
        raise InputError(
            f"{type(source).__name__} objects cannot be mined. Give a path, an iterable of baskets, "
            "a data frame, an Arrow table or a matrix."
        )
    return iterable_chunks(source, context)


def iterable_chunks(source: Iterable[Any], context: Context) -> Iterator[Chunk]:
    rows = iter(source)
    head = list(itertools.islice(rows, 1))
    rows = itertools.chain(head, rows)
    options = context.options
    has_columns = options.transaction_col or options.ignore_col or options.header
    has_columns = has_columns or options.item_col is not None or options.weight_col is not None
    if head and isinstance(head[0], Mapping):
        return _record_chunks(rows, context)
    if has_columns or options.layout not in (None, "baskets"):
        return _table_chunks(rows, getattr(head[0], "_fields", None) if head else None, context)
    return _basket_chunks(rows, len(source) if isinstance(source, Sized) else None, context)


def _basket(row: Any) -> Iterable[Any]:
    if type(row) is set or type(row) is frozenset:
        return row
    if isinstance(row, str | bytes):
        raise UnfitValue(
            f"a basket is not a string. Give {row!r:.40} as a list of items, as in ['milk', 'tea']"
        )
    if isinstance(row, Mapping) or not isinstance(row, Iterable):
        raise UnfitValue(f"{row!r:.40} is not a basket. Give a list of items, or [] for an empty basket")
    return row.tolist() if hasattr(row, "tolist") else row


def _item(value: Any) -> Cell:
    cell = plain(value)
    if isinstance(cell, str) and not isinstance(value, str):
        raise UnfitValue(
            f"an item is a str or an int, and {value!r:.40} is neither. Convert it, "
            "or for rows of true and false give layout='onehot'"
        )
    return cell


def _basket_chunks(rows: Iterator[Any], count: int | None, context: Context) -> Iterator[Chunk]:
    plan = plan_for("i", [], context.options.item_separator, context.space)._replace(keeps_empty_rows=True)
    text = RowText(ORIGIN, plan, convert=_item, cells_of=_basket)
    for chunk in text.chunks(rows, lambda done: done / count if count else None):
        note_item_types(context, [str] * text.writer.saw_text + [int] * text.writer.saw_integer)
        yield chunk


def _batches(rows: Iterator[Any], context: Context) -> Iterator[list[Any]]:
    with context.resources.memory.reserve(BATCH_BYTES, "reading"):
        while batch := take_sample(rows):
            yield batch


def _table_chunks(rows: Iterator[Any], fields: Iterable[str] | None, context: Context) -> Iterator[Chunk]:
    def cells(row: Any) -> list[Any]:
        try:
            return list(_basket(row))
        except UnfitValue as problem:
            raise InputError(f"{ORIGIN}: {problem}.") from None

    rows = map(cells, itertools.islice(rows, context.options.skip_rows, None))
    head = take_sample(rows)
    sample = sample_of(ORIGIN, head, list(fields) if fields else None)
    shape = context.shape_of(sample, has_header=False)
    projection = Projection(shape, sample, context)
    width, is_ragged = len(shape.names), shape.roles[-1] in "ib" and not sample.lists
    text = RowText(ORIGIN, projection.plan, first_row=shape.first_row + 1, spreads=projection.has_lists)
    for batch in _batches(itertools.chain(head[shape.first_row :], rows), context):
        batch = [row + [None] * (width - len(row)) for row in batch]
        further: list[list[Any]] = [row[width:] if is_ragged or shape.has_columns else [] for row in batch]
        items = [row[index] for row in batch for index in projection.item_columns]
        note_item_types(context, item_types(items + (further if shape.roles[-1] == "i" else [])))
        yield from text.chunks(
            [row[index] for index in projection.columns] + more
            for row, more in zip(batch, further, strict=True)
        )


def _record_chunks(rows: Iterator[Any], context: Context) -> Iterator[Chunk]:
    records, done = None, 0
    for batch in _batches(rows, context):
        if not all(isinstance(row, Mapping) for row in batch):
            raise InputError("The input mixes dicts with other rows. Give rows of one kind.")
        records = records or Records(ORIGIN, "records", batch, context)
        cells = list(records.rows_of(batch))
        places = [records.projection.columns.index(index) for index in records.projection.item_columns]
        note_item_types(context, item_types([row[place] for row in cells for place in places]))
        yield from records.text(done + 1).chunks(cells)
        done += len(batch)

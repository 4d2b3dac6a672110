"""Arrow tables and streams, a few thousand rows at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

lazy import pyarrow
lazy from pyarrow import types

from ssp_engine.readers.arrow_text import (
    batch_rows,
    decoded_size,
    is_list,
    is_named_by_arrow,
    item_type,
    joined,
    value_type,
)
from ssp_engine.readers.context import ARROW, Context, blaming
from ssp_engine.readers.plan import Chunk
from ssp_engine.readers.rows import BATCH_BYTES, Projection, RowText, note_item_types, sample_of
from ssp_engine.readers.sample import SAMPLE_CELLS, SAMPLE_ROWS


def arrow_chunks(source: Any, origin: str, context: Context) -> Iterator[Chunk]:
    context.load(ARROW, "Arrow data")
    with (
        context.resources.memory.reserve(BATCH_BYTES, "reading"),
        blaming(origin, "Arrow data", pyarrow.ArrowException),
    ):
        if isinstance(source, pyarrow.Array | pyarrow.ChunkedArray):
            source = pyarrow.Table.from_arrays([source], ["items"])
        if hasattr(source, "scanner"):
            source = source.scanner(batch_readahead=1, fragment_readahead=1).to_reader()
        total = getattr(source, "num_rows", None)
        table, done = None, 0
        for batch in filter(len, pyarrow.RecordBatchReader.from_stream(source)):
            if table is None:
                table = ArrowTable(origin, batch.schema, batch[:SAMPLE_ROWS].columns, context)
                table.note_item_types()
                context.announce("the table", table.shape.description)
            columns = [batch.column(index) for index in table.projection.columns]
            step = batch_rows(len(batch), sum(map(decoded_size, columns)), len(columns))
            for start in range(0, len(batch), step):
                for chunk in table.chunks([column[start : start + step] for column in columns], done + start):
                    yield chunk._replace(fraction=chunk.position / total if total else None)
            done += len(batch)


class ArrowTable:
    """One that `composes` is a file, whose text is brought to Unicode's composed form."""

    def __init__(
        self, origin: str, schema: Any, head: Sequence[Any], context: Context, *, composes: bool = False
    ) -> None:
        self._composes = composes
        self._origin, self._schema, self._context = origin, schema, context
        count = max(3, SAMPLE_CELLS // max(1, len(head)))
        rows = list(zip(*(self._values(column[:count]) for column in head), strict=False))
        lists = frozenset(index for index, kind in enumerate(schema.types) if is_list(kind))
        sample = sample_of(origin, rows, [name.strip() for name in schema.names])._replace(lists=lists)
        self.shape = context.shape_of(sample)
        self.projection = Projection(self.shape, sample, context)

    def note_item_types(self) -> None:
        if not self._context.options.item_separator:
            kinds = [value_type(self._schema.types[index]) for index in self.projection.item_columns]
            note_item_types(self._context, {item_type(kind) for kind in kinds if not types.is_null(kind)})

    def _values(self, column: Any) -> list[Any]:
        if not len(column):
            return []
        kind = column.type
        is_temporal = str(kind).startswith(
            ("time", "duration")
        )  # as Python values, these would import pandas
        if is_temporal:
            column = column.cast("string" if str(kind).startswith("time") else "int64")
        return list(column.to_pylist())

    def chunks(self, columns: list[Any], done: int) -> Iterator[Chunk]:
        """The projection's columns, as text. `done` rows came before them."""
        if not len(columns[0]):
            return
        if not all(is_named_by_arrow(column.type) for column in columns):
            by_python = RowText(
                self._origin, self.projection.plan, first_row=done + 1, spreads=self.projection.has_lists
            )
            yield from by_python.chunks(zip(*map(self._values, columns), strict=True))
            return
        text, size, plan = joined(columns, self.projection.plan, composes=self._composes)
        yield Chunk(text, 0, size, plan, self._origin, done + 1, done + len(columns[0]))

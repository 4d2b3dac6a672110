"""Arrow tables and streams. Arrow's own kernels write the columns as text, so no cell meets Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ssp_engine.readers.context import ARROW, Context, blaming
from ssp_engine.readers.plan import CELL_END, CHUNK_BYTES, PADDING, ROW_END, Chunk
from ssp_engine.readers.rows import BATCH_BYTES, Projection, RowText, note_item_types, sample_of
from ssp_engine.readers.sample import SAMPLE_CELLS, SAMPLE_ROWS

_BATCH_CELLS = 32_768


def batch_rows(rows: int, size: int, columns: int) -> int:
    """How many rows to convert at a time, given the bytes that `rows` of them take."""
    return max(1, min(_BATCH_CELLS // max(1, min(columns, 64)), 2 * CHUNK_BYTES * rows // max(1, size)))


@contextmanager
def system_allocator() -> Iterator[None]:
    """Arrow's own allocator keeps tens of MiB that it has freed, and not every call can be given another."""
    import pyarrow

    usual = pyarrow.default_memory_pool()
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    try:
        yield
    finally:
        pyarrow.set_memory_pool(usual)
        usual.release_unused()


def arrow_chunks(source: Any, origin: str, context: Context) -> Iterator[Chunk]:
    context.load(ARROW, "Arrow data")
    import pyarrow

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
            step = batch_rows(len(batch), sum(column.nbytes for column in columns), len(columns))
            for start in range(0, len(batch), step):
                for chunk in table.chunks([column[start : start + step] for column in columns], done + start):
                    yield chunk._replace(fraction=chunk.position / total if total else None)
            done += len(batch)


def _is_list(kind: Any) -> bool:
    return hasattr(kind, "value_field")


def _value_type(kind: Any) -> Any:
    while hasattr(kind, "value_type"):
        kind = kind.value_type
    return kind


def _is_named_by_arrow(kind: Any) -> bool:
    """Whether a cast gives the text that Python's values would."""
    from pyarrow import types

    if _is_list(kind) and (_is_list(kind.value_type) or "view" in type(kind).__name__.lower()):
        return False
    kind = _value_type(kind)
    tests = [types.is_string, types.is_large_string, types.is_string_view, types.is_integer, types.is_boolean]
    tests += [types.is_float32, types.is_float64, types.is_date, types.is_timestamp, types.is_null]
    return any(test(kind) for test in tests)


class ArrowTable:
    def __init__(self, origin: str, schema: Any, head: Sequence[Any], context: Context) -> None:
        self._origin, self._schema, self._context = origin, schema, context
        count = max(3, SAMPLE_CELLS // max(1, len(head)))
        rows = list(zip(*(self._values(column[:count]) for column in head), strict=False))
        lists = frozenset(index for index, kind in enumerate(schema.types) if _is_list(kind))
        sample = sample_of(origin, rows, [name.strip() for name in schema.names])._replace(lists=lists)
        self.shape = context.shape_of(sample)
        self.projection = Projection(self.shape, sample, context)
        self._cell_end, self._row_end, self._nothing = map(_binary_scalar, [CELL_END, ROW_END, b""])

    def note_item_types(self) -> None:
        from pyarrow import types

        if not self._context.options.item_separator:
            kinds = [_value_type(self._schema.types[index]) for index in self.projection.item_columns]
            kinds = [kind for kind in kinds if not types.is_null(kind)]
            note_item_types(self._context, {int if types.is_integer(kind) else str for kind in kinds})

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
        if not all(_is_named_by_arrow(column.type) for column in columns):
            by_python = RowText(
                self._origin, self.projection.plan, first_row=done + 1, spreads=self.projection.has_lists
            )
            yield from by_python.chunks(zip(*map(self._values, columns), strict=True))
            return
        with system_allocator():
            cells = [self._cells(column) for column in columns]
            rows = self._joined([self._joined(cells, self._cell_end), self._nothing], self._row_end)
        offsets = memoryview(rows.buffers()[1]).cast("B")[: 8 * (len(rows) + 1)].cast("q")
        size = offsets[-1]
        text = b"".join([memoryview(rows.buffers()[2])[:size], bytes(PADDING)])
        yield Chunk(text, 0, size, self.projection.plan, self._origin, done + 1, done + len(rows))

    def _joined(self, parts: list[Any], separator: Any) -> Any:
        from pyarrow import compute

        return compute.binary_join_element_wise(*parts, separator, null_handling="replace")

    def _cells(self, column: Any) -> Any:
        """A column as binary values. A list's values are joined by CELL_END."""
        import pyarrow
        from pyarrow import compute

        if _is_list(column.type):
            # A copy of a slice has only that slice's values.
            lists = pyarrow.concat_arrays([column]).cast(pyarrow.large_list(column.type.value_type))
            values = compute.coalesce(self._cells(lists.values), self._nothing)
            kind = pyarrow.large_list(values.type)
            texts = pyarrow.Array.from_buffers(kind, len(lists), lists.buffers()[:2], children=[values])
            return compute.binary_join(texts, self._cell_end)
        if pyarrow.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if pyarrow.types.is_floating(column.type):
            column = compute.if_else(compute.is_nan(column), pyarrow.nulls(len(column), column.type), column)
        text = compute.cast(column, pyarrow.large_string())
        text.validate(full=True)
        return text.view(pyarrow.large_binary())


def _binary_scalar(content: bytes) -> Any:
    """Made from buffers, since `pyarrow.scalar` imports pandas wherever that is installed."""
    import pyarrow

    offsets = pyarrow.py_buffer(bytes(8) + len(content).to_bytes(8, "little"))
    return pyarrow.Array.from_buffers(pyarrow.large_binary(), 1, [None, offsets, pyarrow.py_buffer(content)])[
        0
    ]

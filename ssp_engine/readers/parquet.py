"""Parquet, a few thousand rows of the wanted columns at a time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

lazy import pyarrow

from ssp_engine.errors import InputError
from ssp_engine.memory import KIB, MIB
from ssp_engine.readers.arrow import ArrowTable
from ssp_engine.readers.arrow_text import batch_rows, decoded_size, is_list, longest_value, system_allocator
from ssp_engine.readers.context import PARQUET, Context, blaming
from ssp_engine.readers.plan import Chunk
from ssp_engine.readers.rows import BATCH_BYTES
from ssp_engine.readers.sample import SAMPLE_ROWS
from ssp_engine.readers.streams import Stream

# A column's reader holds a page, packed and unpacked, and a dictionary. Writers keep each near 1 MiB.
_COLUMN_BYTES = 3 * MIB


def parquet_chunks(stream: Stream, context: Context, position: int | None) -> Iterator[Chunk]:
    library = context.load(PARQUET, "Parquet")
    with blaming(stream.origin, "Parquet", pyarrow.ArrowException, OSError, UnicodeError):
        with system_allocator():
            open_file = partial(
                library.ParquetFile, stream.seekable(), pre_buffer=False, buffer_size=64 * KIB
            )
            file = open_file()
            coded = open_file(metadata=file.metadata, read_dictionary=[each.path for each in file.schema])
        stream.enter_context(context.resources.memory.reserve(BATCH_BYTES, "reading"))
        booked = stream.enter_context(context.resources.memory.reserve(0, "the Parquet file's pages"))
        if len(set(file.schema_arrow.names)) < len(file.schema_arrow):
            raise InputError(
                f"{stream.origin} has two columns of one name. Write it again with distinct names."
            )
        head = _sample(file, booked)
        table = ArrowTable(stream.origin, file.schema_arrow, head, context, composes=True)
        context.announce(stream.origin, f"Parquet: {table.shape.description}")
        names = [file.schema_arrow.names[index] for index in table.projection.columns]
        # A file holds a repeated name once, so its own sizes can be far below those of the rows in memory.
        row_bytes = sum(
            decoded_size(head[i]) // len(head[i]) for i in table.projection.columns if len(head[i])
        )
        done = 0
        for group in range(file.num_row_groups):
            metadata = file.metadata.row_group(group)
            if done + metadata.num_rows <= (position or 0):
                done += metadata.num_rows
                continue
            stored = list(_columns(metadata, names))
            sizes = [column.total_uncompressed_size for column in stored]
            booked.grow(sum(min(_COLUMN_BYTES, 3 * size + 16 * KIB) for size in sizes) - booked.size)
            worst = sum(_most_decoded(coded, group, column) for column in stored)
            size = max(sum(sizes), row_bytes * metadata.num_rows, worst)
            rows = batch_rows(metadata.num_rows, size, len(names))
            for batch in file.iter_batches(rows, [group], names, use_threads=False):
                passed = min(len(batch), max(0, (position or 0) - done))
                columns = [batch.column(name)[passed:] for name in names]
                for chunk in table.chunks(columns, done + passed):
                    yield chunk._replace(fraction=chunk.position / file.metadata.num_rows)
                done += len(batch)


def _sample(file: Any, booked: Any) -> list[Any]:
    """The first rows of each column, read one by one so that only one's pages are in memory."""
    booked.grow(_COLUMN_BYTES)
    return [
        next(
            (batch.column(0) for batch in file.iter_batches(SAMPLE_ROWS, None, [name], use_threads=False)), []
        )
        for name in file.schema_arrow.names
    ]


def _most_decoded(coded: Any, group: int, column: Any) -> int:
    """A column's bytes if all its repeated names were the longest. Its first row brings the dictionary."""
    if column.physical_type != "BYTE_ARRAY" or not column.has_dictionary_page:
        return 0
    for batch in coded.iter_batches(1, [group], [column.path_in_schema], use_threads=False):
        values = batch.column(0)
        while is_list(values.type):
            values = values.values
        if pyarrow.types.is_dictionary(values.type):
            return int(column.num_values * longest_value(values.dictionary))
        break
    return 0


def _columns(group: Any, names: list[str]) -> Iterator[Any]:
    wanted = set(names)
    for column in map(group.column, range(group.num_columns)):
        if column.path_in_schema in wanted or column.path_in_schema.partition(".")[0] in wanted:
            yield column

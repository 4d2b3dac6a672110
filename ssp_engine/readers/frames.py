"""pandas and polars data frames, a slice of the wanted columns at a time."""

from collections.abc import Iterator
from typing import Any

from ssp_engine.readers.context import Context
from ssp_engine.readers.plan import MARK, Chunk
from ssp_engine.readers.rows import (
    BATCH_BYTES,
    BATCH_CELLS,
    ORIGIN,
    Projection,
    RowText,
    item_types,
    note_item_types,
    sample_of,
    text_of,
)
from ssp_engine.readers.sample import SAMPLE_CELLS, SAMPLE_ROWS

_LIST_CELLS = 32  # what a list is taken to hold, in sizing slices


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

    def are_numbers(self, columns: list[int]) -> bool:
        kinds = list(self.frame.dtypes)
        names = {str(kinds[index]).lower().removeprefix("sparse[") for index in columns}
        return all(
            name.startswith(("bool", "int8", "int16", "int32", "int64", "uint", "float")) for name in names
        )

    def marks(self, part: Any) -> Any:
        """A one-hot slice as a matrix, in which missing values are NaN or 0."""
        if not self.is_pandas:
            return part.fill_null(strategy="zero").to_numpy()
        matrix = part.to_numpy()
        return part.to_numpy(dtype=float, na_value=0) if matrix.dtype == object else matrix


def frame_chunks(source: Any, context: Context) -> Iterator[Chunk]:
    frame, labels = _Frame(source), list(source.columns)
    context.space.enter_context(context.resources.memory.reserve(BATCH_BYTES, "reading"))
    count = max(3, min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, len(labels))))
    head = frame.values(frame.part(slice(count), list(range(len(labels)))))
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
            from ssp_engine.readers.matrices import marked_chunks

            names = [shape.names[index] for index in columns]
            yield from marked_chunks(lambda rows: frame.marks(frame.part(rows, columns)), len(source), names)
            return
    text = RowText(ORIGIN, projection.plan, spreads=projection.has_lists)
    step = max(64, 2 * BATCH_CELLS // (len(columns) + _LIST_CELLS * projection.has_lists))
    for start in range(0, len(source), step):
        values = frame.values(frame.part(slice(start, start + step), columns))
        for index in projection.item_columns:
            note_item_types(context, item_types(values[columns.index(index)]))
        yield from text.chunks(zip(*values, strict=True), lambda done: done / len(source))

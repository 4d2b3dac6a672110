"""numpy and scipy matrices. Each column is an item, named by its index, unless the options say otherwise."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

lazy import numpy

from ssp_engine.errors import InputError, UsageError
from ssp_engine.input_options import InputOptions
from ssp_engine.readers.context import Context
from ssp_engine.readers.plan import CELL_END, ROW_END, Chunk, Plan
from ssp_engine.readers.rows import BATCH_BYTES, BATCH_CELLS, ORIGIN, RowText, note_item_types
lazy from ssp_engine.readers.factors import ValueTexts

_PLAN = Plan(keeps_empty_rows=True)
_NAME_BYTES = 160  # two texts of a usual name, with their slots and ends
_DENSE_CELLS = 8 * BATCH_CELLS


def is_onehot(matrix: Any, options: InputOptions) -> bool:
    """A dense matrix of other numbers than 0 and 1 could hold quantities or item ids."""
    if options.layout or options.transaction_col or options.item_col is not None:
        return options.layout == "onehot"
    if not hasattr(matrix, "tocsr") and matrix.size and (matrix.max() > 1 or matrix.min() < 0):
        raise InputError(
            "The matrix has other values than 0 and 1, so it can be read in more than one way. For "
            "quantities, add layout='onehot'. For rows of item ids, add layout='baskets'."
        )
    return True


def matrix_chunks(matrix: Any, context: Context) -> Iterator[Chunk]:
    options = context.options
    if options.ignore_col or options.weight_col is not None or options.transaction_col or matrix.ndim != 2:
        raise UsageError(
            "A one-hot matrix has two dimensions, and only items for columns. Slice it, or give a frame."
        )
    note_item_types(context, [int])
    context.space.enter_context(context.resources.memory.reserve(BATCH_BYTES, "reading"))
    if not hasattr(matrix, "tocsr"):
        return marked_chunks(matrix.__getitem__, len(matrix), range(matrix.shape[1]), context)
    if matrix.format != "csr":
        size = 2 * (matrix.nnz * (8 + matrix.dtype.itemsize) + 8 * matrix.shape[0])
        context.space.enter_context(
            context.resources.memory.reserve(size, "a copy of the matrix in CSR form")
        )
    return RowText(ORIGIN, _PLAN).chunks(_sparse_baskets(matrix.tocsr()), lambda done: done / matrix.shape[0])


def marked_chunks(
    slice_of: Callable[[slice], Any], count: int, names: Sequence[object], context: Context
) -> Iterator[Chunk]:
    """`slice_of` gives some of the `count` rows, as a dense matrix with a column for each name."""
    context.space.enter_context(
        context.resources.memory.reserve(_NAME_BYTES * len(names), "the columns' names")
    )
    # A row's last name has the row's end after it, and an empty row is that alone.
    texts = ValueTexts([(names, CELL_END), (names, ROW_END), ([None], ROW_END)])
    done = 0
    for columns, ends in _marks(slice_of, count, len(names)):
        is_empty = numpy.diff(ends, prepend=0) == 0
        columns[ends[~is_empty] - 1] += len(names)
        numbers = numpy.insert(columns.astype("u4"), ends[is_empty], 2 * len(names))
        for text, size, rows in texts.rows(numbers, numpy.append(0, ends + is_empty.cumsum())):
            first, done = done + 1, done + rows
            yield Chunk(text, 0, size, _PLAN, ORIGIN, first, done, done / count)


def _marks(slice_of: Callable[[slice], Any], count: int, width: int) -> Iterator[tuple[Any, Any]]:
    """What `_marks_by_row` gives, for some rows at a time."""
    step = max(1, _DENSE_CELLS // max(1, width))
    # Slicing a frame costs by the column, so a wide one is sliced less often than it is converted.
    for start in range(0, count, 8 * step):
        marks = numpy.asarray(slice_of(slice(start, start + 8 * step)))
        present = marks if marks.dtype == bool else marks > 0
        # A few marks in many cells are found fastest all at once, and many must be taken in parts.
        part = len(present) if numpy.count_nonzero(present) <= _DENSE_CELLS // 2 else step
        for first in range(0, len(present), part):
            yield _marks_by_row(present[first : first + part])


def _marks_by_row(present: Any) -> tuple[Any, Any]:
    """The marked columns, row after row, and where each row's end. The cells are read as they lie."""
    height, width = present.shape
    if present.strides[0] >= present.strides[1]:
        rows, columns = divmod(numpy.flatnonzero(present), width)
    else:
        columns, rows = divmod(numpy.flatnonzero(present.T), height)
        columns = columns[rows.astype(numpy.min_scalar_type(height)).argsort(kind="stable")]
    return columns, numpy.bincount(rows, minlength=height).cumsum()


def _sparse_baskets(matrix: Any) -> Iterator[list[object]]:
    start = 0
    while start < matrix.shape[0]:
        end = int(matrix.indptr.searchsorted(int(matrix.indptr[start]) + BATCH_CELLS))
        end = min(max(end, start + 1), start + BATCH_CELLS, matrix.shape[0])
        rows = matrix[start:end] > 0
        yield from _cut(rows.indices.tolist(), rows.indptr.tolist())
        start = end


def _cut(items: list[object], ends: list[int]) -> list[list[object]]:
    return [items[start:end] for start, end in itertools.pairwise(ends)]

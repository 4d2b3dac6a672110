"""Rows of numbered values as text, with each distinct value written once and then only copied."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from ssp_engine.kernels import formats, parse
from ssp_engine.readers.plan import CELL_END, CHUNK_BYTES, MAX_ROW_BYTES, PADDING, ROW_END
from ssp_engine.readers.rows import plain


class Factor(NamedTuple):
    codes: Any  # each row's place in `values`
    values: list[Any]


def factor_of(column: Any) -> Factor:
    """`column` is a pandas array."""
    if str(column.dtype) == "object":  # there, values such as 1 and True are equal but have other texts
        return Factor(numpy.arange(len(column)), column.to_numpy(dtype=object, na_value=None).tolist())
    codes, distinct = column.factorize(use_na_sentinel=False)
    return Factor(codes, distinct.to_numpy(dtype=object, na_value=None).tolist())


class ValueTexts:
    """The texts of values, numbered through all the lists, each with its list's ending after it.

    Raises UnfitValue or parse.Fault, and names no row, for a value that cannot be written.
    """

    def __init__(self, lists: Iterable[tuple[Sequence[Any], bytes]]) -> None:
        writer = parse.RowWriter(plain, iter, MAX_ROW_BYTES)
        parts: list[bytearray] = []
        for values, ending in lists:
            pending = zip(values)
            while (written := writer.write(pending, min(CHUNK_BYTES, 16 * len(values))))[1]:
                parts.append(written[0][: written[1]].replace(ROW_END, ending))
        text = b"".join(parts)
        self._names = text, numpy.flatnonzero(numpy.frombuffer(text, numpy.uint8) >= CELL_END[0]) + 1
        self._slots = memoryview(bytearray(formats.slots_size(writer.rows)))
        formats.fill_slots(self._slots, *self._names, b"")

    def rows(self, numbers: Any, starts: Any) -> Iterator[tuple[bytearray, int, int]]:
        """Pieces of about a chunk: each one's text, its size and its number of rows.

        `starts` has the place of each row in `numbers`, and then the end of the last.
        """
        cells, rows = numbers[starts[0] : starts[-1]].data, len(starts) - 1
        size = formats.gathered_size(*self._names, cells)
        if size > 2 * CHUNK_BYTES and rows > 1:
            step = max(1, rows * CHUNK_BYTES // size)
            for first in range(0, rows, step):
                yield from self.rows(numbers, starts[first : first + step + 1])
        else:
            text = bytearray(size + PADDING)
            formats.gather_names(*self._names, self._slots, cells, numpy.empty(len(cells) + 1, "u4"), text)
            yield text, size, rows


def factored_rows(factors: list[Factor]) -> Iterator[tuple[bytearray, int, int]]:
    """The rows of some columns. A value that cannot be written raises at once."""
    endings = [*[CELL_END] * (len(factors) - 1), ROW_END]
    texts = ValueTexts(zip((factor.values for factor in factors), endings, strict=True))
    cells = numpy.empty((len(factors[0].codes), len(factors)), numpy.uint32)
    earlier = 0
    for place, (codes, values) in enumerate(factors):
        cells[:, place] = codes + earlier
        earlier += len(values)
    return texts.rows(cells.ravel(), range(0, cells.size + 1, len(factors)))

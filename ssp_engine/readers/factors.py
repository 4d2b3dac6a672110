"""Columns of a pandas frame as text, with each distinct value written once and then only copied."""

from collections.abc import Iterator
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


class FactoredRows:
    """Raises UnfitValue or parse.Fault, and names no row, for a value that cannot be written."""

    def __init__(self, factors: list[Factor]) -> None:
        writer = parse.RowWriter(plain, iter, MAX_ROW_BYTES)
        self._cells = numpy.empty((len(factors[0].codes), len(factors)), numpy.uint32)
        parts: list[bytearray] = []
        for place, (codes, values) in enumerate(factors):
            self._cells[:, place] = codes + writer.rows
            ending, pending = ROW_END if place == len(factors) - 1 else CELL_END, zip(values)
            while (written := writer.write(pending, min(CHUNK_BYTES, 16 * len(values))))[1]:
                parts.append(written[0][: written[1]].replace(ROW_END, ending))
        text = b"".join(parts)
        self._names = text, numpy.flatnonzero(numpy.frombuffer(text, numpy.uint8) >= CELL_END[0]) + 1
        self._slots = memoryview(bytearray(formats.slots_size(writer.rows)))
        formats.fill_slots(self._slots, *self._names, b"")

    def texts(self, start: int, stop: int) -> Iterator[tuple[bytearray, int, int]]:
        """Those rows, in pieces of about a chunk: each one's text, its size and its number of rows."""
        cells = self._cells[start:stop].ravel().data
        size = formats.gathered_size(*self._names, cells)
        if size > 2 * CHUNK_BYTES and stop - start > 1:
            yield from self.texts(start, (start + stop) // 2)
            yield from self.texts((start + stop) // 2, stop)
        else:
            text = bytearray(size + PADDING)
            formats.gather_names(*self._names, self._slots, cells, numpy.empty(len(cells) + 1, "u4"), text)
            yield text, size, stop - start

"""Excel workbooks. The sheet is streamed, but its table of distinct texts is held whole."""

import itertools
import shlex
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ssp_engine.errors import InputError
from ssp_engine.input_options import Column
from ssp_engine.readers.context import WORKBOOKS, Context, blaming
from ssp_engine.readers.plan import Chunk, plan_for
from ssp_engine.readers.rows import BATCH_BYTES, RowText, sample_of, take_sample, text_of
from ssp_engine.readers.sample import is_position, is_total, listed, places_of
from ssp_engine.readers.streams import Stream

_COVER_ROWS = 8
_XML_COST = 10  # bytes of Python objects for each byte of the XML that is held whole


def workbook_chunks(stream: Stream, context: Context, position: int | None) -> Iterator[Chunk]:
    file = stream.seekable()
    with blaming(stream.origin, "a workbook", Exception):
        with zipfile.ZipFile(file) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise InputError(
                    f"{stream.origin} is a zip archive, and no xlsx workbook. Unzip it, or save it as xlsx."
                )
            held = [
                each for each in archive.infolist() if each.filename.endswith(("Strings.xml", "styles.xml"))
            ]
        library = context.load(WORKBOOKS, "xlsx")
        size = BATCH_BYTES + _XML_COST * sum(each.file_size for each in held)
        stream.enter_context(context.resources.memory.reserve(size, "the workbook's texts"))
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which do not matter here
            workbook = library.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        stream.enter_context(closing(workbook))
        sheet = _sheet(workbook.worksheets, context.options.sheet, stream.origin)
        yield from _sheet_chunks(sheet, stream.origin, context, position)


def _sheet(sheets: list[Any], wanted: Column | None, origin: str) -> Any:
    if wanted is None:
        return _first_sheet([sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets, origin)
    names = [sheet.title for sheet in sheets]
    places = places_of(wanted, names) if isinstance(wanted, str) else []
    if not places and is_position(wanted) and 0 < int(wanted) <= len(sheets):
        places = [int(wanted) - 1]
    if not places:
        raise InputError(f"--sheet: {origin} has no sheet {wanted!r}. Its sheets are {listed(names)}.")
    return sheets[places[0]]


def _first_sheet(sheets: list[Any], origin: str) -> Any:
    """Unless it is a mere cover, of a few notes before a sheet with a table."""

    def top(sheet: Any) -> list[Any]:
        return [row for row in itertools.islice(_values(sheet), _COVER_ROWS * 3) if any(row)]

    cover = top(sheets[0]) if len(sheets) > 1 else None
    if cover is not None and len(cover) < _COVER_ROWS and any(len(top(s)) >= _COVER_ROWS for s in sheets[1:]):
        choices = {f"the sheet {sheet.title!r}": f"--sheet {shlex.quote(sheet.title)}" for sheet in sheets}
        raise sample_of(origin, cover).unclear("its first sheet is nearly empty, and another is not", choices)
    return sheets[0]


def _values(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # many programs write wrong ones
    yield from sheet.iter_rows(values_only=True)


def _sheet_chunks(sheet: Any, origin: str, context: Context, position: int | None) -> Iterator[Chunk]:
    skipped = context.options.skip_rows or 0
    height = sheet.max_row
    rows: Iterator[Any] = itertools.islice(_normalised(_values(sheet), context), skipped, None)
    head = take_sample(rows)
    shape = context.shape_of(sample_of(origin, head))
    context.announce(origin, f"sheet {sheet.title!r}: {shape.description}")
    plan = plan_for(shape.roles, shape.names, context.options.item_separator, context.space)
    start = shape.first_row if position is None else position - skipped
    rows = itertools.islice(itertools.chain(head, rows), start, None)
    if shape.layout != "baskets":
        rows = _without_total(rows, origin, context)
    text = RowText(origin, plan, first_row=skipped + start + 1)
    return text.chunks(rows, lambda done: min(1, done / height) if height else None)


def _normalised(rows: Iterator[Any], context: Context) -> Iterator[Any]:
    for row in rows:
        context.resources.control.check()  # a whole chunk of a sheet takes too long to wait for
        yield [unicodedata.normalize("NFC", cell) if type(cell) is str else cell for cell in row]


def _without_total(rows: Iterator[Any], origin: str, context: Context) -> Iterator[Any]:
    """Leaves out a row of totals that only empty rows follow."""
    held = None
    for row in rows:
        first = next((cell for cell in row if cell is not None), None)
        if held is not None and first is None:
            continue
        if held is not None:
            yield held
        held = row if type(first) is str and is_total([first]) and is_total(list(map(text_of, row))) else None
        if held is None:
            yield row
    if held is not None:
        context.note_totals(origin)

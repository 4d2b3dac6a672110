"""Excel workbooks. The sheet is streamed, but its table of distinct texts is held whole."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ssp_engine.errors import InputError
from ssp_engine.readers.context import WORKBOOKS, Context, blaming
from ssp_engine.readers.options import Column
from ssp_engine.readers.plan import Chunk
from ssp_engine.readers.rows import BATCH_BYTES, listed_rows_chunks
from ssp_engine.readers.sample import is_position, listed, places_of
from ssp_engine.readers.streams import Stream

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
        sheet.reset_dimensions()  # many programs write wrong ones
        rows = _checked(sheet.iter_rows(values_only=True), context)
        yield from listed_rows_chunks(stream.origin, f"sheet {sheet.title!r}", rows, context, position)


def _sheet(sheets: list[Any], wanted: Column | None, origin: str) -> Any:
    names = [sheet.title for sheet in sheets]
    if wanted is None:
        return next((sheet for sheet in sheets if sheet.sheet_state == "visible"), sheets[0])
    places = places_of(wanted, names) if isinstance(wanted, str) else []
    if not places and is_position(wanted) and 0 < int(wanted) <= len(sheets):
        places = [int(wanted) - 1]
    if not places:
        raise InputError(f"--sheet: {origin} has no sheet {wanted!r}. Its sheets are {listed(names)}.")
    return sheets[places[0]]


def _checked(rows: Iterator[Any], context: Context) -> Iterator[Any]:
    """A chunk of a sheet takes long to read, so a request to stop cannot wait for one."""
    for row in rows:
        context.resources.control.check()
        yield row

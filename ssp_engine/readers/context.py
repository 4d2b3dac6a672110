"""What a container's reader is given, and what it leaves for the readers of the files that follow."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

from ssp_engine.errors import InputError
from ssp_engine.input_options import InputOptions
from ssp_engine.memory import MIB
from ssp_engine.readers.headers import named_columns
from ssp_engine.readers.plan import Holdings
from ssp_engine.readers.sample import Sample
from ssp_engine.readers.shapes import Shape, shape_of
from ssp_engine.resources import Resources
from ssp_engine.structs import Struct


class Library(NamedTuple):
    module: str
    package: str
    floor: int  # resident bytes, measured, with numpy where the library takes it in when it is there

    @property
    def cost(self) -> int:
        """What importing it would still add."""
        return (
            0
            if self.module in sys.modules
            else self.floor // 2
            if self.package in sys.modules
            else self.floor
        )


PARQUET = Library("pyarrow.parquet", "pyarrow", 76 * MIB)
ARROW = Library("pyarrow.compute", "pyarrow", 58 * MIB)
WORKBOOKS = Library("openpyxl", "openpyxl", 32 * MIB)
ARFF = Library("arff", "liac-arff", 1 * MIB)
CHARSETS = Library("charset_normalizer", "charset-normalizer", 5 * MIB)


class Context(Struct):
    options: InputOptions
    resources: Resources
    space: Holdings  # lasts until all text is coded
    findings: dict[str, Any]  # kept in the checkpoint: the first file's layout and delimiter, and more

    def load(self, library: Library, purpose: str) -> ModuleType:
        try:
            return self.resources.memory.import_library(library.module, library.cost, purpose)
        except ImportError as error:
            raise InputError(
                f"{library.package} is needed for {purpose} ({error}). Run: pip install {library.package}"
            ) from error

    def shape_of(self, sample: Sample, *, has_header: bool | None = None) -> Shape:
        """Later files have the first one's layout, however few rows they have to show it.

        `has_header` is what to assume where the options neither say so nor name a column.
        """
        header = self.options.header
        if header is None and not named_columns(self.options):
            header = has_header
        earlier = self.findings.get("layout")
        # Anything can be read as baskets, so for those the file must speak for itself.
        layout = self.options.layout or (None if earlier == "baskets" else earlier)
        shape = shape_of(sample, self.options.replaced(layout=layout, header=header))
        if any(map(any, sample.rows)) and self.findings.setdefault("layout", shape.layout) != shape.layout:
            raise sample.unclear(
                f"it looks like {shape.description}, and the file before it has one basket a row",
                {"this file's layout": f"--layout {shape.layout}", "baskets": "--layout baskets"},
            )
        if shape.doubt:
            self.findings["doubt"] = shape.doubt
        return shape

    def note_totals(self, origin: str) -> None:
        self.resources.control.note(f"Left out the last row of {origin}, which holds totals.")

    def announce(self, origin: str, how: str) -> None:
        """Says how a file is read, unless the one before it was read in the same way."""
        if self.findings.get("how") != how:
            self.findings["how"] = how
            self.resources.control.note(f"Reading {origin} as {how}.")


@contextmanager
def blaming(origin: str, what: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turns a library's complaint about a file into an error that names the file."""
    try:
        yield
    except errors as error:
        if hasattr(error, "exit_code") or isinstance(error, MemoryError):
            raise
        raise InputError(
            f"{origin} cannot be read as {what}: {error}. If it is cut off or damaged, get it again."
        ) from error

"""Tells what kind of container a file is, and hands it to that container's reader."""

import re
from collections.abc import Callable, Generator, Iterator
from importlib import import_module
from typing import Any

from ssp_engine.errors import InputError
from ssp_engine.readers.context import Context
from ssp_engine.readers.plan import Chunk
from ssp_engine.readers.streams import Stream

Reader = Callable[[Stream, Context, Any], Iterator[Chunk]]

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or a password-protected Excel workbook. Save it as xlsx or CSV",
    b"ARROW1": "an Arrow file. Save it as Parquet, or pass the table from Python",
    b"SQLite format": "an SQLite database. Export the table as CSV",
    b"%PDF-": "a PDF document. Export the table as CSV",
}


def container_of(stream: Stream) -> str:
    """The name of the module that reads it. Each is imported only when it is needed."""
    for magic, what in _NOT_READ.items():
        if stream.head.startswith(magic):
            raise InputError(f"{stream.origin} is {what}.")
    if stream.head.startswith(b"PAR1\x15") or stream.suffix == ".parquet":
        return "parquet"
    if stream.head.startswith(b"PK\x03\x04"):
        return "workbook"
    head = stream.head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if stream.suffix == ".arff" or (head[:1] in b"%@" and re.search(rb"(?im)^@relation\s", head)):
        return "arff"
    is_json = head[:1] in b"[{" and re.match(rb'\{\s*"[^"\n]*"\s*:|\[\s*(?:["\[{\]]|\d+\s*[,\]])', head)
    return "jsonl" if is_json or stream.suffix in (".jsonl", ".ndjson", ".json") else "delimited"


def file_chunks(path: str, context: Context, position: Any, stop: int | None = None) -> Generator[Chunk]:
    with Stream(path, context.resources, stop) as stream:
        container = container_of(stream)
        reader: Reader = getattr(import_module(f"{__package__}.{container}"), f"{container}_chunks")
        yield from reader(stream, context, position)
        if stream.raw.size is None:
            context.findings["pipes"] = context.findings.get("pipes", {}) | {path: stream.signature()}

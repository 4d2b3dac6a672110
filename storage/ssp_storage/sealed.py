"""Files that are written whole or not at all, and small checksummed documents built on them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgpack

from ssp_storage.checksums import crc32
from ssp_storage.disk import writing
from ssp_storage.errors import DamagedStoreError

MAGIC = b"SSP\x00"


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends well. `durable` also survives a power cut."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with writing(path), draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def sealed(document: dict[str, Any]) -> list[bytes]:
    """The parts of a document's file."""
    body: bytes = msgpack.packb(document)
    return [MAGIC + crc32(body).to_bytes(4, "little"), body]


def write_document(path: Path, document: dict[str, Any], *, durable: bool = False) -> None:
    parts = sealed(document)
    with replacing(path, durable=durable) as file:
        file.writelines(parts)


def read_document(path: Path) -> dict[str, Any]:
    content = memoryview(path.read_bytes())
    if content[:8] != MAGIC + crc32(content[8:]).to_bytes(4, "little"):
        raise DamagedStoreError(path, "its checksum does not match")
    document: dict[str, Any] = msgpack.unpackb(content[8:])
    return document

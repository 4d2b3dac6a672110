"""An append-only file of checksummed pages, which reads as one run of bytes.

A page holds PAGE_PAYLOAD bytes and then their CRC-32, seeded with the page's number so that a page
in the wrong place fails too. An address counts payload bytes only.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ssp_storage.checksums import crc32
from ssp_storage.disk import DiskBudget, writing
from ssp_storage.errors import DamagedStoreError

PAGE_SIZE = 16384
PAGE_PAYLOAD = PAGE_SIZE - 4
_PAGES_AT_ONCE = 16
_RESIDUE = crc32(bytes(4))  # the CRC of any bytes that are followed by their own


class Extent(NamedTuple):
    address: int
    size: int


def _checksums(pieces: Iterable[memoryview], first: int) -> list[int]:
    """Of pieces that begin the pages from `first` on."""
    return list(map(crc32, pieces, itertools.count(first + 1)))


class PageWriter:
    """Appends bytes, from any thread, after the first `pages` pages of a file. Later pages are dropped."""

    def __init__(self, path: Path, disk: DiskBudget, pages: int = 0) -> None:
        self.path = path
        self.pages = self._synced_pages = pages
        self._folder = path.parent
        self._disk = disk
        self._tail = b""
        self._lock = threading.Lock()
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        if os.fstat(self._file).st_size != pages * PAGE_SIZE:  # ext4 flushes a truncated file as it closes
            os.ftruncate(self._file, pages * PAGE_SIZE)
        disk.adopt(pages * PAGE_SIZE)

    @property
    def end(self) -> int:
        """The address of the next byte."""
        return self.pages * PAGE_PAYLOAD + len(self._tail)

    def append(self, data: bytes | memoryview) -> Extent:
        """If this raises, all that was appended before is still in place."""
        with self._lock:
            extent = Extent(self.end, len(data))
            self._disk.charge(len(data), self._folder)
            self._write(memoryview(data))
            return extent

    def seal(self) -> int:
        """Pads the last page and writes it out. Returns the number of pages."""
        with self._lock:
            padding = -len(self._tail) % PAGE_PAYLOAD
            self._disk.adopt(padding)
            self._write(memoryview(bytes(padding)))
            return self.pages

    @property
    def unsynced_bytes(self) -> int:
        return (self.pages - self._synced_pages) * PAGE_SIZE

    def sync(self) -> None:
        """Waits until the written pages would survive a power cut."""
        self._synced_pages = self.pages
        if self._disk.durable:
            with writing(self.path):
                os.fsync(self._file)

    def close(self) -> None:
        os.close(self._file)

    def _write(self, data: memoryview) -> None:
        while len(self._tail) + len(data) >= PAGE_PAYLOAD:
            step = _PAGES_AT_ONCE * PAGE_PAYLOAD - len(self._tail)
            payloads = memoryview(self._tail + data[:step])
            whole = len(payloads) // PAGE_PAYLOAD
            pieces = [payloads[index * PAGE_PAYLOAD :][:PAGE_PAYLOAD] for index in range(whole)]
            parts: list[bytes | memoryview] = []
            for payload, checksum in zip(pieces, _checksums(pieces, self.pages), strict=True):
                parts += payload, checksum.to_bytes(4, "little")
            write_at(self._file, self.path, b"".join(parts), self.pages * PAGE_SIZE)
            self.pages += whole
            self._tail = bytes(payloads[whole * PAGE_PAYLOAD :])
            data = data[step:]
        self._tail += data


def write_at(file: int, path: Path, data: bytes | memoryview, offset: int) -> None:
    """Writes all of `data` at an offset of an open file."""
    rest = memoryview(data)
    with writing(path):
        while rest:
            written = os.pwrite(file, rest, offset)
            rest, offset = rest[written:], offset + written


class PageReader:
    """Reads and checks the first `pages` pages of a file, from any thread. It maps and caches nothing."""

    def __init__(self, path: Path, pages: int) -> None:
        self.path = path
        self.pages = pages
        self.pages_read = 0
        try:
            self._file = path.open("rb", buffering=0)
        except FileNotFoundError:
            raise DamagedStoreError(path, "the file is missing") from None
        size = os.fstat(self._file.fileno()).st_size
        if size < pages * PAGE_SIZE:
            self.close()
            raise DamagedStoreError(path, f"it has {size:,} of its {pages * PAGE_SIZE:,} bytes")

    def read_pages(self, first: int, into: memoryview) -> None:
        """Fills `into` with whole pages. The payload of each comes first."""
        size = os.preadv(self._file.fileno(), [into], first * PAGE_SIZE) if first < self.pages else 0
        pages = [into[start : start + PAGE_SIZE] for start in range(0, size - size % PAGE_SIZE, PAGE_SIZE)]
        self.pages_read += len(pages)
        residues = _checksums(pages, first)
        if residues != [_RESIDUE] * (len(into) // PAGE_SIZE):
            sound = len(list(itertools.takewhile(_RESIDUE.__eq__, residues)))
            raise DamagedStoreError(self.path, f"page {first + sound} fails its checksum")

    def check_all(self, between: Callable[[], None]) -> None:
        """Raises at the first damaged page. `between` is called before each read."""
        buffer = memoryview(bytearray(_PAGES_AT_ONCE * PAGE_SIZE))
        for first in range(0, self.pages, _PAGES_AT_ONCE):
            between()
            self.read_pages(first, buffer[: (self.pages - first) * PAGE_SIZE])

    def pieces(self, extent: Extent) -> Iterator[memoryview]:
        """An extent's bytes, a page at a time. Each piece is valid until the next is asked for."""
        page = memoryview(bytearray(PAGE_SIZE))
        address, end = extent.address, extent.address + extent.size
        while address < end:
            number, start = divmod(address, PAGE_PAYLOAD)
            self.read_pages(number, page)
            size = min(PAGE_PAYLOAD - start, end - address)
            yield page[start : start + size]
            address += size

    def read(self, extent: Extent) -> bytearray:
        content, filled = bytearray(extent.size), 0
        for piece in self.pieces(extent):
            content[filled : filled + len(piece)] = piece
            filled += len(piece)
        return content

    def close(self) -> None:
        self._file.close()

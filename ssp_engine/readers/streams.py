"""A file's bytes: from a disk or a pipe, decompressed if need be, and decoded if they are not UTF-8."""

import io
import os
import select
import stat
import sys
import zlib
from collections.abc import Buffer, Callable
from importlib.util import find_spec
from typing import Any
lazy import bz2
lazy import gzip
lazy import lzma
lazy from compression import zstd

lazy from isal import igzip, isal_zlib

from ssp_engine.errors import InputError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import KIB, MIB
from ssp_engine.readers import remote
from ssp_engine.resources import Resources
from ssp_storage.checksums import crc32
from ssp_storage.disk import writing

STDIN = "-"
HEAD_BYTES = 4 * KIB
COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}
_POLL_SECONDS = 0.1


class RawFile(io.RawIOBase):
    """A file, an object or a pipe. Waiting on a pipe does not hold up a request to stop."""

    def __init__(self, path: str, check: Callable[[], None]) -> None:
        self._file: io.FileIO | remote.RemoteFile
        self.size: int | None
        if remote.is_url(path):
            self._file = remote.RemoteFile(path)
            self.size = self._file.size
        else:
            self._file = io.FileIO(sys.stdin.fileno(), closefd=False) if path == STDIN else io.FileIO(path)
            status = os.fstat(self._file.fileno())
            self.size = status.st_size if stat.S_ISREG(status.st_mode) and path != STDIN else None
        self.done = 0
        self.checksum = 0  # of a pipe, which has no other fingerprint
        self._check = check

    def readable(self) -> bool:
        return True

    def readinto(self, into: Buffer) -> int:
        self._check()
        while self.size is None and not _is_ready(self._file):
            self._check()
        size = self._file.readinto(into) or 0
        if self.size is None:
            self.checksum = crc32(memoryview(into)[:size], self.checksum)
        self.done += size
        return size

    def jump_to(self, offset: int) -> None:
        self.done = self._file.seek(offset)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def _is_ready(file: io.RawIOBase) -> bool:
    waiting = select.poll()
    waiting.register(file, select.POLLIN)
    return bool(waiting.poll(1000 * _POLL_SECONDS))


class Rejoined(io.RawIOBase):
    """Bytes that were read ahead, and then the rest of their stream."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = memoryview(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, into: Buffer) -> int:
        if not self._head:
            return int(self._rest.readinto(into))
        view = memoryview(into)
        size = min(len(view), len(self._head))
        view[:size], self._head = self._head[:size], self._head[size:]
        return size


class Recoded(io.RawIOBase):
    """Text in another encoding, as UTF-8."""

    def __init__(self, stream: Any, encoding: str) -> None:
        self._text = io.TextIOWrapper(io.BufferedReader(Rejoined(b"", stream)), encoding, newline="")
        self._ready = io.BytesIO()

    def readinto(self, into: Buffer) -> int:
        size = self._ready.readinto(into)
        if not size:
            self._ready = io.BytesIO(self._text.read(4 * KIB).encode())
        return size or self._ready.readinto(into)


def fill(stream: Any, view: memoryview) -> int:
    """Reads until the view is full or the stream ends."""
    filled = 0
    while filled < len(view) and (size := stream.readinto(view[filled:])):
        filled += size
    return filled


def _peek(stream: Any) -> tuple[bytes, Rejoined]:
    head = bytearray(HEAD_BYTES)
    del head[fill(stream, memoryview(head)) :]
    return bytes(head), Rejoined(bytes(head), stream)


class Stream(ExitStack):
    """One input file, opened. `head` is its first bytes after decompression, and `content` is all of them.

    With `stop`, lines of text end with the last whole row before that offset.
    """

    def __init__(self, path: str, resources: Resources, stop: int | None = None) -> None:
        super().__init__()
        self.path = path
        self.stop = stop
        self.origin = "standard input" if path == STDIN else path
        self.suffix = split_name(path)[1]
        self.compression: str | None = None
        self.errors: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error)
        self._resources = resources

    def __enter__(self) -> Stream:
        try:
            if remote.is_url(self.path):
                self.enter_context(self._resources.memory.reserve(remote.BUFFERS_COST, "reading an object"))
            self.raw = self.enter_context(RawFile(self.path, self._resources.control.check))
            self.head, self.content = _peek(self.raw)
            decompressed = self._decompressed()
            if decompressed is not None:
                self.head, self.content = _peek(self.enter_context(decompressed))
        except BaseException as error:
            self.close()
            if isinstance(error, self.errors):
                raise InputError(f"{self.origin}, line 1: {self.problem(error)}.") from error
            raise
        return self

    @property
    def fraction(self) -> float | None:
        return min(1, self.raw.done / self.raw.size) if self.raw.size else None

    def seekable(self) -> io.BufferedIOBase:
        """For formats that are read from their end. A pipe or an archive is first copied to the scratch."""
        if self.compression is None and self.raw.size is not None:
            raw = remote.RemoteFile(self.path) if remote.is_url(self.path) else io.FileIO(self.path)
            return self.enter_context(io.BufferedReader(raw))
        copy, disk = self._resources.scratch / "input-copy", self._resources.disk
        self.callback(copy.unlink, missing_ok=True)
        file = self.enter_context(copy.open("w+b"))
        piece = memoryview(bytearray(256 * KIB))
        with writing(copy):
            while size := fill(self.content, piece):
                disk.charge(size, copy.parent)
                self.callback(disk.refund, size)
                file.write(piece[:size])
            file.seek(0)
        return file

    def signature(self) -> list[int]:
        """Reads a pipe to its end, and gives its size and checksum."""
        waste = bytearray(256 * KIB)
        while self.raw.readinto(waste):
            pass
        return [self.raw.done, self.raw.checksum]

    def problem(self, error: BaseException) -> str:
        if self.compression is None:
            cause = getattr(error, "strerror", None) or error
            return f"it cannot be read ({cause}). Check its name and permissions"
        return f"the {self.compression} data is cut off or damaged ({error}). Copy or download the file again"

    def _decompressed(self) -> Any:
        if self.head.startswith(b"\x1f\x8b"):
            self._book("gzip", MIB)
            if find_spec("isal") is None:  # it has wheels for the usual processors only
                return gzip.open(io.BufferedReader(self.content, 64 * KIB))
            self.errors += (isal_zlib.error,)  # type: ignore[operator]
            return igzip.open(io.BufferedReader(self.content, 64 * KIB))  # type: ignore[no-untyped-call]
        if self.head.startswith(b"BZh") and self.head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
            self._book("bzip2", 5 * MIB)
            return bz2.open(self.content)
        if self.head.startswith(b"\xfd7zXZ\0"):
            self.errors += (lzma.LZMAError,)
            self._book("xz", self._window(lambda bits: lzma.LZMADecompressor(memlimit=(1 << bits) + MIB)))
            return lzma.open(self.content)  # type: ignore[call-overload]
        if self.head.startswith(b"\x28\xb5\x2f\xfd") or self.head[1:4] == b"\x2a\x4d\x18":
            self.errors += (zstd.ZstdError,)
            limit = zstd.DecompressionParameter.window_log_max
            window = self._window(lambda bits: zstd.ZstdDecompressor(options={limit: bits}))
            self._book("zstd", window)
            return zstd.open(self.content, options={limit: window.bit_length() - 1})
        return None

    def _window(self, decompressor: Callable[[int], Any]) -> int:
        """The memory that the file was compressed for: the least limit under which its start can be read."""
        for bits in range(23, 32):
            try:
                decompressor(bits).decompress(self.head, 1)
            except self.errors:
                continue
            return (1 << bits) + 2 * MIB
        return 8 * MIB  # it is damaged, as reading it will say

    def _book(self, compression: str, size: int) -> None:
        self.compression = compression
        self.enter_context(self._resources.memory.reserve(size, f"reading {compression} data"))


def split_name(path: str) -> tuple[str, str]:
    """The stem, and the lower-case suffix that comes before any for compression."""
    stem, suffix = os.path.splitext(os.path.basename(os.path.abspath(path)))
    if suffix.lower() in COMPRESSED_SUFFIXES:
        stem, suffix = os.path.splitext(stem)
    return stem, suffix.lower()

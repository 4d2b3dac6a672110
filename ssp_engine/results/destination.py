"""Where a listing goes: a file that is written whole or not at all, or a stream."""

import io
import math
import os
import re
import resource
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ssp_engine.errors import UsageError
from ssp_storage.disk import FREE_SPACE_MARGIN, DiskBudget
from ssp_storage.sealed import replacing

Target = str | os.PathLike[str] | IO[Any]

FORMAT_OF_EXTENSION = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".fimi": "fimi",
    ".dat": "fimi",
}
# CSV under one of these names would mislead whatever opens it.
OTHER_EXTENSIONS = frozenset(
    {".json", ".tsv", ".xlsx", ".xls", ".html", ".arrow", ".feather", ".gz", ".zst", ".bz2", ".xz", ".zip"}
)
# These name a descriptor that is open already. To replace the file behind one would undo a `>>`.
DESCRIPTOR_PATH = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+")
# To write into blocks that were set aside beforehand takes a quarter less time on ext4.
SET_ASIDE = 8 << 20
# Each setting aside may wait for the disk, so a large file takes this part of itself, or of the room left.
SET_ASIDE_PARTS = 4


def format_for(target: Target) -> str:
    """The format to use when none is asked for."""
    if not isinstance(target, str | os.PathLike):
        return "table" if target.isatty() else "csv"
    extension = Path(target).suffix.lower()
    if extension in OTHER_EXTENSIONS:
        raise UsageError(
            f"Results cannot be written as {extension}. End the name in .csv, .jsonl, .parquet or .fimi, "
            "or choose with --format."
        )
    return FORMAT_OF_EXTENSION.get(extension, "csv")


class Destination:
    """`folder` is given for a file of our making, which then stops short of filling the disk."""

    def __init__(self, file: IO[bytes], folder: Path | None = None, *, sets_aside: bool = False) -> None:
        self.file = file
        self.is_draft = folder is not None
        self._folder = folder
        self._disk = DiskBudget()
        self._set_aside_to = SET_ASIDE if sets_aside else math.inf

    def write(self, piece: bytes | memoryview) -> None:
        if self._folder is not None:
            self._disk.charge(len(piece), self._folder)
            if self._disk.used > self._set_aside_to:
                start = self.file.tell()
                size = max(SET_ASIDE, min(start, self._disk.room(self._folder)) // SET_ASIDE_PARTS)
                self._set_aside_to = start + size
                with suppress(OSError):  # writing will tell if it matters
                    os.posix_fallocate(self.file.fileno(), start, size)
        self.file.write(piece)

    def room(self) -> int | None:
        """The bytes that can be written. None for what is not a file on a disk."""
        try:
            descriptor = self.file.fileno()
        except OSError, AttributeError:
            return None
        if not isinstance(self.file, io.BufferedWriter | io.FileIO):  # a compressor has a descriptor too
            return None
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            return None
        disk = os.fstatvfs(descriptor)
        free = max(0, disk.f_bavail * disk.f_frsize - FREE_SPACE_MARGIN)
        largest, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
        return free if largest == resource.RLIM_INFINITY else min(free, largest)


@contextmanager
def opened(target: Target) -> Iterator[Destination]:
    if isinstance(target, str | os.PathLike):
        with _at_path(Path(target).expanduser()) as destination:
            yield destination
    else:
        file = _binary(target)
        yield Destination(file)
        file.flush()


def _is_stream(path: Path) -> bool:
    return bool(DESCRIPTOR_PATH.fullmatch(os.path.abspath(path))) or (path.exists() and not path.is_file())


def refuse_unwritable(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give the name of a file.")
    if _is_stream(path):
        return
    path = Path(os.path.realpath(path))
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write in. Make it, or give another path.")
    for needed in filter(Path.exists, (path.parent, path)):
        if not os.access(needed, os.W_OK):
            raise UsageError(f"{needed} may not be written. Change its permissions, or give another path.")


@contextmanager
def _at_path(path: Path) -> Iterator[Destination]:
    refuse_unwritable(path)
    if _is_stream(path):
        with path.open("ab") as file:
            yield Destination(file)
    else:
        with _whole_file(Path(os.path.realpath(path))) as destination:
            yield destination


def _binary(file: IO[Any]) -> IO[bytes]:
    if not isinstance(file, io.TextIOBase):
        return file
    if not hasattr(file, "buffer"):
        raise UsageError("Results are written as bytes. Give a path, or a binary file such as io.BytesIO().")
    file.flush()
    buffer: IO[bytes] = file.buffer
    return buffer


@contextmanager
def _whole_file(path: Path) -> Iterator[Destination]:
    with replacing(path) as file:
        with suppress(OSError):  # there may be no old file, or no permissions on this file system
            os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
        # Without it, ext4 sees to it that a power cut leaves the old file or the new, and not one of zeros.
        sets_aside = hasattr(os, "posix_fallocate") and not path.exists()
        yield Destination(file, path.parent, sets_aside=sets_aside)
        if sets_aside and file.tell():
            file.truncate()

"""Files that are named by a URL, such as s3://bucket/log.csv. fsspec finds and reads them."""

import io
import re
from collections.abc import Buffer, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ssp_engine.errors import InputError, UsageError
from ssp_engine.memory import MIB

# Large enough for a request's delay to be less than its transfer.
REQUEST_BYTES = 4 * MIB
# The bytes of one request, as they arrive and as they are joined, beside those of the one before.
BUFFERS_COST = 4 * REQUEST_BYTES
# Those, and s3fs with its client. Measured.
READING_COST = BUFFERS_COST + 64 * MIB
# What file systems call the field that changes with a file's content.
_VERSION_FIELDS = ("ETag", "etag", "mtime")


class Status(NamedTuple):
    size: int
    version: int | str


def is_url(name: str) -> bool:
    return "://" in name and bool(re.match(r"[a-z][a-z0-9+]+://", name))


def locate(url: str) -> tuple[Any, str]:
    """An fsspec file system, and the path within it. Its settings and credentials are fsspec's affair."""
    try:
        import fsspec
    except ImportError:
        raise UsageError(f"fsspec is needed for {url}. Run: pip install fsspec") from None
    try:
        filesystem, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise UsageError(f"{url} cannot be used: {error}.") from None
    return filesystem, path


@contextmanager
def as_os_errors() -> Iterator[None]:
    """Each storage service's library has errors of its own."""
    try:
        yield
    except OSError, MemoryError:
        raise
    except Exception as error:
        raise OSError(str(error) or type(error).__name__) from error


@contextmanager
def _finding(url: str) -> Iterator[tuple[Any, str]]:
    found = locate(url)
    try:
        with as_os_errors():
            yield found
    except FileNotFoundError:
        raise InputError(f"There is no file {url!r}. Check the name.") from None
    except OSError as error:
        raise InputError(f"{url} cannot be read ({error}). Check its name and the credentials.") from error


def files_named(url: str, is_data: Callable[[str], bool]) -> list[str]:
    """The URLs of a file, of those in a folder that `is_data` accepts, or of those that a pattern finds."""
    files = []
    with _finding(url) as (filesystem, path):
        filesystem.invalidate_cache()
        for match, info in sorted(filesystem.glob(path, detail=True).items()):
            found = filesystem.find(match) if info["type"] == "directory" else [match]
            files += [each for each in found if all(map(is_data, each.removeprefix(match).split("/")))]
        if not files:
            raise FileNotFoundError
        return [filesystem.unstrip_protocol(file) for file in files]


def status_of(url: str) -> Status:
    with _finding(url) as (filesystem, path):
        info = filesystem.info(path)
    return Status(info["size"], next((str(info[name]) for name in _VERSION_FIELDS if name in info), ""))


class RemoteFile(io.RawIOBase):
    """Reads ahead by one request."""

    def __init__(self, url: str) -> None:
        filesystem, path = locate(url)
        with as_os_errors():
            self._file = filesystem.open(path, "rb", block_size=REQUEST_BYTES, cache_type="readahead")
            self.size: int = self._file.size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, into: Buffer) -> int:
        with as_os_errors():
            return int(self._file.readinto(into))

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()

"""The exchange: a shared folder, or one on object storage, through which workers hand blocks to each other.

It holds *bundles*. A bundle is some streams of blocks in one file, and an index in another. It is written
once, under a name of its own, and nobody hears that name before it is whole. So a task that runs twice, or
dies halfway, spoils nothing.
"""

import os
import threading
from array import array
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import accumulate, islice
from typing import Any, Self

import msgpack

from ssp_engine.errors import DamagedStoreError, SspError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import KIB, MIB, MemoryManager
from ssp_engine.readers import remote
from ssp_storage.block_file import BLOCK_BYTES
from ssp_storage.blocks import Blocks
from ssp_storage.checksums import crc32

REQUESTS_AT_ONCE = 16
_MARKER = "in-use"
_UPLOAD_BYTES = 5 * MIB  # the least part that S3 takes
_UPLOAD_COPIES = 4  # of a part, between the file's buffer and the socket
_FOLDER_READ_BYTES = 256 * KIB
_WINDOWS = 2  # threads ask for neighbouring blocks a little out of order


class ClusterError(SspError):
    """The cluster is not set up for the run, or a part of it has failed. The work so far is sound."""


class Exchange:
    def __init__(self, url: str) -> None:
        self.url = url
        self.filesystem, self._folder = remote.locate(url)
        self.is_remote = not getattr(self.filesystem, "local_file", False)
        self.read_bytes = self.written_bytes = 0

    def path_of(self, name: str) -> str:
        return f"{self._folder}/{name}"

    @contextmanager
    def using(self) -> Iterator[None]:
        try:
            with remote.as_os_errors():
                yield
        except OSError as error:
            raise ClusterError(
                f"The exchange {self.url} cannot be used ({error}). Check its name, room and permissions."
            ) from error

    def mark(self) -> str | None:
        """What tells this exchange from an earlier one in the same place. None if there is none."""
        with self.using(), suppress(FileNotFoundError, PermissionError):
            return bytes(self.filesystem.cat_file(self.path_of(_MARKER), start=0)).hex()
        return None

    def open(self) -> str:
        """Makes the exchange if need be, and returns its mark."""
        if found := self.mark():
            return found
        mark = os.urandom(8)
        with self.using():
            if not self.is_remote:  # on object storage this would make a bucket of a misspelt name
                self.filesystem.makedirs(self._folder, exist_ok=True)
            self.filesystem.pipe_file(self.path_of(_MARKER), mark)
        return mark.hex()

    def remove(self) -> None:
        with self.using(), suppress(FileNotFoundError):
            self.filesystem.rm_file(self.path_of(_MARKER))
            self.filesystem.rm(self._folder, recursive=True)

    def discard(self, name: str) -> None:
        with self.using():
            self.filesystem.rm([self.path_of(name), self.path_of(f"{name}.index")])

    def read(self, name: str, start: int = 0, end: int | None = None) -> bytes:
        """Always as a range, which saves s3fs asking for the size first."""
        with self._reading(name):
            content: bytes = self.filesystem.cat_file(self.path_of(name), start=start, end=end)
        self.read_bytes += len(content)
        return content

    def read_into(self, name: str, start: int, into: memoryview) -> None:
        """Only from a folder. It saves a copy of the coded rows in each pass over them."""
        with self._reading(name), open(self.path_of(name), "rb", buffering=0) as file:
            size = os.preadv(file.fileno(), [into], start)
        self.read_bytes += size

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        with self.using(), suppress(FileNotFoundError):
            yield
            return
        raise DamagedStoreError(self.url, f"{name} is missing from the exchange")


class BundleWriter(ExitStack):
    """Any thread may append. The bundle is whole once `finish` has given its name."""

    def __init__(self, exchange: Exchange, memory: MemoryManager, kind: str) -> None:
        super().__init__()
        self._exchange = exchange
        self._name = f"{kind}-{os.urandom(8).hex()}"
        self.size = 0
        self._lock = threading.Lock()
        self._sizes, self._checksums, self._stream_starts = array("I"), array("I"), array("I", [0])
        self.enter_context(memory.reserve(_UPLOAD_COPIES * _UPLOAD_BYTES * exchange.is_remote, "uploading"))
        with exchange.using():
            path = exchange.path_of(self._name)
            self._file = exchange.filesystem.open(path, "wb", block_size=_UPLOAD_BYTES)
        self.callback(self._close_file)

    def append(self, block: bytes | memoryview) -> None:
        checksum = crc32(block)
        with self._lock, self._exchange.using():
            self._file.write(block)
            self._sizes.append(len(block))
            self._checksums.append(checksum)
            self.size += len(block)
            self._exchange.written_bytes += len(block)

    def extend(self, content: Any) -> None:
        """Appends a buffer that may be cut anywhere."""
        view = memoryview(content).cast("B")
        for start in range(0, len(view), BLOCK_BYTES):
            self.append(view[start : start + BLOCK_BYTES])

    def end_stream(self) -> None:
        self._stream_starts.append(len(self._sizes))

    def add_stream(self, blocks: Iterable[bytes | memoryview]) -> None:
        for block in blocks:
            self.append(block)
        self.end_stream()

    def add_buffers(self, *contents: Any) -> None:
        """A stream for each."""
        for content in contents:
            self.extend(content)
            self.end_stream()

    def finish(self, notes: Any = None) -> str:
        """The notes are plain values, which come back as `Bundle.notes`."""
        columns = [bytes(column) for column in (self._sizes, self._checksums, self._stream_starts)]
        index = msgpack.packb([columns, notes])
        with self._exchange.using():
            self._file.close()
            path = self._exchange.path_of(f"{self._name}.index")
            self._exchange.filesystem.pipe_file(path, _checksum_of(index) + index)
        return self._name

    def _close_file(self) -> None:
        with suppress(ClusterError), self._exchange.using():  # what went wrong before is the news
            self._file.close()


def _checksum_of(index: bytes) -> bytes:
    return crc32(index).to_bytes(4, "little")


def _window_bytes(exchange: Exchange, memory: MemoryManager) -> int:
    return min(remote.REQUEST_BYTES if exchange.is_remote else _FOLDER_READ_BYTES, memory.capacity // 64)


class Bundle(ExitStack):
    """Has its index once it is made, and the memory to read its blocks once it is entered."""

    def __init__(self, exchange: Exchange, memory: MemoryManager, name: str) -> None:
        super().__init__()
        self._exchange = exchange
        self._memory = memory
        self._name = name
        index = exchange.read(f"{name}.index")
        if index[:4] != _checksum_of(index[4:]):
            raise self._damage()
        columns, self.notes = msgpack.unpackb(index[4:])
        self.sizes, self._checksums, self._stream_starts = (array("I", column) for column in columns)
        self._offsets = array("Q", accumulate(self.sizes, initial=0))
        self._lock = threading.Lock()
        self._windows: deque[tuple[range, bytes]] = deque(maxlen=_WINDOWS)
        self._window_bytes = min(_window_bytes(exchange, memory), self._offsets[-1])

    def __enter__(self) -> Self:
        # A window that is on its way is there twice.
        self.enter_context(self._memory.reserve((_WINDOWS + 2) * self._window_bytes, "reading the exchange"))
        self.callback(self._windows.clear)
        return self

    def fetch_if_small(self, streams: range, most: int) -> Self:
        first, stop = self._stream_starts[streams.start], self._stream_starts[streams.stop]
        if 0 < self._offsets[stop] - self._offsets[first] <= most:
            self._fetch(first, stop)
        return self

    def stream(self, number: int, *, read_on_to: int = 0) -> BundleBlocks:
        """If the streams before `read_on_to` are wanted next, one request may serve several."""
        starts = self._stream_starts
        blocks = range(starts[number], starts[number + 1])
        return BundleBlocks(self, blocks, max(blocks.stop, starts[read_on_to]))

    def block(self, index: int, limit: int) -> memoryview:
        """Reads ahead, but not as far as block `limit`."""
        with self._lock:
            held, content = next((w for w in self._windows if index in w[0]), None) or self._fetch(
                index, limit
            )
        start = self._offsets[index] - self._offsets[held.start]
        return self._checked(index, memoryview(content)[start : start + self.sizes[index]])

    def read_block(self, index: int, limit: int, into: memoryview) -> None:
        if self._exchange.is_remote:
            into[:] = self.block(index, limit)
        else:
            self._exchange.read_into(self._name, self._offsets[index], into)
            self._checked(index, into)

    def _checked(self, index: int, block: memoryview) -> memoryview:
        if crc32(block) != self._checksums[index]:
            raise self._damage()
        return block

    def _fetch(self, first: int, limit: int) -> tuple[range, bytes]:
        offsets, stop = self._offsets, first + 1
        while stop < limit and offsets[stop + 1] - offsets[first] <= self._window_bytes:
            stop += 1
        self._windows.append(
            (range(first, stop), self._exchange.read(self._name, offsets[first], offsets[stop]))
        )
        return self._windows[-1]

    def _damage(self) -> DamagedStoreError:
        return DamagedStoreError(self._exchange.url, f"{self._name} in the exchange fails its checksum")


class BundleBlocks:
    """Some neighbouring blocks of a bundle, as `Blocks`."""

    def __init__(self, bundle: Bundle, numbers: range, limit: int) -> None:
        self._bundle = bundle
        self._numbers = numbers
        self._limit = limit
        self.block_sizes = bundle.sizes[numbers.start : numbers.stop]

    def __iter__(self) -> Iterator[memoryview]:
        return (self._bundle.block(number, self._limit) for number in self._numbers)

    def read_block(self, index: int, into: memoryview) -> None:
        self._bundle.read_block(self._numbers[index], self._limit, into)

    def share(self, index: int, shares: int) -> BundleBlocks:
        size = len(self._numbers)
        numbers = self._numbers[size * index // shares : size * (index + 1) // shares]
        return BundleBlocks(self._bundle, numbers, numbers.stop)

    def read_all(self, into: Any) -> None:
        """Fills the start of a buffer with all the blocks."""
        rest = memoryview(into).cast("B")
        for block in self:
            rest[: len(block)], rest = block, rest[len(block) :]

    def to_array(self, kind: str) -> array[int]:
        values = array(kind, [0]) * (sum(self.block_sizes) // array(kind).itemsize)
        self.read_all(values)
        return values


def open_in_turn(
    exchange: Exchange, memory: MemoryManager, names: list[str], streams: range
) -> Generator[Bundle]:
    """For taking a few streams from each of many bundles, where waiting for requests is the main cost."""
    small = _window_bytes(exchange, memory) // 8

    def prepare(name: str) -> Bundle:
        return Bundle(exchange, memory, name).fetch_if_small(streams, small)

    with (
        memory.reserve(2 * small * REQUESTS_AT_ONCE, "reading the exchange"),
        ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
    ):
        requests = (pool.submit(prepare, name) for name in names)
        ahead = deque(islice(requests, REQUESTS_AT_ONCE))
        while ahead:
            with ahead.popleft().result() as bundle:
                ahead.extend(islice(requests, 1))
                yield bundle


def blocks_of(blocks: Blocks) -> Iterator[memoryview]:
    for index, size in enumerate(blocks.block_sizes):
        block = memoryview(bytearray(size))
        blocks.read_block(index, block)
        yield block

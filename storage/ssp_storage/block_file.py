"""An append-only file of blocks, which outlives the process that wrote it.

Each block follows its size and its CRC-32. The checksums are compared only when a file is taken up
again, which is the one time that its bytes may have been left half written.
"""

import os
import struct
import threading
import weakref
from array import array
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from ssp_storage.checksums import crc32
from ssp_storage.disk import DiskBudget, writing
from ssp_storage.errors import DamagedStoreError
from ssp_storage.pages import write_at

BLOCK_BYTES = 256 * 1024
_HEADER = struct.Struct("<II")


class BlockFile:
    """A `Blocks` that any thread may append to. The first block that goes to the disk makes the file."""

    def __init__(self, folder: Path, name: str, disk: DiskBudget) -> None:
        self._folder, self._name = folder, name
        self.size = 0
        self.block_sizes = array("I")
        self._offsets = array("Q")
        self._spared: dict[int, bytes] = {}
        self._charged = 0
        self._disk = disk
        self._lock = threading.Lock()
        self._file: int | None = None

    @cached_property
    def path(self) -> Path:
        return self._folder / self._name

    def take_up(self, size: int, check: Callable[[], None]) -> None:
        """Adopts the first `size` bytes of the file, and drops the rest. `check` is called for each block."""
        while self.size < size:
            check()
            header = os.pread(self._open(), _HEADER.size, self.size).ljust(_HEADER.size, b"\0")
            length, checksum = _HEADER.unpack(header)
            if not 0 < length <= size - self.size or checksum != self._checksum_of_next(length):
                raise DamagedStoreError(self.path, f"block {len(self.block_sizes)} fails its checksum")
            self._disk.adopt(_HEADER.size + length)
            self._charged += _HEADER.size + length
            self._list(length)
        if self.path.exists():
            os.ftruncate(self._open(), self.size)

    def append(self, block: bytes | memoryview) -> None:
        if self._disk.spare(_HEADER.size + len(block)):
            with self._lock:
                self._spared[len(self.block_sizes)] = bytes(block)
                self._list(len(block))
            return
        if self._file is None:
            with writing(self._folder):
                self._folder.mkdir(exist_ok=True)
        header = _HEADER.pack(len(block), crc32(block))
        self._disk.charge(len(header) + len(block), self._folder)
        with self._lock:
            self._charged += len(header) + len(block)
            file, start = self._open(), self.size
            self._list(len(block))
        write_at(file, self.path, header, start)
        write_at(file, self.path, block, start + len(header))

    def extend(self, content: memoryview) -> None:
        """Appends bytes that may be cut anywhere, for `read_all` to join again."""
        for start in range(0, len(content), BLOCK_BYTES):
            self.append(content[start : start + BLOCK_BYTES])

    def read_block(self, index: int, into: memoryview) -> None:
        if index in self._spared:
            into[:] = self._spared[index]
        elif os.preadv(self._open(), [into], self._offsets[index]) != self.block_sizes[index]:
            raise DamagedStoreError(self.path, f"block {index} is cut off")

    def read_all(self, into: memoryview, first: int = 0) -> int:
        """Fills `into` with whole blocks, from block `first` on. Returns the index of the next one."""
        while into:
            self.read_block(first, into[: self.block_sizes[first]])
            into = into[self.block_sizes[first] :]
            first += 1
        return first

    def blocks(self) -> Iterator[bytes]:
        for index, size in enumerate(self.block_sizes):
            block = bytearray(size)
            self.read_block(index, memoryview(block))
            yield bytes(block)

    def close(self) -> None:
        self._spared.clear()
        if self._file is not None:
            self._close()
            self._file = None

    def clear(self) -> None:
        """Removes the file. Later appends start a new one."""
        is_on_disk = self._charged or self._file is not None
        self.close()
        if is_on_disk:
            self.path.unlink(missing_ok=True)
            self._disk.refund(self._charged)
        self.size = self._charged = 0
        del self.block_sizes[:], self._offsets[:]

    def _open(self) -> int:
        if self._file is None:
            self._file = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
            self._close = weakref.finalize(self, os.close, self._file)
        return self._file

    def _list(self, length: int) -> None:
        self._offsets.append(self.size + _HEADER.size)
        self.block_sizes.append(length)
        self.size += _HEADER.size + length

    def _checksum_of_next(self, length: int) -> int:
        checksum, start = 0, self.size + _HEADER.size
        for done in range(0, length, BLOCK_BYTES):
            piece = os.pread(self._open(), min(BLOCK_BYTES, length - done), start + done)
            checksum = crc32(piece, checksum)
        return checksum

"""Spilled blocks in a disposable LMDB environment, with its resident pages kept within a fixed cost."""

import shutil
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ssp_storage.disk import MIB, DiskBudget, limit_behind_failure
from ssp_storage.errors import SspError

if TYPE_CHECKING:
    import lmdb

# Eight LMDB pages less their header: wastes nothing, and values of one size reuse each other's space.
VALUE_BYTES = 8 * 4096 - 16
# LMDB holds a transaction's pages on the heap until it commits.
COMMIT_BYTES = 1 * MIB
# Mapped pages count as resident, so the map is dropped once the process has grown by this much.
UNMAP_BYTES = 1 * MIB
# Those two, the library, and the 2 to 6 MiB that the system may map for a single read.
RESIDENT_COST = 10 * MIB

_KEY = struct.Struct(">QIH")  # owner, block, part: big-endian, so that keys sort as numbers

BlockId = tuple[int, int]  # an owner, and the block's index within it


def _parts(block: BlockId, size: int) -> Iterator[tuple[bytes, slice]]:
    for part, start in enumerate(range(0, size, VALUE_BYTES)):
        yield _KEY.pack(*block, part), slice(start, start + VALUE_BYTES)


class SpillFile:
    """Not safe for threads: its owner holds a lock. Nothing is created before the first write."""

    def __init__(self, folder: Path, disk: DiskBudget, resident_size: Callable[[], int]) -> None:
        self.folder = folder
        self.written_bytes = 0
        self._disk = disk
        self._resident_size = resident_size
        self._environment: lmdb.Environment | None = None
        self._map_size = 16 * MIB  # counts against `ulimit -v`, so it starts small
        self._resident_when_unmapped = 0
        self._live_bytes = 0
        self._charged_bytes = 0

    def write(self, blocks: Iterable[tuple[BlockId, memoryview]]) -> None:
        pending: list[tuple[bytes, memoryview | None]] = []
        size = 0
        for block, data in blocks:
            self._book(len(data))
            for key, part in _parts(block, len(data)):
                pending.append((key, data[part]))
                size += len(data[part]) + 4096  # each value also dirties a page of the index
                if size >= COMMIT_BYTES:
                    self._commit(pending)
                    pending, size = [], 0
        self._commit(pending)

    def read(self, block: BlockId, into: memoryview) -> None:
        for key, part in _parts(block, len(into)):
            with self._open().begin(buffers=True) as transaction:
                into[part] = transaction.get(key, b"")
            self._unmap_if_grown()

    def delete(self, blocks: Iterable[tuple[BlockId, int]]) -> None:
        """Frees blocks, given with their sizes, for later writes to reuse."""
        pending: list[tuple[bytes, memoryview | None]] = []
        for block, size in blocks:
            self._live_bytes -= size
            pending += [(key, None) for key, _ in _parts(block, size)]
        for key in pending:
            self._commit([key])

    def close(self) -> None:
        if self._environment is not None:
            self._environment.close()
            self._environment = None
            shutil.rmtree(self.folder, ignore_errors=True)
        self._disk.refund(self._charged_bytes)
        self._charged_bytes = self._live_bytes = 0

    def _book(self, size: int) -> None:
        growth = self._live_bytes + size - self._charged_bytes
        if growth > 0:
            self._disk.charge(growth, self.folder.parent)
            self._charged_bytes += growth
        self._live_bytes += size
        self.written_bytes += size

    def _open(self) -> "lmdb.Environment":
        if self._environment is None:
            import lmdb

            shutil.rmtree(self.folder, ignore_errors=True)
            self._environment = lmdb.open(
                str(self.folder),
                map_size=self._map_size,
                sync=False,
                lock=False,
                meminit=False,
                lib_version=0,
            )
            self._resident_when_unmapped = self._resident_size()
        return self._environment

    def _commit(self, changes: list[tuple[bytes, memoryview | None]]) -> None:
        """Puts each value, or deletes the key of a None, in one transaction."""
        import lmdb

        try:
            while changes:
                try:
                    with self._open().begin(write=True) as transaction:
                        for key, value in changes:
                            _ = transaction.delete(key) if value is None else transaction.put(key, value)
                    return self._unmap_if_grown()
                except lmdb.MapFullError:
                    self._map_size += self._map_size // (2 * MIB) * MIB
                    self._open().set_mapsize(self._map_size)
        except lmdb.Error as error:
            raise limit_behind_failure(self.folder) or SspError(
                f"Spilling to {self.folder} failed ({error}). Give --scratch a folder on a local disk, "
                "and raise any limit on address space (ulimit -v), which the spill file counts against."
            ) from error
        return None

    def _unmap_if_grown(self) -> None:
        resident = self._resident_size()
        if resident - self._resident_when_unmapped > UNMAP_BYTES:
            self._open().set_mapsize(self._map_size)
            resident = self._resident_when_unmapped = self._resident_size()
        self._resident_when_unmapped = min(resident, self._resident_when_unmapped)

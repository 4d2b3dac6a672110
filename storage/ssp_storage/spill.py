"""Spilled blocks in an LMDB environment of their own, with its resident pages kept within a fixed cost."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

lazy import lmdb
lazy import psutil

from ssp_storage.disk import MIB, DiskBudget, limit_behind_failure
from ssp_storage.errors import DamagedStoreError, SspError
from ssp_storage.sealed import read_document, write_document

LMDB_PAGE = 4096
# Whole LMDB pages less their header: wastes nothing, and values of one size reuse each other's space.
VALUE_BYTES = 32 * LMDB_PAGE - 16
# LMDB holds a transaction's pages on the heap until it commits.
COMMIT_BYTES = 1 * MIB
# Mapped pages count as resident, so the map is dropped once the process has grown by this much.
UNMAP_BYTES = 1 * MIB
# Deleting a value maps its first page, and the pages around that.
DELETES_PER_COMMIT = 8
# Those, the library, and the 2 to 6 MiB that the system may map for a single read.
RESIDENT_COST = 10 * MIB

NOTE_NAME = "kept"

Change = tuple[bytes, memoryview | None]  # a key, and its value or None to delete it


def _parts(ticket: int, size: int) -> Iterator[tuple[bytes, slice]]:
    """A block's values have the keys from its ticket on. Those only ascend, so a write touches few pages."""
    for key, start in enumerate(range(0, size, VALUE_BYTES), ticket):
        yield key.to_bytes(8, "big"), slice(start, start + VALUE_BYTES)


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
        self._file_size = 0
        self._next_key = 0

    def write(self, blocks: Iterable[memoryview]) -> list[int]:
        """Returns a ticket for each block."""
        tickets, size = [], 0
        pending: list[Change] = []
        for block in blocks:
            self.written_bytes += len(block)
            tickets.append(self._next_key)
            for key, part in _parts(tickets[-1], len(block)):
                pending.append((key, block[part]))
                self._next_key += 1
                size += len(block[part]) + LMDB_PAGE  # a value takes whole pages
                if size >= COMMIT_BYTES:
                    self._commit_within_limit(pending, size)
                    pending, size = [], 0
        if pending:
            self._commit_within_limit(pending, size)
        return tickets

    def read(self, ticket: int, into: memoryview) -> None:
        for key, part in _parts(ticket, len(into)):
            try:
                with self._open().begin(buffers=True) as transaction:
                    into[part] = transaction.get(key, b"")
            except (lmdb.Error, ValueError) as error:
                raise DamagedStoreError(self.folder, "a spilled block is missing") from error
            self._unmap_if_grown()

    def delete(self, blocks: Iterable[tuple[int, int]]) -> None:
        """Frees blocks, given as tickets and sizes, for later writes to reuse."""
        keys = (key for ticket, size in blocks for key, _ in _parts(ticket, size))
        while some := list(islice(keys, DELETES_PER_COMMIT)):
            self._commit([(key, None) for key in some])

    @property
    def is_open(self) -> bool:
        return self._environment is not None

    def keep(self, note: dict[str, Any]) -> None:
        """Lets a later process take up what has been written, and the note."""
        write_document(
            self.folder / NOTE_NAME,
            {"boot": psutil.boot_time(), "size": self._file_size, "next_key": self._next_key, "note": note},
        )

    def take_up(self) -> dict[str, Any] | None:
        """Opens the file that an earlier process kept, and returns its note.

        The file is never synced, so it is trusted only until the machine restarts.
        """
        with suppress(FileNotFoundError, DamagedStoreError):
            kept = read_document(self.folder / NOTE_NAME)
            size = (self.folder / "data.mdb").stat().st_size
            if not self.is_open and abs(kept["boot"] - psutil.boot_time()) < 2 and size >= kept["size"]:
                self._map_size += size // MIB * MIB
                self._file_size, self._next_key = size, kept["next_key"]
                self._disk.adopt(size)
                with suppress(lmdb.Error):
                    self._open(afresh=False)
                    return dict(kept["note"])
                self.close()
        return None

    def close(self, *, leave_kept: bool = False) -> None:
        """Removes the file, unless it has been kept and is to be left."""
        if self._environment is not None:
            self._environment.close()
            self._environment = None
        if not (leave_kept and (self.folder / NOTE_NAME).exists()):
            shutil.rmtree(self.folder, ignore_errors=True)
        self._disk.refund(self._file_size)
        self._file_size = 0

    def _commit_within_limit(self, changes: list[Change], size: int) -> None:
        """Asks for all that the file might grow by, and keeps what it did grow by."""
        self._disk.charge(size, self.folder.parent)
        try:
            self._commit(changes)
            grown = (self._open().info()["last_pgno"] + 1) * self._open().stat()["psize"] - self._file_size
            self._disk.adopt(grown)
            self._file_size += grown
        finally:
            self._disk.refund(size)

    def _open(self, *, afresh: bool = True) -> lmdb.Environment:
        if self._environment is None:
            if afresh:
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

    def _commit(self, changes: list[Change]) -> None:
        try:
            while not self._fits_the_map(changes):
                self._map_size += self._map_size // (2 * MIB) * MIB
                self._open().set_mapsize(self._map_size)
        except lmdb.Error as error:
            raise limit_behind_failure(self.folder) or SspError(
                f"Spilling to {self.folder} failed ({error}). Give --scratch a folder on a local disk, "
                "and raise any limit on address space (ulimit -v), which the spill file counts against."
            ) from error
        self._unmap_if_grown()

    def _fits_the_map(self, changes: list[Change]) -> bool:
        """Makes all the changes in one transaction, or none."""
        try:
            with self._open().begin(write=True) as transaction:
                for key, value in changes:
                    if value is None:
                        transaction.delete(key)
                    else:
                        transaction.put(key, value)
        except lmdb.MapFullError:
            return False
        return True

    def _unmap_if_grown(self) -> None:
        resident = self._resident_size()
        if resident - self._resident_when_unmapped > UNMAP_BYTES:
            self._open().set_mapsize(self._map_size)
            resident = self._resident_when_unmapped = self._resident_size()
        self._resident_when_unmapped = min(resident, self._resident_when_unmapped)

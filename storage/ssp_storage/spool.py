"""Spools: growing runs of blocks that stay in memory until they are told to spill."""

import itertools
import mmap
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ssp_storage.blocks import in_whole_pages
from ssp_storage.checksums import crc32
from ssp_storage.errors import DamagedStoreError
from ssp_storage.spill import RESIDENT_COST, VALUE_BYTES, SpillFile

# Blocks are closed at this size. Whole LMDB values, and few enough bytes to read into a small buffer.
BLOCK_BYTES = 2 * VALUE_BYTES


class SpoolArea:
    """The spools that share a spill file.

    `book` is told of every change in resident bytes, ahead of any growth. To make room it may spill
    spools of this area.
    """

    def __init__(self, file: SpillFile, book: Callable[[int], None]) -> None:
        self.file = file
        self.resident_bytes = 0
        self._book = book
        self.lock = threading.RLock()

    def book(self, change: int) -> None:
        if change:
            self._book(change)
            self.resident_bytes += change

    @contextmanager
    def lending(self) -> Iterator[None]:
        """For a step that fills no spool: while none has anything, the spill file's memory is not needed."""
        lent = 0 if self.resident_bytes or self.file.is_open else RESIDENT_COST
        self._book(-lent)
        try:
            yield
        finally:
            self._book(lent)

    def spool(self) -> Spool:
        return Spool(self)

    def spill(self, spools: Iterable[Spool], wanted: int) -> int:
        """Spills the spools, in the order given, until `wanted` bytes are free. Returns how many are."""
        with self.lock:
            chosen, freed = [], 0
            for spool, index in ((each, index) for each in spools for index in each.resident):
                if freed >= wanted:
                    break
                chosen.append((spool, index))
                freed += in_whole_pages(spool.block_sizes[index])
            tickets = self.file.write(spool.resident_block(index) for spool, index in chosen)
            for (spool, index), ticket in zip(chosen, tickets, strict=True):
                spool.tickets[index] = ticket
                spool.checksums[index] = crc32(spool.resident_block(index))
                del spool.resident[index]
                spool.resident_bytes -= in_whole_pages(spool.block_sizes[index])
            self.book(-freed)
            return freed

    def keep(self, spools: Sequence[Spool], note: dict[str, Any]) -> None:
        """Spills the spools whole, so that a later process can take them up as they are now."""
        with self.lock:
            self.spill(spools, self.resident_bytes)
            listed = [[bytes(column) for column in each.columns()] for each in spools]
            self.file.keep({"spools": listed, "note": note})

    def take_up(self) -> tuple[list[Spool], dict[str, Any]] | None:
        """The spools that were kept last, and their note. It must come before any other spool spills."""
        if (kept := self.file.take_up()) is None:
            return None
        spools = [Spool(self) for _ in kept["spools"]]
        for spool, saved in zip(spools, kept["spools"], strict=True):
            for column, content in zip(spool.columns(), saved, strict=True):
                column.frombytes(content)
            spool.size, spool.inherited = sum(spool.block_sizes), len(spool.block_sizes)
        return spools, kept["note"]

    def scatter(self, data: memoryview, ends: Sequence[int], spools: Sequence[Spool]) -> None:
        """Appends the slice of `data` that stops at `ends[i]` to `spools[i]`."""
        with self.lock:
            for spool, (start, end) in zip(spools, itertools.pairwise([0, *ends]), strict=True):
                if end > start:
                    spool.append(data[start:end])


class Spool:
    """A `Blocks` that grows. An appended piece is never split between two blocks."""

    def __init__(self, area: SpoolArea) -> None:
        self._area = area
        self.size = 0
        self.block_sizes = array("I")
        self.tickets = array("Q")  # like the checksums, set when a block spills
        self.checksums = array("I")
        self.inherited = 0  # the blocks that an earlier process wrote. Only those are checked
        # Each block is a mapping of its own: its untouched end costs nothing, and dropping it frees it all.
        self.resident: dict[int, mmap.mmap] = {}
        self.resident_bytes = 0

    def columns(self) -> tuple[array[int], ...]:
        """What is known of each block."""
        return self.block_sizes, self.tickets, self.checksums

    def append(self, piece: memoryview) -> None:
        with self._area.lock:
            last = len(self.block_sizes) - 1
            fits = last in self.resident and self.block_sizes[last] + len(piece) <= len(self.resident[last])
            start = self.block_sizes[last] if fits else 0
            grown = in_whole_pages(start + len(piece)) - in_whole_pages(start)
            self._area.book(grown)
            if fits and last not in self.resident:  # making room has just spilled that block
                self._area.book(in_whole_pages(len(piece)) - grown)
                fits, start, grown = False, 0, in_whole_pages(len(piece))
            if not fits:
                last += 1
                capacity = max(grown, mmap.PAGESIZE, min(BLOCK_BYTES, 8 * (self.resident_bytes + len(piece))))
                self.resident[last] = mmap.mmap(-1, capacity, flags=mmap.MAP_PRIVATE)
                for column in self.columns():
                    column.append(0)
            self.resident[last][start : start + len(piece)] = piece
            self.block_sizes[last] += len(piece)
            self.size += len(piece)
            self.resident_bytes += grown

    def resident_block(self, index: int) -> memoryview:
        return memoryview(self.resident[index])[: self.block_sizes[index]]

    def read_block(self, index: int, into: memoryview) -> None:
        with self._area.lock:
            if index in self.resident:
                into[:] = self.resident_block(index)
            else:
                self._area.file.read(self.tickets[index], into)
        if index < self.inherited and crc32(into) != self.checksums[index]:
            raise DamagedStoreError(self._area.file.folder, "a spilled block fails its checksum")

    def clear(self, *, reuse_disk: bool = False) -> None:
        """Ends the spool's life. Its spilled blocks stay until the file closes, unless `reuse_disk`."""
        with self._area.lock:
            if reuse_disk:
                blocks = enumerate(self.block_sizes)
                self._area.file.delete(
                    (self.tickets[i], size) for i, size in blocks if i not in self.resident
                )
            self.resident = {}
            self._area.book(-self.resident_bytes)
            self.size = self.resident_bytes = self.inherited = 0
            for column in self.columns():
                del column[:]

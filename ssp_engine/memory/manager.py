"""The memory manager: everything that grows reserves here first, and measuring keeps the books honest."""

import mmap
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import Self

from ssp_engine.errors import MemoryBudgetError
from ssp_engine.memory import machine
from ssp_storage.blocks import in_whole_pages

KIB = 1 << 10
MIB = 1 << 20

# For what nobody reserves: modules imported later, thread stacks, and small Python objects.
MARGIN = 5 * MIB
# Below this much free memory the machine is under pressure, and the manager makes do with less.
PRESSURE_FLOOR = 64 * MIB
# Pressure never takes the working room below this, so that a run always goes on.
PRESSURE_MIN_ROOM = 48 * MIB
HUGE_PAGE = 2 * MIB
MADV_POPULATE_WRITE = 23  # Linux's, which the mmap module does not name
# A smaller buffer comes from the heap, since a mapping would cost more than all the work in it.
SMALLEST_MAPPING = 96 * KIB
# Before a buffer of this size goes, the books are corrected, so that its peak is seen.
NOTICEABLE = 512 * KIB
# A measurement stands for this long, in which what nobody reserved grows by less than the margin.
FRESH_SECONDS = 0.002
_NO_BYTES = memoryview(b"")

Reclaimer = Callable[[int], int]  # asked for a number of bytes; returns how many it freed


class MemoryManager:
    """Holds a command or a call to its budget.

    With `whole_process` the budget caps the process's resident size, interpreter included. Otherwise
    it caps what is added from now on. No budget means half of what the machine has available.
    """

    def __init__(self, budget: int | None = None, *, whole_process: bool = False) -> None:
        self.asked, self.whole_process = budget, whole_process  # a cluster's workers are given the same
        self._lock = threading.Lock()
        self._reclaimers: list[Reclaimer] = []
        resident = self.resident_size()
        self._outside = 0 if whole_process else resident
        self._unreserved = self._baseline = resident - self._outside
        self.reserved = 0
        self.peak = self.measured = self._baseline  # the most that was seen in use, and the latest
        self._measured_at = time.monotonic()
        self.budget = self._baseline + machine.available_memory() // 2 if budget is None else budget
        address_space = machine.available_address_space()
        if address_space is not None:
            # Thread stacks, the allocator's pools and LMDB's map take address space too.
            self.budget = min(self.budget, self._baseline + address_space // 3)
        self._limit = self.budget

    def resident_size(self) -> int:
        return machine.resident_size()

    def in_use(self) -> int:
        """The part of the resident size that the budget caps."""
        return max(0, self.resident_size() - self._outside)

    @property
    def capacity(self) -> int:
        """The most that all reservations together can hold."""
        return self._limit - self._unreserved - MARGIN

    @property
    def available(self) -> int:
        """What can be reserved now without making anything spill."""
        return max(0, self.capacity - self.reserved)

    def require(self, size: int, purpose: str) -> None:
        """Refuses at once if `size` more bytes do not fit, naming the least budget that would do."""
        if size > self.available:
            raise self._refusal(size, purpose)

    def reserve(self, size: int, purpose: str) -> Reservation:
        """Books memory that something else allocates. `purpose` completes "too small for ..."."""
        reservation = Reservation(self, purpose)
        reservation.grow(size)
        return reservation

    def allocate(self, size: int, purpose: str) -> Buffer:
        """Zeroed memory. Unless it is small, it goes back to the system when it is released."""
        return Buffer(self, size, purpose)

    def import_library(self, name: str, floor: int, purpose: str) -> ModuleType:
        """Imports a heavy library, after checking that its known resident cost fits."""
        if name not in sys.modules:
            with self.reserve(floor, purpose):
                before = self.resident_size()
                import_module(name)
                with self._lock:
                    grown = max(0, self.resident_size() - before)
                    self._baseline += grown
                    self._unreserved += grown
        return import_module(name)

    @contextmanager
    def reclaiming(self, reclaimer: Reclaimer) -> Iterator[None]:
        """Within the block, a reservation that does not fit asks `reclaimer` to free memory first."""
        self._reclaimers.append(reclaimer)
        try:
            yield
        finally:
            self._reclaimers.remove(reclaimer)

    def reconcile(self) -> None:
        """Corrects the books by the measured resident size. Cheap enough to call for every block."""
        if time.monotonic() - self._measured_at >= FRESH_SECONDS:
            self._measure()

    def _measure(self) -> None:
        with self._lock:
            self._measured_at = time.monotonic()
            used = self.measured = self.in_use()
            self.peak = max(self.peak, used)
            # In a host program, growth may be the host's own, which is not ours to make up for.
            if not self._outside:
                self._unreserved = max(self._baseline, used - self.reserved)

    def take_stock(self) -> None:
        """Between phases, when what is reserved is also resident, counts all the rest as there to stay."""
        if not self._outside:
            self._measure()
        self._baseline = self._unreserved

    def yield_to_pressure(self) -> None:
        """Spills, and works in less room, for as long as the machine is short of memory."""
        spare = machine.available_memory() - PRESSURE_FLOOR
        overhead = self._unreserved + MARGIN
        self._limit = min(self.budget, overhead + max(PRESSURE_MIN_ROOM, self.reserved + spare))
        self._reclaim(self.reserved - self.capacity)

    def book(self, change: int, purpose: str) -> None:
        """Adds to the reserved bytes, or takes from them. Prefer a `Reservation`, which gives back."""
        while True:
            with self._lock:
                shortfall = self.reserved + change - self.capacity
                if change <= 0 or shortfall <= 0:
                    self.reserved += change
                    return
            if not self._reclaim(shortfall):
                break
        with self._lock:
            # Pressure asks for what can be spared. Only the budget refuses.
            if self.reserved + change > self.budget - self._unreserved - MARGIN:
                raise self._refusal(change, purpose)
            self.reserved += change

    def _reclaim(self, wanted: int) -> int:
        freed = 0
        for reclaimer in list(self._reclaimers):
            if freed < wanted:
                freed += reclaimer(wanted - freed)
        return freed

    def _refusal(self, size: int, purpose: str) -> MemoryBudgetError:
        # One MiB more, as the interpreter's own size differs a little from run to run.
        needed = -(-(self._unreserved + MARGIN + self.reserved + size) // MIB) + 1
        remedy = f"Give --memory {needed}MiB or more"
        if machine.available_address_space() is not None:
            remedy += ", and raise the limit on address space (ulimit -v), of which a third is used"
        return MemoryBudgetError(
            f"A memory budget of {self.budget / MIB:,.0f} MiB is too small for {purpose}. {remedy}.",
            needed * MIB,
        )


class Reservation:
    """Bytes booked for one purpose, until released or until the `with` block ends."""

    def __init__(self, manager: MemoryManager, purpose: str) -> None:
        self._manager = manager
        self.purpose = purpose
        self.size = 0

    def grow(self, change: int) -> None:
        """Books more, or less if `change` is negative."""
        self._manager.book(change, self.purpose)
        self.size += change

    def release(self) -> None:
        if self.size:
            self.grow(-self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def _view_of(mapping: mmap.mmap, size: int) -> memoryview:
    if size >= HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        # Fewer faults and TLB misses. Safe for the cap, since all of the buffer is booked.
        with suppress(OSError):
            mapping.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(mapping)[:size]


class Buffer(Reservation):
    """A reservation with its memory. `view` is the bytes."""

    def __init__(self, manager: MemoryManager, size: int, purpose: str) -> None:
        super().__init__(manager, purpose)
        self.grow(in_whole_pages(size or 1))
        self._mapping: mmap.mmap | None = None
        if self.size < SMALLEST_MAPPING:
            self.view = memoryview(bytearray(self.size))[:size]
            return
        try:
            self._mapping = mmap.mmap(-1, self.size, flags=mmap.MAP_PRIVATE)
        except OSError as error:
            super().release()
            raise MemoryBudgetError(
                f"The system refused {size / MIB:,.0f} MiB for {purpose}. Give a smaller --memory, "
                "or raise the limit on address space (ulimit -v)."
            ) from error
        self.view = _view_of(self._mapping, size)

    def enlarge(self, size: int) -> None:
        """Has the system move the pages, so none is copied or cleared twice. The old `view` is void.

        The new one is no larger if a slice of the old is still around, or the system cannot do it.
        """
        if self._mapping is None:
            return
        self.grow(in_whole_pages(size or 1) - self.size)
        old_size = len(self.view)
        try:
            self.view.release()
            self._mapping.resize(self.size)
        except BufferError, OSError, SystemError:
            self.grow(len(self._mapping) - self.size)
            size = old_size
        self.view = _view_of(self._mapping, size)

    def prepare(self, size: int) -> None:
        """For first bytes that are about to be filled: one call costs less than a fault for each page."""
        if self._mapping is not None and self.size < HUGE_PAGE and sys.platform == "linux":
            with suppress(OSError):  # before Linux 5.14
                self._mapping.madvise(MADV_POPULATE_WRITE, 0, size)

    def shrink(self, size: int) -> None:
        """Gives back what lies beyond `size`, which must not be touched again."""
        kept = in_whole_pages(size or 1)
        if self._mapping is not None and kept < self.size:
            if hasattr(mmap, "MADV_NOHUGEPAGE"):
                with suppress(OSError):  # or the system may fill the last huge page again
                    self._mapping.madvise(mmap.MADV_NOHUGEPAGE)
            self._mapping.madvise(mmap.MADV_DONTNEED, kept)
            self.grow(kept - self.size)

    def release(self) -> None:
        if self.size >= NOTICEABLE:
            self._manager.reconcile()
        mapping, self._mapping, self.view = self._mapping, None, _NO_BYTES
        if mapping is not None:
            try:
                mapping.close()
            except BufferError:  # a view that is still around keeps the addresses, but not the pages
                mapping.madvise(mmap.MADV_DONTNEED)
        super().release()

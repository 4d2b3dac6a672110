"""Memory that grows on demand, for kernels whose needs are unknown until they run."""

from sys import is_finalizing
from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart, bytes_apart
    from ssp_engine.kernels.primitives import address_of, i64, p_u8, p_u32, u32

# Smaller buffers fall within the memory manager's margin. Booking one would cost more than a short query.
SMALLEST_BOOKED = cython.declare(cython.const[i64], 16384)
SLACK = cython.declare(cython.const[i64], 16)  # after each space, for loops that go a word or two at a time
DOUBLING_UP_TO = cython.declare(cython.const[i64], 1 << 20)  # larger ones grow by half


@cython.final
@cython.cclass
class Workspace:
    """Keeps the books for the spaces of one job. Closing it gives all their memory back."""

    memory: Any
    purpose: str
    booked: list[Any]
    closers: list[Any]

    def __init__(self, memory: Any, purpose: str) -> None:
        self.memory = memory
        self.purpose = purpose
        self.booked = []
        self.closers = []

    def allocate(self, size: i64) -> memoryview:
        if size < SMALLEST_BOOKED:
            return bytes_apart(size)
        buffer = self.memory.allocate(size, self.purpose)
        self.booked.append(buffer)
        return buffer.view

    def enlarge(self, view: Any, size: i64) -> memoryview:
        """A larger buffer with the same content. `view` is void afterwards."""
        for buffer in self.owners_of(view):
            buffer.enlarge(size)
            view = buffer.view
        if len(view) == size:
            return view
        larger = self.allocate(size)
        larger[: len(view)] = view
        self.release(view)
        return larger

    def release(self, view: object) -> None:
        for buffer in self.owners_of(view):
            self.booked.remove(buffer)
            buffer.release()

    def owners_of(self, view: object) -> list[Any]:
        """One, or none if it was too small to book."""
        return [buffer for buffer in self.booked if buffer.view is view]

    def on_close(self, closer: Any) -> None:
        self.closers.append(closer)

    def close(self) -> None:
        while self.closers:
            self.closers.pop()()
        while self.booked and not is_finalizing():  # by then the manager's own imports may be gone
            self.booked.pop().release()


@cython.final
@cython.cclass
class Space:
    """Bytes that start as zeros, and move when they grow. No pointer into them outlives a `hold`."""

    workspace: Workspace
    view: Any
    base: p_u8
    size: i64

    def __init__(self, workspace: Workspace, size: i64 = 64) -> None:
        self.workspace = workspace
        self.move_to(max(size, 8))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def hold(self, size: i64) -> cython.int:
        """Grows to at least `size`."""
        return self.grow(size) if size > self.size else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def grow(self, size: i64) -> cython.int:
        with cython.gil:
            self.move_to(max(size, self.size + (self.size if self.size < DOUBLING_UP_TO else self.size >> 1)))
        return 0

    def move_to(self, size: i64) -> None:
        whole = size + SLACK
        self.view = self.workspace.enlarge(self.view, whole) if self.size else self.workspace.allocate(whole)
        if not cython.compiled and self.size:
            self.base.expire()
        self.base = address_of(self.view)
        self.size = size


@cython.final
@cython.cclass
class Words(Apart):
    """A stack of 32-bit numbers. Setting `size` back pops them."""

    space: Space
    at: p_u32
    size: i64
    capacity: i64

    def __init__(self, workspace: Workspace, numbers: Any = ()) -> None:
        self.space = Space(workspace)
        self.make_room(1)
        for number in numbers:
            self.push(number)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_room(self, more: i64) -> cython.int:
        return self.grow(more) if self.size + more > self.capacity else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def grow(self, more: i64) -> cython.int:
        self.space.hold(4 * (self.size + more))
        self.at = cython.cast(p_u32, self.space.base)
        self.capacity = self.space.size >> 2
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push(self, number: u32) -> cython.int:
        self.make_room(1)
        self.at[self.size] = number
        self.size += 1
        return 0

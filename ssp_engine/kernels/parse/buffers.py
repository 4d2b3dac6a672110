"""Buffers whose size depends on the input. They take the GIL only to grow or to hand over a block."""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.parse.names import PADDING
    from ssp_engine.kernels.primitives import address_of, i64, p_u8

OUTLET_BYTES = cython.declare(cython.const[i64], 256 * 1024)
# The most by which a buffer is larger than was asked for, once half as much again would be more.
GROWTH_BYTES = cython.declare(cython.const[i64], 64 * 1024)


@cython.final
@cython.cclass
class Growable:
    """Zeroed bytes from `allocate`, which gives buffers of the memory manager's. Growing moves them."""

    allocate: object
    buffer: object
    base: p_u8
    size: i64

    def __init__(self, allocate: object) -> None:
        self.allocate = allocate
        self.buffer = None
        self.size = -1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def ensure(self, size: i64) -> cython.int:
        return self.grow(size) if size > self.size else 0

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def grow(self, size: i64) -> cython.int:
        size = max(size, self.size + self.size // 2) + GROWTH_BYTES
        larger = self.allocate(size + PADDING)
        if self.buffer is not None:
            memcpy(address_of(larger.view), self.base, self.size)
            self.buffer.release()
        self.buffer, self.base, self.size = larger, address_of(larger.view), size
        return 0


@cython.final
@cython.cclass
class Outlet:
    """Gathers whole pieces into blocks, and passes each block to `deliver`."""

    space: Growable
    deliver: object
    filled: i64

    def __init__(self, allocate: object, deliver: object) -> None:
        self.space = Growable(allocate)
        self.deliver = deliver

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make_room(self, size: i64) -> cython.int:
        """After this, up to `size` bytes may be written at `end()`."""
        if self.filled + size > OUTLET_BYTES:
            self.flush()
        return self.space.ensure(max(size, OUTLET_BYTES))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def end(self) -> p_u8:
        return self.space.base + self.filled

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def keep(self, end: p_u8) -> cython.void:
        self.filled = end - self.space.base

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def flush(self) -> cython.int:
        if self.filled:
            self.deliver(self.space.buffer.view[: self.filled])
            self.filled = 0
        return 0

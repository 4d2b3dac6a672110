"""The only memory a kernel allocates from: a stack over a buffer of the memory manager's."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import address_of, i64, p_u8

ALIGNMENT = cython.declare(cython.const[i64], 16)
# What rounding can add to the handful of allocations that one `fits` call vouches for.
ROUNDING_SLACK = cython.declare(cython.const[i64], 256)


@cython.final
@cython.cclass
class Arena(Apart):
    """Ask `fits` once, then `take` the parts. Setting `top` back frees all that came after it."""

    buffer: object
    base: p_u8
    size: i64
    top: i64

    def __init__(self, buffer: memoryview) -> None:
        self.buffer = buffer
        self.base = address_of(buffer)
        self.size = len(buffer)
        self.top = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def fits(self, size: i64) -> cython.bint:
        return self.top + size + ROUNDING_SLACK <= self.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def take(self, size: i64) -> p_u8:
        start: p_u8 = self.base + self.top
        self.top += (size + ALIGNMENT - 1) & -ALIGNMENT
        if not cython.compiled:
            return start.limited_to(size)
        return start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def trim(self, start: p_u8, size: i64) -> cython.void:
        """Keeps `size` bytes of the allocation at `start`, and frees all that lies above them."""
        self.top = (start - self.base + size + ALIGNMENT - 1) & -ALIGNMENT

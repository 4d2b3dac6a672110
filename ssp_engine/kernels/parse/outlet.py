"""The way out of a kernel for what it writes. It takes the GIL only to grow or to hand over a block."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, p_u8
    from ssp_engine.kernels.workspace import Space, Workspace

OUTLET_BYTES = cython.declare(cython.const[i64], 256 * 1024)
FIRST_BYTES = cython.declare(cython.const[i64], 8 * 1024)  # many outlets never get more


@cython.final
@cython.cclass
class Outlet(Apart):
    """Gathers whole pieces into blocks, and passes each block to `deliver`."""

    space: Space
    deliver: object
    filled: i64

    def __init__(self, workspace: Workspace, deliver: object) -> None:
        self.space = Space(workspace)
        self.deliver = deliver

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make_room(self, size: i64) -> cython.int:
        """After this, up to `size` bytes may be written at `end()`."""
        if self.filled + size > OUTLET_BYTES:
            self.flush()
        return self.space.hold(FIRST_BYTES if self.filled + size <= FIRST_BYTES else max(size, OUTLET_BYTES))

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
            self.deliver(self.space.view[: self.filled])
            self.filled = 0
        return 0

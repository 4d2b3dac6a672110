"""The tree's bytes by offset: through the directory to a page, and through a bounded cache to the file."""

from contextlib import suppress
from typing import Any

import cython
from cython.cimports.libc.string import memcpy

from ssp_engine.errors import MemoryBudgetError

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8
    from ssp_engine.kernels.tree.frames import MOST_FRAMES, OVERRUN, Frames
    from ssp_engine.kernels.workspace import Space, Workspace

FIRST_FRAMES = cython.declare(cython.const[i64], 16)
READ_AHEAD_FRAMES = cython.declare(cython.const[i64], 64)  # one read may fill a quarter of the frames
# The frames grow only while the budget has this many times their new size to spare.
GROWTH_HEADROOM = cython.declare(cython.const[i64], 3)
# They double, or if the file is at most this many times their size, take all of it at once.
LAST_GROWTH = cython.declare(cython.const[i64], 16)


@cython.final
@cython.cclass
class PageCache(Apart):
    """Its frames grow in number when pages are read again, or ahead.

    Once they would hold the whole file, all caches of that file use the same ones. `close` gives them up.
    """

    file: Any  # a TreeFile
    memory: Any
    payload: i64
    extents: i64
    extent: i64  # the one used last
    offsets: p_i64  # where each extent starts among the tree's bytes, and where the last one ends
    addresses: p_i64
    frames: Frames
    scanning: cython.bint
    stretch: i64  # the size of the one that a scan is in
    moves: i64  # of the window, in that stretch
    ahead_to: i64  # the tree's bytes up to here will probably all be read
    joined: Space  # the last record that was not in one piece
    window: p_u8  # the part of the page read last that is in the extent read last
    window_start: i64
    window_end: i64
    content: p_u8

    def __init__(self, workspace: Workspace, file: Any) -> None:
        self.file = file
        self.memory = workspace.memory
        self.payload = file.page_payload
        self.extents = len(file.addresses)
        self.offsets = cython.cast(p_i64, address_of(file.offsets))
        self.addresses = cython.cast(p_i64, address_of(file.addresses))
        self.joined = Space(workspace)
        self.frames = Frames(self.memory, file, max(1, min(FIRST_FRAMES, file.pages)))
        workspace.on_close(self.close)

    def close(self) -> None:
        self.frames.leave()

    def begin_stretch(self, low: i64, high: i64) -> None:
        """A scan that needed most of its last stretch reads ahead in this one, as each read takes the GIL."""
        is_dense = self.scanning and self.moves * self.payload >= self.stretch >= 2 * self.payload
        self.ahead_to = high if is_dense else 0
        self.stretch, self.moves = high - low, 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def read(self, offset: i64, size: i64) -> cython.int:
        """Points `content` at some of the tree's bytes, in one piece, until the next call."""
        if self.window_start <= offset and offset + size <= self.window_end:
            self.content = self.window + (offset - self.window_start)
            return 0
        return self.gather(offset, size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def gather(self, offset: i64, size: i64) -> cython.int:
        filled: i64 = 0
        while True:
            self.move_window(offset + filled)
            self.content = self.window + (offset + filled - self.window_start)
            length: i64 = min(size - filled, self.window_end - offset - filled)
            if length == size:
                return 0
            self.joined.hold(size + OVERRUN)
            memcpy(self.joined.base + filled, self.content, length)
            filled += length
            if filled == size:
                self.content = self.joined.base
                return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def move_window(self, offset: i64) -> cython.int:
        extent: i64 = self.extent_at(offset)
        address: i64 = self.addresses[extent] + offset - self.offsets[extent]
        within: i64 = address % self.payload
        number: i64 = address // self.payload
        page: p_u8 = self.frames.find(number)
        if not page:
            ahead: i64 = min(self.ahead_to, self.offsets[extent + 1]) - offset
            self.fetch(number, (within + ahead - 1) // self.payload + 1)
            page = self.frames.find(number)
        self.moves += 1
        self.window_start = max(offset - within, self.offsets[extent])
        self.window_end = min(offset - within + self.payload, self.offsets[extent + 1])
        self.window = page + (within - (offset - self.window_start))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def extent_at(self, offset: i64) -> i64:
        if not self.offsets[self.extent] <= offset < self.offsets[self.extent + 1]:
            low: i64 = 0
            high: i64 = self.extents
            while high - low > 1:
                middle: i64 = (low + high) >> 1
                if self.offsets[middle] <= offset:
                    low = middle
                else:
                    high = middle
            self.extent = low
        return self.extent

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def fetch(self, number: i64, most: i64) -> cython.int:
        """Reads a page, and those after it up to `most` in all."""
        with cython.gil:
            self.choose_frames()
            self.frames.read(self.file, number, most)
        return 0

    def choose_frames(self) -> None:
        shared: Frames = self.file.shared_frames
        if shared is not None and shared is not self.frames and shared.join():
            self.change_to(shared)
        elif self.frames.is_full():
            with suppress(MemoryBudgetError):  # another thread may have been quicker
                self.grow()

    def change_to(self, frames: Frames) -> None:
        old, self.frames = self.frames, frames
        old.leave()

    def grow(self) -> None:
        count: i64 = self.frames.count
        reads_again = 4 * self.frames.rereads >= count
        reads_ahead = self.ahead_to > 0 and count < READ_AHEAD_FRAMES
        most: i64 = min(MOST_FRAMES, self.memory.available // GROWTH_HEADROOM // self.file.page_size)
        if reads_again and self.file.pages <= min(LAST_GROWTH * count, most):
            self.change_to(Frames(self.memory, self.file, self.file.pages))
            self.file.shared_frames = self.frames
        elif (reads_again or reads_ahead) and 2 * count <= most and 2 * count < self.file.pages:
            self.frames.double()

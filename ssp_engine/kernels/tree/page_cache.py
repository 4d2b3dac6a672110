"""The tree's bytes by offset: through the directory to a page, and through a bounded cache to the file."""

from contextlib import suppress
from typing import Any

import cython
from cython.cimports.libc.string import memcpy, memset

from ssp_engine.errors import MemoryBudgetError

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8, p_u32
    from ssp_engine.kernels.workspace import Space, Workspace

# So many bytes are readable past the content, as a damaged entry is noticed only after a few long numbers.
OVERRUN = cython.declare(cython.const[i64], 72)
FIRST_FRAMES = cython.declare(cython.const[i64], 16)
MOST_FRAMES = cython.declare(cython.const[i64], 16384)
READ_AHEAD_FRAMES = cython.declare(cython.const[i64], 64)  # one read may fill a quarter of the frames
# The cache doubles only while the budget has this many times its size to spare.
GROWTH_HEADROOM = cython.declare(cython.const[i64], 6)


@cython.final
@cython.cclass
class PageCache(Apart):
    """Frames are reused first in, first out. They grow in number when pages are read again, or ahead."""

    file: Any  # a TreeFile
    memory: Any
    page_size: i64
    payload: i64
    extents: i64
    extent: i64  # the one used last
    offsets: p_i64  # where each extent starts among the tree's bytes, and where the last one ends
    addresses: p_i64
    frames: Space
    frame_count: i64
    next_frame: i64
    frame_pages: Space  # i64: the number, plus one, of each frame's page
    directions: Space  # u32: by page number modulo their number, the frame last given, plus one
    direction_count: i64
    rereads: i64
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
        self.page_size = file.page_size
        self.payload = file.page_payload
        self.extents = len(file.addresses)
        self.offsets = cython.cast(p_i64, address_of(file.offsets))
        self.addresses = cython.cast(p_i64, address_of(file.addresses))
        self.frame_count = max(1, min(FIRST_FRAMES, file.pages))
        self.frames = Space(workspace, self.frame_count * self.page_size + OVERRUN)
        self.frame_pages = Space(workspace, 8 * self.frame_count)
        self.direction_count = max(1, min(16 * MOST_FRAMES, file.pages))
        self.directions = Space(workspace, 4 * self.direction_count)
        self.joined = Space(workspace)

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
        frame: i64 = self.find(address // self.payload)
        if frame < 0:
            ahead: i64 = min(self.ahead_to, self.offsets[extent + 1]) - offset
            frame = self.fetch(address // self.payload, (within + ahead - 1) // self.payload + 1)
        self.moves += 1
        self.window_start = max(offset - within, self.offsets[extent])
        self.window_end = min(offset - within + self.payload, self.offsets[extent + 1])
        self.window = self.frames.base + (frame * self.page_size + within - (offset - self.window_start))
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
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, number: i64) -> i64:
        """A page's frame, or -1."""
        frame: i64 = cython.cast(p_u32, self.directions.base)[number % self.direction_count]
        if frame and cython.cast(p_i64, self.frame_pages.base)[frame - 1] == number + 1:
            return frame - 1
        return -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def fetch(self, number: i64, most: i64) -> i64:
        """Reads a page, and those after it up to `most` in all. Returns its frame."""
        with cython.gil:
            return self.read_into_frames(number, most)

    def read_into_frames(self, number: i64, most: i64) -> int:
        if self.next_frame == self.frame_count:
            self.grow_or_wrap()
        first: i64 = self.next_frame
        pages: i64 = 1
        most = min(most, self.frame_count // 4, self.frame_count - first)
        while pages < most and self.find(number + pages) < 0:
            pages += 1
        frame_pages: p_i64 = cython.cast(p_i64, self.frame_pages.base) + first
        memset(frame_pages, 0, 8 * pages)  # in case the read fails half way
        view: Any = self.frames.view
        self.file.read_pages(number, view[first * self.page_size : (first + pages) * self.page_size])
        directions: p_u32 = cython.cast(p_u32, self.directions.base)
        page: i64
        for page in range(pages):
            frame_pages[page] = number + page + 1
            self.rereads += directions[(number + page) % self.direction_count] != 0
            directions[(number + page) % self.direction_count] = first + page + 1
        self.next_frame += pages
        return first

    def grow_or_wrap(self) -> None:
        wanted: i64 = min(2 * self.frame_count, MOST_FRAMES, self.file.pages)
        affordable = GROWTH_HEADROOM * self.frames.size <= self.memory.available
        reads_again = 4 * self.rereads >= self.frame_count
        reads_ahead = self.ahead_to > 0 and self.frame_count < READ_AHEAD_FRAMES
        if wanted > self.frame_count and (reads_again or reads_ahead) and affordable:
            with suppress(MemoryBudgetError):  # another thread may have been quicker
                self.frame_pages.hold(8 * wanted)
                self.frames.move_to(wanted * self.page_size + OVERRUN)
                self.frame_count = wanted
        if self.next_frame == self.frame_count:
            self.next_frame = 0
        self.rereads = 0

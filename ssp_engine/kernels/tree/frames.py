"""Room for some of a file's pages, and which of them are in it."""

from typing import Any

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_i64, p_u8, p_u32
    from ssp_engine.kernels.workspace import Space, Workspace

# So many bytes are readable past the content, as a damaged entry may pass for eight numbers of nine bytes.
OVERRUN = cython.declare(cython.const[i64], 72)
MOST_FRAMES = cython.declare(cython.const[i64], 16384)


@cython.final
@cython.cclass
class Frames:
    """They serve one thread, and are reused first in, first out, unless there is one for each page.

    Then a page has its own for good, and any number of threads may `join`. Two that miss one page at once
    both write the same bytes there. The memory goes when the last has left.
    """

    workspace: Workspace
    users: i64
    page_size: i64
    count: i64
    is_whole: cython.bint
    next: i64
    content: Space
    pages: Space  # i64: the number, plus one, of each frame's page
    directions: Space  # u32: by page number modulo their number, the frame last given, plus one
    direction_count: i64
    rereads: i64  # of pages, since the frames were last full

    def __init__(self, memory: Any, file: Any, count: i64) -> None:
        self.workspace = Workspace(memory, "reading the store")
        self.users = 1
        self.page_size = file.page_size
        self.count = count
        self.is_whole = count >= file.pages
        self.direction_count = max(1, min(16 * MOST_FRAMES, file.pages))
        try:
            self.content = Space(self.workspace, count * self.page_size + OVERRUN)
            self.pages = Space(self.workspace, 8 * count)
            self.directions = Space(self.workspace, 4 * self.direction_count)
        except BaseException:
            self.workspace.close()
            raise

    def join(self) -> bool:
        """False if all others have left. Compiled code keeps the GIL between the test and the change."""
        self.users += self.users > 0
        return self.users > 0

    def leave(self) -> None:
        self.users -= 1
        if self.users == 0:
            self.workspace.close()

    def is_full(self) -> bool:
        return self.next == self.count and not self.is_whole

    def double(self) -> None:
        self.pages.hold(16 * self.count)
        self.content.move_to(2 * self.count * self.page_size + OVERRUN)
        self.count *= 2
        self.rereads = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, number: i64) -> p_u8:
        """A page's bytes, or NULL."""
        frame: i64 = cython.cast(p_u32, self.directions.base)[number % self.direction_count]
        if frame and cython.cast(p_i64, self.pages.base)[frame - 1] == number + 1:
            return self.content.base + (frame - 1) * self.page_size
        return cython.NULL

    def read(self, file: Any, number: i64, most: i64) -> None:
        """Brings in a page, and those after it that are missing too, up to `most` in all."""
        if self.find(number):
            return
        if self.is_full():
            self.next = self.rereads = 0
        first: i64 = number if self.is_whole else self.next
        if first >= self.count:
            raise file.damage("its directory leads past its end")
        most = min(most, self.count // 4, self.count - first)
        size: i64 = 1
        while size < most and not self.find(number + size):
            size += 1
        pages: p_i64 = cython.cast(p_i64, self.pages.base) + first
        memset(pages, 0, 8 * size)  # in case the read fails half way
        view: Any = self.content.view
        file.read_pages(number, view[first * self.page_size : (first + size) * self.page_size])
        directions: p_u32 = cython.cast(p_u32, self.directions.base)
        page: i64
        for page in range(size):
            pages[page] = number + page + 1
            self.rereads += directions[(number + page) % self.direction_count] != 0
            directions[(number + page) % self.direction_count] = first + page + 1
        self.next = first + size

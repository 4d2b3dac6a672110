"""The buffers in which lines of text go from the threads that make them to the one that writes."""

import mmap

from ssp_engine.memory import MIB, Buffer, MemoryManager

SHEET_SIZE = MIB
SHEETS_IN_HAND = 3  # beside those that wait their turn, which the search books


class Sheets:
    """Any thread may take one. They are used again, as fresh memory costs more than filling it does."""

    def __init__(self, memory: MemoryManager, purpose: str) -> None:
        self._memory = memory
        self._in_hand = memory.reserve(SHEETS_IN_HAND * SHEET_SIZE, purpose)
        self._spare: list[memoryview] = []
        self._huge: dict[int, Buffer] = {}  # by the identity of their views

    def take(self, size: int) -> memoryview:
        """Only a huge line needs more than SHEET_SIZE."""
        if size > SHEET_SIZE:
            buffer = self._memory.allocate(size, self._in_hand.purpose)
            self._huge[id(buffer.view)] = buffer
            return buffer.view
        try:
            return self._spare.pop()
        except IndexError:
            return memoryview(mmap.mmap(-1, SHEET_SIZE, flags=mmap.MAP_PRIVATE))

    def give_back(self, sheet: memoryview) -> None:
        if len(sheet) > SHEET_SIZE:
            self._huge.pop(id(sheet)).release()
        else:
            self._spare.append(sheet)

    def close(self) -> None:
        self._spare.clear()
        for held in (self._in_hand, *self._huge.values()):
            held.release()

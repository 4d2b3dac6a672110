"""Finds a frequent item's number by its name, with 8 to 16 bytes of table for each item."""

from typing import Any

import cython
from cython.cimports.libc.string import memcmp

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, bits_to_hold, i64, p_i64, p_u8, p_u32, scramble, u64
    from ssp_engine.kernels.workspace import Space, Workspace


@cython.final
@cython.cclass
class NameIndex:
    """Open addressing over the catalogue's own bytes. It never changes, so threads may share it."""

    buffers: object
    names: p_u8
    ends: p_i64
    space: Space
    table: p_u32  # an item's number plus one, or 0
    bits: i64

    def __init__(self, workspace: Workspace, file: Any, names: Any, name_ends: Any) -> None:
        self.buffers = names, name_ends
        self.names = address_of(names)
        self.ends = cython.cast(p_i64, address_of(name_ends))
        self.bits = bits_to_hold(2 * len(name_ends) + 2)
        self.space = Space(workspace, cython.cast(i64, 4) << self.bits)
        self.table = cython.cast(p_u32, self.space.base)
        size: i64 = len(names)
        start: i64 = 0
        item: i64
        for item in range(len(name_ends)):
            if not start <= self.ends[item] <= size:
                raise file.damage("the ends of its items' names are out of order")
            self.table[self.place_of(self.names + start, self.ends[item] - start)] = item + 1
            start = self.ends[item]

    def number_of(self, name: bytes) -> int | None:
        stored: i64 = self.table[self.place_of(address_of(name), len(name))]
        return stored - 1 if stored else None

    def numbers_of(self, items: Any) -> tuple[set[int], list[Any]]:
        """The numbers of the items whose text is a name, and the other items."""
        numbers, others = set(), []
        for item in items:
            name = str(item).encode("utf-8", "surrogatepass")
            stored: i64 = self.table[self.place_of(address_of(name), len(name))]
            if stored:
                numbers.add(stored - 1)
            else:
                others.append(item)
        return numbers, others

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def place_of(self, name: p_u8, length: i64) -> i64:
        """Where the table has the name, or would put it."""
        digest: u64 = length
        place: i64
        for place in range(length):
            digest = scramble(digest ^ (digest >> 32) ^ name[place])
        place = digest >> (64 - self.bits)
        while self.table[place]:
            item: i64 = self.table[place] - 1
            start: i64 = self.ends[item - 1] if item else 0
            if self.ends[item] - start == length and memcmp(self.names + start, name, length) == 0:
                break
            place = (place + 1) & ((cython.cast(i64, 1) << self.bits) - 1)
        return place

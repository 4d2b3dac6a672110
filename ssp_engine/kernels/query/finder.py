"""Finds the entry that has the count of an itemset, by descending and never by scanning."""

from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64, p_u32, u32
    from ssp_engine.kernels.tree.cursor import IS_SLOT, NOWHERE, ROOT, Cursor
    from ssp_engine.kernels.workspace import Words, Workspace


@cython.final
@cython.cclass
class Finder:
    """Any entry that it returns for an itemset occurs in the same baskets. That may be a slot.

    Under a length limit it must not be asked for more items than that.
    """

    cursor: Cursor
    wanted: Words

    def __init__(self, workspace: Workspace, file: Any, allowance: int) -> None:
        self.cursor = Cursor(workspace, file, allowance)
        self.wanted = Words(workspace)

    def count(self, items: set[int]) -> int:
        """The count of distinct frequent items together, or 0 if they are not frequent."""
        self.cursor.tidy()
        self.wanted.size = 0
        for item in items:
            self.wanted.push(item)
        return self.count_at(self.descend(ROOT))

    def allow(self, allowance: int, scanning: bool = False) -> None:
        """Sets the most bytes of decoded entries that are kept, and whether the tree is read in order."""
        self.cursor.pages.scanning = scanning
        self.cursor.pages.begin_stretch(0, 0)
        self.cursor.limit -= self.cursor.granted()
        self.cursor.allowance = allowance
        self.cursor.limit += self.cursor.granted()
        self.cursor.cancelled = False

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_at(self, index: i64) -> i64:
        return self.cursor.entries[index].count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def find(self, items: p_u32, length: i64) -> i64:
        self.wanted.size = 0
        place: i64
        for place in range(length):
            self.wanted.push(items[place])
        return self.descend(ROOT)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def descend(self, index: i64) -> i64:
        """The entry for an entry's itemset plus `wanted`, none of which was passed over on the way to it."""
        while self.wanted.size:
            if self.cursor.entries[index].flags & IS_SLOT:
                index = self.cutter_entry(index)
                continue
            first: i64 = NONE
            first_place: i64 = 0
            kept: i64 = 0
            place: i64
            for place in range(self.wanted.size):
                item: u32 = self.wanted.at[place]
                found: i64 = self.cursor.child_with(index, item)
                if found != NOWHERE:
                    first_place = kept if found < first else first_place
                    first = min(first, found)
                    self.wanted.at[kept] = item
                    kept += 1
                elif not self.cursor.in_run(index, item):
                    return NOWHERE
            if kept == 0:
                break
            self.wanted.size = kept - 1
            self.wanted.at[first_place] = self.wanted.at[kept - 1]
            index = first
        return index

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def cutter_entry(self, slot: i64) -> i64:
        """Climbs to where a slot's cutter was passed over, and wants the items that it climbs past."""
        cutter: u32 = self.cursor.entries[slot].detail
        index: i64 = slot
        while True:
            self.wanted.push(self.cursor.entries[index].item)
            parent: i64 = self.cursor.entries[index].parent
            found: i64 = self.cursor.child_with(parent, cutter)
            if found >= index:
                return self.cursor.fault(b"a slot's cutter was not passed over")
            if found != NOWHERE:
                return found
            index = parent

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def closure(self, index: i64) -> i64:
        """Follows slots to an entry that is not one."""
        while self.cursor.entries[index].flags & IS_SLOT:
            if self.cursor.entries[index].first == NOWHERE:
                self.follow(index)
            index = self.cursor.entries[index].first
        return index

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def follow(self, slot: i64) -> cython.int:
        self.wanted.size = 0
        found: i64 = self.descend(self.cutter_entry(slot))
        if self.count_at(found) != self.count_at(slot):
            self.cursor.fault(b"a slot's cutter is not in all of its baskets")
        self.cursor.entries[slot].first = found
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def extend(self, index: i64, item: u32) -> i64:
        """The entry for an entry's itemset plus one item. Most often that is one search of one node."""
        index = self.closure(index)
        found: i64 = self.cursor.child_with(index, item)
        return found if found != NOWHERE else self.extend_from_above(index, item)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def extend_from_above(self, index: i64, item: u32) -> i64:
        """The deepest node on the path that has the item tells what became of it."""
        if index == NOWHERE or self.cursor.in_run(index, item):
            return index
        self.wanted.size = 0
        above: i64 = index
        while True:
            self.wanted.push(self.cursor.entries[above].item)
            parent: i64 = self.cursor.entries[above].parent
            found: i64 = self.cursor.child_with(parent, item)
            if found >= above:
                return index if found == above or self.cursor.in_run(above, item) else NOWHERE
            if found != NOWHERE:
                return self.descend(found)
            above = parent

"""For each item, the items before it in the root that are frequent together with it.

The tree has those pairs the other way round, each below its earlier item.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_i64, u32
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.tree.cursor import IS_SLOT, Cursor
    from ssp_engine.kernels.workspace import Space, Workspace

INDEX_SHARE = cython.declare(cython.const[i64], 4)  # it takes up to a quarter of what the budget has left

Partner = cython.struct(count=i64, item=u32)
p_Partner = cython.typedef(cython.pointer[Partner])


@cython.final
@cython.cclass
class PairIndex:
    """Holds the partners of a range of items at a time, as many as fit. It may start new epochs."""

    finder: Finder
    cursor: Cursor
    with_slots: cython.bint  # whether an item whose entry is a slot counts as an earlier partner
    capacity: i64
    start_space: Space
    starts: p_i64  # where each item's partners would start, if those of all items were held
    counted: cython.bint
    low: i64  # the items that are held
    high: i64
    held: Space
    later_space: Space
    later: p_Partner

    def __init__(self, workspace: Workspace, finder: Finder, with_slots: bool) -> None:
        self.finder = finder
        self.cursor = finder.cursor
        self.with_slots = with_slots
        self.start_space = Space(workspace)
        self.held = Space(workspace)
        self.later_space = Space(workspace)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def list_later(self, item: i64) -> i64:
        """Puts in `later` an item's partners that come after it in the root. Returns how many."""
        self.cursor.tidy()
        index: i64 = self.finder.closure(self.cursor.root_entry(item))
        first: i64 = self.cursor.first_child(index)
        children: i64 = self.cursor.entries[index].size
        run_length: i64 = self.cursor.run_length(index)
        room: i64 = (children + run_length) * cython.sizeof(Partner)
        self.later_space.hold(room)
        self.later = cython.cast(p_Partner, self.later_space.base)
        size: i64 = 0
        place: i64
        for place in range(first, first + children):
            self.later[size] = Partner(self.cursor.entries[place].count, self.cursor.entries[place].item)
            size += self.later[size].item < item
        for place in range(run_length):
            self.later[size] = Partner(self.cursor.entries[index].count, self.cursor.run_of(index)[place])
            size += self.later[size].item < item
        return size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def list_as_earlier(self, item: i64) -> i64:
        if not self.with_slots and self.cursor.entries[self.cursor.root_entry(item)].flags & IS_SLOT:
            return 0
        return self.list_later(item)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def load(self, item: i64) -> i64:
        """Makes `earlier(item)` good, and returns how many partners it has."""
        if not self.counted:
            self.count_partners()
        if not self.low <= item < self.high:
            self.hold_around(item)
        return self.starts[item + 1] - self.starts[item]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def earlier(self, item: i64) -> p_Partner:
        """The nearest comes first."""
        return cython.cast(p_Partner, self.held.base) + (self.starts[item] - self.starts[self.low])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def count_partners(self) -> cython.int:
        self.start_space.hold(8 * (self.cursor.item_count + 1))
        self.starts = cython.cast(p_i64, self.start_space.base)
        item: i64
        place: i64
        for item in range(self.cursor.item_count - 1, -1, -1):
            for place in range(self.list_as_earlier(item)):
                self.starts[self.later[place].item + 1] += 1
        for item in range(self.cursor.item_count):
            self.starts[item + 1] += self.starts[item]
        self.counted = True
        with cython.gil:
            self.take_room()
        return 0

    def take_room(self) -> None:
        share = self.cursor.memory.available // (INDEX_SHARE * cython.sizeof(Partner))
        self.capacity = min(self.starts[self.cursor.item_count], share)
        self.held.hold(self.capacity * cython.sizeof(Partner))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def hold_around(self, item: i64) -> cython.int:
        """Prefers the items after this one in the root, which a walk will ask for next."""
        low: i64 = item
        high: i64 = item + 1
        while low and self.starts[high] - self.starts[low - 1] <= self.capacity:
            low -= 1
        while high < self.cursor.item_count and self.starts[high + 1] - self.starts[low] <= self.capacity:
            high += 1
        base: i64 = self.starts[low]
        end: i64 = self.starts[high]
        self.held.hold((end - base) * cython.sizeof(Partner))
        held: p_Partner = cython.cast(p_Partner, self.held.base)
        # Each list is filled from its end, which moves the next item's start back to its own.
        earlier: i64
        place: i64
        for earlier in range(self.cursor.item_count - 1, low, -1):
            for place in range(self.list_as_earlier(earlier)):
                later: Partner = self.later[place]
                if low <= later.item < high:
                    self.starts[later.item + 1] -= 1
                    held[self.starts[later.item + 1] - base] = Partner(later.count, earlier)
        for place in range(low, high):
            self.starts[place] = self.starts[place + 1]
        self.starts[high] = end
        self.low = low
        self.high = high
        return 0

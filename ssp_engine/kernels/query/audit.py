"""Checks every entry of the tree against its parent's node and against the items passed over before it."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, u32
    from ssp_engine.kernels.query.passed_over import PassedOver
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.tree.cursor import IS_SLOT, NOWHERE, Cursor, Entry
    from ssp_engine.kernels.tree.layout import HAS_CHILD, UNCLOSED
    from ssp_engine.kernels.workspace import Workspace


@cython.final
@cython.cclass
class Audit:
    """The walk must take in the whole tree. The cursor raises at the first fault."""

    walk: Walk
    cursor: Cursor
    passed_over: PassedOver
    length_limit: i64  # 0 for none
    leaves_only: cython.bint  # the tree has only the paths to maximal itemsets, and its slots lead nowhere
    entries: i64
    closed: i64

    def __init__(self, workspace: Workspace, walk: Walk, length_limit: int | None, leaves_only: bool) -> None:
        self.walk = walk
        self.cursor = walk.cursor
        self.passed_over = PassedOver(workspace, walk)
        self.length_limit = length_limit or 0
        self.leaves_only = leaves_only

    def run(self, item_counts: object) -> tuple[int, int]:
        """Returns the number of entries, and of those that stand for an itemset of the store."""
        counts: p_i64 = cython.cast(p_i64, address_of(item_counts))
        item: i64
        with cython.nogil:
            for item in range(self.cursor.item_count):
                if self.cursor.entries[self.cursor.root_entry(item)].count != counts[item]:
                    self.cursor.fault(b"an item's count differs from that of its entry in the root")
            self.check_slots()
            while self.walk.step():
                self.check_child()
                self.check_run()
                self.check_slots()
                if self.leaves_only:
                    self.closed += self.walk.top.flags & HAS_CHILD == 0
                else:
                    self.check_closedness()
        return self.entries, self.closed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def later_sibling(self, item: u32, count: i64) -> i64:
        """The entry that an item below the top one has in the top one's own node."""
        index: i64 = self.walk.top.entry
        sibling: i64 = self.cursor.child_with(self.cursor.entries[index].parent, item)
        if sibling <= index or self.cursor.entries[sibling].count < count:
            self.cursor.fault(b"an item lies below an entry that does not come before its own")
        return sibling

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def check_child(self) -> cython.int:
        index: i64 = self.walk.top.entry
        first: i64 = self.cursor.first_child(index)
        if self.walk.top.flags & HAS_CHILD and self.cursor.entries[index].size == 0:
            self.cursor.fault(b"a node is empty")
        previous: i64 = NOWHERE
        child: i64
        for child in range(first, first + self.cursor.entries[index].size):
            entry: Entry = self.cursor.entries[child]
            sibling: i64 = self.later_sibling(entry.item, entry.count)
            if entry.count >= self.walk.top.count:
                self.cursor.fault(b"an itemset is not closed, as an entry below it has the same count")
            if self.cursor.child_with(index, entry.item) != child:
                self.cursor.fault(b"a node has an item twice")
            if child > first and entry.count == self.cursor.entries[child - 1].count and sibling < previous:
                self.cursor.fault(b"entries of equal count are out of order")
            if not self.cursor.may_lie_below(index, entry.item):
                self.cursor.fault(b"a hash bitmap lacks an item of its subtree")
            previous = sibling
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def check_run(self) -> cython.int:
        index: i64 = self.walk.top.entry
        previous: i64 = NOWHERE
        place: i64
        for place in range(self.cursor.run_length(index)):
            item: u32 = self.cursor.run_of(index)[place]
            sibling: i64 = self.later_sibling(item, self.walk.top.count)
            if sibling <= previous or self.cursor.child_with(index, item) != NOWHERE:
                self.cursor.fault(b"a run is out of order, or shares an item with its child")
            previous = sibling
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def check_slots(self) -> cython.int:
        """Follows the slots of the top entry's child, which proves that each one's cutter cuts."""
        size: i64 = self.cursor.entries[self.walk.top.entry].size
        self.entries += size
        place: i64
        for place in range(0 if self.leaves_only else size):
            self.walk.refresh()
            child: i64 = self.cursor.first_child(self.walk.top.entry) + place
            if self.cursor.entries[child].flags & IS_SLOT:
                if self.length_limit:
                    self.cursor.fault(b"there is a slot, though the store has a length limit")
                self.walk.finder.closure(child)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def check_closedness(self) -> cython.int:
        unclosed: cython.bint = self.walk.top.flags & UNCLOSED != 0
        self.closed += not unclosed
        if self.walk.depth == self.length_limit:
            if self.walk.top.flags:
                self.cursor.fault(b"an entry at the length limit is not a plain leaf")
        elif unclosed and not self.length_limit:
            self.cursor.fault(b"an entry is marked unclosed, though the store has no length limit")
        elif self.passed_over.extends(self.walk.top.count) != unclosed:
            self.cursor.fault(b"an itemset's closedness is not what its entry says")
        return 0

"""Whether an item that the walk passed over extends its itemset: the test of maximal and of closed.

Slots need no trying. Wherever a slot's item would do, so would its cutter.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import ALL_BITS, bit, i64, u32, u64
    from ssp_engine.kernels.query.extensions import Extensions
    from ssp_engine.kernels.query.pairs import PairIndex, Partner
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.tree.cursor import IS_SLOT, NOWHERE, Cursor
    from ssp_engine.kernels.workspace import Workspace


@cython.final
@cython.cclass
class PassedOver:
    """Lists, for each frame of a walk but only when it must, the passed-over items still frequent there."""

    walk: Walk
    cursor: Cursor
    lists: Extensions
    pairs: PairIndex
    companions: u64

    def __init__(self, workspace: Workspace, walk: Walk) -> None:
        self.walk = walk
        self.cursor = walk.cursor
        self.lists = Extensions(workspace, walk.finder)
        self.pairs = PairIndex(workspace, walk.finder, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def extends(self, least: i64) -> cython.int:
        """Whether one of them has a count of at least `least` together with the walk's itemset."""
        depth: i64 = self.walk.depth
        # On dense data the nearest sibling settles nearly every case.
        if depth > 1 and self.try_siblings(depth, least, False):
            return 1
        level: i64 = 0
        while level < min(depth - 1, self.lists.path.size):
            if self.lists.path.at[level] != self.walk.frames[level + 1].item:
                break
            level += 1
        self.lists.keep_levels(level)
        while level < depth - 1:
            level += 1
            self.lists.push_level(self.walk.frames[level].item)
            if level > 1:
                self.try_siblings(level, self.walk.first_threshold, True)
            self.try_older(level, self.walk.first_threshold, True)
        return self.try_older(depth, least, False)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def try_siblings(self, depth: i64, least: i64, listing: cython.bint) -> cython.int:
        """Tries the entries before a frame's own. Lists those that reach `least`, or stops at one."""
        distance: i64
        for distance in range(1, self.walk.frames[depth - 1].next):
            self.walk.refresh()
            sibling: i64 = self.walk.frames[depth].entry - distance
            if self.walk.finder.count_at(sibling) < least:
                break
            if not self.cursor.entries[sibling].flags & IS_SLOT:
                found: i64 = self.walk.finder.extend(sibling, self.walk.frames[depth].item)
                if self.walk.finder.count_at(found) >= least:
                    if not listing:
                        return 1
                    self.lists.add(
                        self.cursor.entries[sibling].item, self.walk.finder.count_at(found), found, ALL_BITS
                    )
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def try_older(self, depth: i64, least: i64, listing: cython.bint) -> cython.int:
        """The same for the items passed over nearer the root, or at depth 1 for those of the root."""
        item: i64 = self.walk.frames[depth].item
        place: i64
        if depth == 1:
            return self.try_partners(item, least, listing)
        end: i64 = self.lists.starts.at[depth - 1] if listing else self.lists.size
        for place in range(self.lists.starts.at[depth - 2], end):
            if not self.lists.at[place].companions & bit(item & 63) or self.lists.at[place].count < least:
                continue
            if listing:
                self.lists.carry(place, least)
            elif self.walk.finder.count_at(self.lists.joined(place, depth - 1, item)) >= least:
                return 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def try_partners(self, item: u32, least: i64, listing: cython.bint) -> cython.int:
        place: i64
        for place in range(self.pairs.load(item)):
            partner: Partner = self.pairs.earlier(item)[place]
            if partner.count >= least:
                if not listing:
                    return 1
                self.cursor.tidy()
                self.find_companions(partner.item, item)
                if self.companions:
                    self.lists.add(partner.item, partner.count, NOWHERE, self.companions)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def find_companions(self, partner: u32, item: u32) -> cython.int:
        """Sets the bits of the later items that may be frequent with both.

        A common item has thousands of partners, but each of those is rare and has few. So this look at
        the partner's small node spares most lookups in the item's large subtree.
        """
        root: i64 = self.cursor.root_entry(partner)
        first: i64 = self.cursor.first_child(root)
        pair: i64 = self.cursor.child_with(root, item)
        self.companions = 0
        self.mark_run(root)
        if pair == NOWHERE or self.cursor.entries[pair].flags & IS_SLOT:
            return self.mark_child(root)
        self.mark_run(pair)
        self.mark_child(pair)
        sibling: i64
        for sibling in range(first, pair):
            other: u32 = self.cursor.entries[sibling].item
            flags: i64 = self.cursor.entries[sibling].flags
            if (
                other < item
                and flags
                and (flags & IS_SLOT or self.walk.finder.extend(sibling, item) != NOWHERE)
            ):
                self.companions |= bit(other & 63)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def mark_run(self, index: i64) -> cython.void:
        place: i64
        for place in range(self.cursor.run_length(index)):
            self.companions |= bit(self.cursor.run_of(index)[place] & 63)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def mark_child(self, index: i64) -> cython.int:
        first: i64 = self.cursor.first_child(index)
        child: i64
        for child in range(first, first + self.cursor.entries[index].size):
            self.companions |= bit(self.cursor.entries[child].item & 63)
        return 0

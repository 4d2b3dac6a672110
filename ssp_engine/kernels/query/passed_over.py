"""Whether an item that the walk passed over extends its itemset: the test of maximal and of closed.

Slots need no trying. Wherever a slot's item would do, so would its cutter.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64
    from ssp_engine.kernels.query.extensions import Extensions
    from ssp_engine.kernels.query.pairs import PairIndex, Partner
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.tree.cursor import IS_SLOT, NOWHERE
    from ssp_engine.kernels.workspace import Workspace


@cython.final
@cython.cclass
class PassedOver:
    """Lists, for each frame of a walk but only when it must, the passed-over items still frequent there."""

    walk: Walk
    lists: Extensions
    pairs: PairIndex

    def __init__(self, workspace: Workspace, walk: Walk) -> None:
        self.walk = walk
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
            if not self.walk.cursor.entries[sibling].flags & IS_SLOT:
                found: i64 = self.walk.finder.extend(sibling, self.walk.frames[depth].item)
                if self.walk.finder.count_at(found) >= least:
                    if not listing:
                        return 1
                    self.lists.add(
                        self.walk.cursor.entries[sibling].item, self.walk.finder.count_at(found), found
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
            for place in range(self.pairs.load(item)):
                partner: Partner = self.pairs.earlier(item)[place]
                if partner.count >= least:
                    if not listing:
                        return 1
                    self.lists.add(partner.item, partner.count, NOWHERE)
            return 0
        end: i64 = self.lists.starts.at[depth - 1] if listing else self.lists.size
        for place in range(self.lists.starts.at[depth - 2], end):
            if self.lists.at[place].count < least:
                continue
            if listing:
                self.lists.carry(place, least)
            elif self.walk.finder.count_at(self.lists.joined(place, depth - 1, item)) >= least:
                return 1
        return 0

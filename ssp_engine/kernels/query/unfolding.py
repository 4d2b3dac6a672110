"""Makes up what lies below a slot, from the closed itemset that has the same baskets."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_u8, p_u32, u32
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.ranking import Rank, Ranking
    from ssp_engine.kernels.query.roles import BANNED, IMPLIED
    from ssp_engine.kernels.tree.cursor import IS_SLOT, NOWHERE, ROOT, Cursor
    from ssp_engine.kernels.tree.layout import HAS_CHILD
    from ssp_engine.kernels.workspace import Space, Workspace


@cython.final
@cython.cclass
class Unfolding:
    """Banned items, and those that do not reach `threshold` with the slot, are left out."""

    finder: Finder
    cursor: Cursor
    roles: p_u8
    threshold: i64
    ranking: Ranking

    def __init__(self, workspace: Workspace, finder: Finder, roles: Space, threshold: int) -> None:
        self.finder = finder
        self.cursor = finder.cursor
        self.roles = roles.base
        self.threshold = threshold
        self.ranking = Ranking(workspace)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def owner_of(self, slot: i64) -> i64:
        """For a slot, makes an entry with the run and the child that it would have had if it were not cut.

        The entries of that child are slots too, each already followed. Other entries stand for themselves.
        """
        parent: i64 = self.cursor.entries[slot].parent
        end: i64 = self.cursor.entries[parent].first + self.cursor.entries[parent].size
        if not self.cursor.entries[slot].flags & IS_SLOT or slot + 1 == end:
            return slot
        closed: i64 = self.finder.closure(slot)
        count: i64 = self.finder.count_at(slot)
        run_length: i64 = 0
        self.ranking.size = 0
        self.toggle_implied(closed)
        later: i64
        for later in range(slot + 1, end):
            item: u32 = self.cursor.entries[later].item
            if self.roles[item] & BANNED:
                continue
            if self.roles[item] & IMPLIED:
                self.ranking.offer(Rank(0, -count, later, closed))
                run_length += 1
            elif count > self.threshold:  # on sparse data most slots are at it, and need no lookup
                found: i64 = self.finder.extend(closed, item)
                if self.finder.count_at(found) >= self.threshold:
                    self.ranking.offer(Rank(0, -self.finder.count_at(found), later, found))
        self.toggle_implied(closed)
        self.ranking.sort()
        return self.add_unfolded(slot, run_length)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def toggle_implied(self, index: i64) -> cython.void:
        """Marks the items of an entry's itemset, or takes the marks off again."""
        roles: p_u8 = self.roles
        place: i64
        while index != ROOT:
            roles[self.cursor.entries[index].item] ^= IMPLIED
            for place in range(self.cursor.run_length(index)):
                run: p_u32 = self.cursor.run_of(index)
                roles[run[place]] ^= IMPLIED
            index = self.cursor.entries[index].parent

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_unfolded(self, slot: i64, run_length: i64) -> i64:
        size: i64 = self.ranking.size - run_length
        owner: i64 = self.cursor.add_entry(NOWHERE, 0, self.finder.count_at(slot), HAS_CHILD if size else 0)
        self.cursor.entries[owner].first = owner + 1
        self.cursor.entries[owner].size = size
        self.cursor.add_detail(owner, run_length)
        place: i64
        for place in range(self.ranking.size):
            rank: Rank = self.ranking.ranks[place]
            item: u32 = self.cursor.entries[rank.order].item
            if place < size:
                child: i64 = self.cursor.add_entry(owner, item, -rank.merit, IS_SLOT)
                self.cursor.entries[child].first = rank.subject
            else:
                self.cursor.run_of(owner)[place - size] = item
        return owner

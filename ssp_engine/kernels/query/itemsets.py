"""Lists or counts the closed, the maximal or all itemsets, from the families that a walk arrives at."""

from collections import Counter
from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, p_i64, p_u32
    from ssp_engine.kernels.query.folding import MOST_OPTIONAL
    from ssp_engine.kernels.query.listing import Listing
    from ssp_engine.kernels.query.members import Members
    from ssp_engine.kernels.query.passed_over import PassedOver
    from ssp_engine.kernels.query.roles import BANNED
    from ssp_engine.kernels.query.rows import Rows
    from ssp_engine.kernels.query.subsets import Subsets
    from ssp_engine.kernels.query.sweep import Sweep
    from ssp_engine.kernels.query.walk import AT_SUBTREE, Walk
    from ssp_engine.kernels.tree.layout import HAS_CHILD, UNCLOSED
    from ssp_engine.kernels.workspace import Space, Workspace

# Families with fewer fixed and fewer free items than this are tallied in a table, and others in Python.
TABLE_SIDE = cython.declare(cython.const[i64], 128)


@cython.final
@cython.cclass
class ItemsetSearch(Apart):
    """Under a length limit, every itemset of just that length is closed and maximal."""

    workspace: Workspace
    walk: Walk
    every: cython.bint
    maximal: cython.bint
    leaves_only: cython.bint  # the store has only the paths to maximal itemsets
    length_limit: i64  # the store's
    passed_over: PassedOver
    least: i64  # how many of the present family's free items an itemset of the result has
    most: i64
    members: Members
    optional: i64  # how many of the free items, the first, each row of the present family has as optional
    subsets: Subsets  # of the other free items
    rows: Rows  # if the itemsets are ranked
    listing: Listing  # if they are not
    sweep: Sweep
    families: i64
    table_space: Space
    shapes: Any

    def __init__(self, workspace: Workspace, walk: Walk, kind: str, scope: Any) -> None:
        self.workspace = workspace
        self.walk = walk
        self.every = kind == "all"
        self.maximal = kind == "maximal"
        self.leaves_only = scope.leaves_only
        self.length_limit = scope.length_limit
        self.passed_over = PassedOver(workspace, self.walk)
        self.subsets = Subsets(workspace)
        self.table_space = Space(workspace)
        self.shapes = Counter()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def select(self) -> cython.int:
        """Sets `least` and `most` for the walk's family. Returns whether any itemset of it is wanted."""
        fixed: i64 = self.walk.top.fixed
        free: i64 = self.walk.top.free
        self.least = max(0, self.walk.shortest - fixed)
        self.most = min(free, self.walk.longest - fixed)
        if self.every:
            return self.least <= self.most
        if fixed + free >= self.length_limit:
            self.least = max(self.least, self.length_limit - fixed)
            return self.least <= self.most
        if (
            not self.least <= free <= self.most
            or self.walk.top.roles & BANNED
            or self.walk.top.flags & UNCLOSED
        ):
            return 0
        self.least = free
        if self.leaves_only:
            return self.walk.top.flags & HAS_CHILD == 0
        return self.is_maximal() if self.maximal else 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def is_maximal(self) -> cython.int:
        # A ranked listing raises the walk's threshold, but what is maximal stays as it was.
        threshold: i64 = self.walk.first_threshold
        if self.walk.top.flags & HAS_CHILD:
            first: i64 = self.walk.cursor.first_child(self.walk.top.owner)
            last: i64 = first + self.walk.cursor.entries[self.walk.top.owner].size - 1
            if self.walk.finder.count_at(last) >= threshold:
                return 0
        return not self.passed_over.extends(threshold)

    def tally(self, enough: i64) -> bool:
        """Counts the families that have something to list, and returns True once there have been `enough`."""
        self.table_space.hold(8 * TABLE_SIDE * TABLE_SIDE)
        table: p_i64 = cython.cast(p_i64, self.table_space.base)
        with cython.nogil:
            while self.families < enough and self.walk.step():
                if self.select():
                    self.families += 1
                    if self.walk.top.fixed < TABLE_SIDE and self.walk.top.free < TABLE_SIDE:
                        table[self.walk.top.fixed * TABLE_SIDE + self.walk.top.free] += 1
                    else:
                        with cython.gil:
                            self.shapes[self.walk.top.fixed, self.walk.top.free] += 1
        return self.families >= enough

    def take_shapes(self) -> Any:
        """The families counted since the last call, by their numbers of fixed and of free items."""
        shapes, self.shapes = self.shapes, Counter()
        table: p_i64 = cython.cast(p_i64, self.table_space.base)
        cell: i64
        for cell in range(min(self.table_space.size >> 3, TABLE_SIDE * TABLE_SIDE)):
            if table[cell]:
                shapes[cell // TABLE_SIDE, cell % TABLE_SIDE] = table[cell]
                table[cell] = 0
        return shapes

    def rank_into(self, rows: Rows, name_ranks: object) -> None:
        self.rows = rows
        self.members = Members(self.workspace, self.walk, name_ranks)

    def list_into(self, listing: Listing, name_ranks: object, sweeping: bool) -> None:
        self.listing = listing
        self.members = Members(self.workspace, self.walk, name_ranks)
        self.walk.free.make_room(MOST_OPTIONAL)
        if sweeping:
            self.sweep = Sweep(self.workspace, self.walk, self.members, listing, self.leaves_only)

    def run(self) -> bool:
        """Adds rows until they are full. Returns False at the end of the stretch."""
        more: cython.bint = True
        with cython.nogil:
            while more and (self.listing is None or not self.listing.full()):
                if self.walk.top.count >= self.walk.threshold and self.subsets.advance():
                    self.emit(False)
                else:
                    more = self.next_family()
        return more

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def next_family(self) -> cython.int:
        """Lists a small subtree, or goes to the next family with something to list and begins with it."""
        while True:
            arrival: i64 = self.walk.step()
            if not arrival:
                return 0
            self.members.note_step()
            if arrival == AT_SUBTREE:
                self.sweep.run()
                return 1
            if self.select():
                self.begin_family()
                return 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def begin_family(self) -> cython.int:
        self.members.catch_up()
        free: i64 = self.walk.top.free
        folds: cython.bint = self.listing is not None and self.listing.folded
        self.optional = min(free, MOST_OPTIONAL) if folds and self.least == 0 and self.most == free else 0
        if self.least + self.optional == free:
            self.subsets.stop()
            return self.emit(True)
        self.subsets.start(free - self.optional, self.least, self.most)
        return self.emit(False) if self.least == 0 else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def emit(self, whole: cython.bint) -> cython.int:
        if self.listing is None:
            return self.rank(whole)
        self.listing.make_room(1, self.members.size)
        length: i64 = self.write_items(self.listing.next_items(), whole)
        self.listing.add(self.walk.top.count, length, self.walk.free.at, self.optional)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def rank(self, whole: cython.bint) -> cython.int:
        self.rows.items.make_room(self.members.size)
        self.rows.sketch(self.walk.top.count, 0, 0, self.write_items(self.rows.next_items(), whole), 0)
        self.rows.add_ranked(0, self.walk.top.count)
        if self.rows.ranking.full():
            self.walk.threshold = self.rows.ranking.ranks[0].merit + 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write_items(self, out: p_u32, whole: cython.bint) -> i64:
        return (
            self.members.write_all(out)
            if whole
            else self.members.write(self.optional, self.subsets.taken, out)
        )

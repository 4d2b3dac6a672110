"""Lists or counts the closed, the maximal or all itemsets, from the families that a walk arrives at."""

from collections import Counter
from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_i64, p_u32
    from ssp_engine.kernels.query.members import Members
    from ssp_engine.kernels.query.passed_over import PassedOver
    from ssp_engine.kernels.query.rows import Rows
    from ssp_engine.kernels.query.subsets import Subsets
    from ssp_engine.kernels.query.walk import BANNED, Walk
    from ssp_engine.kernels.tree.layout import HAS_CHILD, UNCLOSED
    from ssp_engine.kernels.workspace import Space, Workspace

# Families with fewer fixed and fewer free items than this are tallied in a table, and others in Python.
TABLE_SIDE = cython.declare(cython.const[i64], 128)


@cython.final
@cython.cclass
class ItemsetSearch:
    """Under a length limit, every itemset of just that length is closed and maximal."""

    workspace: Workspace
    walk: Walk
    every: cython.bint
    maximal: cython.bint
    length_limit: i64  # the store's
    passed_over: PassedOver
    least: i64  # how many of the present family's free items an itemset of the result has
    most: i64
    members: Members
    subsets: Subsets
    rows: Rows
    families: i64
    table_space: Space
    shapes: Any

    def __init__(self, workspace: Workspace, walk: Walk, kind: str, length_limit: int) -> None:
        self.workspace = workspace
        self.walk = walk
        self.every = kind == "all"
        self.maximal = kind == "maximal"
        self.length_limit = length_limit
        self.passed_over = PassedOver(workspace, self.walk)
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

    def list_into(self, rows: Rows, name_ranks: object) -> None:
        self.rows = rows
        self.members = Members(self.workspace, self.walk, name_ranks)
        self.subsets = Subsets(self.workspace)

    def run(self) -> bool:
        """Adds rows until they are full. Returns False at the end of the stretch."""
        more: cython.bint = True
        with cython.nogil:
            while more and not self.rows.full():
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
        """Goes to the next family with something to list, and lists it at once if that is one itemset."""
        while self.walk.step():
            self.members.note_step()
            if self.select():
                self.members.catch_up()
                if self.least == self.walk.top.free:
                    self.subsets.stop()
                    self.emit(True)
                else:
                    self.subsets.start(self.walk.top.free, self.least, self.most)
                    if self.least == 0:
                        self.emit(False)
                return 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def emit(self, whole: cython.bint) -> cython.int:
        self.rows.items.make_room(self.members.size)
        out: p_u32 = self.rows.next_items()
        length: i64 = self.members.write_all(out) if whole else self.members.write(self.subsets.taken, out)
        self.rows.sketch(self.walk.top.count, 0, 0, length, 0)
        if not self.rows.ranked:
            return self.rows.add()
        self.rows.add_ranked(0, self.walk.top.count)
        if self.rows.ranking.full():
            self.walk.threshold = self.rows.ranking.ranks[0].merit + 1
        return 0

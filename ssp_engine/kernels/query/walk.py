"""The walk in tree order that every listing is built on, with all that prunes it.

Each step arrives at a *family*: the itemsets of one count that have all the `fixed` items and any of the
`free` ones. Fixed are the items of the path, and the required items of its runs. Free are the runs' others.
"""

from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, p_u8, p_u32, u32
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.roles import BANNED, CHOICE, REQUIRED
    from ssp_engine.kernels.query.unfolding import Unfolding
    from ssp_engine.kernels.tree.cursor import HAS_RUN, IS_SLOT, ROOT, Cursor, p_Detail
    from ssp_engine.kernels.tree.layout import HAS_CHILD
    from ssp_engine.kernels.workspace import Space, Words, Workspace

BEYOND = cython.declare(cython.const[i64], cython.cast(i64, 0x4000000000000000))  # every position

# What a step gives when it stops above a small subtree, and not at a family.
AT_SUBTREE = cython.declare(cython.const[i64], 2)

Frame = cython.struct(
    entry=i64,  # as the tree has it
    owner=i64,  # the entry with the run and the child: the same, unless a slot was unfolded
    item=i64,
    count=i64,
    flags=i64,
    next=i64,  # the place, in the child, of the entry to visit next
    end=i64,  # and where the visits end
    offset=i64,  # the position of that next entry
    fixed=i64,  # how many items are fixed here
    free=i64,
    missing=i64,  # how many required items are not yet fixed
    roles=i64,  # those of the items on the path and in its runs, banned ones included
)
p_Frame = cython.typedef(cython.pointer[Frame])


@cython.final
@cython.cclass
class Walk(Apart):
    """`scope` is an analysis.scope.Scope.

    An entry's *position* is where its subtree starts among the tree's bytes, or would if it had one.
    Positions never fall along the walk, so stretches of them divide it between threads.
    """

    finder: Finder
    cursor: Cursor
    threshold: i64  # may be raised along the way
    first_threshold: i64
    shortest: i64
    longest: i64
    whole_runs: cython.bint
    through_slots: cython.bint
    needs_choice: cython.bint
    small_subtree: i64  # steps stop above subtrees of up to so many bytes
    role_space: Space
    roles: p_u8
    frame_space: Space
    frames: p_Frame
    top: p_Frame
    depth: i64
    opened: cython.bint  # the top frame's `next` and `end` are set
    epoch: i64
    fixed: Words
    free: Words
    missing: Words  # the required items, with those not yet fixed first
    kept_fixed: i64  # how many fixed items the last step left in place
    kept_free: i64
    arrived: cython.bint  # the last step ended at a family or a subtree
    unfolding: Unfolding
    low: i64  # the stretch to walk
    high: i64
    position = cython.declare(i64, visibility="readonly")  # at which the last stretch stopped

    def __init__(self, workspace: Workspace, finder: Finder, scope: Any) -> None:
        self.finder = finder
        self.cursor = finder.cursor
        self.first_threshold = scope.threshold
        self.threshold = max(scope.threshold, scope.floor)
        self.shortest = scope.shortest
        self.longest = scope.longest
        self.whole_runs = scope.whole_runs
        self.through_slots = scope.through_slots
        self.needs_choice = scope.choices is not None
        self.assign_roles(workspace, scope)
        self.fixed = Words(workspace)
        self.free = Words(workspace)
        self.missing = Words(workspace, scope.required)
        self.unfolding = Unfolding(workspace, finder, self.role_space, self.first_threshold)
        self.frame_space = Space(workspace, cython.sizeof(Frame))
        self.frames = self.top = cython.cast(p_Frame, self.frame_space.base)
        self.frames[0] = Frame(ROOT, ROOT, 0, 0, HAS_CHILD, 0, 0, 0, 0, 0, self.missing.size, 0)
        self.epoch = self.cursor.epoch
        self.high = BEYOND

    def cover(self, low: i64, high: i64) -> None:
        """Makes the steps go over a stretch of positions, which must lie after all earlier ones."""
        self.low = low
        self.high = high
        self.cursor.pages.begin_stretch(low, high)

    def cancel(self) -> None:
        """From any thread: makes the one that is walking raise soon."""
        self.cursor.cancelled = True

    def assign_roles(self, workspace: Workspace, scope: Any) -> None:
        self.role_space = Space(workspace, self.cursor.item_count)
        self.roles = self.role_space.base
        item: i64
        if scope.allowed is not None:
            for item in range(self.cursor.item_count):
                self.roles[item] = BANNED
            for item in scope.allowed:
                self.roles[item] = 0
        for items, role in (scope.banned, BANNED), (scope.required, REQUIRED), (scope.choices or (), CHOICE):
            for item in items:
                self.roles[item] |= role

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def step(self) -> cython.int:
        """Goes on to the next family that has all the required items. Returns 0 at the stretch's end."""
        self.depart()
        while True:
            self.refresh()
            if not self.opened:
                self.opened = True
                if self.top.flags & HAS_CHILD:
                    self.open()
                    if self.small_subtree and self.top.end and self.is_above_small_subtree():
                        self.arrived = True
                        return AT_SUBTREE
            while self.top.next >= self.top.end:
                if self.depth == 0:
                    self.position = BEYOND
                    return 0
                self.depth -= 1
                self.top -= 1
            if self.top.offset >= self.high:
                self.position = self.top.offset
                return 0
            if self.enter() and self.top.missing == 0 and self.top.offset >= self.low:
                self.arrived = True
                return 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def depart(self) -> cython.void:
        if self.arrived:
            self.arrived = False
            self.kept_fixed = self.fixed.size
            self.kept_free = self.free.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_above_small_subtree(self) -> cython.bint:
        """One that the tree has as it is, and that lies wholly within the stretch."""
        where: p_Detail = self.cursor.detail_of(self.top.owner)
        return (
            self.top.owner == self.top.entry
            and where.record + where.record_size - where.start <= self.small_subtree
            and self.low <= where.start
            and where.record < self.high
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def skip_along(self, trail: p_u32, length: i64) -> cython.int:
        """Skips all that comes before an entry below the top frame, or with no trail all that is below.

        The trail has the entry's place in its node, then its parent's, and so on up to the top's child.
        """
        self.depart()
        self.top.next = trail[length - 1] if length else self.top.end
        level: i64
        for level in range(length - 2, -1, -1):
            if self.top.next >= self.top.end or not self.enter():
                break
            self.opened = True
            self.open()
            self.top.next = trail[level]
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def least_length(self) -> i64:
        """Of any wanted itemset at or below the top frame."""
        return self.top.fixed + self.top.missing + (self.top.free if self.whole_runs else 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def skip_below(self) -> cython.void:
        self.opened = True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def refresh(self) -> cython.int:
        """Lets the cursor tidy up, and makes the frames' entries good again if it, or anyone, did."""
        self.cursor.tidy()
        if self.epoch != self.cursor.epoch:
            self.retrace()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def retrace(self) -> cython.int:
        depth: i64
        for depth in range(1, self.depth + 1):
            frame: p_Frame = self.frames + depth
            frame.entry = (
                self.cursor.first_child(self.frames[depth - 1].owner) + self.frames[depth - 1].next - 1
            )
            frame.owner = self.unfolding.owner_of(frame.entry)
        self.epoch = self.cursor.epoch
        self.cursor.settle()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def open(self) -> cython.int:
        """Sets which entries of the top frame's child are worth a visit, reading it only if it must."""
        frame: p_Frame = self.top
        if self.least_length() + (frame.missing == 0) > self.longest:
            return 0
        if frame.count <= self.threshold and self.depth:
            return 0
        place: i64
        for place in range(frame.missing):
            if not self.cursor.may_lie_below(frame.owner, self.missing.at[place]):
                return 0
        first: i64 = self.cursor.first_child(frame.owner)
        size: i64 = self.cursor.entries[frame.owner].size
        # Left containment: an item occurs only at its own entry and below those before it.
        end: i64 = min(size, size + 1 + frame.fixed + frame.free - self.shortest)
        for place in range(frame.missing):
            found: i64 = self.cursor.child_with(frame.owner, self.missing.at[place])
            if self.finder.count_at(found) < self.threshold:
                return 0
            end = min(end, found - first + 1)
        if self.needs_choice and not frame.roles & CHOICE:
            while size and not self.roles[self.cursor.entries[first + size - 1].item] & CHOICE:
                size -= 1
        frame.end = min(end, size)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def enter(self) -> cython.int:
        """Pushes a frame for the next entry of the top frame's child, unless nothing there is wanted."""
        entry: i64 = self.cursor.first_child(self.top.owner) + self.top.next
        position: i64 = self.top.offset
        self.top.next += 1
        if self.cursor.entries[entry].flags & HAS_CHILD:
            self.top.offset = self.cursor.detail_of(entry).record + self.cursor.detail_of(entry).record_size
        if self.top.offset < self.low:
            return 0
        item: i64 = self.cursor.entries[entry].item
        count: i64 = self.cursor.entries[entry].count
        # The Apriori property: nothing below has a higher count.
        if count < self.threshold or self.roles[item] & BANNED:
            return 0
        owner: i64 = entry
        if self.cursor.entries[entry].flags & IS_SLOT:
            if not self.through_slots:
                return 0
            if self.top.fixed + 1 < self.longest:
                owner = self.unfolding.owner_of(entry)
        self.push(entry, owner)
        self.top.offset = position
        self.opened = self.least_length() > self.longest or (self.whole_runs and self.top.roles & BANNED != 0)
        return not self.opened

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push(self, entry: i64, owner: i64) -> cython.int:
        self.depth += 1
        self.frame_space.hold((self.depth + 1) * cython.sizeof(Frame))
        self.frames = cython.cast(p_Frame, self.frame_space.base)
        frame: p_Frame = self.frames + self.depth
        above: p_Frame = frame - 1
        self.top = frame
        frame.entry = entry
        frame.owner = owner
        frame.item = self.cursor.entries[entry].item
        frame.count = self.cursor.entries[entry].count
        frame.flags = self.cursor.entries[owner].flags
        frame.next = frame.end = 0
        frame.missing = above.missing
        frame.roles = above.roles
        self.fixed.size = above.fixed
        self.free.size = above.free
        self.kept_fixed = min(self.kept_fixed, above.fixed)
        self.kept_free = min(self.kept_free, above.free)
        self.fix(frame.item)
        if frame.flags & HAS_RUN:
            self.take_run(owner)
        frame.fixed = self.fixed.size
        frame.free = self.free.size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def take_run(self, owner: i64) -> cython.int:
        place: i64
        for place in range(self.cursor.run_length(owner)):
            item: u32 = self.cursor.run_of(owner)[place]
            if self.roles[item] & BANNED:
                self.top.roles |= BANNED
            elif self.roles[item] & REQUIRED:
                self.fix(item)
            else:
                self.top.roles |= self.roles[item]
                self.free.push(item)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def fix(self, item: u32) -> cython.int:
        self.top.roles |= self.roles[item]
        if self.roles[item] & REQUIRED:
            self.cross_off(item)
        return self.fixed.push(item)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cross_off(self, item: u32) -> cython.void:
        place: i64
        for place in range(self.top.missing):
            if self.missing.at[place] == item:
                self.top.missing -= 1
                self.missing.at[place] = self.missing.at[self.top.missing]
                self.missing.at[self.top.missing] = item
                return

"""A family's items in name order, kept up as the walk moves, so that no itemset is ever sorted."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import address_of, i64, p_u8, p_u32, u32
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.workspace import Space, Workspace

Member = cython.struct(
    rank=u32,  # in name order
    item=u32,
    fixed=u32,  # one more than its place among the fixed items, or 0
    free=u32,  # likewise among the free ones
)
p_Member = cython.typedef(cython.pointer[Member])


@cython.final
@cython.cclass
class Members(Apart):
    walk: Walk
    name_ranks: object
    ranks: p_u32
    space: Space
    members: p_Member
    size: i64
    fixed: i64  # how many of the walk's fixed items are members still
    free: i64

    def __init__(self, workspace: Workspace, walk: Walk, name_ranks: object) -> None:
        self.walk = walk
        self.name_ranks = name_ranks
        self.ranks = cython.cast(p_u32, address_of(name_ranks))
        self.space = Space(workspace)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def note_step(self) -> cython.void:
        """Call it after each step of the walk."""
        self.fixed = min(self.fixed, self.walk.kept_fixed)
        self.free = min(self.free, self.walk.kept_free)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def catch_up(self) -> cython.int:
        """Makes the members those of the walk's family."""
        size: i64 = self.walk.fixed.size + self.walk.free.size
        self.space.hold(size * cython.sizeof(Member))
        self.members = cython.cast(p_Member, self.space.base)
        if self.size > self.fixed + self.free:
            self.drop_stale()
        item: u32
        while self.fixed < self.walk.fixed.size:
            item = self.walk.fixed.at[self.fixed]
            self.fixed += 1
            self.insert(Member(self.ranks[item], item, self.fixed, 0))
        while self.free < self.walk.free.size:
            item = self.walk.free.at[self.free]
            self.free += 1
            self.insert(Member(self.ranks[item], item, 0, self.free))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def drop_stale(self) -> cython.void:
        members: p_Member = self.members
        fixed: i64 = self.fixed
        free: i64 = self.free
        kept: i64 = 0
        place: i64
        for place in range(self.size):
            member: Member = members[place]
            members[kept] = member
            kept += (member.fixed <= fixed) & (member.free <= free)
        self.size = kept

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def insert(self, member: Member) -> cython.void:
        members: p_Member = self.members
        place: i64 = self.size
        while place and members[place - 1].rank > member.rank:
            members[place] = members[place - 1]
            place -= 1
        members[place] = member
        self.size += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write(self, kept: i64, taken: p_u8, out: p_u32) -> i64:
        """Writes the fixed items, the first `kept` free ones, and of the others those that are taken.

        `out` needs room for all.
        """
        members: p_Member = self.members
        length: i64 = 0
        place: i64
        for place in range(self.size):
            out[length] = members[place].item
            length += taken[max(0, members[place].free - kept)]
        return length

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write_all(self, out: p_u32) -> i64:
        members: p_Member = self.members
        place: i64
        for place in range(self.size):
            out[place] = members[place].item
        return self.size

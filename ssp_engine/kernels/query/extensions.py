"""A stack of lists. The list at level n has items that are frequent with the first n items of a path."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, u32, u64
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.tree.cursor import NOWHERE, ROOT
    from ssp_engine.kernels.workspace import Space, Words, Workspace

Extension = cython.struct(
    count=i64,
    companions=u64,  # a bit, by number modulo 64, for each item that may yet join it
    epoch=i64,  # in which `entry` was found
    item=u32,
    entry=u32,  # NOWHERE if it was never looked up
)
p_Extension = cython.typedef(cython.pointer[Extension])


@cython.final
@cython.cclass
class Extensions:
    """A list is made from the one before, at about one search of one node for each item."""

    finder: Finder
    path: Words
    starts: Words  # of each level's list, from level 1
    space: Space
    at: p_Extension
    size: i64

    def __init__(self, workspace: Workspace, finder: Finder) -> None:
        self.finder = finder
        self.path = Words(workspace)
        self.starts = Words(workspace)
        self.space = Space(workspace)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push_level(self, item: u32) -> cython.int:
        self.path.push(item)
        return self.starts.push(self.size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def keep_levels(self, levels: i64) -> cython.void:
        if levels < self.path.size:
            self.size = self.starts.at[levels]
            self.path.size = self.starts.size = levels

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add(self, item: u32, count: i64, entry: i64, companions: u64) -> cython.int:
        self.space.hold((self.size + 1) * cython.sizeof(Extension))
        self.at = cython.cast(p_Extension, self.space.base)
        self.at[self.size] = Extension(count, companions, self.finder.cursor.epoch, item, entry)
        self.size += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def joined(self, place: i64, level: i64, item: u32) -> i64:
        """The entry for an extension at some level plus one more item. It may start a new epoch."""
        self.finder.cursor.tidy()
        extension: p_Extension = self.at + place
        if extension.entry == NOWHERE or extension.epoch != self.finder.cursor.epoch:
            self.want_path(level)
            self.finder.wanted.push(extension.item)
            extension.entry = self.finder.descend(ROOT)
            extension.epoch = self.finder.cursor.epoch
        return self.finder.extend(extension.entry, item)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def want_path(self, level: i64) -> cython.int:
        """Starts a lookup of the path's first items."""
        self.finder.wanted.size = 0
        place: i64
        for place in range(level):
            self.finder.wanted.push(self.path.at[place])
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def carry(self, place: i64, least: i64) -> cython.int:
        """Adds an extension of the level before to the top level, if its count there is at least `least`."""
        level: i64 = self.path.size - 1
        entry: i64 = self.joined(place, level, self.path.at[level])
        if self.finder.count_at(entry) < least:
            return 0
        self.add(self.at[place].item, self.finder.count_at(entry), entry, self.at[place].companions)
        return 1

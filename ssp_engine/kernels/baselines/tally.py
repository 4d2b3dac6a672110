"""Counts the keys of one conditional database, and ranks the frequent ones as the tree does."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64, p_i64, p_u32, u32
    from ssp_engine.kernels.workspace import Space, Workspace

Counted = cython.struct(count=i64, key=i64)
p_Counted = cython.typedef(cython.pointer[Counted])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def comes_before(one: Counted, other: Counted) -> cython.bint:
    return one.count > other.count or (one.count == other.count and one.key < other.key)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def shell_sort(counted: p_Counted, size: i64) -> cython.void:
    gap: i64 = 1
    while 9 * gap < size:
        gap = 3 * gap + 1
    while gap:
        index: i64
        for index in range(gap, size):
            moving: Counted = counted[index]
            place: i64 = index
            while place >= gap and comes_before(moving, counted[place - gap]):
                counted[place] = counted[place - gap]
                place -= gap
            counted[place] = moving
        gap //= 3


@cython.final
@cython.cclass
class Tally:
    """Its cost follows the keys that occur, however many others there are. Weights must be positive."""

    space: Space
    counts: p_i64  # all zero between uses
    touched: p_u32
    size: i64
    # What `rank` leaves.
    perfect: p_Counted  # the keys that are in every row
    perfect_size: i64
    ranked: p_Counted  # the other frequent keys, commonest first. A key's place here is its new key
    width: i64
    new_keys: p_u32  # for each key that occurred, its new one or NONE

    def __init__(self, workspace: Workspace, width: i64) -> None:
        self.space = Space(workspace, (cython.sizeof(Counted) + 16) * (width + 1))
        self.perfect = cython.cast(p_Counted, self.space.base)
        self.counts = cython.cast(p_i64, self.perfect + width)
        self.new_keys = cython.cast(p_u32, self.counts + width)
        self.touched = self.new_keys + width

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, key: u32, weight: i64) -> cython.void:
        count: i64 = self.counts[key]
        self.touched[self.size] = key
        self.size += count == 0
        self.counts[key] = count + weight

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def raise_to(self, key: u32, count: i64) -> cython.void:
        self.add(key, max(0, count - self.counts[key]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(self, min_count: i64, total: i64) -> cython.void:
        """Ends a count of rows whose weight is `total`."""
        frequent: i64 = 0
        index: i64
        for index in range(self.size):
            key: u32 = self.touched[index]
            self.perfect[frequent] = Counted(self.counts[key], key)
            frequent += self.counts[key] >= min_count
            self.counts[key] = 0
            self.new_keys[key] = NONE
        self.size = 0
        shell_sort(self.perfect, frequent)
        self.perfect_size = 0
        while self.perfect_size < frequent and self.perfect[self.perfect_size].count == total:
            self.perfect_size += 1
        self.ranked = self.perfect + self.perfect_size
        self.width = frequent - self.perfect_size
        for index in range(self.width):
            self.new_keys[self.ranked[index].key] = index

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def rename(self, keys: p_u32, length: i64) -> i64:
        """Writes a row's new keys to `touched`, which is free until the next count. Returns how many."""
        out: p_u32 = self.touched
        new_keys: p_u32 = self.new_keys
        kept: i64 = 0
        index: i64
        for index in range(length):
            key: u32 = new_keys[keys[index]]
            out[kept] = key
            kept += key != NONE
        return kept

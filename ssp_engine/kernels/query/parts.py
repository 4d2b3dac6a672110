"""The counts of an itemset's parts: the two sides of its rules with long consequents.

An itemset shares its first items with those before it in the search, so most parts were looked up just now.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import ALL_BITS, bit, i64, p_i64, p_u32, popcount, scramble, u32, u64
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.workspace import Space, Words, Workspace

PART_PLACES = cython.declare(cython.const[i64], 64)  # no part of a longer itemset is kept
KEPT_PART_BITS = cython.declare(cython.const[i64], 11)

KeptPart = cython.struct(
    part=u64,
    arrival=i64,  # of its last item. While that item stays, so do all before it
    count=i64,
)
p_KeptPart = cython.typedef(cython.pointer[KeptPart])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def last_place(part: u64) -> i64:
    step: i64
    for step in range(6):
        part |= part >> (1 << step)
    return popcount(part) - 1


@cython.final
@cython.cclass
class Parts(Apart):
    """A part has a bit for each of its items, by the order in which they joined. 0 stands for any part."""

    finder: Finder
    places: Words  # for each item of the itemset
    space: Space
    arrivals: p_i64  # for each place, when its item joined
    clock: i64
    kept: p_KeptPart  # direct-mapped

    def __init__(self, workspace: Workspace, finder: Finder) -> None:
        self.finder = finder
        self.places = Words(workspace)
        self.places.make_room(finder.cursor.item_count)
        self.space = Space(workspace, 8 * PART_PLACES + (cython.sizeof(KeptPart) << KEPT_PART_BITS))
        self.arrivals = cython.cast(p_i64, self.space.base)
        self.kept = cython.cast(p_KeptPart, self.arrivals + PART_PLACES)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def join(self, item: u32, place: i64) -> cython.void:
        """The itemset now ends with this item."""
        self.places.at[item] = place
        if place < PART_PLACES:
            self.clock += 1
            self.arrivals[place] = self.clock

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def part_of(self, items: p_u32, size: i64, length: i64) -> u64:
        """`length` is that of the whole itemset."""
        part: u64 = 0
        index: i64
        for index in range(size if length <= PART_PLACES else 0):
            part |= bit(self.places.at[items[index]])
        return part

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def rest_of(self, part: u64, length: i64) -> u64:
        return part ^ (ALL_BITS >> (PART_PLACES - length)) if part else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def count(self, part: u64, items: p_u32, size: i64) -> i64:
        """`items` are those of the part."""
        kept: p_KeptPart = self.kept + (scramble(part) >> (64 - KEPT_PART_BITS))
        arrival: i64 = self.arrivals[last_place(part | 1)]
        if not part or kept.part != part or kept.arrival != arrival:
            kept[0] = KeptPart(part, arrival, self.finder.count_at(self.finder.find(items, size)))
        return kept.count

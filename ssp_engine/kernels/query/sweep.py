"""Lists a small subtree in one pass over its bytes, in under half the time that walking it takes.

Nearly all entries lie in small subtrees. A sweep keeps no decoded node, so it cannot follow a slot. There,
and at anything else that is unusual or damaged, it stops and leaves the rest to the walk.
"""

import cython
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_u8, p_u32, u32
    from ssp_engine.kernels.query.columns import CHUNK_ITEMS
    from ssp_engine.kernels.query.folding import MOST_OPTIONAL
    from ssp_engine.kernels.query.listing import Listing
    from ssp_engine.kernels.query.members import Members
    from ssp_engine.kernels.query.roles import BANNED, REQUIRED
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.tree.cursor import Detail
    from ssp_engine.kernels.tree.layout import BITMAP_MIN_SUBTREE_BYTES, BRANCH, DETAILED, HAS_CHILD, SLOT
    from ssp_engine.kernels.tree.numbers import LONGEST_NUMBER, Number, number_at
    from ssp_engine.kernels.workspace import Space, Words, Workspace

# Past this size the walk's better pruning is worth more than the sweep's speed.
SWEPT_BYTES = cython.declare(cython.const[i64], 8192)
SWEPT_LENGTH = cython.declare(cython.const[i64], 64)  # a swept itemset has fewer items

# An item's key has its place in name order above its number, so sorted keys are items in name order.
KEY_BITS = cython.declare(cython.const[i64], 16)
KEY_STRIDE = cython.declare(cython.const[i64], 80)  # SWEPT_LENGTH keys, and a chunk that ends in a 0

# The largest itemset of an entry's family.
Swept = cython.struct(
    count=i64,
    length=i64,
    optional=i64,  # how many of its items the family's other itemsets may lack
    missing=i64,  # how many required items it lacks
    unwanted=i64,  # not 0 if nothing at or below the entry is wanted
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def insert_key(keys: p_u32, length: i64, key: u32) -> cython.void:
    """Makes the next row of sorted keys from one that follows a 0 and is filled up with ones.

    It is a few vector operations, with no branch on a key.
    """
    place: i64
    for place in range((length + CHUNK_ITEMS) & -CHUNK_ITEMS):
        lower: u32 = keys[place - 1]
        upper: u32 = keys[place]
        keys[KEY_STRIDE + place] = min(max(lower, key), upper)


@cython.final
@cython.cclass
class Sweep:
    """Lists every itemset, folded, if the listing is folded. Otherwise it lists the closed ones."""

    walk: Walk
    members: Members
    listing: Listing
    leaves_only: cython.bint
    item_count: i64
    min_count: i64
    threshold: i64
    shortest: i64
    longest: i64
    roles: p_u8
    ranks: p_u32
    content: Space  # the subtree's bytes
    key_space: Space
    keys: p_u32  # row n has the keys of the present itemset's first n items
    optional: Words
    trail: Words  # after a stop: the place of an entry in each node, from where it stopped upwards

    def __init__(
        self, workspace: Workspace, walk: Walk, members: Members, listing: Listing, leaves_only: bool
    ) -> None:
        self.walk = walk
        self.members = members
        self.listing = listing
        self.leaves_only = leaves_only
        self.item_count = walk.cursor.item_count
        self.min_count = walk.cursor.min_count
        self.threshold = walk.threshold
        self.shortest = walk.shortest
        self.longest = walk.longest
        self.roles = walk.roles
        self.ranks = members.ranks
        self.content = Space(workspace)
        self.key_space = Space(workspace)
        self.optional = Words(workspace)
        self.trail = Words(workspace)
        if self.item_count <= 1 << KEY_BITS:
            walk.small_subtree = SWEPT_BYTES

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def run(self) -> cython.int:
        """Lists what lies below the walk's top frame, and moves the walk past all that was listed."""
        optional: i64 = self.walk.top.free if self.listing.folded else 0
        above: Swept = Swept(
            self.walk.top.count, self.walk.top.fixed + self.walk.top.free, optional, self.walk.top.missing, 0
        )
        if above.length >= SWEPT_LENGTH or optional > MOST_OPTIONAL:
            return 0
        where: Detail = self.walk.cursor.detail_of(self.walk.top.owner)[0]
        size: i64 = where.record + where.record_size - where.start
        self.make_room(size)
        self.walk.cursor.pages.read(where.start, size)
        memcpy(self.content.base, self.walk.cursor.pages.content, size)
        self.copy_itemset(above)
        self.trail.size = 0
        record: p_u8 = self.content.base + (size - where.record_size)
        self.node(
            self.content.base, record, where.record_size, above.count, above.length, optional, above.missing
        )
        return self.walk.skip_along(self.trail.at, self.trail.size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_room(self, size: i64) -> cython.int:
        """For a subtree of so many bytes. An entry has at least two, and may overrun by a few numbers."""
        self.content.hold(size + 8 * LONGEST_NUMBER)
        if not self.keys:
            self.make_keys()
        self.optional.make_room(SWEPT_LENGTH)
        self.trail.make_room(SWEPT_LENGTH)
        return self.listing.make_room(size >> 1, (size >> 1) * SWEPT_LENGTH)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_keys(self) -> cython.int:
        self.key_space.hold(4 * (CHUNK_ITEMS + KEY_STRIDE * SWEPT_LENGTH))
        self.keys = cython.cast(p_u32, self.key_space.base) + CHUNK_ITEMS
        length: i64
        for length in range(SWEPT_LENGTH):
            memset(self.keys + KEY_STRIDE * length, 0xFF, 4 * SWEPT_LENGTH)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def copy_itemset(self, itemset: Swept) -> cython.int:
        self.members.catch_up()
        keys: p_u32 = self.keys + KEY_STRIDE * itemset.length
        place: i64
        for place in range(itemset.length):
            keys[place] = self.members.members[place].rank << KEY_BITS | self.members.members[place].item
        memcpy(self.optional.at, self.walk.free.at, 4 * itemset.optional)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def node(
        self, start: p_u8, record: p_u8, record_size: i64, most: i64, length: i64, optional: i64, missing: i64
    ) -> cython.bint:
        """Lists the subtree that ends in a record. Returns False if it stopped.

        The itemset above comes field by field, as passing a whole struct stalls the processor.
        """
        above: Swept = Swept(most, length, optional, missing, 0)
        at: p_u8 = record
        end: p_u8 = record + record_size
        count: i64 = self.min_count
        place: i64 = 0
        while at < end:
            head: Number = number_at(at)
            gain: Number = number_at(head.end)
            item: i64 = head.value >> 2
            if (
                item >= self.item_count
                or gain.value > above.count - count
                or above.length >= SWEPT_LENGTH - 1
            ):
                return self.stop_at(place)
            count += gain.value
            here: Swept = self.with_item(above, item, False)
            here.count = count
            here.unwanted |= count < self.threshold
            at = gain.end
            has_child: cython.bint = head.value & 3 == BRANCH
            if head.value & 3 == SLOT:
                at = number_at(at).end
                here.unwanted |= not self.listing.folded
                if at < end and not here.unwanted:
                    return self.stop_at(place)
            elif head.value & 3 == DETAILED:
                details: Number = number_at(at)
                has_child = details.value & HAS_CHILD
                at = details.end
                for _ in range(details.value >> 2):
                    member: Number = number_at(at)
                    at = member.end
                    if member.value >= self.item_count or here.length >= SWEPT_LENGTH - 1 or at > end:
                        return self.stop_at(place)
                    here = self.with_item(here, member.value, self.listing.folded)
            if not has_child:
                if at > end or not self.emit(here, True):
                    return self.stop_at(place)
            else:
                child_size: Number = number_at(at)
                descendants: Number = number_at(child_size.end)
                at = descendants.end
                if descendants.value > record - start - child_size.value:
                    return self.stop_at(place)
                if descendants.value + child_size.value >= BITMAP_MIN_SUBTREE_BYTES:
                    bitmap: Number = number_at(at)
                    at = bitmap.end + min(bitmap.value, record_size)
                if at > end or not self.emit(here, False):
                    return self.stop_at(place)
                child: p_u8 = start + descendants.value
                here.unwanted |= here.length - here.optional >= self.longest
                if not here.unwanted and not self.node(
                    start, child, child_size.value, count, here.length, here.optional, here.missing
                ):
                    return self.stop_at(place)
                start = child + child_size.value
            if above.missing and self.roles[item] & REQUIRED:
                return True  # left containment: no later entry has the item
            place += 1
        return start == record or self.stop_at(place)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def stop_at(self, place: i64) -> cython.bint:
        self.trail.at[self.trail.size] = place
        self.trail.size += 1
        return False

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def with_item(self, itemset: Swept, item: i64, optional: cython.bint) -> Swept:
        role: i64 = self.roles[item]
        if optional and role & BANNED:
            return itemset
        insert_key(
            self.keys + KEY_STRIDE * itemset.length, itemset.length, self.ranks[item] << KEY_BITS | item
        )
        if optional:
            self.optional.at[itemset.optional] = item
        return Swept(
            itemset.count,
            itemset.length + 1,
            itemset.optional + (optional & (role & REQUIRED == 0)),
            itemset.missing - (role & REQUIRED != 0),
            itemset.unwanted | (role & BANNED),
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def emit(self, itemset: Swept, is_leaf: cython.bint) -> cython.bint:
        """Adds a row if the itemset is wanted. Returns False if one row cannot stand for its family."""
        if itemset.unwanted or itemset.missing or (self.leaves_only and not is_leaf):
            return True
        if itemset.length - itemset.optional < self.shortest or itemset.length > self.longest:
            return itemset.optional == 0
        if itemset.optional > MOST_OPTIONAL:
            return False
        keys: p_u32 = self.keys + KEY_STRIDE * itemset.length
        out: p_u32 = self.listing.next_items()
        place: i64
        for place in range((itemset.length + CHUNK_ITEMS - 1) & -CHUNK_ITEMS):
            out[place] = keys[place] & ((1 << KEY_BITS) - 1)
        self.listing.add(itemset.count, itemset.length, self.optional.at, itemset.optional)
        return True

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
    from ssp_engine.kernels.query.rows import BATCH_ROWS
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.tree.cursor import Detail
    from ssp_engine.kernels.tree.layout import BITMAP_MIN_SUBTREE_BYTES, BRANCH, HAS_CHILD, NOT_PLAIN, SLOT
    from ssp_engine.kernels.tree.numbers import Number, number_at, small_number_at
    from ssp_engine.kernels.workspace import Space, Words, Workspace

# Past this size the walk's better pruning is worth more than the sweep's speed.
SWEPT_BYTES = cython.declare(cython.const[i64], 8192)
MOST_SWEEP_SCALE = cython.declare(cython.const[i64], 8)  # for a large listing in large batches
SWEPT_LENGTH = cython.declare(cython.const[i64], 64)  # a swept itemset has fewer items

# An item's key has its place in name order above its number, so sorted keys are items in name order.
KEY_BITS = cython.declare(cython.const[i64], 16)
KEY_STRIDE = cython.declare(cython.const[i64], 80)  # SWEPT_LENGTH keys, and a chunk that ends in a 0

# A node that is being swept, and the largest itemset of the family above it.
Node = cython.struct(
    at=p_u8,  # the next entry of its record
    end=p_u8,
    start=p_u8,  # of the next entry's subtree
    record=p_u8,
    is_over=i64,  # left containment: no later entry has the required item that the latest has
    entries=i64,  # how many have been begun
    count=i64,  # of the last of those
    most=i64,  # the count above
    length=i64,
    optional=i64,  # how many of its items the family's other itemsets may lack
    missing=i64,  # how many required items it lacks
)
p_Node = cython.typedef(cython.pointer[Node])

# An entry as far as it is read, and the same figures for its own family.
Swept = cython.struct(
    at=p_u8,  # its next byte, or NULL if the sweep has to stop
    has_child=cython.bint,
    length=i64,
    optional=i64,
    missing=i64,
    unwanted=i64,  # not 0 if nothing at or below the entry is wanted
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def insert_key(
    keys: cython.restrict[p_u32],
    longer: cython.restrict[p_u32],
    items: cython.restrict[p_u32],
    key: u32,
    places: i64,
) -> cython.void:
    """Makes a `longer` row of sorted keys, and its `items`, from one that follows a 0 and ends in all ones.

    It is a few vector operations, with no branch on a key.
    """
    place: i64
    for place in range(places):
        lower: u32 = keys[place - 1]
        upper: u32 = keys[place]
        middle: u32 = min(max(lower, key), upper)
        longer[place] = middle
        items[place] = middle & ((1 << KEY_BITS) - 1)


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
    key_space: Space
    item_keys: p_u32
    keys: p_u32  # row n has the keys of the present itemset's first n items
    optional: Words
    node_space: Space
    nodes: p_Node  # those on the path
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
        self.key_space = Space(workspace)
        self.node_space = Space(workspace)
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
        length: i64 = self.walk.top.fixed + self.walk.top.free
        if length >= SWEPT_LENGTH - 1 or optional > MOST_OPTIONAL:
            return 0
        where: Detail = self.walk.cursor.detail_of(self.walk.top.owner)[0]
        size: i64 = where.record + where.record_size - where.start
        self.make_room(size)
        self.walk.cursor.pages.read(where.start, size)
        self.copy_itemset(length, optional)
        start: p_u8 = self.walk.cursor.pages.content
        record: p_u8 = start + (size - where.record_size)
        above: Swept = Swept(cython.NULL, True, length, optional, self.walk.top.missing, 0)
        self.open_node(self.nodes, start, record, start + size, self.walk.top.count, above)
        depth: i64 = self.list_nodes()
        if self.listing.size >= BATCH_ROWS:
            self.walk.small_subtree = SWEPT_BYTES * min(self.listing.scale, MOST_SWEEP_SCALE)
        level: i64
        for level in range(depth):
            self.trail.at[level] = self.nodes[depth - 1 - level].entries - 1
        return self.walk.skip_along(self.trail.at, depth)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_room(self, size: i64) -> cython.int:
        """For a subtree of so many bytes. An entry has at least two."""
        if not self.keys:
            self.make_keys()
        return self.listing.make_room(size >> 1, (size >> 1) * SWEPT_LENGTH)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_keys(self) -> cython.int:
        self.optional.make_room(SWEPT_LENGTH)
        self.trail.make_room(SWEPT_LENGTH)
        self.node_space.hold(SWEPT_LENGTH * cython.sizeof(Node))
        self.nodes = cython.cast(p_Node, self.node_space.base)
        self.key_space.hold(4 * (CHUNK_ITEMS + KEY_STRIDE * SWEPT_LENGTH + self.item_count))
        self.keys = cython.cast(p_u32, self.key_space.base) + CHUNK_ITEMS
        self.item_keys = self.keys + KEY_STRIDE * SWEPT_LENGTH
        index: i64
        for index in range(SWEPT_LENGTH):
            memset(self.keys + KEY_STRIDE * index, 0xFF, 4 * SWEPT_LENGTH)
        for index in range(self.item_count):
            self.item_keys[index] = self.members.ranks[index] << KEY_BITS | index
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def copy_itemset(self, length: i64, optional: i64) -> cython.int:
        self.members.catch_up()
        place: i64
        for place in range(length):
            self.keys[KEY_STRIDE * length + place] = self.item_keys[self.members.members[place].item]
        memcpy(self.optional.at, self.walk.free.at, 4 * optional)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def list_nodes(self) -> i64:
        """Returns how many nodes are open: none, unless it stopped at the latest entry of the last one."""
        node: p_Node = self.nodes
        while True:
            node.entries += 1
            if node.at >= node.end or node.is_over:
                if cython.unlikely(node.start != node.record and not node.is_over):
                    break
                if cython.unlikely(node == self.nodes):
                    return 0
                node -= 1
                continue
            entry: Swept = self.read_entry(node)
            if cython.unlikely(not entry.at):
                break
            if entry.has_child:
                if cython.unlikely(not self.read_link(node, entry)):
                    break
                if cython.unlikely(not (self.leaves_only or self.emit(entry, node.count))):
                    break
                if cython.likely(not entry.unwanted and entry.length - entry.optional < self.longest):
                    node += 1
            else:
                node.at = entry.at
                if cython.unlikely(entry.at > node.end or not self.emit(entry, node.count)):
                    break
        return node + 1 - self.nodes

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read_entry(self, node: p_Node) -> Swept:
        """Up to its link. It also drafts the entry's row."""
        head: Number = number_at(node.at)
        gain: Number = small_number_at(head.end)
        item: i64 = head.value >> 2
        if cython.unlikely(item >= self.item_count or gain.value > node.most - node.count):
            return Swept(cython.NULL, False, 0, 0, 0, 0)
        node.count += gain.value
        role: i64 = self.roles[item]
        node.is_over = role & REQUIRED
        entry: Swept = Swept(
            gain.end,
            head.value & BRANCH,
            node.length + 1,
            node.optional,
            node.missing - (role & REQUIRED != 0),
            (role & BANNED) | (node.count < self.threshold),
        )
        if cython.likely(node.length < CHUNK_ITEMS):
            self.insert(item, node.length, True)
        else:
            self.insert(item, node.length, False)
        if cython.unlikely(head.value & NOT_PLAIN):
            if head.value & 3 == SLOT:
                return self.past_slot(entry, node.end)
            return self.past_run(entry, node.end)
        return entry

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read_link(self, node: p_Node, entry: Swept) -> cython.bint:
        """Sets up the node after this one for the entry's child. Returns False for a stop."""
        size: Number = small_number_at(entry.at)
        descendants: Number = small_number_at(size.end)
        start: p_u8 = node.start
        at: p_u8 = descendants.end
        if cython.unlikely(
            descendants.value > node.record - start - size.value or entry.length >= SWEPT_LENGTH - 1
        ):
            return False
        if cython.unlikely(descendants.value + size.value >= BITMAP_MIN_SUBTREE_BYTES):
            bitmap: Number = number_at(at)
            at = bitmap.end + min(bitmap.value, node.end - node.record)
        record: p_u8 = start + descendants.value
        end: p_u8 = record + size.value
        node.at, node.start = at, end
        self.open_node(node + 1, start, record, end, node.count, entry)
        return at <= node.end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def open_node(
        self, node: p_Node, start: p_u8, record: p_u8, end: p_u8, most: i64, above: Swept
    ) -> cython.void:
        node.at = node.record = record
        node.start, node.end = start, end
        node.is_over = node.entries = 0
        node.count, node.most = self.min_count, most
        node.length, node.optional, node.missing = above.length, above.optional, above.missing

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def past_slot(self, entry: Swept, end: p_u8) -> Swept:
        """A slot that is the last of its node has nothing below it to unfold."""
        entry.at = number_at(entry.at).end
        entry.unwanted |= not self.listing.folded
        if entry.at < end and not entry.unwanted:
            entry.at = cython.NULL
        return entry

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def past_run(self, entry: Swept, end: p_u8) -> Swept:
        details: Number = small_number_at(entry.at)
        entry.has_child = details.value & HAS_CHILD
        entry.at = details.end
        for _ in range(details.value >> 2):
            member: Number = number_at(entry.at)
            entry.at = member.end
            if member.value >= self.item_count or entry.length >= SWEPT_LENGTH - 1 or entry.at > end:
                entry.at = cython.NULL
                break
            role: i64 = self.roles[member.value]
            if self.listing.folded:
                if role & BANNED:
                    continue
                self.optional.at[entry.optional] = member.value
                entry.optional += role & REQUIRED == 0
            self.insert(member.value, entry.length, False)
            entry.length += 1
            entry.missing -= role & REQUIRED != 0
            entry.unwanted |= role & BANNED
        return entry

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def insert(self, item: i64, length: i64, is_short: cython.bint) -> cython.void:
        """Makes the next row of keys, and drafts the listing's next row. A short one needs no loop."""
        places: i64 = CHUNK_ITEMS if is_short else (length + CHUNK_ITEMS) & -CHUNK_ITEMS
        keys: p_u32 = self.keys + KEY_STRIDE * length
        out: p_u32 = self.listing.next_items()
        insert_key(keys, keys + KEY_STRIDE, out, self.item_keys[item], places)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def emit(self, itemset: Swept, count: i64) -> cython.bint:
        """Adds the drafted row if it is wanted. Returns False if one row cannot stand for its family."""
        if itemset.unwanted | itemset.missing:
            return True
        if cython.unlikely(
            itemset.length - itemset.optional < self.shortest or itemset.length > self.longest
        ):
            return itemset.optional == 0
        if cython.unlikely(itemset.optional > MOST_OPTIONAL):
            return False
        self.listing.add(count, itemset.length, self.optional.at, itemset.optional)
        return True

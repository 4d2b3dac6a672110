"""The one reader of the tree's entries. It decodes a node when first asked for, and keeps it for a while.

Entries are known by their index in one array, where those of a node lie side by side. The array moves
when it grows, so a pointer into it is good only until the next call that may read a node. An index
is good until `tidy` starts a new epoch, and for the root's entries for ever.
"""

from typing import Any

import cython
from cython.cimports.libc.string import memchr, memcpy

from ssp_engine.errors import MemoryBudgetError

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, lowest_bit, p_u8, p_u32, p_u64, u32, u64
    from ssp_engine.kernels.tree.layout import (
        BITMAP_MAX_BYTES,
        BITMAP_MIN_BYTES,
        BITMAP_MIN_SUBTREE_BYTES,
        BRANCH,
        DETAILED,
        HAS_CHILD,
        SLOT,
        UNCLOSED,
    )
    from ssp_engine.kernels.tree.numbers import Number, number_at
    from ssp_engine.kernels.tree.page_cache import PageCache
    from ssp_engine.kernels.workspace import Space, Workspace

NOWHERE = cython.declare(cython.const[i64], 0)  # the entry of what is not frequent. Its count is 0
ROOT = cython.declare(cython.const[i64], 1)  # the entry of the empty itemset

# An entry's flags, beside HAS_CHILD and UNCLOSED.
IS_SLOT = cython.declare(cython.const[i64], 4)
HAS_RUN = cython.declare(cython.const[i64], 8)
UNREAD = cython.declare(cython.const[i64], 16)  # it has a child, which is not decoded

LOW_BITS = cython.declare(cython.const[u64], cython.cast(u64, 0x0101010101010101))  # of each byte

# A nearly full array grows if the budget would then still have this many times the epoch's bytes to spare.
SPARE_EPOCHS = cython.declare(cython.const[i64], 3)
# It grows with nothing to spare after an epoch this short, as forgetting then gains little.
FEWEST_STEPS = cython.declare(cython.const[i64], 16)

# Python gets a turn after this many calls of `tidy`, so that a signal ends a long silent query.
STEPS_PER_PAUSE = cython.declare(cython.const[i64], 1 << 17)

Entry = cython.struct(
    count=i64,
    item=u32,
    parent=u32,
    first=u32,  # the first entry of its child. In a slot: the entry that it was followed to, or NOWHERE
    size=u32,  # the number of entries of its child
    detail=u32,  # where its Detail is, in units of 8 bytes. In a slot: the cutter
    flags=u32,
)
p_Entry = cython.typedef(cython.pointer[Entry])

# The run's items follow it, and then the hash bitmap.
Detail = cython.struct(
    start=i64,  # of the child's subtree, among the tree's bytes
    record=i64,  # where the child's record starts
    record_size=i64,
    run_length=u32,
    bitmap_size=u32,
)
p_Detail = cython.typedef(cython.pointer[Detail])


@cython.final
@cython.cclass
class Cursor(Apart):
    """Serves one thread at a time. A record that breaks the format raises, and is never read past its end."""

    file: Any  # a TreeFile
    pages: PageCache
    item_count: i64
    min_count: i64
    entry_space: Space
    entries: p_Entry
    tags: Space  # the low byte of each entry's item, side by side to be searched
    used: i64
    capacity: i64
    details: Space
    details_used: i64
    root_details: i64
    memory: Any
    allowance: i64  # the most bytes that the query wants decoded in one epoch
    limit: i64
    cancelled: cython.bint
    epoch: i64
    steps: i64
    epoch_start: i64  # in steps
    reading: p_u8  # the rest of the record that is being decoded
    reading_end: p_u8

    def __init__(self, workspace: Workspace, file: Any, allowance: i64) -> None:
        manifest = file.manifest
        self.file = file
        self.pages = PageCache(workspace, file)
        self.item_count = manifest.frequent_items
        self.min_count = manifest.min_count
        self.memory = workspace.memory
        self.allowance = allowance
        self.take_room(workspace, manifest.root_record_size)
        self.add_entry(NOWHERE, 0, 0, 0)
        self.add_entry(NOWHERE, 0, manifest.transactions, HAS_CHILD | UNREAD)
        self.add_detail(ROOT, 0)
        self.detail_of(ROOT).record = manifest.root_descendants_size
        self.detail_of(ROOT).record_size = manifest.root_record_size
        self.read_root()

    def take_room(self, workspace: Workspace, record_size: i64) -> None:
        """Room for the root and one epoch, all at once, as moving a huge root would need twice that."""
        items: i64 = self.item_count
        # What the record has beyond the heads and counts. A Detail takes at least two of those bytes.
        spare: i64 = record_size - 2 * items
        bits: i64
        for bits in range(5, 33, 7):
            spare -= max(0, items - (cython.cast(i64, 1) << bits))
        spare = max(0, spare)
        entries: i64 = (ROOT + 1 + items) * cython.sizeof(Entry)
        details: i64 = min(items, spare // 2) * (cython.sizeof(Detail) - 4) + 4 * spare
        self.memory.require(entries + details + entries // 2 + 2 * record_size, workspace.purpose)
        self.entry_space = Space(workspace, entries + entries // 4)
        self.details = Space(workspace, details + details // 7 + entries // 8)
        self.tags = Space(workspace)

    def read_root(self) -> None:
        self.read_child(ROOT)
        item: i64
        if self.entries[ROOT].size != self.item_count:
            self.fault(b"the root does not have an entry for each frequent item")
        for item in range(self.item_count):
            if self.entries[self.root_entry(item)].item != item:
                self.fault(b"the root's entries are out of order")
        self.root_details = self.details_used
        self.settle()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def fault(self, what: cython.p_const_char) -> cython.int:
        with cython.gil:
            raise self.file.damage(what.decode())

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def root_entry(self, item: i64) -> i64:
        return ROOT + self.item_count - item

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def detail_of(self, index: i64) -> p_Detail:
        return cython.cast(p_Detail, self.details.base + 8 * cython.cast(i64, self.entries[index].detail))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def run_length(self, index: i64) -> i64:
        return self.detail_of(index).run_length if self.entries[index].flags & HAS_RUN else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def run_of(self, index: i64) -> p_u32:
        return cython.cast(p_u32, self.detail_of(index) + 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def bitmap_of(self, index: i64) -> p_u8:
        return cython.cast(p_u8, self.run_of(index) + self.detail_of(index).run_length)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def in_run(self, index: i64, item: u32) -> cython.bint:
        matches: u32 = 0
        place: i64
        for place in range(self.run_length(index)):
            matches += self.run_of(index)[place] == item
        return matches != 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_lie_below(self, index: i64, item: u32) -> cython.bint:
        """False if the hash bitmap rules the item out. The entry must have a child."""
        size: i64 = self.detail_of(index).bitmap_size
        return size == 0 or self.bitmap_of(index)[(item >> 3) & (size - 1)] >> (item & 7) & 1 != 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def first_child(self, index: i64) -> i64:
        """Also makes the entry's `size` good."""
        if self.entries[index].flags & UNREAD:
            self.read_child(index)
        return self.entries[index].first

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def child_with(self, index: i64, item: u32) -> i64:
        """The item's entry in the child of an entry, or NOWHERE."""
        if index == ROOT:
            return self.root_entry(item)
        if self.entries[index].flags & UNREAD:
            if not self.may_lie_below(index, item):
                return NOWHERE
            self.read_child(index)
        child: i64 = self.entries[index].first
        size: i64 = self.entries[index].size
        if size <= 8:
            # Compares all the tags at once. The lowest marked byte is the first that is equal.
            unequal: u64 = cython.cast(p_u64, self.tags.base + child)[0] ^ (item & 0xFF) * LOW_BITS
            place: i64 = lowest_bit(cython.cast(u64, (unequal - LOW_BITS) & ~unequal & (LOW_BITS << 7))) >> 3
            if place >= size:
                return NOWHERE
            if self.entries[child + place].item == item:
                return child + place
        return self.search_tags(child, child + size, item)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search_tags(self, child: i64, end: i64, item: u32) -> i64:
        while child < end:
            found: p_u8 = cython.cast(p_u8, memchr(self.tags.base + child, item & 0xFF, end - child))
            if found == cython.NULL:
                break
            child = found - self.tags.base
            if self.entries[child].item == item:
                return child
            child += 1
        return NOWHERE

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def tidy(self) -> cython.int:
        """Call it between steps. If too much is decoded, it forgets all but the root and starts an epoch."""
        self.steps += 1
        if self.steps & (STEPS_PER_PAUSE - 1) == 0:
            self.pause()
        if self.footprint() > self.limit:
            self.forget()
        elif self.short_of_entries() or 8 * self.details_used > 7 * self.details.size:
            self.grow_or_forget()
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def short_of_entries(self) -> cython.bint:
        return 8 * self.used > 7 * self.capacity

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def footprint(self) -> i64:
        return self.used * cython.sizeof(Entry) + self.details_used

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def granted(self) -> i64:
        """Forgetting takes a pass over the root, so a large root needs long epochs."""
        return max(self.allowance, 4 * self.item_count)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def settle(self) -> cython.void:
        """Leaves what is decoded now out of this epoch's allowance, as it would only be decoded again."""
        self.limit = self.footprint() + self.granted()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def pause(self) -> cython.int:
        with cython.gil:
            self.file.check_open()
            if self.cancelled:
                raise InterruptedError("the query was cancelled")
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def grow_or_forget(self) -> cython.int:
        """Between steps there is a choice. An array that fills up within a step has to grow."""
        size: i64 = self.entry_space.size if self.short_of_entries() else self.details.size
        decoded: i64 = (
            self.footprint() - (ROOT + 1 + self.item_count) * cython.sizeof(Entry) - self.root_details
        )
        worthwhile: cython.bint = self.steps - self.epoch_start >= FEWEST_STEPS
        with cython.gil:
            if worthwhile and self.memory.available < 2 * size + SPARE_EPOCHS * decoded:
                self.forget()
                return 0
            try:
                return self.grow_entries() if self.short_of_entries() else self.details.hold(size + 1)
            except MemoryBudgetError:  # another thread may have been quicker
                self.forget()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def grow_entries(self) -> cython.int:
        self.entry_space.hold((self.capacity + 1) * cython.sizeof(Entry))
        self.entries = cython.cast(p_Entry, self.entry_space.base)
        capacity: i64 = self.entry_space.size // cython.sizeof(Entry)
        self.tags.hold(capacity + 8)  # eight tags are read at once
        self.capacity = capacity
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def forget(self) -> cython.void:
        self.used = ROOT + 1 + self.item_count
        self.details_used = self.root_details
        index: i64
        for index in range(ROOT + 1, self.used):
            entry: p_Entry = self.entries + index
            entry.first = NOWHERE
            entry.flags |= (entry.flags & HAS_CHILD) * UNREAD
        self.epoch += 1
        self.epoch_start = self.steps
        self.settle()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add_entry(self, parent: i64, item: i64, count: i64, flags: i64) -> i64:
        index: i64 = self.used
        if index == self.capacity:
            self.grow_entries()
        self.entries[index] = Entry(count, item, parent, NOWHERE, 0, 0, flags)
        self.tags.base[index] = item & 0xFF
        self.used += 1
        return index

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add_detail(self, index: i64, run_length: i64) -> cython.int:
        """Gives an entry its Detail, with room for a run that the caller fills in."""
        self.entries[index].detail = self.details_used >> 3
        self.details_used += (cython.sizeof(Detail) + 4 * run_length + 7) & -8
        self.details.hold(self.details_used + BITMAP_MAX_BYTES)
        self.detail_of(index)[0] = Detail(0, 0, 0, run_length, 0)
        if run_length:
            self.entries[index].flags |= HAS_RUN
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def read_child(self, parent: i64) -> cython.int:
        """Decodes a record. Each subtree that it names lies within its parent's, so no walk can loop."""
        where: Detail = self.detail_of(parent)[0]
        first: i64 = self.used
        count: i64 = self.min_count
        start: i64 = where.start
        if where.record_size:
            self.pages.read(where.record, where.record_size)
            self.reading = self.pages.content
            self.reading_end = self.reading + where.record_size
            while self.reading < self.reading_end:
                head: i64 = self.read_number(4 * self.item_count - 1)
                count += self.read_number(self.entries[parent].count - count)
                index: i64 = self.add_entry(parent, head >> 2, count, 0)
                if head & 3 == SLOT:
                    self.entries[index].flags = IS_SLOT
                    self.entries[index].detail = self.read_number(self.item_count - 1)
                elif head & 3 == BRANCH:
                    self.add_detail(index, 0)
                    start = self.read_subtree(index, start, where.record)
                elif head & 3 == DETAILED and self.read_details(index):
                    start = self.read_subtree(index, start, where.record)
        if start != where.record:
            self.fault(b"the subtrees of a node do not fill their place")
        entry: p_Entry = self.entries + parent
        entry.first = first
        entry.size = self.used - first
        entry.flags &= ~UNREAD
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def read_details(self, index: i64) -> cython.int:
        """Reads the marks and the run. Returns whether a child follows."""
        details: i64 = self.read_number(4 * self.item_count)
        self.entries[index].flags = details & UNCLOSED
        self.add_detail(index, details >> 2)
        place: i64
        for place in range(details >> 2):
            self.run_of(index)[place] = self.read_number(self.item_count - 1)
        return details & HAS_CHILD

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def read_subtree(self, index: i64, start: i64, limit: i64) -> i64:
        """Reads the sizes and the hash bitmap of a subtree that starts at `start`. Returns its end."""
        self.entries[index].flags |= HAS_CHILD | UNREAD
        detail: p_Detail = self.detail_of(index)
        detail.start = start
        detail.record_size = self.read_number(limit - start)
        detail.record = start + self.read_number(limit - start - detail.record_size)
        end: i64 = detail.record + detail.record_size
        if end - start >= BITMAP_MIN_SUBTREE_BYTES:
            size: i64 = self.read_number(BITMAP_MAX_BYTES)
            if size < BITMAP_MIN_BYTES or size & (size - 1) or size > self.reading_end - self.reading:
                self.fault(b"a hash bitmap has an impossible size")
            detail.bitmap_size = size
            memcpy(self.bitmap_of(index), self.reading, size)
            self.reading += size
            self.details_used += size
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def read_number(self, most: i64) -> i64:
        number: Number = number_at(self.reading)
        if number.value > most or number.end > self.reading_end:
            return self.fault(b"an entry holds an impossible number")
        self.reading = number.end
        return number.value

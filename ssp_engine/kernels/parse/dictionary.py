"""The dictionary: names to dense codes, in an open-addressed table.

Threads look names up without a lock while another adds to the table. That is safe under any ordering
of memory, because each field goes once from zero to its value, and zero reads as a miss. So does a
table that was outgrown and given back. A miss is then settled under the lock.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.parse.names import (
        NAME_END,
        PADDING,
        Cell,
        copy_name,
        key_of,
        p_cell,
        same_bytes,
        word_at,
    )
    from ssp_engine.kernels.primitives import (
        ALL_BITS,
        NONE,
        address_of,
        bit,
        bits_to_hold,
        i64,
        p_u8,
        p_u16,
        p_u32,
        p_u64,
        scramble,
        u32,
        u64,
    )
    from ssp_engine.kernels.workspace import Workspace

Slot = cython.struct(
    key=u64,
    number=u32,  # the code plus one
    offset=u32,  # of the name in the pool
)
p_slot = cython.typedef(cython.pointer[Slot])

# What a lookup needs, as a value that stays in registers.
Table = cython.struct(
    slots=p_slot,
    shift=i64,
    mask=u64,
    pool=p_u8,
    pool_size=i64,
    hints=p_u16,  # for a hash, the code of the first short name that had it
    hint_shift=i64,
    keys=p_u64,  # of the codes that have hints
)

FIRST_CAPACITY = cython.declare(cython.const[i64], 1024)
SMALL_CAPACITY = cython.declare(cython.const[i64], 16384)  # up to here a dictionary grows fourfold
# The first codes, which are mostly the popular ones, are also found by hints. Those take a third of
# the cache that slots do, and that is what limits the speed with some thousands of items.
HINTED_CODES = cython.declare(cython.const[i64], 32768)
MAX_CAPACITY = cython.declare(cython.const[i64], 1 << 28)
MAX_POOL_BYTES = cython.declare(cython.const[i64], 0x7FFFFFFF)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def slot_for(table: Table, name: Cell, key: u64) -> p_slot:
    """The name's slot, or NULL."""
    index: u64 = scramble(key) >> table.shift
    while True:
        slot: p_slot = table.slots + index
        if slot.key == key:
            if name.size <= 8:
                return slot
            offset: i64 = slot.offset
            if (
                offset + name.size < table.pool_size
                and table.pool[offset + name.size] == NAME_END
                and same_bytes(table.pool + offset, name.start, name.size)
            ):
                return slot
        elif slot.key == 0:
            return cython.NULL
        index = (index + 1) & table.mask


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def code_in(table: Table, name: Cell) -> u32:
    """The name's code, or NONE."""
    slot: p_slot = slot_for(table, name, key_of(name))
    return cython.cast(u32, slot.number - 1) if slot else NONE


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def guess_codes(table: Table, names: p_cell, codes: p_u32, count: i64, pending: p_u32) -> i64:
    """Codes the short names whose hints are right, and lists the places of the rest.

    No branch depends on a name, so the cache misses of many names overlap.
    """
    left: i64 = 0
    index: i64
    for index in range(count):
        size: i64 = names[index].size
        key: u64 = word_at(names[index].start) & (ALL_BITS >> (-8 * size & 63))
        code: i64 = table.hints[scramble(key) >> table.hint_shift]
        codes[index] = code
        pending[left] = index
        left += (table.keys[code] != key) | (size > 8)
    return left


@cython.cfunc
def dictionary_bytes(capacity: i64, pool_size: i64) -> i64:
    """For a capacity that is a power of two."""
    return (
        2 * capacity * cython.sizeof(Slot)
        + 16 * min(capacity, HINTED_CODES)
        + 4 * (capacity + 1)
        + pool_size
        + 2 * PADDING
    )


@cython.final
@cython.cclass
class Dictionary:
    """Holds up to `capacity` names. They lie in the pool in order of code, each followed by NAME_END."""

    workspace: Workspace
    view: object  # keeps the addresses valid after the buffer is released
    table: Table
    starts: p_u32
    capacity = cython.declare(i64, visibility="readonly")
    count = cython.declare(i64, visibility="readonly")

    def __init__(self, workspace: Workspace, capacity: i64 = FIRST_CAPACITY, pool_size: i64 = 32768) -> None:
        self.workspace = workspace
        self.view = workspace.allocate(dictionary_bytes(capacity, pool_size))
        self.capacity = capacity
        self.count = 0
        bits: i64 = bits_to_hold(2 * capacity)
        hinted: i64 = min(capacity, HINTED_CODES)
        slots: p_slot = cython.cast(p_slot, address_of(self.view))
        keys: p_u64 = cython.cast(p_u64, slots + bit(bits))
        hints: p_u16 = cython.cast(p_u16, keys + hinted)
        self.starts = cython.cast(p_u32, hints + 4 * hinted)
        pool: p_u8 = cython.cast(p_u8, self.starts + capacity + 1)
        self.table = Table(
            slots, 64 - bits, bit(bits) - 1, pool, pool_size, hints, 64 - bits_to_hold(4 * hinted), keys
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def name_of(self, code: i64) -> Cell:
        return Cell(self.table.pool + self.starts[code], self.starts[code + 1] - self.starts[code] - 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def intern(self, name: Cell) -> u32:
        """The name's code, which is new if need be. NONE if there is no room for it."""
        code: u32 = code_in(self.table, name)
        return code if code != NONE else self.add(name)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, name: Cell) -> u32:
        offset: i64 = self.starts[self.count]
        if self.count == self.capacity or offset + name.size >= self.table.pool_size:
            return NONE
        copy_name(self.table.pool + offset, name)[0] = NAME_END
        key: u64 = key_of(name)
        index: u64 = scramble(key) >> self.table.shift
        while self.table.slots[index].key:
            index = (index + 1) & self.table.mask
        hint: u64 = scramble(key) >> self.table.hint_shift
        if self.count < HINTED_CODES and name.size <= 8 and not self.table.hints[hint]:
            self.table.keys[self.count] = key
            self.table.hints[hint] = self.count
        self.count += 1
        self.starts[self.count] = offset + name.size + 1
        slot: p_slot = self.table.slots + index
        slot.offset = offset
        slot.number = self.count
        slot.key = key
        return self.count - 1

    @cython.cfunc
    def outgrown(self, name_size: i64, limit: i64, bytes_per_code: i64) -> object:
        """Moves to a dictionary with room for one more name, unless that would pass `limit` bytes: None."""
        capacity: i64 = self.capacity
        if self.count == capacity:
            capacity *= 4 if capacity < SMALL_CAPACITY else 2
        used: i64 = self.starts[self.count] + name_size + 1
        # Room for a full table of names like those so far, and an eighth more.
        pool_size: i64 = max(self.table.pool_size, (used // (self.count + 1) + 1) * capacity // 8 * 9)
        if self.count < self.capacity:
            pool_size = max(min(pool_size, 8 * used), used + used // 2)
        size: i64 = dictionary_bytes(capacity, pool_size) + capacity * bytes_per_code
        if size > limit or capacity > MAX_CAPACITY or pool_size > MAX_POOL_BYTES:
            return None
        larger: Dictionary = Dictionary(self.workspace, capacity, pool_size)
        code: i64
        with cython.nogil:
            for code in range(self.count):
                larger.add(self.name_of(code))
        self.workspace.release(self.view)
        return larger

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def clear(self) -> cython.void:
        start: p_u8 = cython.cast(p_u8, self.table.slots)
        memset(start, 0, cython.cast(p_u8, self.starts) - start)
        self.count = 0

    def names_from(self, code: i64) -> memoryview:
        """The pool, from a code's name on."""
        pool: i64 = self.table.pool - address_of(self.view)
        return self.view[pool + self.starts[code] : pool + self.starts[self.count]]

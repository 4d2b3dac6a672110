"""A hash table from 64-bit keys, other than 0, to numbers. It probes linearly and is at most half full."""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import bit, bits_to_hold, i64, scramble, u64
    from ssp_engine.kernels.workspace import Space, Workspace

Slot = cython.struct(key=u64, value=i64)
p_Slot = cython.typedef(cython.pointer[Slot])


@cython.final
@cython.cclass
class Table:
    space: Space
    slots: p_Slot
    bits: i64
    capacity: i64
    size: i64

    def __init__(self, workspace: Workspace) -> None:
        self.space = Space(workspace)
        self.reset(1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def reset(self, expected: i64) -> cython.int:
        """Empties it, at a cost in proportion to the number of keys that are expected."""
        self.bits = bits_to_hold(2 * expected + 2)
        self.capacity = bit(self.bits)
        self.size = 0
        self.space.hold(self.capacity * cython.sizeof(Slot))
        self.slots = cython.cast(p_Slot, self.space.base)
        memset(self.slots, 0, self.capacity * cython.sizeof(Slot))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, key: u64) -> p_Slot:
        """The key's slot, or else the empty one where it belongs."""
        index: i64 = scramble(key) >> (64 - self.bits)
        while self.slots[index].key != key and self.slots[index].key != 0:
            index = (index + 1) & (self.capacity - 1)
        return self.slots + index

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def put(self, slot: p_Slot, key: u64, value: i64) -> cython.int:
        """`slot` is what `find` has just returned for the key."""
        self.size += slot.key == 0
        slot.key = key
        slot.value = value
        if 2 * self.size > self.capacity:
            with cython.gil:
                self.double()
        return 0

    def double(self) -> None:
        former: Space = self.space
        slots: p_Slot = self.slots
        self.space = Space(former.workspace, 2 * self.capacity * cython.sizeof(Slot))
        self.slots = cython.cast(p_Slot, self.space.base)
        self.bits += 1
        self.capacity *= 2
        index: i64
        with cython.nogil:
            for index in range(self.capacity >> 1):
                if slots[index].key:
                    self.find(slots[index].key)[0] = slots[index]
        former.workspace.release(former.view)

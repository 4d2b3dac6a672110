"""A flat list of rows, each a weight and ascending keys. It holds baskets, and itemsets with their counts.

Key 0 is the commonest. So a key's *partners*, which may extend it, are the keys before it in a row.
"""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.baselines.job import Job, check_index
    from ssp_engine.kernels.baselines.table import Table, p_Slot
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u8, p_u32, scramble, u32, u64
    from ssp_engine.kernels.workspace import Words, Workspace

# `link` and `mark` are for whoever holds the list. The keys follow at once, with no padding.
Row = cython.struct(weight=i64, length=u32, link=u32, mark=u32)
p_Row = cython.typedef(cython.pointer[Row])
HEAD_CELLS = cython.declare(cython.const[i64], 5)
# Up to this many keys, counting the smaller ones in vector registers beats any sort that branches.
RANK_SORT_LIMIT = cython.declare(cython.const[i64], 64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def keys_of(row: p_Row) -> p_u32:
    return cython.cast(p_u32, row) + HEAD_CELLS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_sorted(out: p_u32, keys: p_u32, size: i64) -> cython.void:
    """Copies distinct keys in ascending order, and may reorder the originals."""
    if size > RANK_SORT_LIMIT:
        put_merge_sorted(out, keys, size)
        return
    index: i64
    other: i64
    for index in range(size):
        key: cython.int = keys[index]
        smaller: cython.int = 0
        for other in range(size):
            smaller += cython.cast(cython.int, keys[other]) < key
        out[smaller] = key


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def put_merge_sorted(out: p_u32, keys: p_u32, size: i64) -> cython.void:
    half: i64 = size >> 1
    put_sorted(out, keys, half)
    put_sorted(out + half, keys + half, size - half)
    memcpy(keys, out, 4 * half)
    left: i64 = 0
    right: i64 = half
    while left < half:
        if right < size and out[right] < keys[left]:
            out[left + right - half] = out[right]
            right += 1
        else:
            out[left + right - half] = keys[left]
            left += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def digest_of(row: p_Row) -> u64:
    keys: p_u32 = keys_of(row)
    digest: u64 = row.length
    index: i64
    for index in range(row.length):
        digest = scramble(digest ^ (digest >> 32) ^ keys[index])
    return digest | 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def have_same_keys(row: p_Row, other: p_Row) -> cython.bint:
    if row.length != other.length:
        return False
    difference: u32 = 0
    index: i64
    for index in range(row.length):
        difference |= keys_of(row)[index] ^ keys_of(other)[index]
    return difference == 0


@cython.final
@cython.cclass
class RowList:
    """A row is known by its offset in `cells`. A pointer to one lasts until the list next grows."""

    job: Job
    workspace: Workspace
    cells: Words

    def __init__(self, job: Job, purpose: str, expected_bytes: i64 = 0) -> None:
        self.job = job
        self.workspace = job.workspace(purpose)
        self.cells = Words(self.workspace)
        self.cells.make_room(expected_bytes >> 2)

    def append(self, keys: Any, weight: i64) -> None:
        """Takes a buffer of distinct 32-bit keys, which it may reorder."""
        self.add(cython.cast(p_u32, address_of(keys)), len(keys), weight)

    def size_in_bytes(self) -> int:
        return 4 * self.cells.size

    def clear(self) -> None:
        self.cells.size = 0

    def close(self) -> None:
        self.workspace.close()

    def free_all_else(self) -> None:
        self.job.close(self.workspace)

    def copy(self) -> Any:
        made: RowList = RowList(self.job, self.workspace.purpose, 4 * self.cells.size)
        memcpy(made.cells.at, self.cells.at, 4 * self.cells.size)
        made.cells.size = self.cells.size
        return made

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def at(self, offset: i64) -> p_Row:
        return cython.cast(p_Row, self.cells.at + offset)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def after(self, offset: i64) -> i64:
        return offset + HEAD_CELLS + self.at(offset).length

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add(self, keys: p_u32, length: i64, weight: i64) -> i64:
        """Takes keys in any order, from outside the list, and may reorder them. Returns the row's offset."""
        offset: i64 = self.cells.size
        check_index(offset)
        self.cells.make_room(HEAD_CELLS + length)
        self.cells.size += HEAD_CELLS + length
        row: p_Row = self.at(offset)
        row.weight = weight
        row.length = length
        row.mark = NONE
        put_sorted(keys_of(row), keys, length)
        return offset

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def first_like(self, offset: i64, seen: Table) -> i64:
        """A row with the same keys that the table has seen. If there is none, it sees this one."""
        digest: u64 = digest_of(self.at(offset))
        slot: p_Slot = seen.find(digest)
        if slot.key and have_same_keys(self.at(slot.value), self.at(offset)):
            return slot.value
        seen.put(slot, digest, offset)
        return offset

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def merge_last(self, offset: i64, seen: Table) -> cython.int:
        """Drops the last basket if an earlier one is equal, and adds its weight to that one's."""
        first: i64 = self.first_like(offset, seen)
        if first != offset:
            self.at(first).weight += self.at(offset).weight
            self.cells.size = offset
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def trim(self, wanted: p_u8, shortest: i64, seen: Table) -> cython.int:
        """Drops keys that are NONE or not wanted, then baskets that are too short, and merges equal ones."""
        end: i64 = self.cells.size
        seen.reset(0)
        offset: i64 = 0
        self.cells.size = 0
        while offset < end:
            keys: p_u32 = keys_of(self.at(offset))
            weight: i64 = self.at(offset).weight
            length: i64 = self.at(offset).length
            offset += HEAD_CELLS + length
            start: i64 = self.cells.size
            row: p_Row = self.at(start)
            kept: i64 = 0
            index: i64
            for index in range(length):
                key: u32 = keys[index]
                keys_of(row)[kept] = key
                kept += key != NONE and wanted[key] != 0
            if kept >= shortest:
                row.weight = weight
                row.length = kept
                self.cells.size += HEAD_CELLS + kept
                self.merge_last(start, seen)
            self.job.spend(length)
        return 0

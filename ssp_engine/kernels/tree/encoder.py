"""Writes entries as docs/store-format.md lays them out. Each function returns the end of what it wrote.

An entry is written in two steps: its head when it is counted, and the link to its child once the
child's subtree is complete. Lists of items are read with a stride, so that they need no copy.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, bit, bits_to_hold, i64, p_u8, p_u32, u32
    from ssp_engine.kernels.tree.layout import (
        BITMAP_BITS_PER_ITEM,
        BITMAP_MAX_BYTES,
        BITMAP_MIN_BYTES,
        BITMAP_MIN_SUBTREE_BYTES,
        BRANCH,
        DETAILED,
        HAS_CHILD,
        LEAF,
        SLOT,
        UNCLOSED,
    )

MAX_ITEM_BYTES = cython.declare(cython.const[i64], 5)
# All of an entry but its run: six numbers and the largest bitmap.
MAX_ENTRY_BYTES = cython.declare(cython.const[i64], 192)

ItemList = cython.struct(first=p_u32, stride=i64, size=i64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_number(out: p_u8, number: i64) -> p_u8:
    while number > 0x7F:
        out[0] = (number & 0x7F) | 0x80
        out += 1
        number >>= 7
    out[0] = number
    return out + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_kind_and_count(out: p_u8, item: i64, kind: i64, count_step: i64) -> p_u8:
    return put_number(put_number(out, item << 2 | kind), count_step)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_slot(out: p_u8, item: u32, count_step: i64, cutter: u32) -> p_u8:
    return put_number(put_kind_and_count(out, item, SLOT, count_step), cutter)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_head(out: p_u8, item: u32, count_step: i64, run: ItemList, marks: i64) -> p_u8:
    """`marks` holds HAS_CHILD and UNCLOSED."""
    if run.size == 0 and not marks & UNCLOSED:
        return put_kind_and_count(out, item, BRANCH if marks & HAS_CHILD else LEAF, count_step)
    out = put_number(put_kind_and_count(out, item, DETAILED, count_step), run.size << 2 | marks)
    index: i64
    for index in range(run.size):
        out = put_number(out, run.first[index * run.stride])
    return out


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def put_hash_bitmap(out: p_u8, items: ItemList) -> p_u8:
    size: i64 = bit(bits_to_hold((items.size * BITMAP_BITS_PER_ITEM + 7) >> 3))
    size = min(BITMAP_MAX_BYTES, max(BITMAP_MIN_BYTES, size))
    out = put_number(out, size)
    memset(out, 0, size)
    index: i64
    for index in range(items.size):
        position: i64 = items.first[index * items.stride] & (8 * size - 1)
        out[position >> 3] |= 1 << (position & 7)
    return out + size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_link(out: p_u8, record_size: i64, descendants_size: i64, child_items: ItemList) -> p_u8:
    out = put_number(put_number(out, record_size), descendants_size)
    if record_size + descendants_size >= BITMAP_MIN_SUBTREE_BYTES:
        return put_hash_bitmap(out, child_items)
    return out


def encode_link(record_size: i64, descendants_size: i64, child_items: bytes) -> bytes:
    """The link to a child that was joined from segments. `child_items` holds 32-bit item numbers."""
    link = bytearray(MAX_ENTRY_BYTES)
    start: p_u8 = address_of(link)
    items: ItemList = ItemList(cython.cast(p_u32, address_of(child_items)), 1, len(child_items) // 4)
    return bytes(link[: put_link(start, record_size, descendants_size, items) - start])

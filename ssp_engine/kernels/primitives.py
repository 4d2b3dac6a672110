"""The C types and bit tricks that every kernel uses."""

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER

u8 = cython.typedef(cython.uchar)
u16 = cython.typedef(cython.ushort)
u32 = cython.typedef(cython.uint)
u64 = cython.typedef(cython.ulonglong)
i64 = cython.typedef(cython.longlong)  # sizes, indexes and counts
f64 = cython.typedef(cython.double)

p_u8 = cython.typedef(cython.pointer[u8])
p_u16 = cython.typedef(cython.pointer[u16])
p_u32 = cython.typedef(cython.pointer[u32])
p_u64 = cython.typedef(cython.pointer[u64])
p_i64 = cython.typedef(cython.pointer[i64])
p_f64 = cython.typedef(cython.pointer[f64])

# A `const` global is folded by the C compiler; any other is read from memory at each use.
NONE = cython.declare(cython.const[u32], 0xFFFFFFFF)
ALL_BITS = cython.declare(cython.const[u64], cython.cast(u64, -1))
GOLDEN_RATIO = cython.declare(cython.const[u64], cython.cast(u64, -0x61C8864680B583EB))  # 2**64 / phi


@cython.cfunc
def address_of(buffer: object) -> p_u8:
    """The first byte of a contiguous buffer, which the caller must keep alive and in place."""
    view = memoryview(buffer)  # type: ignore[arg-type]
    return cython.cast(p_u8, PyMemoryView_GET_BUFFER(view).buf)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bit(position: i64) -> u64:
    return cython.cast(u64, 1) << position


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def popcount(word: u64) -> i64:
    """The number of set bits. C compilers know this sequence, and emit one instruction for it."""
    word -= (word >> 1) & cython.cast(u64, 0x5555555555555555)
    word = (word & cython.cast(u64, 0x3333333333333333)) + (
        (word >> 2) & cython.cast(u64, 0x3333333333333333)
    )
    word = (word + (word >> 4)) & cython.cast(u64, 0x0F0F0F0F0F0F0F0F)
    return cython.cast(u64, word * cython.cast(u64, 0x0101010101010101)) >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lowest_bit(word: u64) -> i64:
    """The position of the lowest set bit, or 64 for none."""
    return popcount(cython.cast(u64, ~word & (word - 1)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bits_to_hold(count: i64) -> i64:
    """The least n with 2**n >= count."""
    bits: i64 = 0
    while cython.cast(i64, bit(bits)) < count:
        bits += 1
    return bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scramble(word: u64) -> u64:
    """Fibonacci hashing: the high bits of the result depend on every bit of the word."""
    return cython.cast(u64, word * GOLDEN_RATIO)

"""The unsigned LEB128 numbers that the tree's entries are made of."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_u8

# The most bytes that are read for one number. So many must be readable past the end of a record.
LONGEST_NUMBER = cython.declare(cython.const[i64], 9)
ENDLESS_NUMBER = cython.declare(cython.const[i64], cython.cast(i64, 0x7FFFFFFFFFFFFFFF))

Number = cython.struct(value=i64, end=p_u8)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def long_number_at(at: p_u8) -> Number:
    value: i64 = 0
    place: i64
    for place in range(LONGEST_NUMBER):
        byte: i64 = at[place]
        value |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return Number(value, at + place + 1)
    return Number(ENDLESS_NUMBER, at + LONGEST_NUMBER)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def number_at(at: p_u8) -> Number:
    """Whether it has one byte or two cannot be predicted, so that is settled by arithmetic."""
    first: i64 = at[0]
    second: i64 = at[1]
    if cython.unlikely(first & second & 0x80):
        return long_number_at(at)
    more: i64 = first >> 7
    return Number((first & 0x7F) | ((second << 7) & -more), at + 1 + more)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def small_number_at(at: p_u8) -> Number:
    """For one that nearly always has one byte. The processor then reads on before it has seen that byte."""
    return Number(at[0], at + 1) if cython.likely(at[0] < 0x80) else long_number_at(at)

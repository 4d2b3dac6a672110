"""Reads the two kinds of cell that are not names: weights, and the marks of a one-hot table."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.parse.baskets import MAX_WEIGHT
    from ssp_engine.kernels.parse.names import Cell, is_digit
    from ssp_engine.kernels.primitives import i64, u8

UNREADABLE = cython.declare(cython.const[i64], -1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def weight_in(cell: Cell) -> i64:
    """A whole number, also if written as 12.0 or 12.00. UNREADABLE otherwise: 12.000 may be thousands."""
    weight: i64 = 0
    index: i64 = 0
    while index < cell.size and is_digit(cell.start[index]):
        digit: i64 = cell.start[index] - ord("0")
        if weight > (MAX_WEIGHT - digit) // 10:
            return UNREADABLE
        weight = 10 * weight + digit
        index += 1
    if index == cell.size:
        return weight if index else UNREADABLE
    if index == 0 or cell.start[index] != ord(".") or cell.size - index == 4:
        return UNREADABLE
    index += 1
    while index < cell.size and cell.start[index] == ord("0"):
        index += 1
    return weight if index == cell.size else UNREADABLE


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def quantity_mark(cell: Cell) -> i64:
    """1 for a number above zero, 0 for any other number, or UNREADABLE."""
    negative: cython.bint = cell.start[0] == ord("-")
    index: i64 = negative or cell.start[0] == ord("+")
    digits: i64 = 0
    nonzero: cython.bint = False
    in_exponent: cython.bint = False
    while index < cell.size:
        byte: u8 = cell.start[index]
        if is_digit(byte):
            digits += 1
            nonzero = nonzero or (byte != ord("0") and not in_exponent)
        elif byte | 0x20 == ord("e") and digits and not in_exponent:
            in_exponent, digits = True, 0
            index += index + 1 < cell.size and not is_digit(cell.start[index + 1])
        elif byte != ord(".") and byte != ord(","):
            return UNREADABLE
        index += 1
    return (nonzero and not negative) if digits else UNREADABLE

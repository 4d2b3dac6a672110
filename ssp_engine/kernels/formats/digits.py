"""Integers and floats as decimal text, eight digits to a word.

Each `write_` function returns the end of its text, and may scribble over NUMBER_ROOM bytes.
"""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import (
        address_of,
        bit,
        f64,
        i64,
        lowest_bit,
        p_f64,
        p_u8,
        p_u64,
        popcount,
        u64,
    )

NUMBER_ROOM = cython.declare(cython.const[i64], 40)

LOW_HALF = cython.declare(cython.const[u64], 0xFFFFFFFF)
ZERO_CHARACTERS = cython.declare(cython.const[u64], 0x3030303030303030)
TEN_TO_8 = cython.declare(cython.const[u64], 100_000_000)
TEN_TO_16 = cython.declare(cython.const[u64], 10_000_000_000_000_000)

# The powers of ten that bring any float to 16 or 17 whole digits.
LEAST_POWER = cython.declare(cython.const[i64], -292)
GREATEST_POWER = cython.declare(cython.const[i64], 324)

Product = cython.struct(high=u64, low=u64)
Scientific = cython.struct(
    digits=u64,  # exactly 17, or 0
    exponent=i64,  # of the first digit
)
# A float's text, but for its layout. Characters lie in words, the first lowest.
Spelling = cython.struct(
    negative=i64,
    first=i64,
    middle=u64,  # the next eight digits
    ending=u64,  # and the last eight
    more=i64,  # how many of those come before the trailing zeros
    exponent=i64,
)


def power_table() -> bytes:
    """The leading 128 bits of each power of ten, from LEAST_POWER up."""
    scaled: object = 1  # keeps the arithmetic in Python's integers
    scaled = (scaled << 1200) * (10 * scaled) ** GREATEST_POWER
    leading = []
    for _ in range(LEAST_POWER, GREATEST_POWER + 1):
        leading.append((scaled >> (scaled.bit_length() - 128)).to_bytes(16, "little"))
        scaled //= 10
    return b"".join(reversed(leading))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_word(out: p_u8, word: u64) -> cython.void:
    cython.cast(p_u64, out)[0] = word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def eight_digits(number: u64) -> u64:
    """A number below 10**8 as one digit in each byte, the first digit lowest. Lanes are halved thrice."""
    upper: u64 = (number * 109_951_163) >> 40  # divides by 10,000
    lanes: u64 = cython.cast(u64, (number << 32) - upper * (10_000 * bit(32) - 1))
    upper = ((lanes * 10_486) >> 20) & cython.cast(u64, 0x0000007F0000007F)  # each lane by 100
    lanes = cython.cast(u64, (lanes << 16) - upper * (100 * bit(16) - 1))
    upper = ((lanes * 103) >> 10) & cython.cast(u64, 0x000F000F000F000F)  # each lane by 10
    return cython.cast(u64, (lanes << 8) - upper * (10 * bit(8) - 1))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def digits_before_zeros(digits: u64) -> i64:
    """How many of eight digits are left without their trailing zeros."""
    digits |= digits >> 8
    digits |= digits >> 16
    digits |= digits >> 32
    return popcount(
        (digits + cython.cast(u64, 0x7F7F7F7F7F7F7F7F)) & (cython.cast(u64, 0x0101010101010101) << 7)
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def write_integer(out: p_u8, number: u64) -> p_u8:
    if number >= TEN_TO_8:
        out = write_integer(out, number // TEN_TO_8)
        put_word(out, eight_digits(number % TEN_TO_8) + ZERO_CHARACTERS)
        return out + 8
    digits: u64 = eight_digits(number)
    leading_zeros: i64 = lowest_bit(digits | bit(56)) >> 3
    put_word(out, (digits + ZERO_CHARACTERS) >> (8 * leading_zeros))
    return out + (8 - leading_zeros)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def whole_product(left: u64, right: u64) -> Product:
    lowest: u64 = (left & LOW_HALF) * (right & LOW_HALF)
    middle: u64 = (left >> 32) * (right & LOW_HALF) + (lowest >> 32)
    crossed: u64 = (left & LOW_HALF) * (right >> 32) + (middle & LOW_HALF)
    return Product(
        (left >> 32) * (right >> 32) + (middle >> 32) + (crossed >> 32), cython.cast(u64, left * right)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def shortest_decimal(bits: u64, powers: p_u64) -> Scientific:
    """The shortest decimal that reads back as a positive float, by the idea of Giulietti's Schubfach.

    The float is scaled until the numbers that round to it span from 1 to 10. That span holds at most
    one multiple of ten, which is then the shortest, and otherwise the nearest integer is.
    """
    significand: u64 = bits & (bit(52) - 1)
    biased: i64 = bits >> 52
    lopsided: cython.bint = significand == 0 and biased > 1  # the float below is twice as near
    significand |= bit(52) if biased else 0
    binary: i64 = max(biased, 1) - 1075
    power: i64 = -((binary * 315_653 - (131_237 if lopsided else 0)) >> 20)  # 315,653 is log10(2) << 20
    shift: i64 = binary + ((power * 1_741_647) >> 19) + 1  # 1,741,647 is log2(10) << 19
    factor: p_u64 = powers + 2 * (power - LEAST_POWER)

    scaled: Product = whole_product(significand << shift, factor[1])
    fraction: u64 = scaled.low
    if factor[0]:  # 0 for the floats from 1e-11 to 1e16, whose powers of ten fit one word
        fraction = cython.cast(u64, fraction + whole_product(significand << shift, factor[0]).high)
    whole: u64 = scaled.high + (fraction < scaled.low)

    # Distances have 60 bits of fraction, and are up to two units short.
    reach_up: u64 = factor[1] >> (5 - shift)
    reach_down: u64 = reach_up >> lopsided
    last: u64 = whole % 10
    past_ten: u64 = last << 60 | fraction >> 4
    rounds_up: u64 = (fraction > bit(63) - (whole & 1)) | ((fraction >> 4) + 2 > reach_down)
    # Which ten is in reach, if any, cannot be predicted. So it is chosen by arithmetic.
    ten_above: u64 = 10 * bit(60) - past_ten < reach_up
    no_ten: u64 = (past_ten + 2 > reach_down) & (ten_above ^ 1)
    digits: u64 = whole - last + 10 * ten_above + no_ten * (last + rounds_up)

    short: u64 = digits < TEN_TO_16
    digits *= 1 + 9 * short
    power += short
    while digits < TEN_TO_16:  # only subnormal floats
        digits *= 10
        power += 1
    return Scientific(digits, 16 - power)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_exponent(out: p_u8, exponent: i64) -> p_u8:
    memcpy(out, b"e-0" if exponent < 0 else b"e+0", 3)
    size: i64 = max(exponent, -exponent)
    return write_integer(out + (3 if size < 10 else 2), size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def magnitude_of(bits: u64, powers: p_u64) -> Scientific:
    bits &= bit(63) - 1
    return shortest_decimal(bits, powers) if bits else Scientific(0, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def spelling_of(bits: u64, magnitude: Scientific) -> Spelling:
    leading: u64 = magnitude.digits // TEN_TO_8
    first: u64 = magnitude.digits // TEN_TO_16
    middle: u64 = eight_digits(leading - first * TEN_TO_8)
    ending: u64 = eight_digits(magnitude.digits - leading * TEN_TO_8)
    more: i64 = (8 if ending else 0) + digits_before_zeros(ending if ending else middle)
    return Spelling(
        bits >> 63,
        ord("0") + first,
        middle + ZERO_CHARACTERS,
        ending + ZERO_CHARACTERS,
        more,
        magnitude.exponent,
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_float(out: p_u8, number: Spelling) -> p_u8:
    """Lays a finite float out as Python's `repr` does."""
    out[0] = ord("-")
    out += number.negative
    memcpy(out, b"0.000000", 8)
    below_one: cython.bint = -4 <= number.exponent < 0
    rest: p_u8 = out + (2 - number.exponent if below_one else 2)
    (rest - 1 if below_one else out)[0] = number.first
    put_word(rest, number.middle)
    put_word(rest + 8, number.ending)
    if below_one:
        return rest + number.more
    if not 0 <= number.exponent < 16:
        return write_exponent(rest + number.more if number.more else out + 1, number.exponent)
    index: i64
    for index in range(1, number.exponent + 1):
        out[index] = out[index + 1]
    out[number.exponent + 1] = ord(".")
    return rest + max(number.more, number.exponent + 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def write_lone_float(out: p_u8, value: f64, powers: p_u64) -> p_u8:
    cython.cast(p_f64, out)[0] = value
    bits: u64 = cython.cast(p_u64, out)[0]
    return write_float(out, spelling_of(bits, magnitude_of(bits, powers)))


def float_text(value: float, powers: bytes) -> str:
    """One finite float, as a line would have it."""
    buffer = bytearray(NUMBER_ROOM)
    out: p_u8 = address_of(buffer)
    return buffer[: write_lone_float(out, value, cython.cast(p_u64, address_of(powers))) - out].decode()

"""Names as runs of bytes, read a word at a time. Each must have PADDING readable bytes after it."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import ALL_BITS, i64, p_u8, p_u64, scramble, u8, u64

PADDING = cython.declare(cython.const[i64], 16)
MAX_NAME_BYTES = cython.declare(cython.const[i64], 0xFFFF)
# Two bytes that UTF-8 never uses, so they can separate any names.
CELL_END = cython.declare(cython.const[u8], 0xFE)
NAME_END = cython.declare(cython.const[u8], 0xFF)

Cell = cython.struct(start=p_u8, size=i64)
p_cell = cython.typedef(cython.pointer[Cell])


class Fault(Exception):
    """Bad input. The arguments are what is wrong, and the offset in the text at which it is, or -1."""


@cython.cfunc
def text_of(cell: Cell) -> str:
    """The start of a cell, quoted for a message."""
    shown: bytes = cython.cast(cython.p_char, cell.start)[: min(cell.size, 60)]
    return repr(shown.replace(b"\xfe", b", ").decode("utf-8", "replace"))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def word_at(start: p_u8) -> u64:
    return cython.cast(p_u64, start)[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mix(word: u64) -> u64:
    """A bijection after which the low bits depend on the high ones too."""
    word = scramble(word)
    return word ^ (word >> 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def key_of(name: Cell) -> u64:
    """A name of 1 to 8 bytes is its own key, as none ends in NUL. Others are hashed, and marked so."""
    if name.size <= 8:
        return word_at(name.start) & (ALL_BITS >> (64 - 8 * name.size))
    key: u64 = mix(word_at(name.start) + name.size)
    done: i64 = 8
    while done < name.size - 8:
        key = mix(key ^ word_at(name.start + done))
        done += 8
    return mix(key ^ word_at(name.start + name.size - 8)) | cython.cast(u64, NAME_END) << 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def same_bytes(left: p_u8, right: p_u8, size: i64) -> cython.bint:
    """For a size of 8 or more."""
    difference: u64 = word_at(left + size - 8) ^ word_at(right + size - 8)
    done: i64 = 0
    while done < size - 8 and not difference:
        difference = word_at(left + done) ^ word_at(right + done)
        done += 8
    return difference == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_name(out: p_u8, name: Cell) -> p_u8:
    """Returns the copy's end. Up to PADDING bytes after it are overwritten."""
    done: i64 = 0
    while True:
        cython.cast(p_u64, out + done)[0] = word_at(name.start + done)
        cython.cast(p_u64, out + done)[1] = word_at(name.start + done + 8)
        done += 16
        if done >= name.size:
            return out + name.size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_digit(byte: u8) -> cython.bint:
    return 0x30 <= byte <= 0x39


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_integer(name: Cell) -> cython.bint:
    first: i64 = name.start[0] == ord("-")
    index: i64
    for index in range(first, name.size):
        if not is_digit(name.start[index]):
            return False
    return name.size > first

"""Copies text in fixed steps, which compile to a few vector moves and need no call or exact length."""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_u8

# A piece is a format's fixed text, such as a comma or a JSON key. Its last byte holds its length.
PIECE_SIZE = cython.declare(cython.const[i64], 32)
COPY_STEP = cython.declare(cython.const[i64], 32)


def packed_pieces(texts: list[str]) -> bytes:
    return b"".join([text.encode().ljust(PIECE_SIZE - 1) + bytes([len(text.encode())]) for text in texts])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_piece(out: p_u8, piece: p_u8) -> p_u8:
    memcpy(out, piece, PIECE_SIZE)
    return out + piece[PIECE_SIZE - 1]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_text(out: p_u8, text: p_u8, size: i64) -> p_u8:
    """Reads and writes up to COPY_STEP bytes past the text's end."""
    memcpy(out, text, COPY_STEP)
    done: i64 = COPY_STEP
    while done < size:
        memcpy(out + done, text + done, COPY_STEP)
        done += COPY_STEP
    return out + size

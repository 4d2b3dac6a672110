"""The text of a count's share of the baskets, which is what the three kinds of support are.

A listing has few distinct counts, even where no two of its rules have the same three.
"""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.formats.digits import write_lone_float
    from ssp_engine.kernels.formats.pieces import PIECE_SIZE, write_piece
    from ssp_engine.kernels.primitives import address_of, bit, bits_to_hold, i64, p_i64, p_u8, p_u64
    from ssp_engine.kernels.query.measures import SUPPORT, measure_of


@cython.final
@cython.cclass
class Shares(Apart):
    """`memory` must be zeroed, and the caller keeps it and `powers` alive."""

    transactions: i64
    powers: p_u64
    mask: i64
    counts: p_i64  # direct-mapped, with 0 in an unused entry
    pieces: p_u8  # the text of each

    def __init__(self, transactions: int, powers: bytes, memory: memoryview) -> None:
        entries: i64 = bit(bits_to_hold(len(memory) // (8 + PIECE_SIZE) + 1) - 1)
        self.transactions = transactions
        self.powers = cython.cast(p_u64, address_of(powers))
        self.mask = entries - 1
        self.counts = cython.cast(p_i64, address_of(memory))
        self.pieces = cython.cast(p_u8, self.counts + entries)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write(self, out: p_u8, count: i64) -> p_u8:
        """`count` is at least 1."""
        entry: i64 = count & self.mask
        piece: p_u8 = self.pieces + PIECE_SIZE * entry
        if self.counts[entry] == count:
            return write_piece(out, piece)
        end: p_u8 = write_lone_float(out, measure_of(SUPPORT, count, 0, 0, self.transactions), self.powers)
        memcpy(piece, out, PIECE_SIZE)
        piece[PIECE_SIZE - 1] = end - out
        self.counts[entry] = count
        return end

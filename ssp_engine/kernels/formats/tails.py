"""The tail of a line: its count, its measures and its ending.

A tail depends on three counts alone, and rules near each other in the tree often share all three. So
finished tails are kept, and a repeated one costs a copy instead of its measures and their digits.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart, bytes_apart
    from ssp_engine.kernels.formats.digits import (
        NUMBER_ROOM,
        Scientific,
        Spelling,
        magnitude_of,
        spelling_of,
        write_float,
        write_integer,
    )
    from ssp_engine.kernels.formats.pieces import PIECE_SIZE, write_piece, write_text
    from ssp_engine.kernels.formats.shares import Shares
    from ssp_engine.kernels.primitives import (
        address_of,
        bit,
        bits_to_hold,
        i64,
        p_f64,
        p_u8,
        p_u64,
        scramble,
        u32,
        u64,
    )
    from ssp_engine.kernels.query.measures import ANTECEDENT_SUPPORT, CONSEQUENT_SUPPORT, SUPPORT, measure_of

# The share of the memory that indexes the tails: about one entry for each that fits.
INDEX_SHARE = cython.declare(cython.const[i64], 8)
# And the share that goes to the texts of supports.
SUPPORTS_SHARE = cython.declare(cython.const[i64], 16)

KeptTail = cython.struct(
    count=i64,  # 0 in an unused entry
    antecedent_count=i64,
    consequent_count=i64,
    start=u32,
    size=u32,
)
Figure = cython.struct(magnitude=Scientific, spelling=Spelling)
p_figure = cython.typedef(cython.pointer[Figure])
p_kept_tail = cython.typedef(cython.pointer[KeptTail])


@cython.final
@cython.cclass
class Tails(Apart):
    """`pieces` has the text before the count and before each measure, the ending, and infinity."""

    sources: object
    pieces: p_u8
    measures: p_u8  # their codes
    measure_count: i64
    transactions: i64
    powers: p_u64
    shares: Shares
    spelled: p_u8  # the codes of the measures that are not supports
    spelled_count: i64
    values: p_f64  # of those, for one tail
    figures: p_figure
    room: i64  # enough for any tail, with what its writing scribbles

    index: p_kept_tail  # direct-mapped
    index_bits: i64
    text: p_u8  # filled from the start, and forgotten as a whole when full
    text_size: i64
    text_used: i64
    fetched: i64  # keeps the compiler from dropping the reads of `fetch`

    def __init__(
        self, pieces: bytes, measures: bytes, transactions: int, powers: bytes, memory: memoryview
    ) -> None:
        values, figures = bytes_apart(8 * len(measures)), bytes_apart(cython.sizeof(Figure) * len(measures))
        spelled = bytes(
            [each for each in measures if each not in (SUPPORT, ANTECEDENT_SUPPORT, CONSEQUENT_SUPPORT)]
        )
        self.sources = (pieces, measures, spelled, powers, memory, values, figures)
        for_supports: i64 = (len(memory) // SUPPORTS_SHARE) & -64
        self.shares = Shares(transactions, powers, memory[:for_supports])
        memory = memory[for_supports:]
        self.spelled = address_of(spelled)
        self.spelled_count = len(spelled)
        self.pieces = address_of(pieces)
        self.measures = address_of(measures)
        self.measure_count = len(measures)
        self.transactions = transactions
        self.powers = cython.cast(p_u64, address_of(powers))
        self.values = cython.cast(p_f64, address_of(values))
        self.figures = cython.cast(p_figure, address_of(figures))
        self.room = (self.measure_count + 2) * (PIECE_SIZE + NUMBER_ROOM)
        self.index_bits = bits_to_hold(len(memory) // INDEX_SHARE // cython.sizeof(KeptTail))
        self.index = cython.cast(p_kept_tail, address_of(memory))
        self.text = cython.cast(p_u8, self.index + bit(self.index_bits))
        self.text_size = len(memory) - (self.text - address_of(memory))
        self.text_used = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def entry(self, count: i64, antecedent_count: i64, consequent_count: i64) -> p_kept_tail:
        mixed: u64 = scramble(scramble(scramble(count) + antecedent_count) + consequent_count)
        return self.index + (mixed >> (64 - self.index_bits))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def fetch(self, count: i64, antecedent_count: i64, consequent_count: i64) -> cython.void:
        """Brings a tail into the processor's cache."""
        self.fetched ^= self.text[self.entry(count, antecedent_count, consequent_count).start]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def write(self, out: p_u8, count: i64, antecedent_count: i64, consequent_count: i64) -> p_u8:
        kept: p_kept_tail = self.entry(count, antecedent_count, consequent_count)
        if (
            kept.count != count
            or kept.antecedent_count != antecedent_count
            or kept.consequent_count != consequent_count
        ):
            self.keep(kept, count, antecedent_count, consequent_count)
        return write_text(out, self.text + kept.start, kept.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keep(
        self, kept: p_kept_tail, count: i64, antecedent_count: i64, consequent_count: i64
    ) -> cython.void:
        if self.text_used + self.room > self.text_size:
            memset(self.index, 0, cython.sizeof(KeptTail) << self.index_bits)
            self.text_used = 0
        start: p_u8 = self.text + self.text_used
        out: p_u8 = write_integer(write_piece(start, self.pieces), count)
        ending: p_u8 = self.pieces + PIECE_SIZE * (self.measure_count + 1)
        self.spell(count, antecedent_count, consequent_count)
        spelled: i64 = 0
        place: i64
        for place in range(self.measure_count):
            out = write_piece(out, self.pieces + PIECE_SIZE * (place + 1))
            measure: i64 = self.measures[place]
            if measure == SUPPORT:
                out = self.shares.write(out, count)
            elif measure == ANTECEDENT_SUPPORT:
                out = self.shares.write(out, antecedent_count)
            elif measure == CONSEQUENT_SUPPORT:
                out = self.shares.write(out, consequent_count)
            else:
                if self.values[spelled] == INFINITY:
                    out = write_piece(out, ending + PIECE_SIZE)
                else:
                    out = write_float(out, self.figures[spelled].spelling)
                spelled += 1
        out = write_piece(out, ending)
        kept[0] = KeptTail(count, antecedent_count, consequent_count, self.text_used, out - start)
        self.text_used += out - start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def spell(self, count: i64, antecedent_count: i64, consequent_count: i64) -> cython.void:
        """Each step is a long chain of multiplications. Done for all measures in a row, they overlap."""
        values: p_f64 = self.values
        bits: p_u64 = cython.cast(p_u64, values)
        figures: p_figure = self.figures
        transactions: i64 = self.transactions  # in a local, so what the measures share is worked out once
        place: i64
        for place in range(self.spelled_count):
            values[place] = measure_of(
                self.spelled[place], count, antecedent_count, consequent_count, transactions
            )
        for place in range(self.spelled_count):
            figures[place].magnitude = magnitude_of(bits[place], self.powers)
        for place in range(self.spelled_count):
            figures[place].spelling = spelling_of(bits[place], figures[place].magnitude)

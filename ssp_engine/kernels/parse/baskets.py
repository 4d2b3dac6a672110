"""Where every basket ends up: repeats merged, items counted, and the row packed or deferred."""

import cython
from cython.cimports.libc.string import memcmp, memcpy, memset

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.packed_rows import PACKED_HEADER_CELLS, pack_row
    from ssp_engine.kernels.parse.dictionary import code_in
    from ssp_engine.kernels.parse.names import MAX_NAME_BYTES, Cell, Fault, key_of, p_cell
    from ssp_engine.kernels.parse.outlet import Outlet
    from ssp_engine.kernels.parse.records import RECORD_ROOM, Record, record_at, start_record
    from ssp_engine.kernels.parse.vocabulary import Lookup, Vocabulary, too_long
    from ssp_engine.kernels.primitives import (
        NONE,
        address_of,
        bit,
        bits_to_hold,
        i64,
        p_i64,
        p_u8,
        p_u16,
        p_u32,
        scramble,
        u32,
        u64,
    )
    from ssp_engine.kernels.workspace import Space, Workspace

MAX_BASKET_ITEMS = cython.declare(cython.const[i64], 1_000_000)
MAX_WEIGHT = cython.declare(cython.const[i64], 0x7FFFFFFFFFFFFFFF)

Tally = cython.struct(
    count=i64,
    basket=i64,  # the last one that held the item
)
p_tally = cython.typedef(cython.pointer[Tally])


@cython.final
@cython.cclass
class BasketWriter(Apart):
    """One thread's counts and output. A basket with strays is deferred, but its other items count now."""

    lookup = cython.declare(Lookup, visibility="readonly")
    rows: Outlet
    deferred: Outlet
    tallies: Space
    distinct: Space  # the codes of the basket in hand
    seen_strays: Space  # a table of the strays of the basket in hand
    serial: i64
    long_basket: i64

    baskets: i64
    transactions: i64
    keys: i64
    repeats: i64
    length_table: object
    of_length: p_i64  # the baskets of each length up to `long_basket`, and then all the longer ones
    longest: i64

    def __init__(
        self, vocabulary: Vocabulary, workspace: Workspace, rows: object, deferred: object, long_basket: i64
    ) -> None:
        self.lookup = Lookup(vocabulary, workspace)
        self.rows = Outlet(workspace, rows)
        self.deferred = Outlet(workspace, deferred)
        self.tallies = Space(workspace)
        self.distinct = Space(workspace)
        self.seen_strays = Space(workspace)
        self.long_basket = long_basket
        self.length_table = bytearray(8 * (long_basket + 2))
        self.of_length = cython.cast(p_i64, address_of(self.length_table))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def prepare(self, items: i64) -> cython.int:
        """Makes room for baskets of up to this many items, with any code that the lookup can give."""
        self.tallies.hold(self.lookup.dictionary.capacity * cython.sizeof(Tally))
        return self.distinct.hold(4 * items)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write(self, codes: p_u32, size: i64, weight: i64) -> cython.int:
        length: i64 = self.count_codes(codes, size, weight)
        self.count_basket(size, length, weight)
        return self.pack(length, weight, self.lookup.dictionary.capacity > 0x10000)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write_with_strays(self, codes: p_u32, names: p_cell, size: i64, weight: i64) -> cython.int:
        """`names` has the strays where `codes` has NONE. Both are rearranged."""
        known: i64 = 0
        strays: i64 = 0
        index: i64
        for index in range(size):
            if codes[index] == NONE:
                names[strays] = names[index]
                strays += 1
            else:
                codes[known] = codes[index]
                known += 1
        if not strays:
            return self.write(codes, size, weight)
        length: i64 = self.count_codes(codes, known, weight)
        strays = self.merge_strays(names, strays)
        self.count_basket(size, length + strays, weight)
        return self.defer(names, strays, length, weight)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_codes(self, codes: p_u32, size: i64, weight: i64) -> i64:
        """Counts each code once, and lists it in `distinct`. Returns how many there are."""
        tallies: p_tally = cython.cast(p_tally, self.tallies.base)
        distinct: p_u32 = cython.cast(p_u32, self.distinct.base)
        self.serial += 1
        serial: i64 = self.serial
        length: i64 = 0
        index: i64
        for index in range(size):
            code: u32 = codes[index]
            tally: p_tally = tallies + code
            if tally.basket != serial:
                tally.basket = serial
                tally.count = cython.cast(i64, cython.cast(u64, tally.count) + weight)
                distinct[length] = code
                length += 1
        return length

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count_basket(self, size: i64, length: i64, weight: i64) -> cython.int:
        if length > MAX_BASKET_ITEMS or weight > MAX_WEIGHT - self.transactions:
            self.refuse(length)
        self.baskets += 1
        self.transactions += weight
        self.keys += length
        self.repeats += size - length
        self.of_length[min(length, self.long_basket + 1)] += 1
        self.longest = max(self.longest, length)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def pack(self, length: i64, weight: i64, may_be_wide: cython.bint) -> cython.int:
        if length == 0 or weight == 0:
            return 0
        distinct: p_u32 = cython.cast(p_u32, self.distinct.base)
        all_bits: u32 = 0
        index: i64
        if may_be_wide:
            for index in range(length):
                all_bits |= distinct[index]
        self.rows.make_room(2 * PACKED_HEADER_CELLS + 4 * length)
        out: p_u16 = cython.cast(p_u16, self.rows.end())
        self.rows.keep(cython.cast(p_u8, pack_row(out, distinct, length, weight, all_bits > 0xFFFF)))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def merge_strays(self, names: p_cell, size: i64) -> i64:
        """Moves the distinct names to the front. Returns how many there are."""
        bits: i64 = bits_to_hold(4 * size)
        self.seen_strays.hold(4 * bit(bits))
        memset(self.seen_strays.base, 0, 4 * bit(bits))
        seen: p_u32 = cython.cast(p_u32, self.seen_strays.base)  # places in `names`, plus one
        kept: i64 = 0
        index: i64
        for index in range(size):
            name: Cell = names[index]
            slot: u64 = scramble(key_of(name)) >> (64 - bits)
            while seen[slot] and not same_name(names[seen[slot] - 1], name):
                slot = (slot + 1) & (bit(bits) - 1)
            if not seen[slot]:
                names[kept] = name
                kept += 1
                seen[slot] = kept
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def defer(self, strays: p_cell, stray_count: i64, length: i64, weight: i64) -> cython.int:
        size: i64 = RECORD_ROOM + 4 * length
        index: i64
        for index in range(stray_count):
            if strays[index].size > MAX_NAME_BYTES:
                refuse_name(strays[index])
            size += RECORD_ROOM + strays[index].size
        self.deferred.make_room(size)
        out: p_u8 = self.deferred.end()
        for index in range(stray_count):
            out = start_record(out, strays[index], weight, 0, False)
        out = start_record(out, Cell(out, 0), weight, 4 * length, True)
        memcpy(out, self.distinct.base, 4 * length)
        self.deferred.keep(out + 4 * length)
        return 0

    def rejoin(self, block: object, size: i64, retired: i64) -> None:
        """Packs deferred baskets. The frequent strays now have codes, which follow the `retired` ones."""
        start: p_u8 = address_of(block)
        end: p_u8 = start + size
        self.distinct.hold(size)
        distinct: p_u32 = cython.cast(p_u32, self.distinct.base)
        length: i64 = 0
        with cython.nogil:
            while start < end:
                record: Record = record_at(start)
                if record.name.size:
                    code: u32 = code_in(self.lookup.dictionary.table, record.name)
                    if code != NONE:
                        distinct[length] = retired + code
                        length += 1
                else:
                    memcpy(cython.cast(p_u8, distinct + length), record.tail, record.value)
                    self.pack(length + record.value // 4, record.weight, True)
                    length = 0
                start = record.end

    def hand_in(self, counts: object, code_count: i64) -> dict[str, int]:
        """Flushes, adds this thread's counts to `counts` and returns its figures. All then restart at 0."""
        self.rows.flush()
        self.deferred.flush()
        totals: p_i64 = cython.cast(p_i64, address_of(counts))
        tallies: p_tally = cython.cast(p_tally, self.tallies.base)
        code: i64
        for code in range(min(code_count, self.tallies.size // cython.sizeof(Tally))):
            totals[code] = cython.cast(i64, cython.cast(u64, totals[code]) + tallies[code].count)
            tallies[code].count = 0
        figures = {
            "baskets": self.baskets,
            "transactions": self.transactions,
            "keys": self.keys,
            "repeats_merged": self.repeats,
            "long_baskets": self.of_length[self.long_basket + 1],
            "longest_basket": self.longest,
        }
        length: i64
        for length in range(min(self.longest, self.long_basket) + 1):
            figures[f"of_length_{length}"] = self.of_length[length]
        memset(self.of_length, 0, 8 * (self.long_basket + 2))
        self.baskets = self.transactions = self.keys = self.repeats = self.longest = 0
        return figures

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def refuse(self, length: i64) -> cython.int:
        if length > MAX_BASKET_ITEMS:
            raise Fault(too_many_items("a basket"), -1)
        raise Fault("the weights add up to more than 2^63 - 1. Scale them down", -1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def same_name(left: Cell, right: Cell) -> cython.bint:
    return left.size == right.size and memcmp(left.start, right.start, left.size) == 0


@cython.cfunc
def too_many_items(basket: str) -> str:
    return (
        f"{basket} has more than {MAX_BASKET_ITEMS:,} items, which is the limit. "
        "Check --layout and the columns"
    )


@cython.cfunc
@cython.with_gil
@cython.exceptval(-1, check=False)
def refuse_name(name: Cell) -> cython.int:
    raise Fault(too_long(name), -1)

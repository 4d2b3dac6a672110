"""Pair counting: a tile of the triangular matrix, and each column's frequent partners.

The counts only choose which keys are delivered, and the search counts those again. So a count may stop
at its 32-bit ceiling.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u32, u32
    from ssp_engine.kernels.search.row_buffer import RowBuffer
    from ssp_engine.kernels.search.rows import (
        ROW_HEADER,
        Index,
        Rows,
        index_rows,
        measure,
        row_at,
        rows_with,
        weight_of,
    )

COUNT_CEILING = cython.declare(cython.const[i64], 0xFFFFFFFF)

# What the frequent pairs of one column add up to.
Pairing = cython.struct(
    partners=i64,
    later_partners=i64,
    total=i64,  # the sum of the pairs' counts
    highest=i64,
)
p_Pairing = cython.typedef(cython.pointer[Pairing])


def pairs_before(width: int, first: int, key: int) -> int:
    """How many counters the keys [first, key) have: one for each later key."""
    return counters_before(width, first, key)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def counters_before(width: i64, first: i64, key: i64) -> i64:
    return (key - first) * (2 * width - first - key - 1) // 2


@cython.final
@cython.cclass
class PairTile:
    """One thread's hold on the counters of the keys [first, last). Its batches have no earlier key.

    Rows are rebuilt from the last key down. When a key is put back, its rows hold exactly its later
    keys, and all that is counted for it falls in its own short run of counters, which stays in cache.
    """

    buffer: object
    counters: p_u32
    width: i64
    first: i64
    last: i64
    may_overflow: cython.bint
    index: Index
    fetched: i64

    def __init__(self, buffer: memoryview, width: i64, first: i64, last: i64, total_weight: i64) -> None:
        self.buffer = buffer
        self.counters = cython.cast(p_u32, address_of(buffer))
        self.width = width
        self.first = first
        self.last = last
        self.may_overflow = total_weight > COUNT_CEILING

    def begin(self, batch: RowBuffer) -> None:
        """Indexes a batch, and takes the tile's keys out of its rows."""
        last: u32 = self.last
        index: i64
        place: i64
        with cython.nogil:
            rows: Rows = batch.rows()
            self.index = index_rows(batch.arena, rows, self.first, self.last, False)
            for index in range(rows.size):
                row: p_u32 = row_at(rows, index)
                end: i64 = ROW_HEADER
                for place in range(ROW_HEADER, ROW_HEADER + (row[0] if last < self.width else 0)):
                    key: u32 = row[place]
                    row[end] = key
                    end += key >= last
                row[0] = end - ROW_HEADER

    def count(self, first: i64, last: i64) -> None:
        """Counts the batch for the keys [first, last), which come just below those counted before."""
        key: i64
        with cython.nogil:
            for key in range(last - 1, first - 1, -1):
                self.count_key(key)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def counters_of(self, key: i64) -> p_u32:
        """Indexed by the later key."""
        return self.counters + (counters_before(self.width, self.first, key) - key - 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_key(self, key: i64) -> cython.void:
        counters: p_u32 = self.counters_of(key)
        rows: Rows = measure(rows_with(self.index, key))
        self.fetched = rows.keys
        index: i64
        place: i64
        for index in range(rows.size):
            row: p_u32 = row_at(rows, index)
            end: i64 = ROW_HEADER + row[0]
            weight: i64 = weight_of(row)
            if self.may_overflow:
                for place in range(ROW_HEADER, end):
                    counters[row[place]] = min(
                        COUNT_CEILING, counters[row[place]] + min(weight, COUNT_CEILING)
                    )
            else:
                for place in range(ROW_HEADER, end):
                    counters[row[place]] += weight
            row[end] = key
            row[0] += 1


@cython.final
@cython.cclass
class Partners:
    """The frequent pairs, gathered tile by tile and then listed for each key."""

    buffers: list[memoryview]
    width: i64
    threshold: i64
    pairings: p_Pairing
    ends: p_i64  # of each key's list
    lists: p_u32

    def __init__(self, buffer: memoryview, width: i64, min_count: i64) -> None:
        """The buffer is zeroed, and has `partners_overhead` bytes."""
        self.buffers = [buffer]
        self.width = width
        self.threshold = min(min_count, COUNT_CEILING)
        self.pairings = cython.cast(p_Pairing, address_of(buffer))
        self.ends = cython.cast(p_i64, self.pairings + width)

    def gather(self, tile: PairTile, into: memoryview) -> int:
        """Writes the tile's frequent pairs, as two keys each. Returns their bytes, or -1 if too many."""
        out: p_u32 = cython.cast(p_u32, address_of(into))
        room: i64 = len(into) // 8
        size: i64 = 0
        key: i64
        later: i64
        for key in range(tile.first, tile.last):
            counters: p_u32 = tile.counters_of(key)
            for later in range(key + 1, self.width):
                if counters[later] >= self.threshold:
                    if size == room:
                        return -1
                    out[2 * size] = key
                    out[2 * size + 1] = later
                    size += 1
                    self.pairings[key].later_partners += 1
                    self.add_pairing(key, counters[later])
                    self.add_pairing(later, counters[later])
        return 8 * size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_pairing(self, key: i64, count: i64) -> cython.void:
        pairing: p_Pairing = self.pairings + key
        pairing.partners += 1
        pairing.total += count
        pairing.highest = max(pairing.highest, count)

    def list_by_key(self, pairs: memoryview, into: memoryview) -> None:
        """Turns all gathered pairs into an ascending list for each key. `into` is as large as they are."""
        self.buffers.append(into)
        self.lists = cython.cast(p_u32, address_of(into))
        keys: p_u32 = cython.cast(p_u32, address_of(pairs))
        start: i64 = 0
        index: i64
        for index in range(self.width):
            self.ends[index] = start
            start += self.pairings[index].partners
        for index in range(len(pairs) // 4):
            self.lists[self.ends[keys[index]]] = keys[index ^ 1]
            self.ends[keys[index]] += 1

    def pairing(self, key: i64) -> tuple[int, int, int, int]:
        found: Pairing = self.pairings[key]
        return found.partners, found.later_partners, found.total, found.highest


def partners_overhead(width: i64) -> int:
    return (cython.sizeof(Pairing) + 8) * width

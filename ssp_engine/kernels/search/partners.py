"""Each key's frequent partners: gathered from the pair counts tile by tile, and then listed by key."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, f64, i64, p_i64, p_u8, p_u32
    from ssp_engine.kernels.search.pairs import PairTile, counter_at, counter_size

# What the frequent pairs of one key add up to.
Pairing = cython.struct(
    partners=i64,
    later_partners=i64,
    total=f64,  # the sum of the pairs' counts
    highest=i64,
)
p_Pairing = cython.typedef(cython.pointer[Pairing])


def partners_overhead(width: i64) -> int:
    return (cython.sizeof(Pairing) + 8) * width


@cython.final
@cython.cclass
class Partners:
    buffers: list[memoryview]
    width: i64
    min_count: i64
    pairings: p_Pairing
    ends: p_i64  # of each key's list
    lists: p_u32

    def __init__(self, buffer: memoryview, width: i64, min_count: i64) -> None:
        """The buffer has `partners_overhead` bytes: zeros, or what an earlier gathering left in it."""
        self.buffers = [buffer]
        self.width = width
        self.min_count = min_count
        self.pairings = cython.cast(p_Pairing, address_of(buffer))
        self.ends = cython.cast(p_i64, self.pairings + width)

    def gather(self, tile: PairTile, into: memoryview) -> int:
        """Writes the tile's frequent pairs, as two keys each. Returns their bytes, or -1 if too many."""
        out: p_u32 = cython.cast(p_u32, address_of(into))
        room: i64 = len(into) // 8
        min_count: i64 = self.min_count
        found: i64 = 0
        key: i64
        later: i64
        for key in range(tile.first, tile.last):
            counters: p_u8 = tile.counters_of(key)
            size: i64 = counter_size(tile.counts[key])
            for later in range(key + 1, self.width):
                count: i64 = counter_at(counters, size, later)
                if count >= min_count:
                    if found == room:
                        return -1
                    out[2 * found] = key
                    out[2 * found + 1] = later
                    found += 1
                    self.pairings[key].later_partners += 1
                    self.add_pairing(key, count)
                    self.add_pairing(later, count)
        return 8 * found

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

    def pairing(self, key: i64) -> tuple[int, int, float, int]:
        found: Pairing = self.pairings[key]
        return found.partners, found.later_partners, found.total, found.highest

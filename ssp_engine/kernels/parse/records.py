"""Records: what waits on disk to be brought together by name. Blocks hold whole records.

    header   six bytes: the name's size (16 bits), HAS_WEIGHT, HAS_TAIL, a value (29 bits) and IS_RUN
    name     what the record is grouped by
    weight   eight bytes if HAS_WEIGHT; 1 otherwise
    tail     `value` bytes if HAS_TAIL

An *order line* is named by its basket's id. Its value is the item's code, or its tail is a stray item.
A *run* stands for neighbouring lines of one basket. Its tail is their items' codes.
A *deferred basket* is one record for each stray, named by it, then a nameless one whose tail is the
codes of the other items.
"""

import cython
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from ssp_engine.kernels.parse.names import Cell, copy_name, key_of, mix, word_at
    from ssp_engine.kernels.primitives import (
        address_of,
        i64,
        p_i64,
        p_u8,
        p_u16,
        p_u32,
        p_u64,
        scramble,
        u64,
    )
    from ssp_engine.kernels.workspace import Space, Workspace

HAS_WEIGHT = cython.declare(cython.const[i64], 1 << 16)
HAS_TAIL = cython.declare(cython.const[i64], 1 << 17)
IS_RUN = cython.declare(cython.const[i64], cython.cast(i64, 0x800000000000))
# A header, a weight, and what `copy_name` may overwrite.
RECORD_ROOM = cython.declare(cython.const[i64], 6 + 8 + 16)

Record = cython.struct(
    name=Cell, weight=i64, value=i64, has_tail=cython.bint, is_run=cython.bint, tail=p_u8, end=p_u8
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def start_record(out: p_u8, name: Cell, weight: i64, value: i64, has_tail: cython.bint) -> p_u8:
    """Writes all but the tail, and returns where that goes."""
    flags: i64 = (HAS_WEIGHT if weight != 1 else 0) | (HAS_TAIL if has_tail else 0)
    cython.cast(p_u64, out)[0] = name.size | flags | value << 18
    out = copy_name(out + 6, name)
    if weight != 1:
        cython.cast(p_i64, out)[0] = weight
        out += 8
    return out


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_run(out: p_u8, name: Cell, weight: i64, codes: p_u32, count: i64) -> p_u8:
    """Returns the record's end."""
    tail: p_u8 = start_record(out, name, weight, 4 * count, True)
    cython.cast(p_u64, out)[0] |= IS_RUN
    memcpy(tail, codes, 4 * count)
    return tail + 4 * count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def record_at(start: p_u8) -> Record:
    header: u64 = word_at(start)
    size: i64 = header & 0xFFFF
    value: i64 = header >> 18 & 0x1FFFFFFF
    tail: p_u8 = start + 6 + size
    weight: i64 = 1
    if header & HAS_WEIGHT:
        weight = cython.cast(p_i64, tail)[0]
        tail += 8
    if header & HAS_TAIL:
        return Record(Cell(start + 6, size), weight, value, True, header & IS_RUN != 0, tail, tail + value)
    return Record(Cell(start + 6, size), weight, value, False, False, tail, tail)


@cython.final
@cython.cclass
class Scatterer:
    """Sorts a batch of records by the part that their names hash to."""

    parts: Space  # each record's part
    places: Space  # where each part's next record goes
    output: Space

    def __init__(self, workspace: Workspace) -> None:
        self.parts = Space(workspace)
        self.places = Space(workspace)
        self.output = Space(workspace)

    def scatter(self, batch: object, size: i64, wanted: bytes, seed: u64) -> tuple[memoryview, list[int]]:
        """The records of the parts that are `wanted` (a byte for each), and where each part ends."""
        part_count: i64 = len(wanted)
        self.parts.hold(size // 3 + 2)
        self.places.hold(8 * part_count)
        self.output.hold(size)
        start: p_u8 = address_of(batch)
        places: p_i64 = cython.cast(p_i64, self.places.base)
        is_wanted: p_u8 = address_of(wanted)
        total: i64 = 0
        part: i64
        with cython.nogil:
            self.measure(start, start + size, part_count, seed)
            for part in range(part_count):
                part_size: i64 = places[part] if is_wanted[part] else 0
                places[part] = total
                total += part_size
            self.move(start, start + size, is_wanted)
        return self.output.view, [places[part] for part in range(part_count)]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def measure(self, start: p_u8, end: p_u8, part_count: i64, seed: u64) -> cython.void:
        parts: p_u16 = cython.cast(p_u16, self.parts.base)
        sizes: p_i64 = cython.cast(p_i64, self.places.base)
        memset(self.places.base, 0, 8 * part_count)
        while start < end:
            record: Record = record_at(start)
            if record.name.size:
                hashed: u64 = scramble(mix(mix(key_of(record.name)) + seed))
                parts[0] = (hashed >> 32) * part_count >> 32
                sizes[parts[0]] += record.end - start
                parts += 1
            start = record.end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def move(self, start: p_u8, end: p_u8, is_wanted: p_u8) -> cython.void:
        parts: p_u16 = cython.cast(p_u16, self.parts.base)
        places: p_i64 = cython.cast(p_i64, self.places.base)
        output: p_u8 = self.output.base
        while start < end:
            record: Record = record_at(start)
            if record.name.size:
                part: i64 = parts[0]
                parts += 1
                if is_wanted[part]:
                    memcpy(output + places[part], start, record.end - start)
                    places[part] += record.end - start
            start = record.end

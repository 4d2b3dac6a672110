"""From item numbers to names, for Python and for Arrow."""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.formats.pieces import COPY_STEP, write_text
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8, p_u32, u32

# The most names kept as Python objects, so that a large catalogue does not come to fill the memory.
KEPT_NAMES = cython.declare(cython.const[i64], 1 << 15)

Names = cython.struct(
    text=p_u8,
    ends=p_i64,  # where each item's name ends
)


@cython.cfunc
def names_in(text: object, ends: object) -> Names:
    return Names(address_of(text), cython.cast(p_i64, address_of(ends)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def name_start(names: Names, item: u32) -> i64:
    """Without a branch, as item 0 is the commonest and would often be mispredicted."""
    later: i64 = item != 0
    return names.ends[item - later] & -later


def gathered_size(text: object, ends: object, items: memoryview) -> int:
    """The bytes of the items' names together."""
    names: Names = names_in(text, ends)
    numbers: p_u32 = cython.cast(p_u32, address_of(items))
    size: i64 = 0
    count: i64 = len(items)
    index: i64
    with cython.nogil:
        for index in range(count):
            size += names.ends[numbers[index]] - name_start(names, numbers[index])
    return size


def gather_names(text: memoryview, ends: object, items: memoryview, size: i64) -> tuple[bytearray, bytearray]:
    """The offsets and the bytes of an Arrow array of the items' names. `size` is their `gathered_size`."""
    count: i64 = len(items)
    offset_buffer, text_buffer = bytearray(4 * (count + 1)), bytearray(size + COPY_STEP)
    names: Names = names_in(text, ends)
    last_safe_end: i64 = len(text) - COPY_STEP  # a copy in steps of a later name would read past the text
    numbers: p_u32 = cython.cast(p_u32, address_of(items))
    offsets: p_u32 = cython.cast(p_u32, address_of(offset_buffer))
    out: p_u8 = address_of(text_buffer)
    filled: i64 = 0
    index: i64
    with cython.nogil:
        for index in range(count):
            start: i64 = name_start(names, numbers[index])
            end: i64 = names.ends[numbers[index]]
            if end <= last_safe_end:
                write_text(out + filled, names.text + start, end - start)
            else:
                memcpy(out + filled, names.text + start, end - start)
            filled += end - start
            offsets[index + 1] = filled
    return offset_buffer, text_buffer


@cython.final
@cython.cclass
class Namer:
    """Asks `name_of` once for each item, as long as the names fit its direct-mapped cache."""

    name_of: object
    kept: list  # type: ignore[type-arg]
    owner_buffer: object
    owners: p_u32  # the item whose name is in each place of `kept`

    def __init__(self, name_of: object, items: int) -> None:
        self.name_of = name_of
        self.kept = [None] * min(items, KEPT_NAMES)
        self.owner_buffer = bytearray(b"\xff\xff\xff\xff") * len(self.kept)
        self.owners = cython.cast(p_u32, address_of(self.owner_buffer))

    def names(self, items: memoryview) -> list[object]:
        numbers: p_u32 = cython.cast(p_u32, address_of(items))
        found: list[object] = []
        index: i64
        for index in range(len(items)):
            place: i64 = numbers[index] & (KEPT_NAMES - 1)
            if self.owners[place] != numbers[index]:
                self.kept[place] = self.name_of(numbers[index])
                self.owners[place] = numbers[index]
            found.append(self.kept[place])
        return found

    def rows(self, offsets: memoryview, items: memoryview, container: type) -> list[object]:
        """Each row's names, as a tuple or a list."""
        flat = container(self.names(items))
        starts: p_u32 = cython.cast(p_u32, address_of(offsets))
        found: list[object] = []
        row: i64
        for row in range(len(offsets) - 1):
            found.append(flat[starts[row] : starts[row + 1]])
        return found

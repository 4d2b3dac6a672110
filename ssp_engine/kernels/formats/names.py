"""From item numbers to names, for text, for Python and for Arrow."""

import cython
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.libc.string import memcpy, memset

if not cython.compiled:
    from ssp_engine.kernels.formats.pieces import PIECE_SIZE, write_piece, write_text
    from ssp_engine.kernels.primitives import address_of, i64, p_i64, p_u8, p_u16, p_u32, p_u64, u16, u32, u64

# The most names kept as Python objects, so that a large catalogue does not come to fill the memory.
KEPT_NAMES = cython.declare(cython.const[i64], 1 << 15)

# A short name lies in a slot with the separator after it, and their length in the slot's last byte.
# Most names are short, and then cost one load and one store. A long name's slot has the length 0.
SLOT_SIZE = cython.declare(cython.const[i64], 16)

Names = cython.struct(
    text=p_u8,
    ends=p_i64,  # where each item's name ends
)

# One of the columns before the count: a list of items in each row, or else an integer.
Subject = cython.struct(
    pieces=p_u8,  # the text before it, and the text between its items
    names=Names,  # as the format writes them, with COPY_STEP bytes to spare at the end
    slots=p_u8,
    offsets=p_u32,  # NULL for integers
    values=p_u8,
)
p_subject = cython.typedef(cython.pointer[Subject])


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


def slots_size(items: int) -> int:
    return SLOT_SIZE * items


def fill_slots(slots: memoryview, text: object, ends: object, separator: bytes) -> None:
    """`slots` starts as zeros."""
    names: Names = names_in(text, ends)
    slot: p_u8 = address_of(slots)
    after: p_u8 = address_of(separator)
    step: i64 = len(separator)
    item: i64
    for item in range(len(slots) // SLOT_SIZE):
        start: i64 = name_start(names, item)
        size: i64 = names.ends[item] - start
        if size + step < SLOT_SIZE:
            memcpy(slot, names.text + start, size)
            memcpy(slot + size, after, step)
            slot[SLOT_SIZE - 1] = size + step
        slot += SLOT_SIZE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_name(out: p_u8, subject: Subject, item: u32) -> p_u8:
    """With the separator after it."""
    slot: p_u8 = subject.slots + SLOT_SIZE * item
    size: i64 = slot[SLOT_SIZE - 1]
    if size:
        memcpy(out, slot, SLOT_SIZE)
        return out + size
    start: i64 = name_start(subject.names, item)
    out = write_text(out, subject.names.text + start, subject.names.ends[item] - start)
    return write_piece(out, subject.pieces + PIECE_SIZE)


def longest_name(text: object, ends: memoryview) -> int:
    names: Names = names_in(text, ends)
    longest: i64 = 0
    item: i64
    for item in range(len(ends)):
        longest = max(longest, names.ends[item] - name_start(names, item))
    return longest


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


def gather_names(
    text: object, ends: object, slots: object, items: memoryview, offset_buffer: object, text_buffer: object
) -> int:
    """Fills the buffers of an Arrow array of the items' names, and returns the size of those.

    The slots have no separator, and `text_buffer` has SLOT_SIZE bytes to spare. What is spare is cleared.
    """
    count: i64 = len(items)
    names: Names = names_in(text, ends)
    first_slot: p_u8 = address_of(slots)
    numbers: p_u32 = cython.cast(p_u32, address_of(items))
    offsets: p_u32 = cython.cast(p_u32, address_of(offset_buffer))
    out: p_u8 = address_of(text_buffer)
    filled: i64 = 0
    index: i64
    with cython.nogil:
        for index in range(count):
            offsets[index] = filled
            item: u32 = numbers[index]
            size: i64 = first_slot[SLOT_SIZE * item + SLOT_SIZE - 1]
            if size:
                memcpy(out + filled, first_slot + SLOT_SIZE * item, SLOT_SIZE)
            else:
                size = names.ends[item] - name_start(names, item)
                memcpy(out + filled, names.text + name_start(names, item), size)
            filled += size
        offsets[count] = filled
    memset(out + filled, 0, len(text_buffer) - filled)  # type: ignore[arg-type]
    return filled


def fill_words(words: memoryview, text: object, ends: object) -> None:
    """For names that are shorter than a word: each in a word of its own, with its size in the last byte."""
    names: Names = names_in(text, ends)
    word: p_u8 = address_of(words)
    item: i64
    for item in range(len(words) // 8):
        word[7] = names.ends[item] - name_start(names, item)
        memcpy(word, names.text + name_start(names, item), word[7])
        word += 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_name(out: p_u8, word: u64, width: i64) -> cython.void:
    if width == 2:
        cython.cast(p_u16, out)[0] = cython.cast(u16, word)
    elif width == 4:
        cython.cast(p_u32, out)[0] = cython.cast(u32, word)
    else:
        cython.cast(p_u64, out)[0] = word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_four_words(table: p_u64, numbers: p_u32, offsets: p_u32, out: p_u8, start: i64, width: i64) -> i64:
    """Stores that go to one place after another are far quicker than those that go to two in turn."""
    first: u64 = table[numbers[0]]
    second: u64 = table[numbers[1]]
    third: u64 = table[numbers[2]]
    fourth: u64 = table[numbers[3]]
    after_one: i64 = start + (first >> 56)
    after_two: i64 = after_one + (second >> 56)
    after_three: i64 = after_two + (third >> 56)
    offsets[0], offsets[1], offsets[2], offsets[3] = start, after_one, after_two, after_three
    put_name(out + start, first, width)
    put_name(out + after_one, second, width)
    put_name(out + after_two, third, width)
    put_name(out + after_three, fourth, width)
    return after_three + (fourth >> 56)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put_words(table: p_u64, numbers: p_u32, count: i64, offsets: p_u32, out: p_u8, width: i64) -> i64:
    """Returns the size of the names."""
    filled: i64 = 0
    index: i64
    for index in range(0, count - 3, 4):
        filled = put_four_words(table, numbers + index, offsets + index, out, filled, width)
    for index in range(count & -4, count):
        offsets[index] = filled
        put_name(out + filled, table[numbers[index]], width)
        filled += table[numbers[index]] >> 56
    offsets[count] = filled
    return filled


def gather_words(
    words: object, longest: i64, items: memoryview, offset_buffer: object, text_buffer: object
) -> None:
    """What `gather_names` does, in about half the time. The less the stores overlap, the faster they go."""
    count: i64 = len(items)
    table: p_u64 = cython.cast(p_u64, address_of(words))
    numbers: p_u32 = cython.cast(p_u32, address_of(items))
    offsets: p_u32 = cython.cast(p_u32, address_of(offset_buffer))
    out: p_u8 = address_of(text_buffer)
    filled: i64
    with cython.nogil:
        if longest <= 2:
            filled = put_words(table, numbers, count, offsets, out, 2)
        elif longest <= 4:
            filled = put_words(table, numbers, count, offsets, out, 4)
        else:
            filled = put_words(table, numbers, count, offsets, out, 8)
    memset(out + filled, 0, len(text_buffer) - filled)  # type: ignore[arg-type]


def narrow(items: memoryview, buffer: object, width: i64) -> None:
    """Copies 32-bit numbers that fit `width` bytes, which is 1, 2 or 4."""
    count: i64 = len(items)
    numbers: p_u32 = cython.cast(p_u32, address_of(items))
    out: p_u8 = address_of(buffer)
    index: i64
    with cython.nogil:
        if width == 1:
            for index in range(count):
                out[index] = numbers[index]
        elif width == 2:
            for index in range(count):
                cython.cast(p_u16, out)[index] = numbers[index]
        else:  # into memory that is not in cache, memcpy takes twice as long
            for index in range(count):
                cython.cast(p_u32, out)[index] = numbers[index]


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

    @cython.cfunc
    @cython.inline
    def name(self, item: u32) -> object:
        place: i64 = item & (KEPT_NAMES - 1)
        return self.kept[place] if self.owners[place] == item else self.fetch(item, place)

    @cython.cfunc
    def fetch(self, item: u32, place: i64) -> object:
        self.kept[place] = self.name_of(item)
        self.owners[place] = item
        return self.kept[place]

    def names(self, items: memoryview) -> list[object]:
        numbers: p_u32 = cython.cast(p_u32, address_of(items))
        return [self.name(numbers[index]) for index in range(len(items))]

    def rows(self, offsets: memoryview, items: memoryview, container: type) -> list[object]:
        """Each row's names, as a list or in another container that can be made of one."""
        numbers: p_u32 = cython.cast(p_u32, address_of(items))
        starts: p_u32 = cython.cast(p_u32, address_of(offsets))
        found: list[object] = []
        row: i64
        place: i64
        for row in range(len(offsets) - 1):
            length: i64 = starts[row + 1] - starts[row]
            names: list[object] = PyList_New(length)
            for place in range(length):
                name = self.name(numbers[starts[row] + place])
                Py_INCREF(name)  # the list takes over a reference
                PyList_SET_ITEM(names, place, name)
            found.append(
                names if container is list else tuple(names) if container is tuple else container(names)
            )
        return found

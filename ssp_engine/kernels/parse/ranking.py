"""After the last basket: parts the frequent items from the rare, and numbers them."""

import cython
from cython.cimports.libc.string import memcmp, memcpy

if not cython.compiled:
    from ssp_engine.kernels.parse.dictionary import Dictionary
    from ssp_engine.kernels.parse.names import NAME_END, PADDING, Cell, copy_name, is_integer
    from ssp_engine.kernels.parse.outlet import Outlet
    from ssp_engine.kernels.primitives import (
        NONE,
        address_of,
        bit,
        i64,
        p_i64,
        p_u8,
        p_u32,
        p_u64,
        u32,
        u64,
    )
    from ssp_engine.kernels.workspace import Workspace

Ranked = cython.struct(key=u64, code=u32, name_rank=u32)
p_ranked = cython.typedef(cython.pointer[Ranked])
MAX_KEY_DIGITS = cython.declare(cython.const[i64], 18)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def list_name(outlet: Outlet, name: Cell) -> cython.int:
    outlet.make_room(name.size + PADDING)
    end: p_u8 = copy_name(outlet.end(), name)
    end[0] = NAME_END
    outlet.keep(end + 1)
    return 0


@cython.final
@cython.cclass
class RareNames:
    """Lists the items that occur but are not frequent, and keeps the figures that depend on them."""

    outlet: Outlet
    items: i64
    words: i64  # names that are not integers
    highest_count: i64

    def __init__(self, workspace: Workspace, deliver: object) -> None:
        self.outlet = Outlet(workspace, deliver)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add(self, name: Cell, count: i64) -> cython.int:
        if count:
            list_name(self.outlet, name)
            self.items += 1
            self.words += not is_integer(name)
            self.highest_count = max(self.highest_count, count)
        return 0

    def hand_in(self) -> dict[str, int]:
        self.outlet.flush()
        figures = {"rare_items": self.items, "rare_words": self.words, "highest_count": self.highest_count}
        self.items = self.words = self.highest_count = 0
        return figures


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def magnitude(name: Cell) -> Cell:
    """An integer's digits, without its sign and its leading zeros."""
    skipped: i64 = name.start[0] == ord("-")
    while skipped < name.size and name.start[skipped] == ord("0"):
        skipped += 1
    return Cell(name.start + skipped, name.size - skipped)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def order_key(name: Cell, numeric: cython.bint) -> u64:
    """A number that ascends with the name, though not strictly: its value, or its first eight bytes."""
    key: u64 = 0
    index: i64
    if not numeric:
        for index in range(8):
            key = key << 8 | (name.start[index] if index < name.size else 0)
        return key
    digits: Cell = magnitude(name)
    for index in range(min(digits.size, MAX_KEY_DIGITS)):
        key = 10 * key + (digits.start[index] - ord("0"))
    if digits.size > MAX_KEY_DIGITS:
        key = bit(62)
    return bit(63) - key if name.start[0] == ord("-") else bit(63) + key


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def name_precedes(left: Cell, right: Cell, numeric: cython.bint) -> cython.bint:
    """For two names with one order key."""
    order: i64 = 0
    if numeric:
        first: Cell = magnitude(left)
        second: Cell = magnitude(right)
        order = first.size - second.size or memcmp(first.start, second.start, first.size)
        order = -order if left.start[0] == ord("-") else order
    order = order or memcmp(left.start, right.start, min(left.size, right.size)) or left.size - right.size
    return order < 0


@cython.final
@cython.cclass
class Ranking:
    """`sift`, and then either `number` or `pass_on`."""

    names: Dictionary
    count_buffer: object
    counts: p_i64
    min_count: i64
    numeric: cython.bint
    frequent = cython.declare(i64, visibility="readonly")
    name_bytes = cython.declare(i64, visibility="readonly")

    def __init__(self, names: Dictionary, counts: object, min_count: i64) -> None:
        self.names = names
        self.count_buffer = counts
        self.counts = cython.cast(p_i64, address_of(counts))
        self.min_count = min_count
        self.frequent = self.name_bytes = 0

    def sift(self, rare: RareNames) -> None:
        """Lists the rare items, and measures the frequent ones."""
        code: i64
        self.numeric = True
        for code in range(self.names.count):
            name: Cell = self.names.name_of(code)
            if self.counts[code] < self.min_count:
                rare.add(name, self.counts[code])
            else:
                self.frequent += 1
                self.name_bytes += name.size
                self.numeric = self.numeric and is_integer(name)

    def pass_on(self, names: Outlet, successors: object) -> None:
        """Lists the frequent items for a new dictionary, and moves their counts to their codes in it."""
        new_codes: p_u32 = cython.cast(p_u32, address_of(successors))
        kept: i64 = 0
        code: i64
        for code in range(self.names.count):
            new_codes[code] = NONE
            if self.counts[code] >= self.min_count:
                list_name(names, self.names.name_of(code))
                new_codes[code], self.counts[kept] = kept, self.counts[code]
                kept += 1
        names.flush()

    def scratch_bytes(self) -> int:
        return (self.frequent + self.frequent // 2 + 1) * cython.sizeof(Ranked)

    def number(self, scratch: object, rare_words: i64, item_of_code: object, items: object) -> None:
        """Fills `item_of_code`, and the arrays of `items`, a `FrequentItems`.

        The dictionary's codes are the last of `item_of_code`. Any before them were retired, and come
        with their successors from `pass_on`.
        """
        retired: i64 = len(item_of_code) - self.names.count  # type: ignore[arg-type]
        self.numeric = self.numeric and not rare_words
        earlier: p_u32 = cython.cast(p_u32, address_of(item_of_code))
        numbers: p_u32 = earlier + retired
        entries: p_ranked = cython.cast(p_ranked, address_of(scratch))
        counts: p_i64 = cython.cast(p_i64, address_of(items.counts))
        names: p_u8 = address_of(items.names)
        name_ends: p_u64 = cython.cast(p_u64, address_of(items.name_ends))
        name_ranks: p_u32 = cython.cast(p_u32, address_of(items.name_ranks))
        size: i64 = 0
        index: i64
        with cython.nogil:
            for index in range(self.names.count):
                numbers[index] = NONE
                if self.counts[index] >= self.min_count:
                    entries[size] = Ranked(order_key(self.names.name_of(index), self.numeric), index, 0)
                    size += 1
            self.sort(entries, entries + size, size, True)
            for index in range(size):
                entries[index] = Ranked(self.counts[entries[index].code], entries[index].code, index)
            self.sort(entries, entries + size, size, False)
            end: i64 = 0
            for index in range(size):
                entry: Ranked = entries[size - 1 - index]
                name: Cell = self.names.name_of(entry.code)
                memcpy(names + end, name.start, name.size)
                end += name.size
                numbers[entry.code] = index
                counts[index], name_ends[index], name_ranks[index] = entry.key, end, entry.name_rank
            for index in range(retired):
                if earlier[index] != NONE:
                    earlier[index] = numbers[earlier[index]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort(self, entries: p_ranked, spare: p_ranked, size: i64, by_name: cython.bint) -> cython.void:
        """A stable merge sort by key, and among equal keys by name if asked."""
        if size < 2:
            return
        half: i64 = size // 2
        self.sort(entries, spare, half, by_name)
        self.sort(entries + half, spare, size - half, by_name)
        memcpy(cython.cast(p_u8, spare), cython.cast(p_u8, entries), half * cython.sizeof(Ranked))
        left: i64 = 0
        right: i64 = half
        while left < half and right < size:
            takes_right: i64 = entries[right].key < spare[left].key
            if by_name and entries[right].key == spare[left].key:
                takes_right = name_precedes(
                    self.names.name_of(entries[right].code),
                    self.names.name_of(spare[left].code),
                    self.numeric,
                )
            entries[left + right - half] = (entries + right if takes_right else spare + left)[0]
            right += takes_right
            left += 1 - takes_right
        while left < half:
            entries[left + right - half] = spare[left]
            left += 1

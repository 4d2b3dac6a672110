"""Brings together the records of one part: order lines into baskets, or strays into counts.

Records are read as a stream. Memory grows with the distinct names and lines, and not with repeats, so
a part of any size fits if it is all about one name.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.parse.baskets import MAX_BASKET_ITEMS, BasketWriter, p_tally, too_many_items
    from ssp_engine.kernels.parse.dictionary import Dictionary
    from ssp_engine.kernels.parse.names import CELL_END, Cell, Fault, p_cell, text_of
    from ssp_engine.kernels.parse.ranking import RareNames
    from ssp_engine.kernels.parse.records import Record, record_at
    from ssp_engine.kernels.parse.vocabulary import Vocabulary
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u8, p_u32, p_u64, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace

# In a line's item: the rest is a name's number in the grouper's own dictionary.
IS_STRAY = cython.declare(cython.const[u32], 1 << 29)
# From this many lines on, a basket's repeats are dropped as they come. Few baskets pay for that.
MANY_LINES = cython.declare(cython.const[i64], 2048)
# So that a name's number and an item fit in seven bytes together.
MAX_GROUPS = cython.declare(cython.const[i64], 1 << 26)
LINE_COST = cython.declare(cython.const[i64], 12)  # a line, and its item once sorted

Group = cython.struct(weight=i64, lines=u32, end=u32)
p_group = cython.typedef(cython.pointer[Group])
Line = cython.struct(group=u32, item=u32)
p_line = cython.typedef(cython.pointer[Line])


class PartTooLarge(Exception):
    """The part does not fit in the grouper's limit, and must be split."""


@cython.final
@cython.cclass
class Grouper(Apart):
    """One thread's: `start`, add every block of a part, then write the result."""

    writer: BasketWriter
    limit: i64  # half for the names and their groups, and half for the lines
    names: Dictionary
    group_space: Space
    line_space: Space
    item_space: Space
    scratch: Space
    line_count: i64
    repeats: i64
    has_strays: cython.bint

    def __init__(self, writer: BasketWriter, workspace: Workspace, limit: i64) -> None:
        self.writer = writer
        self.limit = limit
        self.names = Dictionary(workspace)
        self.group_space = Space(workspace)
        self.line_space = Space(workspace)
        self.item_space = Space(workspace)
        self.scratch = Space(workspace)
        self.group_space.hold(self.names.capacity * cython.sizeof(Group))
        self.scratch.hold(8)

    def start(self) -> None:
        self.names.clear()
        self.line_count = self.repeats = self.has_strays = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def group_at(self, number: i64) -> p_group:
        return cython.cast(p_group, self.group_space.base) + number

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def number_of(self, name: Cell) -> i64:
        """The number of the name's group, which starts empty."""
        known: i64 = self.names.count
        number: i64 = self.names.intern(name)
        if number == NONE:
            self.make_room(name.size)
            number = self.names.add(name)
        if number == known:
            self.group_at(number)[0] = Group(0, 0, 0)
        return number

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def make_room(self, name_size: i64) -> cython.int:
        larger: Dictionary = None  # type: ignore[assignment]
        if self.names.count < MAX_GROUPS:
            larger = self.names.outgrown(name_size, self.limit // 2, cython.sizeof(Group))
        if larger is None:
            raise PartTooLarge
        self.names = larger
        return self.group_space.hold(larger.capacity * cython.sizeof(Group))

    def add_lines(self, block: object, size: i64) -> None:
        start: p_u8 = address_of(block)
        end: p_u8 = start + size
        if self.line_count * LINE_COST > self.limit // 2:
            raise PartTooLarge
        self.line_space.hold((self.line_count + size // 4) * cython.sizeof(Line))
        with cython.nogil:
            while start < end:
                record: Record = record_at(start)
                self.add_line(record)
                start = record.end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_line(self, record: Record) -> cython.int:
        number: i64 = self.number_of(record.name)
        group: p_group = self.group_at(number)
        if (group.lines > 0) & (group.weight != record.weight) or group.lines > MAX_BASKET_ITEMS + MANY_LINES:
            self.refuse(record, group.weight)
        group.weight = record.weight
        if not record.has_tail:
            return self.add_item(number, record.value)
        if not record.is_run:
            self.has_strays = True
            return self.add_item(number, IS_STRAY | self.number_of(Cell(record.tail, record.value)))
        index: i64
        for index in range(record.value >> 2):
            self.add_item(number, cython.cast(p_u32, record.tail)[index])
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_item(self, number: i64, item: u32) -> cython.int:
        if self.group_at(number).lines >= MANY_LINES and self.is_repeat(number, item):
            self.repeats += 1
            return 0
        group: p_group = self.group_at(number)
        group.lines += 1
        cython.cast(p_line, self.line_space.base)[self.line_count] = Line(number, item)
        self.line_count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def is_repeat(self, number: i64, item: u32) -> cython.int:
        """Remembers the pair as a name of eight bytes that ends in CELL_END, as no real one does."""
        cython.cast(p_u64, self.scratch.base)[0] = cython.cast(u64, CELL_END) << 56 | number << 30 | item
        known: i64 = self.names.count
        return self.number_of(Cell(self.scratch.base, 8)) < known

    def write_baskets(self) -> None:
        self.item_space.hold(4 * self.line_count)
        items: p_u32 = cython.cast(p_u32, self.item_space.base)
        number: i64
        with cython.nogil:
            self.sort_lines(items)
            for number in range(self.names.count):
                group: Group = self.group_at(number)[0]
                if group.lines:
                    self.write_basket(items + (group.end - group.lines), group.lines, group.weight)
        self.writer.repeats += self.repeats

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort_lines(self, items: p_u32) -> cython.void:
        groups: p_group = self.group_at(0)
        lines: p_line = cython.cast(p_line, self.line_space.base)
        total: i64 = 0
        index: i64
        for index in range(self.names.count):
            groups[index].end = total
            total += groups[index].lines
        for index in range(self.line_count):
            group: p_group = groups + lines[index].group
            items[group.end] = lines[index].item
            group.end += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write_basket(self, items: p_u32, size: i64, weight: i64) -> cython.int:
        self.writer.prepare(size)
        if not self.has_strays:
            return self.writer.write(items, size, weight)
        self.scratch.hold(size * cython.sizeof(Cell))
        names: p_cell = cython.cast(p_cell, self.scratch.base)
        index: i64
        for index in range(size):
            if items[index] & IS_STRAY:
                names[index] = self.names.name_of(items[index] - IS_STRAY)
                items[index] = NONE
        return self.writer.write_with_strays(items, names, size, weight)

    def add_strays(self, block: object, size: i64) -> None:
        start: p_u8 = address_of(block)
        end: p_u8 = start + size
        with cython.nogil:
            while start < end:
                record: Record = record_at(start)
                if record.name.size:
                    number: i64 = self.number_of(record.name)
                    group: p_group = self.group_at(number)
                    group.weight += record.weight
                start = record.end

    def write_strays(self, min_count: i64, rare: RareNames) -> None:
        """Gives a code and its count to each frequent stray, and lists the others as rare."""
        vocabulary: Vocabulary = self.writer.lookup.vocabulary
        number: i64
        with cython.nogil:
            for number in range(self.names.count):
                if self.group_at(number).weight < min_count:
                    rare.add(self.names.name_of(number), self.group_at(number).weight)
        with vocabulary.lock:
            for number in range(self.names.count):
                count: i64 = self.group_at(number).weight
                if count < min_count:
                    continue
                code: u32 = vocabulary.admit(self.names.name_of(number))
                if code == NONE:
                    raise Fault("the frequent items' names pass 2 GiB. Raise the threshold", -1)
                self.writer.lookup.dictionary = vocabulary.dictionary
                self.writer.prepare(0)
                cython.cast(p_tally, self.writer.tallies.base)[code].count = count

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def refuse(self, record: Record, weight: i64) -> cython.int:
        basket = f"basket {text_of(record.name)}"
        if weight == record.weight:
            raise Fault(too_many_items(basket), -1)
        raise Fault(
            f"{basket} has two weights, {min(weight, record.weight)} and {max(weight, record.weight)}. "
            "A weight belongs to a whole basket: leave out --weight-col if that column is a quantity",
            -1,
        )

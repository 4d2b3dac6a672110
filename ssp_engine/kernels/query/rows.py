"""Collects results as rows, keeps only the best if they are ranked, and hands them out as columns."""

import cython
from cython.cimports.libc.string import memcpy, memmove

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, f64, i64, p_i64, p_u32
    from ssp_engine.kernels.query.ranking import Rank, Ranking
    from ssp_engine.kernels.workspace import Space, Words, Workspace

# A batch stays within the processor's second-level cache, and outweighs the Python around it.
BATCH_ROWS = cython.declare(cython.const[i64], 8192)
BATCH_ITEMS = cython.declare(cython.const[i64], 1 << 17)
DROPPED = cython.declare(cython.const[i64], -1)

# An itemset is a row with no consequent.
Row = cython.struct(
    count=i64,
    antecedent_count=i64,
    consequent_count=i64,
    tag=i64,  # a recommendation's basket. While ranked rows are compacted: the row's place in the ranking
    start=i64,  # of its items: the antecedent's, then the consequent's
    antecedent_length=cython.int,
    consequent_length=cython.int,
)
p_Row = cython.typedef(cython.pointer[Row])


@cython.final
@cython.cclass
class Rows:
    """To add a row, `sketch` it, make room in `items`, write its own at `next_items`, and call `add`."""

    space: Space
    rows: p_Row
    draft: p_Row  # the place of the next row
    size: i64
    items: Words
    ranked: cython.bint
    ranking: Ranking  # a rank's order is its row
    handed_out: i64

    def __init__(self, workspace: Workspace, ranked: bool = False, top: int | None = None) -> None:
        self.space = Space(workspace)
        self.set_size(0)
        self.items = Words(workspace)
        self.ranked = ranked
        self.ranking = Ranking(workspace, top)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def full(self) -> cython.bint:
        return (self.size >= BATCH_ROWS or self.items.size >= BATCH_ITEMS) and not self.ranked

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def admits(self, score: f64, merit: i64) -> cython.bint:
        return self.ranking.admits(Rank(score, merit, self.size, 0))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_items(self) -> p_u32:
        return self.items.at + self.items.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def set_size(self, size: i64) -> cython.int:
        self.size = size
        self.space.hold((size + 1) * cython.sizeof(Row))
        self.rows = cython.cast(p_Row, self.space.base)
        self.draft = self.rows + size
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def sketch(
        self, count: i64, antecedent_count: i64, consequent_count: i64, length: i64, consequent_length: i64
    ) -> cython.void:
        """Sets the draft's counts and lengths, field by field: copying a whole Row stalls the processor."""
        draft: p_Row = self.draft
        draft.count = count
        draft.antecedent_count = antecedent_count
        draft.consequent_count = consequent_count
        draft.antecedent_length = length - consequent_length
        draft.consequent_length = consequent_length

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add(self) -> cython.int:
        self.draft.start = self.items.size
        self.items.size += self.draft.antecedent_length + self.draft.consequent_length
        return self.set_size(self.size + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_ranked(self, score: f64, merit: i64) -> cython.int:
        self.ranking.offer(Rank(score, merit, self.size, 0))
        self.add()
        if 4 * self.size > 5 * self.ranking.size + 16:
            self.compact()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def compact(self) -> cython.int:
        """Drops the rows that fell out of the ranking. The others keep their order."""
        index: i64
        for index in range(self.size):
            self.rows[index].tag = DROPPED
        for index in range(self.ranking.size):
            self.rows[self.ranking.ranks[index].order].tag = index
        kept: i64 = 0
        self.items.size = 0
        for index in range(self.size):
            row: Row = self.rows[index]
            if row.tag != DROPPED:
                length: i64 = row.antecedent_length + row.consequent_length
                memmove(self.items.at + self.items.size, self.items.at + row.start, 4 * length)
                self.ranking.ranks[row.tag].order = kept
                self.rows[kept] = row
                self.rows[kept].start = self.items.size
                self.items.size += length
                kept += 1
        return self.set_size(kept)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def outgoing(self, place: i64) -> p_Row:
        place += self.handed_out
        return self.rows + (self.ranking.ranks[place].order if self.ranked else place)

    def take(self, rules: bool) -> list[memoryview]:
        """The next batch, or none if all is handed out. Ranked rows must all have been added.

        The columns are offsets, items and counts. For rules, the consequents' offsets and items follow,
        then the two sides' counts and the tags.
        """
        if self.ranked and self.handed_out == 0:
            with cython.nogil:
                self.ranking.sort()
        waiting: i64 = (self.ranking.size if self.ranked else self.size) - self.handed_out
        size: i64 = 0
        antecedent_items: i64 = 0
        consequent_items: i64 = 0
        while size < waiting and (not self.ranked or (size < BATCH_ROWS and antecedent_items < BATCH_ITEMS)):
            antecedent_items += self.outgoing(size).antecedent_length
            consequent_items += self.outgoing(size).consequent_length
            size += 1
        if size == 0:
            self.set_size(0)
            self.items.size = self.ranking.size = self.handed_out = 0
            return []
        columns = [*self.item_lists(size, antecedent_items, False), self.numbers(size, 0)]
        if rules:
            columns += self.item_lists(size, consequent_items, True)
            columns += [self.numbers(size, field) for field in (1, 2, 3)]
        self.handed_out += size
        return columns

    def item_lists(self, size: i64, items: i64, consequents: cython.bint) -> list[memoryview]:
        columns = [memoryview(bytearray(4 * size + 4)).cast("i"), memoryview(bytearray(4 * items)).cast("I")]
        offsets: p_u32 = cython.cast(p_u32, address_of(columns[0]))
        out: p_u32 = cython.cast(p_u32, address_of(columns[1]))
        place: i64
        for place in range(size):
            row: p_Row = self.outgoing(place)
            start: i64 = row.start + (row.antecedent_length if consequents else 0)
            length: i64 = row.consequent_length if consequents else row.antecedent_length
            memcpy(out + offsets[place], self.items.at + start, 4 * length)
            offsets[place + 1] = offsets[place] + length
        return columns

    def numbers(self, size: i64, field: i64) -> memoryview:
        """One of the four 64-bit fields that a Row starts with."""
        column = memoryview(bytearray(8 * size)).cast("q")
        out: p_i64 = cython.cast(p_i64, address_of(column))
        place: i64
        for place in range(size):
            out[place] = cython.cast(p_i64, self.outgoing(place))[field]
        return column

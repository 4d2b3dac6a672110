"""Collects results as rows, keeps only the best if they are ranked, and hands them out as columns."""

from typing import Any

import cython
from cython.cimports.libc.string import memmove

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import f64, i64, p_u32
    from ssp_engine.kernels.query.columns import CHUNK_ITEMS, Columns, Row, p_Row
    from ssp_engine.kernels.query.ranking import Rank, Ranking
    from ssp_engine.kernels.workspace import Space, Words, Workspace

# A batch stays within the processor's second-level cache, and outweighs the Python around it.
BATCH_ROWS = cython.declare(cython.const[i64], 8192)
BATCH_ITEMS = cython.declare(cython.const[i64], 1 << 17)
DROPPED = cython.declare(cython.const[i64], -1)


@cython.final
@cython.cclass
class Rows(Apart):
    """To add a row, `sketch` it, make room in `items`, write its own at `next_items`, and call `add`."""

    space: Space
    rows: p_Row
    draft: p_Row  # the place of the next row
    size: i64
    items: Words
    consequent_items: i64  # how many of those are in consequents, unless the rows are ranked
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
        self.consequent_items += self.draft.consequent_length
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
        return self.rows + (self.ranking.ranks[place].order if self.ranked else place)

    def take(self, rules: bool) -> Any:
        """The next batch, or None if all is handed out. Ranked rows must all have been added."""
        if self.ranked and self.handed_out == 0:
            with cython.nogil:
                self.ranking.sort()
        start: i64 = self.handed_out
        end: i64 = self.ranking.size if self.ranked else self.size
        if start == end:
            self.set_size(0)
            self.items.size = self.consequent_items = self.ranking.size = self.handed_out = 0
            return None
        antecedent_items: i64 = 0
        consequent_items: i64 = 0
        stop: i64 = start
        if not self.ranked:
            stop = end
            consequent_items = self.consequent_items
            antecedent_items = self.items.size - consequent_items
        while stop < end and stop - start < BATCH_ROWS and antecedent_items < BATCH_ITEMS:
            antecedent_items += self.outgoing(stop).antecedent_length
            consequent_items += self.outgoing(stop).consequent_length
            stop += 1
        self.handed_out = stop
        self.items.make_room(CHUNK_ITEMS)
        columns: Columns = Columns(stop - start, antecedent_items, consequent_items, rules)
        place: i64
        with cython.nogil:
            for place in range(start, stop):
                columns.put(place - start, self.outgoing(place), self.items.at)
        return columns

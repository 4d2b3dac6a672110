"""The best rule so far for each item that could be added to one basket."""

from fractions import Fraction

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, f64, i64, p_u32, u32
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.ranking import Rank, Ranking
    from ssp_engine.kernels.query.ratio import Ratio
    from ssp_engine.kernels.query.rows import Rows
    from ssp_engine.kernels.workspace import Space, Words, Workspace

Best = cython.struct(
    count=i64,
    antecedent_count=i64,
    start=i64,  # of the antecedent's items
    length=cython.int,
    item=u32,
)
p_Best = cython.typedef(cython.pointer[Best])


@cython.final
@cython.cclass
class BestRules:
    """Of two rules for an item, the better is the more confident, then the shorter, then the commoner."""

    finder: Finder
    name_ranks: object
    ranks: p_u32
    one: Ratio
    place_space: Space
    places: p_u32  # by item: the place of its best rule plus one, or 0
    space: Space
    at: p_Best
    size: i64
    antecedents: Words
    ranking: Ranking

    def __init__(self, workspace: Workspace, finder: Finder, name_ranks: object, top: int | None) -> None:
        self.finder = finder
        self.name_ranks = name_ranks
        self.ranks = cython.cast(p_u32, address_of(name_ranks))
        self.one = Ratio(Fraction(1))
        self.place_space = Space(workspace, 4 * finder.cursor.item_count)
        self.places = cython.cast(p_u32, self.place_space.base)
        self.space = Space(workspace)
        self.antecedents = Words(workspace)
        self.ranking = Ranking(workspace, top)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def would_gain(self, item: u32, count: i64, antecedent_count: i64, length: i64) -> cython.int:
        if self.places[item] == 0:
            return 1
        best: Best = self.at[self.places[item] - 1]
        if length < best.length or (length == best.length and count > best.count):
            return self.one.reached_by(count, best.antecedent_count, antecedent_count, best.count)
        return not self.one.reached_by(best.count, antecedent_count, best.antecedent_count, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_antecedent(self, items: Words) -> i64:
        """Keeps a copy in name order, and returns where it starts."""
        start: i64 = self.antecedents.size
        taken: i64
        for taken in range(items.size):
            self.antecedents.push(items.at[taken])
            out: p_u32 = self.antecedents.at + start
            place: i64 = taken
            while place and self.ranks[out[place - 1]] > self.ranks[items.at[taken]]:
                out[place] = out[place - 1]
                place -= 1
            out[place] = items.at[taken]
        return start

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def put(self, best: Best) -> cython.int:
        if self.places[best.item] == 0:
            self.size += 1
            self.places[best.item] = self.size
            self.space.hold(self.size * cython.sizeof(Best))
            self.at = cython.cast(p_Best, self.space.base)
        self.at[self.places[best.item] - 1] = best
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def rank(self) -> cython.int:
        """By confidence, then lift, which among equally confident rules favours the rarer item."""
        self.ranking.size = 0
        place: i64
        for place in range(self.size):
            best: Best = self.at[place]
            item_count: i64 = self.finder.count_at(self.finder.cursor.root_entry(best.item))
            order: i64 = cython.cast(i64, best.length) << 32 | self.ranks[best.item]
            self.ranking.offer(
                Rank(cython.cast(f64, best.count) / best.antecedent_count, -item_count, order, place)
            )
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def move_into(self, rows: Rows, basket: i64) -> cython.int:
        """Adds the top rules in order, and is then ready for another basket."""
        self.rank()
        self.ranking.sort()
        place: i64
        for place in range(self.ranking.size):
            rank: Rank = self.ranking.ranks[place]
            best: Best = self.at[rank.subject]
            rows.items.make_room(best.length + 1)
            out: p_u32 = rows.next_items()
            memcpy(out, self.antecedents.at + best.start, 4 * best.length)
            out[best.length] = best.item
            rows.sketch(best.count, best.antecedent_count, -rank.merit, best.length + 1, 1)
            rows.draft.tag = basket
            rows.add()
        for place in range(self.size):
            self.places[self.at[place].item] = 0
        self.size = self.antecedents.size = 0
        return 0

"""Searches the frequent parts of a basket for the most confident rule that leads to each other item.

A part's list of extensions starts with its *branches*, the basket's items that may still join it. The
rest are *candidates*. An item that the part implies is no branch, as its rules would only be longer.
"""

from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import ALL_BITS, f64, i64, p_u8, u32
    from ssp_engine.kernels.query.best_rules import Best, BestRules
    from ssp_engine.kernels.query.extensions import Extension, Extensions
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.pairs import PairIndex, Partner, p_Partner
    from ssp_engine.kernels.query.ratio import CLEAR_GAP, Ratio
    from ssp_engine.kernels.query.rows import Rows
    from ssp_engine.kernels.tree.cursor import NOWHERE, ROOT
    from ssp_engine.kernels.workspace import Space, Words, Workspace

IN_BASKET = cython.declare(cython.const[i64], 1)
CHOSEN = cython.declare(cython.const[i64], 2)


@cython.final
@cython.cclass
class Recommender:
    """`scope` is an analysis.scope.Scope, whose choices are the items that may be recommended."""

    finder: Finder
    pairs: PairIndex
    lists: Extensions
    bests: BestRules
    threshold: i64
    longest: i64
    confidence: Ratio
    bar: f64  # no rule that is less confident can show in the result
    choices: Words
    candidate_marks: i64  # the marks that a candidate has
    mark_space: Space
    marks: p_u8
    basket: Words

    def __init__(
        self, workspace: Workspace, pairs: PairIndex, bests: BestRules, scope: Any, confidence: Any
    ) -> None:
        self.finder = pairs.finder
        self.pairs = pairs
        self.lists = Extensions(workspace, pairs.finder)
        self.bests = bests
        self.threshold = scope.threshold
        self.longest = scope.longest
        self.confidence = Ratio(confidence)
        self.choices = Words(workspace, scope.choices or ())
        self.candidate_marks = 0 if scope.choices is None else CHOSEN
        self.mark_space = Space(workspace, pairs.cursor.item_count)
        self.marks = self.mark_space.base
        self.basket = Words(workspace)
        for item in scope.choices or ():
            self.marks[item] = CHOSEN

    def recommend(self, basket: list[int], tag: i64, rows: Rows) -> bool:
        """Adds the rows for distinct frequent items, rarest first. Returns whether the rows are full."""
        self.basket.size = 0
        for item in basket:
            self.basket.push(item)
            self.marks[item] |= IN_BASKET
        self.bar = self.confidence.numerator / self.confidence.denominator
        place: i64
        with cython.nogil:
            for place in range(self.basket.size if self.longest > 1 else 0):
                self.start_from(self.basket.at[place])
                self.raise_bar()
            for place in range(self.basket.size):
                self.marks[self.basket.at[place]] &= CHOSEN
            self.bests.move_into(rows, tag)
        return rows.full()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def raise_bar(self) -> cython.int:
        if self.bests.size >= self.bests.ranking.limit:
            self.bests.rank()
            self.bar = self.bests.ranking.ranks[0].score
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def start_from(self, item: u32) -> cython.int:
        """Searches the parts whose rarest item this is."""
        count: i64 = self.finder.count_at(self.finder.cursor.root_entry(item))
        if count < self.threshold:
            return 0
        self.lists.keep_levels(0)
        self.lists.push_level(item)
        later: i64 = self.pairs.list_later(item)
        place: i64
        for place in range(later if self.longest > 2 else 0):
            partner: Partner = self.pairs.later[place]
            if self.marks[partner.item] & IN_BASKET and self.threshold <= partner.count < count:
                self.lists.add(partner.item, partner.count, NOWHERE, ALL_BITS)
        branches: i64 = self.lists.size
        least: i64 = self.least_antecedent_count(0, count)
        self.add_candidates(self.pairs.later, later, least)
        if self.candidate_marks:
            self.add_earlier_choices(item)
        else:
            earlier: i64 = self.pairs.load(item)
            self.add_candidates(self.pairs.earlier(item), earlier, least)
        return self.explore(0, branches, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_candidates(self, partners: p_Partner, size: i64, least: i64) -> cython.int:
        needed: i64 = self.least_rule_count(least)
        place: i64
        for place in range(size):
            if partners[place].count >= needed and self.marks[partners[place].item] == self.candidate_marks:
                self.lists.add(partners[place].item, partners[place].count, NOWHERE, ALL_BITS)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_earlier_choices(self, item: u32) -> cython.int:
        """Looking up a few items spares building the index of pairs."""
        place: i64
        for place in range(self.choices.size):
            choice: u32 = self.choices.at[place]
            if choice > item and self.marks[choice] == CHOSEN:
                self.finder.cursor.tidy()
                entry: i64 = self.finder.extend(self.finder.cursor.root_entry(choice), item)
                if self.finder.count_at(entry) >= self.threshold:
                    self.lists.add(choice, self.finder.count_at(entry), entry, ALL_BITS)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def least_antecedent_count(self, start: i64, count: i64) -> i64:
        """What the top part's count can fall to as it takes in the branches listed so far."""
        if start == self.lists.size:
            return count
        if self.lists.path.size + self.lists.size - start > self.longest:
            return self.threshold
        self.lists.want_path(self.lists.path.size)
        place: i64
        for place in range(start, self.lists.size):
            self.finder.wanted.push(self.lists.at[place].item)
        entry: i64 = self.finder.descend(ROOT)
        return max(self.threshold, self.finder.count_at(entry))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def least_rule_count(self, antecedent_count: i64) -> i64:
        count: i64 = cython.cast(i64, self.bar * (1 - CLEAR_GAP) * antecedent_count)
        return max(self.threshold, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def explore(self, start: i64, branches: i64, count: i64) -> cython.int:
        """Scores the top part, whose list is at `start`, and then all that grow from it."""
        end: i64 = self.lists.size
        level: i64 = self.lists.path.size
        self.score_candidates(start + branches, count)
        branch: i64
        place: i64
        for branch in range(start, start + branches if end > start + branches else 0):
            joined_count: i64 = self.lists.at[branch].count
            self.lists.push_level(self.lists.at[branch].item)
            for place in range(branch + 1, start + branches if level + 2 < self.longest else 0):
                if self.lists.carry(place, self.threshold):
                    self.lists.size -= self.lists.at[self.lists.size - 1].count == joined_count
            next_branches: i64 = self.lists.size - end
            self.carry_candidates(start + branches, end, joined_count)
            self.explore(end, next_branches, joined_count)
            self.lists.keep_levels(level)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def carry_candidates(self, start: i64, end: i64, count: i64) -> cython.int:
        """Carries those to the top part whose rules could still matter, were all to go as well as it can."""
        least: i64 = self.least_antecedent_count(end, count)
        needed: i64 = self.least_rule_count(least)
        place: i64
        for place in range(start, end):
            most: i64 = min(count, self.lists.at[place].count)
            if most >= needed and self.bests.would_gain(
                self.lists.at[place].item, most, max(most, least), self.lists.path.size
            ):
                self.lists.carry(place, needed)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def score_candidates(self, start: i64, count: i64) -> cython.int:
        length: i64 = self.lists.path.size
        needed: i64 = self.least_rule_count(count)
        antecedent: i64 = -1
        place: i64
        for place in range(start, self.lists.size):
            candidate: Extension = self.lists.at[place]
            if candidate.count < needed or not self.confidence.reached_by(candidate.count, 1, count, 1):
                continue
            if self.bests.would_gain(candidate.item, candidate.count, count, length):
                if antecedent < 0:
                    antecedent = self.bests.add_antecedent(self.lists.path)
                self.bests.put(Best(candidate.count, count, antecedent, length, candidate.item))
        return 0

"""Whether a rule with the same consequent and part of the antecedent is at least as confident."""

from fractions import Fraction

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64, p_u32, u32
    from ssp_engine.kernels.query.columns import p_Row
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.ratio import Ratio
    from ssp_engine.kernels.query.subsets import Subsets
    from ssp_engine.kernels.tree.cursor import ROOT
    from ssp_engine.kernels.workspace import Words, Workspace


@cython.final
@cython.cclass
class Redundancy:
    """A rule that survives costs two steps for each subset of its antecedent. Most fall at the first few."""

    finder: Finder
    one: Ratio
    parts: Subsets
    alone: Words  # the entries for the first n chosen items
    together: Words  # and for those with the consequent

    def __init__(self, workspace: Workspace, finder: Finder) -> None:
        self.finder = finder
        self.one = Ratio(Fraction(1))
        self.parts = Subsets(workspace)
        self.alone = Words(workspace)
        self.together = Words(workspace)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def holds(self, rule: p_Row, items: p_u32) -> cython.int:
        """`items` are the antecedent's, then the consequent's. It may start new epochs."""
        length: i64 = rule.antecedent_length
        skipped: i64
        for skipped in range(length if length > 1 else 0):
            self.finder.cursor.tidy()
            alone: i64 = self.finder.count_at(self.find(items, 0, length, skipped))
            if alone == rule.antecedent_count:
                return 1
            together: i64 = self.find(items, 0, length + rule.consequent_length, skipped)
            if self.one.reached_by(self.finder.count_at(together), rule.antecedent_count, alone, rule.count):
                return 1
        return self.holds_by_smaller_part(rule, items) if length > 2 else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def holds_by_smaller_part(self, rule: p_Row, items: p_u32) -> cython.int:
        length: i64 = rule.antecedent_length
        self.parts.start(length, 0, length - 2)
        epoch: i64 = -1
        while self.parts.advance():
            self.finder.cursor.tidy()
            size: i64 = self.parts.chosen.size
            self.alone.size = self.together.size = size
            if epoch != self.finder.cursor.epoch:
                epoch = self.finder.cursor.epoch
                self.alone.size = self.together.size = 0
                self.alone.push(ROOT)
                self.together.push(self.find(items, length, length + rule.consequent_length, -1))
            while self.alone.size <= size:
                last: i64 = self.alone.size - 1
                item: u32 = items[self.parts.chosen.at[last]]
                self.alone.push(self.finder.extend(self.alone.at[last], item))
                self.together.push(self.finder.extend(self.together.at[last], item))
            together: i64 = self.finder.count_at(self.together.at[size])
            alone: i64 = self.finder.count_at(self.alone.at[size])
            if self.one.reached_by(together, rule.antecedent_count, alone, rule.count):
                return 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def find(self, items: p_u32, start: i64, end: i64, skipped: i64) -> i64:
        self.finder.wanted.size = 0
        place: i64
        for place in range(start, end):
            if place != skipped:
                self.finder.wanted.push(items[place])
        return self.finder.descend(ROOT)

"""Takes confident rules, and keeps those that pass the lift, the ranking and the test of redundancy."""

from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import f64, i64
    from ssp_engine.kernels.query.columns import p_Row
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.measures import CONFIDENCE, FISHER_P, INTEREST, LIFT, SUPPORT, measure_of
    from ssp_engine.kernels.query.ratio import Ratio
    from ssp_engine.kernels.query.redundancy import Redundancy
    from ssp_engine.kernels.query.rows import Rows
    from ssp_engine.kernels.tree.cursor import ROOT
    from ssp_engine.kernels.workspace import Workspace


@cython.final
@cython.cclass
class RuleSieve:
    """It also tells the search what can no longer pass. `options` is an analysis.options.RuleOptions."""

    rows: Rows
    transactions: i64
    confidence: Ratio
    lift: Ratio
    has_lift: cython.bint
    measure: i64  # that ranks the rows, if they are ranked
    non_redundant: cython.bint
    redundancy: Redundancy

    def __init__(self, workspace: Workspace, finder: Finder, options: Any, rows: Rows, measure: int) -> None:
        self.rows = rows
        self.transactions = finder.count_at(ROOT)
        self.confidence = Ratio(options.min_confidence)
        self.lift = Ratio(options.min_lift)
        self.has_lift = options.min_lift > 0
        self.measure = measure
        self.non_redundant = options.non_redundant
        self.redundancy = Redundancy(workspace, finder)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def bar_is_set(self, measure: i64) -> cython.bint:
        return self.rows.ranking.full() and self.measure == measure

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def is_confident(self, count: i64, antecedent_count: i64) -> cython.int:
        if self.bar_is_set(CONFIDENCE) and not self.rows.admits(
            cython.cast(f64, count) / antecedent_count, 0
        ):
            return 0
        return self.confidence.reached_by(count, 1, antecedent_count, 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def allows_consequent(self, count: i64) -> cython.int:
        """Whether a consequent this common could have lift enough, even in a rule that never fails."""
        if self.bar_is_set(LIFT) and not self.rows.admits(cython.cast(f64, self.transactions) / count, 0):
            return 0
        return self.lift.reached_by(self.transactions, 1, count, 1) if self.has_lift else 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def least_count(self) -> i64:
        """Below this, no rule can pass any more."""
        if self.bar_is_set(SUPPORT):
            return self.rows.ranking.ranks[0].merit + 1
        if self.bar_is_set(CONFIDENCE) and self.rows.ranking.ranks[0].score >= 1:
            return self.transactions + 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def admits(self) -> cython.int:
        """Judges the rows' draft by its counts alone."""
        rule: p_Row = self.rows.draft
        if self.rows.ranking.full() and not self.rows.admits(self.score(rule), self.merit(rule)):
            return 0
        if not self.has_lift:
            return 1
        return self.lift.reached_by(
            rule.count, self.transactions, rule.antecedent_count, rule.consequent_count
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def is_redundant(self) -> cython.int:
        """The draft's items must be written."""
        return self.redundancy.holds(self.rows.draft, self.rows.next_items()) if self.non_redundant else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def keep(self) -> cython.int:
        if self.rows.ranked:
            return self.rows.add_ranked(self.score(self.rows.draft), self.merit(self.rows.draft))
        return self.rows.add()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self, rule: p_Row) -> f64:
        value: f64 = measure_of(
            self.measure, rule.count, rule.antecedent_count, rule.consequent_count, self.transactions
        )
        return -value if self.measure == FISHER_P or (self.measure == INTEREST and value < 0) else value

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def merit(self, rule: p_Row) -> i64:
        return rule.count if self.measure == SUPPORT else 0

"""The options of a report. The thresholds choose its rules."""

from fractions import Fraction

from ssp_engine.analysis.options import RuleOptions, ThresholdOptions
from ssp_engine.options import option
from ssp_engine.quantities import parse_ratio


class ReportOptions(ThresholdOptions):
    # Low floors, since the reader can raise them in the page.
    min_confidence: Fraction = option(
        parse_ratio, "least confidence of the rules; default: 0.1", "C", default=Fraction(1, 10)
    )
    min_lift: Fraction = option(parse_ratio, "least lift of the rules; default: 1", "L", default=Fraction(1))
    title: str | None = option(str, "the page's heading; default: the store's name", "TEXT")

    def check(self) -> None:
        super().check()
        self.rules(1, None)  # refuses what a query of rules would

    def rules(self, min_count: int, max_len: int | None) -> RuleOptions:
        return RuleOptions(
            min_count=min_count,
            min_confidence=self.min_confidence,
            min_lift=self.min_lift,
            max_len=max_len,
            non_redundant=True,
        )

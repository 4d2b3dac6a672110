"""The options of a plan."""

from fractions import Fraction
from pathlib import Path

from ssp_engine.errors import UsageError
from ssp_engine.options import Options, option
from ssp_engine.quantities import count_for, parse_duration, parse_support, whole_number

DEFAULT_SECONDS = 7.0


class PlanOptions(Options):
    min_support: Fraction | None = option(
        parse_support, "plan for this share of baskets, such as 0.1% (default: a ladder of them)", "S"
    )
    min_count: int | None = option(whole_number(1), "plan for this number of baskets", "N")
    max_len: int | None = option(whole_number(1), "plan a run with this length limit", "L")
    maximal: bool = option(bool, "plan a run that keeps only the maximal itemsets", default=False)
    threads: int | None = option(whole_number(1), "plan a run on so many threads (default: one a core)", "N")
    scratch: Path | None = option(
        lambda folder: Path(folder).expanduser(), "where to keep working files while planning", "DIR"
    )
    time_limit: float = option(
        parse_duration,
        f"how long to sample for once the input is read (default: {DEFAULT_SECONDS:g}s)",
        "DURATION",
        default=DEFAULT_SECONDS,
    )

    def check(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise UsageError(
                "Give --min-support or --min-count, not both. Give neither for a ladder of them."
            )

    @property
    def has_threshold(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    def count_among(self, transactions: int) -> int | None:
        return count_for(self.min_support, transactions) if self.min_support else self.min_count

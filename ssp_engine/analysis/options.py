"""The options of the queries."""

from fractions import Fraction
from typing import Any

from ssp_engine.analysis.measures import parse_measure
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.errors import UsageError
from ssp_engine.options import Options, one_of, option
from ssp_engine.quantities import count_for, parse_ratio, parse_support, whole_number

DEFAULT_CONFIDENCE = Fraction(4, 5)
NO_FLOOR = Fraction(0)


def _parse_confidence(value: Any) -> Fraction:
    confidence = parse_ratio(value)
    if confidence > 1:
        raise ValueError(f"{value} is more than certainty. Give a share such as 0.8 or 80%.")
    return confidence


def refuse_if_maximal(manifest: Manifest, wanted: str) -> None:
    if manifest.maximal:
        raise UsageError(
            f"The store was mined with --maximal and holds only the maximal itemsets, so it cannot give "
            f"{wanted}. Mine again without --maximal."
        )


class ThresholdOptions(Options):
    min_support: Fraction | None = option(
        parse_support, "least share of baskets, such as 0.001 or 0.1%; default: as mined", "S"
    )
    min_count: int | None = option(whole_number(1), "least number of baskets; default: as mined", "N")

    def check(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise UsageError("Give --min-support or --min-count, not both.")

    def threshold(self, manifest: Manifest) -> int:
        """The least count that the query takes in. Raises if the store was not mined that low."""
        count = self.min_count or manifest.min_count
        if self.min_support is not None:
            count = count_for(self.min_support, manifest.transactions)
        if count < manifest.min_count:
            raise UsageError(
                f"The query goes down to a count of {count:,}, but the store was mined at "
                f"{manifest.min_count:,}. Raise the threshold, or mine again with --min-count {count}."
            )
        if count > manifest.min_count:
            refuse_if_maximal(manifest, "what is maximal at a higher threshold")
        return count


class ItemsetOptions(ThresholdOptions):
    kind: str | None = option(one_of("closed", "all", "maximal"), "closed (default), all or maximal", "KIND")
    contains: tuple[str, ...] | None = option(
        str, "only itemsets with all of these items", "ITEM", repeatable=True
    )
    within: tuple[str, ...] | None = option(
        str, "only itemsets with no items but these", "ITEM", repeatable=True
    )
    excludes: tuple[str, ...] | None = option(
        str, "only itemsets with none of these items", "ITEM", repeatable=True
    )
    min_len: int = option(whole_number(0), "only itemsets of at least this many items", "L", default=1)
    max_len: int | None = option(whole_number(1), "only itemsets of at most this many items", "L")
    top: int | None = option(whole_number(1), "only the K with the highest counts", "K")

    def kind_in(self, manifest: Manifest) -> str:
        """By default, the kind that was mined. Raises if the store cannot tell the one that is asked for."""
        if self.kind in ("closed", "all"):
            refuse_if_maximal(manifest, "the closed ones" if self.kind == "closed" else "all frequent ones")
        return self.kind or ("maximal" if manifest.maximal else "closed")


class RuleOptions(ThresholdOptions):
    min_confidence: Fraction = option(
        _parse_confidence, "least confidence; default: 0.8", "C", default=DEFAULT_CONFIDENCE
    )
    min_lift: Fraction = option(parse_ratio, "least lift", "L", default=NO_FLOOR)
    antecedent: tuple[str, ...] | None = option(
        str, "only rules whose antecedent has all of these items", "ITEM", repeatable=True
    )
    consequent: tuple[str, ...] | None = option(
        str, "only rules whose consequent is drawn from these items", "ITEM", repeatable=True
    )
    max_consequent_len: int = option(
        whole_number(0), "most items in a consequent: 1 by default, 0 for any number", "L", default=1
    )
    max_len: int | None = option(whole_number(2), "most items in a rule, both sides together", "L")
    non_redundant: bool = option(
        bool, "drop a rule if a more general one is at least as confident", default=False
    )
    top: int | None = option(whole_number(1), "only the K best rules", "K")
    by: str | None = option(parse_measure, "the measure that ranks the rules; default: confidence", "MEASURE")


class RecommendOptions(ThresholdOptions):
    top: int | None = option(whole_number(1), "only the K best items", "K")
    consequent: tuple[str, ...] | None = option(str, "choose among these items only", "ITEM", repeatable=True)
    min_confidence: Fraction = option(
        _parse_confidence, "least confidence; default: none", "C", default=NO_FLOOR
    )

"""mlxtend's `association_rules`. It works from a frame, which the caller may have filtered or made."""

import math
from collections.abc import Sequence
from typing import Any

import numpy
import pandas
from numpy.typing import NDArray

from ssp_engine.analysis.measures import MEASURES, parse_measure
from ssp_engine.compat.mlxtend.itemsets import refuse_missing_values
from ssp_engine.compat.mlxtend.subsets import Rows, Splits, SubsetTable
from ssp_engine.errors import InputError, UsageError
from ssp_engine.kernels import query
from ssp_engine.quantities import parse_ratio

METRICS = (
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "lift",
    "representativity",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
)
# Supports that are not shares of one smaller total are read as shares of this one.
FINEST_TOTAL = 1 << 52


def association_rules(
    df: pandas.DataFrame,
    num_itemsets: int | None = 1,
    df_orig: pandas.DataFrame | None = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = METRICS,
) -> pandas.DataFrame:
    """The rules of a frame of itemsets whose `metric` is at least `min_threshold`."""
    if null_values and df_orig is None:
        raise TypeError("null_values=True needs df_orig.")
    refuse_missing_values(df_orig, null_values)
    supports = _supports_in(df)
    table = SubsetTable(supports)
    if not support_only and (missing := next(filter(None, table.itemsets[len(supports) :]), None)):
        raise KeyError(
            f"The frame lacks {set(missing)}, a side of a rule. Give all itemsets, or support_only=True."
        )
    measures = _Measures(numpy.array(list(supports.values()), float), len(table.itemsets))

    kept = [numpy.empty((3, 0), numpy.int64)]
    for splits in table.splits():
        chosen = measures.of(splits, "support" if support_only else metric) >= min_threshold
        kept.append(numpy.stack([rows[chosen] for rows in splits]))
    found = numpy.concatenate(kept, axis=1)
    rules = Splits(*found[:, found[0].argsort(kind="stable")])

    itemsets = numpy.fromiter(table.itemsets, object, len(table.itemsets))
    columns: dict[str, Any] = {
        "antecedents": itemsets[rules.antecedents],
        "consequents": itemsets[rules.consequents],
    }
    if support_only:
        columns |= dict.fromkeys(return_metrics, numpy.nan) | {"support": measures.of(rules, "support")}
    else:
        measures.of(rules, metric)  # an unknown name is an error even where there are no rules
        columns |= {name: measures.of(rules, name) for name in return_metrics}
    return pandas.DataFrame(columns)


def _supports_in(df: pandas.DataFrame) -> dict[frozenset[Any], float]:
    if not len(df):
        raise InputError("The frame of frequent itemsets is empty. Mine with a lower min_support.")
    if not {"support", "itemsets"} <= set(df.columns):
        raise InputError("The frame needs the columns 'support' and 'itemsets'.")
    # Built item by item, as mlxtend builds them, since the order of a set decides the order of its rules.
    return {
        frozenset(iter(items)): support for items, support in zip(df["itemsets"], df["support"], strict=True)
    }


class _Measures:
    """Takes supports back to whole counts, so that 4 of 5 is a confidence of exactly 0.8."""

    def __init__(self, supports: NDArray[numpy.float64], rows: int) -> None:
        if not ((supports >= 0) & (supports <= 1)).all():
            raise InputError("The column 'support' must hold shares from 0 to 1.")
        self._total = _common_total(supports)
        self._counts: Rows = numpy.zeros(rows, numpy.int64)
        self._counts[: len(supports)] = numpy.rint(supports * self._total)

    def of(self, splits: Splits, metric: str) -> NDArray[numpy.float64]:
        values = numpy.ones(len(splits.wholes))
        if metric != "representativity":  # the share of baskets with no missing value
            try:
                code = MEASURES.index(parse_measure(metric))
            except ValueError as error:
                raise UsageError(f"metric: {error}") from None
            both, left, right = (memoryview(self._counts[rows].data) for rows in splits)
            query.fill_measure(code, both, left, right, self._total, values.data)
        return values


def _common_total(supports: NDArray[numpy.float64]) -> int:
    """The least number of baskets of which every support is a whole count."""
    total = 1
    while (unexplained := supports[numpy.rint(supports * total) / total != supports]).size:
        finer = math.lcm(total, parse_ratio(float(unexplained[0])).denominator)
        if not total < finer < FINEST_TOTAL:
            return FINEST_TOTAL
        total = finer
    return total

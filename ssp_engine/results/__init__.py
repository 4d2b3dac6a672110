"""What a query returns, and its ways out: Python records, frames, and files in five formats."""

from ssp_engine.results.lazy import Itemsets, Recommendations, Results, Rules
from ssp_engine.results.records import Itemset, Recommendation, Rule

__all__ = [
    "Itemset",
    "Itemsets",
    "Recommendation",
    "Recommendations",
    "Results",
    "Rule",
    "Rules",
]

"""Stands in for `mlxtend.frequent_patterns`, with its signatures and its frames. See docs/mlxtend.md."""

from importlib.util import find_spec

if find_spec("pandas") is None:
    raise ImportError("ssp_engine.compat.mlxtend needs pandas. Install it: pip install 'ssp-engine[pandas]'")

from ssp_engine.compat.mlxtend.itemsets import apriori, fpgrowth, fpmax
from ssp_engine.compat.mlxtend.rules import association_rules

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax"]

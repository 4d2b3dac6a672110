"""The compiled queries: lookups, itemsets, rules, recommendations and checks, all over one cursor."""

from ssp_engine.kernels import exports_of

__getattr__ = exports_of("query")

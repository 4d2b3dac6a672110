"""The compiled queries: lookups, itemsets, rules, recommendations and checks, all over one cursor."""

from typing import TYPE_CHECKING

from ssp_engine.kernels import exports_of

if TYPE_CHECKING:
    from ssp_engine.kernels.query.audit import Audit as Audit
    from ssp_engine.kernels.query.best_rules import BestRules as BestRules
    from ssp_engine.kernels.query.finder import Finder as Finder
    from ssp_engine.kernels.query.itemsets import ItemsetSearch as ItemsetSearch
    from ssp_engine.kernels.query.listing import Listing as Listing
    from ssp_engine.kernels.query.measures import fill_measure as fill_measure
    from ssp_engine.kernels.query.names import NameIndex as NameIndex
    from ssp_engine.kernels.query.pairs import PairIndex as PairIndex
    from ssp_engine.kernels.query.recommender import Recommender as Recommender
    from ssp_engine.kernels.query.rows import Rows as Rows
    from ssp_engine.kernels.query.rule_sieve import RuleSieve as RuleSieve
    from ssp_engine.kernels.query.rules import RuleSearch as RuleSearch
    from ssp_engine.kernels.query.walk import Walk as Walk
    from ssp_engine.kernels.workspace import Workspace as Workspace

__getattr__ = exports_of("query")

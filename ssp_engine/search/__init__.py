"""SSP out of core: the active stack, strategies, routing and checkpoints."""

from ssp_engine.search.allowance import LEAST_MEMORY
from ssp_engine.search.build import Outcome, build_tree
from ssp_engine.search.options import SearchOptions

__all__ = ["LEAST_MEMORY", "Outcome", "SearchOptions", "build_tree"]

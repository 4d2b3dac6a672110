"""The compiled parts of the other algorithms, and the builder that turns their itemsets into the tree."""

from typing import TYPE_CHECKING

from ssp_engine.kernels import exports_of

if TYPE_CHECKING:
    from ssp_engine.kernels.baselines.builder import TreeBuilder as TreeBuilder
    from ssp_engine.kernels.baselines.candidates import Candidates as Candidates
    from ssp_engine.kernels.baselines.eclat import Eclat as Eclat
    from ssp_engine.kernels.baselines.fp_growth import FpGrowth as FpGrowth
    from ssp_engine.kernels.baselines.job import Job as Job
    from ssp_engine.kernels.baselines.local_search import LocalSearch as LocalSearch
    from ssp_engine.kernels.baselines.matcher import Matcher as Matcher
    from ssp_engine.kernels.baselines.pair_counts import Triangle as Triangle
    from ssp_engine.kernels.baselines.pair_counts import Triples as Triples
    from ssp_engine.kernels.baselines.pair_counts import pairs_in as pairs_in
    from ssp_engine.kernels.baselines.pair_counts import triangle_bytes as triangle_bytes
    from ssp_engine.kernels.baselines.pcy import PairBuckets as PairBuckets
    from ssp_engine.kernels.baselines.pcy import TrimmingMatcher as TrimmingMatcher
    from ssp_engine.kernels.baselines.row_list import RowList as RowList
    from ssp_engine.kernels.baselines.unpacker import Unpacker as Unpacker
    from ssp_engine.kernels.baselines.unpacker import bytes_for_baskets as bytes_for_baskets

__getattr__ = exports_of("baselines")

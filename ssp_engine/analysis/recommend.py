"""The best items to add to a basket."""

from collections.abc import Iterable, Iterator

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.options import RecommendOptions
from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.cfp_tree.stored_tree import StoredTree


def recommend(
    tree: StoredTree, baskets: Iterable[Iterable[Item]], options: RecommendOptions
) -> Iterator[RuleBatch]:
    """The rule behind each recommended item: basket by basket, and the best item first."""
    raise NotImplementedError

"""The best items to add to a basket."""

from collections.abc import Iterable, Iterator

from ssp_engine.analysis.batches import RuleBatch, rule_batches
from ssp_engine.analysis.options import RecommendOptions
from ssp_engine.analysis.scope import Scope, length_limit_of
from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError
from ssp_engine.kernels import query


def recommend(
    tree: StoredTree, baskets: Iterable[Iterable[Item]], options: RecommendOptions
) -> Iterator[RuleBatch]:
    """The rule behind each recommended item: basket by basket, and the best item first."""
    choices = None if options.consequent is None else tree.items.numbers_of(options.consequent)[0]
    scope = Scope(options.threshold(tree.manifest), longest=length_limit_of(tree.manifest), choices=choices)
    with tree.reading("recommending") as (reader, workspace):
        rows = query.Rows(workspace)
        bests = query.BestRules(workspace, reader.finder, tree.items.name_ranks, options.top)
        recommender = query.Recommender(workspace, reader.pairs, bests, scope, options.min_confidence)
        for place, basket in enumerate(baskets):
            if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
                raise UsageError(f"A basket is a list of items, and {basket!r} is not. Give [{basket!r}].")
            tree.file.check_open()
            if recommender.recommend(sorted(tree.items.numbers_of(basket)[0], reverse=True), place, rows):
                yield from rule_batches(rows, tree.manifest.transactions, tagged=True)
        yield from rule_batches(rows, tree.manifest.transactions, tagged=True)

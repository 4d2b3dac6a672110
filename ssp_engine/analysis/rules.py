"""Association rules."""

from collections.abc import Iterator

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.options import RuleOptions
from ssp_engine.cfp_tree.stored_tree import StoredTree


def list_rules(tree: StoredTree, options: RuleOptions) -> Iterator[RuleBatch]:
    raise NotImplementedError


def count_rules(tree: StoredTree, options: RuleOptions, at_most: int | None = None) -> int:
    """With `at_most`, counting stops there."""
    raise NotImplementedError

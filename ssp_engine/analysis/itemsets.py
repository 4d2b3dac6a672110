"""Itemset queries."""

from collections.abc import Iterator
from typing import NamedTuple

from ssp_engine.analysis.batches import ItemsetBatch
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cfp_tree.stored_tree import StoredTree


class Tally(NamedTuple):
    itemsets: int
    items: int  # their lengths, summed


def list_itemsets(tree: StoredTree, options: ItemsetOptions) -> Iterator[ItemsetBatch]:
    raise NotImplementedError


def tally_itemsets(tree: StoredTree, options: ItemsetOptions) -> Tally:
    """The size of a listing, found without making it."""
    raise NotImplementedError


def count_itemsets(tree: StoredTree, options: ItemsetOptions) -> int:
    raise NotImplementedError

"""The count of one itemset."""

from collections.abc import Iterable
from typing import NamedTuple

from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.cfp_tree.stored_tree import StoredTree


class Lookup(NamedTuple):
    count: int | None  # None below the mined threshold or past the mined length
    reason: str | None  # a sentence, if the count is None or 0


def count_of(tree: StoredTree, items: Iterable[Item]) -> int | None:
    """0 if an item never occurs. None below the mined threshold or past the mined length."""
    raise NotImplementedError


def look_up(tree: StoredTree, items: Iterable[Item]) -> Lookup:
    """The count, and why there is none."""
    raise NotImplementedError

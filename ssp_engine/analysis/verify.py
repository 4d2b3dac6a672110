"""Checks a whole store: its checksums, its structure, and closedness against the tree."""

from typing import NamedTuple

from ssp_engine.cfp_tree.stored_tree import StoredTree


class Verified(NamedTuple):
    pages: int
    entries: int
    closed_itemsets: int


def verify(tree: StoredTree) -> Verified:
    """Raises DamagedStoreError at the first fault."""
    raise NotImplementedError

"""The part of the tree that a query walks, in the terms that the kernels prune by."""

from collections.abc import Collection
from typing import NamedTuple

from ssp_engine.cfp_tree.manifest import Manifest

NO_LIMIT = 2**40


def length_limit_of(manifest: Manifest) -> int:
    return manifest.length_limit or NO_LIMIT


def has_leaves_only(manifest: Manifest) -> bool:
    """Under a length limit, a run for the maximal itemsets writes the ordinary tree."""
    return manifest.maximal and manifest.max_len is None


class Scope(NamedTuple):
    """Items are given by number."""

    threshold: int
    length_limit: int = NO_LIMIT  # the store's own
    shortest: int = 1
    longest: int = NO_LIMIT
    required: Collection[int] = ()
    banned: Collection[int] = ()
    allowed: Collection[int] | None = None  # if given, all others are banned
    choices: Collection[int] | None = None  # if given, an itemset needs one of these
    whole_runs: bool = False  # an itemset has every item of the runs on its path
    through_slots: bool = False  # itemsets that are not closed are wanted too
    leaves_only: bool = False  # the tree has only the paths to maximal itemsets
    floor: int = 0  # rarer itemsets are left out, but what is maximal is still judged at the threshold

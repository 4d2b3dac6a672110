"""A store's itemsets by length and support, and the commonest of them."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ssp_engine.analysis.itemsets import count_by_length, list_itemsets
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.quantities import MAX_COUNT
from ssp_engine.report.bands import Band, support_bands
from ssp_engine.structs import Struct

# A tree of up to this size is counted whole. In a larger one, counting stops at the band that passes
# MOST_COUNTED itemsets. Either takes a few seconds at most.
WHOLE_TREE_BYTES = 160 << 20
MOST_COUNTED = 40_000_000
MOST_LISTED = 2000
MOST_ITEMS_SHOWN = 20  # of one itemset

ByBand = dict[Band, Counter[int]]  # for each band, in ascending order, its itemsets by length


class ListedItemset(NamedTuple):
    baskets: int
    length: int
    items: list[int]  # the first MOST_ITEMS_SHOWN


class Census(Struct):
    bands: ByBand  # those that were counted
    listed: list[ListedItemset]  # the commonest with two items or more
    total: int  # in the store

    @property
    def uncounted(self) -> int:
        """The itemsets below the lowest band."""
        return self.total - sum(each.total() for each in self.bands.values())

    @property
    def combinations(self) -> int:
        """The counted itemsets with two items or more."""
        return sum(each.total() - each[1] for each in self.bands.values())

    @property
    def longest(self) -> int:
        return max((length for each in self.bands.values() for length in each), default=0)


def take_census(tree: StoredTree) -> Census:
    census = Census(_count_by_band(tree), [], int(tree.manifest.closed_itemsets))
    # A maximal store takes no threshold, so to find its commonest is to walk all of it.
    if not census.bands or (tree.manifest.maximal and census.uncounted):
        return census
    min_count = None if tree.manifest.maximal else _enough_to_list(census.bands)
    return census.replaced(listed=_commonest(tree, min_count))


def _count_by_band(tree: StoredTree) -> ByBand:
    """From the highest band down: a walk above a floor costs only as much as the itemsets that reach it."""
    whole = tree.file.offsets[-1] <= WHOLE_TREE_BYTES
    counted: ByBand = {}
    above: Counter[int] = Counter()
    for band in reversed(support_bands(tree.manifest)):
        reaching = count_by_length(
            tree, ItemsetOptions(), MAX_COUNT if whole else MOST_COUNTED, band.least_count
        )
        if not whole and reaching.total() >= MOST_COUNTED:
            break
        if reaching:
            counted[band], above = reaching - above, reaching
    return dict(reversed(counted.items()))


def _enough_to_list(counted: ByBand) -> int:
    """The highest border above which there are enough to fill the table, or else the lowest."""
    reaching = 0
    for band, lengths in reversed(counted.items()):
        reaching += lengths.total() - lengths[1]
        if reaching >= MOST_LISTED:
            return band.least_count
    return min(counted).least_count


def _commonest(tree: StoredTree, min_count: int | None) -> list[ListedItemset]:
    return [
        ListedItemset(count, end - start, batch.items.items[start:end][:MOST_ITEMS_SHOWN].tolist())
        for batch in list_itemsets(tree, ItemsetOptions(min_count=min_count, min_len=2, top=MOST_LISTED))
        for count, (start, end) in zip(batch.counts, pairwise(batch.items.offsets), strict=True)
    ]

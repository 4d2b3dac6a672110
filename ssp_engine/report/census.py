"""A store's itemsets by length and support, and the commonest of them."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from ssp_engine.analysis.itemsets import count_by_length, list_itemsets
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.quantities import MAX_COUNT
from ssp_engine.report.bands import Band, support_bands

# A tree of up to this size is counted whole. In a larger one, counting stops at the band that passes
# MOST_COUNTED itemsets. Either takes about a second.
WHOLE_TREE_BYTES = 160 << 20
MOST_COUNTED = 40_000_000
MOST_MAXIMAL_LISTED = 5_000_000
MOST_LISTED = 2000
MOST_ITEMS_SHOWN = 20  # of one itemset

ByBand = dict[Band, Counter[int]]  # for each band, in ascending order, its itemsets by length


class ListedItemset(NamedTuple):
    baskets: int
    length: int
    items: list[int]  # the first MOST_ITEMS_SHOWN


@dataclass(frozen=True)
class Census:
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
    total = int(tree.manifest.closed_itemsets)
    if tree.manifest.maximal:
        counted = _maximal_by_band(tree, total)
        return Census(counted, _commonest(tree, ItemsetOptions(kind="maximal")) if counted else [], total)
    counted = _closed_by_band(tree)
    return Census(counted, _commonest(tree, _enough_to_list(counted)) if counted else [], total)


def _enough_to_list(counted: ByBand) -> ItemsetOptions:
    """The fewest bands, from the top, that fill the table."""
    reaching = 0
    for band, lengths in reversed(counted.items()):
        reaching += lengths.total() - lengths[1]
        if reaching >= MOST_LISTED:
            return ItemsetOptions(min_count=band.least_count)
    return ItemsetOptions(min_count=min(counted).least_count)


def _closed_by_band(tree: StoredTree) -> ByBand:
    """From the highest band down: a walk at a threshold costs only as much as the itemsets that reach it."""
    whole = tree.file.offsets[-1] <= WHOLE_TREE_BYTES
    counted: ByBand = {}
    above: Counter[int] = Counter()
    for band in reversed(support_bands(tree.manifest)):
        query = ItemsetOptions(min_count=band.least_count)
        reaching = count_by_length(tree, query, MAX_COUNT if whole else MOST_COUNTED)
        if not whole and reaching.total() >= MOST_COUNTED:
            break
        counted[band], above = reaching - above, reaching
    return dict(reversed(counted.items()))


def _maximal_by_band(tree: StoredTree, total: int) -> ByBand:
    """What is maximal depends on the threshold, so these are listed. Too many for that make one band."""
    bands, query = support_bands(tree.manifest), ItemsetOptions(kind="maximal")
    if not bands or tree.file.offsets[-1] > WHOLE_TREE_BYTES:
        return {}
    if total > MOST_MAXIMAL_LISTED:
        return {bands[0]: count_by_length(tree, query, MAX_COUNT)}
    borders = [band.least_count for band in bands]
    lengths: list[Counter[int]] = [Counter() for _ in bands]
    for batch in list_itemsets(tree, query):
        sizes = map(sub, batch.items.offsets[1:], batch.items.offsets)
        for (count, size), itemsets in Counter(zip(batch.counts, sizes, strict=True)).items():
            lengths[bisect_right(borders, count) - 1][size] += itemsets
    while not lengths[-1]:
        lengths.pop()
    return dict(zip(bands, lengths, strict=False))


def _commonest(tree: StoredTree, among: ItemsetOptions) -> list[ListedItemset]:
    return [
        ListedItemset(count, end - start, batch.items.items[start:end][:MOST_ITEMS_SHOWN].tolist())
        for batch in list_itemsets(tree, replace(among, min_len=2, top=MOST_LISTED))
        for count, (start, end) in zip(batch.counts, pairwise(batch.items.offsets), strict=True)
    ]

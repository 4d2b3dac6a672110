"""Every way to split the itemsets of a frame in two, as pairs of row numbers."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

Rows = NDArray[numpy.int64]

# Itemsets are split in groups that have about this many subsets together, to keep the tables small.
GROUP_SUBSETS = 1 << 18


class Splits(NamedTuple):
    wholes: Rows
    antecedents: Rows
    consequents: Rows


class SubsetTable:
    """The given itemsets, and after them any of their subsets that were not given.

    Each itemset knows the rows of those with one item fewer, so other subsets are reached with no hashing.
    """

    def __init__(self, itemsets: Iterable[frozenset[Hashable]]) -> None:
        self.itemsets = list(itemsets)
        self._given = len(self.itemsets)
        rows = {itemset: row for row, itemset in enumerate(self.itemsets)}
        codes: dict[Hashable, int] = {}
        items, without = [], []
        for itemset in self.itemsets:  # the list grows as the loop goes
            for item in itemset:
                subset = itemset - {item}
                row = rows.setdefault(subset, len(rows))
                if row == len(self.itemsets):
                    self.itemsets.append(subset)
                items.append(codes.setdefault(item, len(codes)))
                without.append(row)
        self._lengths = numpy.array([len(itemset) for itemset in self.itemsets], numpy.int64)
        self._starts = self._lengths.cumsum() - self._lengths
        self._items = numpy.array(items, numpy.int64)
        # Within an itemset by the items' codes, an order that all its subsets share.
        by_code = numpy.lexsort((self._items, numpy.repeat(numpy.arange(len(rows)), self._lengths)))
        self._without = numpy.array(without, numpy.int64)[by_code]

    def splits(self) -> Iterator[Splits]:
        """Those of one itemset come together and in mlxtend's order. Short itemsets come first."""
        lengths = self._lengths[: self._given]
        for length in numpy.unique(lengths[lengths > 1]).tolist():
            choices = _antecedent_choices(length)
            rows = numpy.flatnonzero(lengths == length)
            step = max(1, GROUP_SUBSETS >> length)
            for start in range(0, len(rows), step):
                yield self._splits_of(rows[start : start + step], choices)

    def _splits_of(self, rows: Rows, choices: Rows) -> Splits:
        length = len(choices)
        everything = (1 << length) - 1
        # subsets[r, mask] is the row of the subset of rows[r] that the mask picks.
        subsets = rows[:, None]
        for place in reversed(range(length)):  # from the last item, so that earlier ones keep their places
            fewer = self._without[self._starts[subsets] + place]
            subsets = numpy.stack([fewer, subsets], axis=2).reshape(len(rows), -1)
        places = self._items[self._starts[rows, None] + numpy.arange(length)].argsort().argsort()
        masks = (1 << places) @ choices
        sides = (numpy.take_along_axis(subsets, each, axis=1).ravel() for each in (masks, everything ^ masks))
        return Splits(rows.repeat(choices.shape[1]), *sides)


def _antecedent_choices(length: int) -> Rows:
    """A column of zeros and ones for each antecedent, the longest first."""
    sizes = range(length - 1, 0, -1)
    masks = [
        sum(chosen)
        for size in sizes
        for chosen in combinations([1 << place for place in range(length)], size)
    ]
    return numpy.array(masks, numpy.int64) >> numpy.arange(length)[:, None] & 1

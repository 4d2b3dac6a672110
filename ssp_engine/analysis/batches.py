"""Results in flat columns, laid out as Arrow lays out lists. A batch is never empty."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ssp_engine.analysis.measures import MEASURES
from ssp_engine.kernels import query
from ssp_engine.structs import Struct


class ItemLists(NamedTuple):
    """Row r has the items `items[offsets[r] : offsets[r + 1]]`, in name order."""

    offsets: memoryview  # "i": one more than there are rows, starting at 0
    items: memoryview  # "I": item numbers, which the catalogue names


class RuleBatch(Struct):
    """An itemset has the count and the support of the rule from itself to itself, so one shape serves.

    A row with `optional` items stands for a family: an itemset with each subset of those, and all the others.
    """

    antecedents: ItemLists
    consequents: ItemLists  # of a recommendation: the one recommended item
    counts: memoryview  # "q": of both sides together
    antecedent_counts: memoryview  # "q"
    consequent_counts: memoryview  # "q"
    transactions: int
    baskets: memoryview | None = None  # "q": for recommendations, the place of each one's basket
    optional: ItemLists | None = None  # not in name order

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def items(self) -> ItemLists:
        """Of itemsets."""
        return self.antecedents

    def measure(self, name: str, into: Any = None) -> memoryview[float]:
        """One of MEASURES for each rule, computed without the GIL. It may be infinite, and is never NaN."""
        column = memoryview(bytearray(8 * len(self)) if into is None else into).cast("d")
        sides = self.antecedent_counts, self.consequent_counts
        query.fill_measure(MEASURES.index(name), self.counts, *sides, self.transactions, column)
        return column


def itemset_batches(rows: query.Rows, transactions: int) -> Iterator[RuleBatch]:
    """Empties a kernel's rows."""
    while columns := rows.take(False):
        yield _of_itemsets(columns.views, transactions)


def listed_batches(listing: query.Listing, transactions: int, *, lent: bool) -> Iterator[RuleBatch]:
    """A batch that is `lent` is good only until the next is asked for."""
    if views := listing.take():
        owned = (memoryview(bytes(view)).cast(view.format) for view in views)
        yield _of_itemsets(views if lent else list(owned), transactions)


def _of_itemsets(views: list[memoryview], transactions: int) -> RuleBatch:
    items, counts = ItemLists(*views[:2]), views[2]
    optional = ItemLists(*views[3:]) if views[3:] else None
    return RuleBatch(items, items, counts, counts, counts, transactions, optional=optional)


def rule_batches(rows: query.Rows, transactions: int, *, tagged: bool = False) -> Iterator[RuleBatch]:
    while columns := rows.take(True):
        views = columns.views
        sides = ItemLists(*views[:2]), ItemLists(*views[3:5])
        counts, (consequent_counts, antecedent_counts, tags) = views[2], views[5:]
        yield RuleBatch(
            *sides, counts, antecedent_counts, consequent_counts, transactions, tags if tagged else None
        )

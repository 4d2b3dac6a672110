"""Results in flat columns, laid out as Arrow lays out lists. A batch owns its bytes, and is never empty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ssp_engine.analysis.measures import MEASURES
from ssp_engine.kernels import query

if TYPE_CHECKING:
    from ssp_engine.kernels.query import Rows


class ItemLists(NamedTuple):
    """Row r has the items `items[offsets[r] : offsets[r + 1]]`, in name order."""

    offsets: memoryview  # "i": one more than there are rows, starting at 0
    items: memoryview  # "I": item numbers, which the catalogue names


@dataclass(frozen=True)
class ItemsetBatch:
    items: ItemLists
    counts: memoryview  # "q"

    def __len__(self) -> int:
        return len(self.counts)


@dataclass(frozen=True)
class RuleBatch:
    antecedents: ItemLists
    consequents: ItemLists  # of a recommendation: the one recommended item
    counts: memoryview  # "q": of both sides together
    antecedent_counts: memoryview  # "q"
    consequent_counts: memoryview  # "q"
    transactions: int
    baskets: memoryview | None = None  # "q": for recommendations, the place of each one's basket

    def __len__(self) -> int:
        return len(self.counts)

    def measure(self, name: str) -> "memoryview[float]":
        """One of MEASURES for each rule, computed without the GIL. It may be infinite, and is never NaN."""
        column = memoryview(bytearray(8 * len(self))).cast("d")
        sides = self.antecedent_counts, self.consequent_counts
        query.fill_measure(MEASURES.index(name), self.counts, *sides, self.transactions, column)
        return column


def itemset_batches(rows: "Rows") -> Iterator[ItemsetBatch]:
    """Empties a kernel's rows."""
    while columns := rows.take(False):
        offsets, items, counts = columns.views
        yield ItemsetBatch(ItemLists(offsets, items), counts)


def rule_batches(rows: "Rows", transactions: int, *, tagged: bool = False) -> Iterator[RuleBatch]:
    while columns := rows.take(True):
        views = columns.views
        sides = ItemLists(*views[:2]), ItemLists(*views[3:5])
        counts, (consequent_counts, antecedent_counts, tags) = views[2], views[5:]
        yield RuleBatch(
            *sides, counts, antecedent_counts, consequent_counts, transactions, tags if tagged else None
        )

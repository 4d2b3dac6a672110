"""Results in flat columns, laid out as Arrow lays out lists. A batch owns its bytes, and is never empty."""

from dataclasses import dataclass
from typing import NamedTuple

from ssp_engine.analysis.measures import MEASURES
from ssp_engine.kernels import query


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

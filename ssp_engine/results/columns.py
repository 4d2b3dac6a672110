"""The columns of a result, and where in a batch each is found."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ssp_engine.analysis.batches import ItemLists, RuleBatch
from ssp_engine.cfp_tree.catalogue import ItemCatalogue
from ssp_engine.kernels import formats

BASKET = "basket"  # the place of the basket that a recommendation is for
ITEM = "item"  # the recommended item: one name, where the other columns of items hold lists
COUNT = "count"


class Columns(NamedTuple):
    """A row is its subjects, which are items or a basket's place, then its count, then its measures."""

    subjects: tuple[str, ...]
    measures: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.subjects, COUNT, *self.measures)

    @property
    def of_items(self) -> tuple[str, ...]:
        return tuple(name for name in self.subjects if name != BASKET)


def item_lists(batch: RuleBatch, column: str) -> ItemLists:
    return batch.antecedents if column == "antecedents" else batch.consequents


def numbers(batch: RuleBatch, column: str) -> memoryview[Any]:
    if column == BASKET and batch.baskets is not None:
        return batch.baskets
    return batch.counts if column == COUNT else batch.measure(column)


class PythonValues:
    """Turns batches into Python's own values. Rows that name one item share one object for it."""

    def __init__(self, catalogue: ItemCatalogue, columns: Columns) -> None:
        self._namer = formats.Namer(catalogue.name_of, len(catalogue))
        self._columns = columns

    def column(self, batch: RuleBatch, name: str, container: type = tuple) -> list[Any]:
        values: list[Any]
        if name == ITEM:
            values = self._namer.names(batch.consequents.items)
        elif name in self._columns.of_items:
            values = self._namer.rows(*item_lists(batch, name), container)
        else:
            values = numbers(batch, name).tolist()
        return values

    def rows(self, batch: RuleBatch, kind: type[Any] = tuple) -> Iterator[Any]:
        columns = [self.column(batch, name) for name in self._columns.names]
        return map(partial(tuple.__new__, kind), zip(*columns, strict=True))

"""Batches as Arrow record batches. Numbers are wrapped where they lie, and only names are copied."""

from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from ssp_engine.analysis.batches import ItemLists, RuleBatch
from ssp_engine.cfp_tree.catalogue import ItemCatalogue
from ssp_engine.kernels import formats
from ssp_engine.memory import MIB
from ssp_engine.results.columns import ITEM, Columns, item_lists, numbers

# A batch whose names would take more than this is split, so that long names cannot pass the budget.
MOST_NAME_BYTES = 2 * MIB


class ArrowBatches:
    def __init__(self, pyarrow: Any, catalogue: ItemCatalogue, columns: Columns) -> None:
        self._arrow = pyarrow
        self._names = catalogue.names, catalogue.name_ends
        self._columns = columns
        self._item_type = pyarrow.int64() if _are_64_bit_integers(catalogue) else pyarrow.string()
        self.schema = pyarrow.schema([(name, self._type_of(name)) for name in columns.names])

    def _type_of(self, column: str) -> Any:
        if column in self._columns.of_items:
            return self._item_type if column == ITEM else self._arrow.list_(self._item_type)
        return self._arrow.float64() if column in self._columns.measures else self._arrow.int64()

    def of(self, batches: Iterable[RuleBatch]) -> Iterator[Any]:
        for batch in batches:
            sizes = {
                name: formats.gathered_size(*self._names, item_lists(batch, name).items)
                for name in self._columns.of_items
            }
            middle = len(batch) // 2
            if middle and sum(sizes.values()) > MOST_NAME_BYTES:
                yield from self.of([_part(batch, 0, middle), _part(batch, middle, len(batch))])
            else:
                arrays = [self._array(batch, name, sizes.get(name)) for name in self._columns.names]
                yield self._arrow.RecordBatch.from_arrays(arrays, schema=self.schema)

    def _array(self, batch: RuleBatch, column: str, name_bytes: int | None) -> Any:
        kind = self.schema.field(column).type
        if name_bytes is None:
            return self._wrapped(kind, len(batch), [numbers(batch, column)])
        offsets, items = item_lists(batch, column)
        buffers = formats.gather_names(*self._names, items, name_bytes)
        names = self._wrapped(self._arrow.string(), len(items), buffers)
        if names.type != self._item_type:
            names = names.cast(self._item_type)
        return names if column == ITEM else self._wrapped(kind, len(batch), [offsets], children=[names])

    def _wrapped(self, kind: Any, length: int, buffers: Iterable[Any], **more: Any) -> Any:
        return self._arrow.Array.from_buffers(
            kind, length, [None, *map(self._arrow.py_buffer, buffers)], **more
        )


def _are_64_bit_integers(catalogue: ItemCatalogue) -> bool:
    if not catalogue.integers:
        return False
    items = range(len(catalogue))
    extremes = [pick(items, key=catalogue.name_ranks.__getitem__) for pick in (min, max) if items]
    return all(-(2**63) <= int(catalogue.name_of(item)) < 2**63 for item in extremes)


def _part(batch: RuleBatch, start: int, stop: int) -> RuleBatch:
    def lists(whole: ItemLists) -> ItemLists:
        first, last = whole.offsets[start], whole.offsets[stop]
        offsets = array("i", [offset - first for offset in whole.offsets[start : stop + 1]])
        return ItemLists(memoryview(offsets), whole.items[first:last])

    return RuleBatch(
        lists(batch.antecedents),
        lists(batch.consequents),
        batch.counts[start:stop],
        batch.antecedent_counts[start:stop],
        batch.consequent_counts[start:stop],
        batch.transactions,
        batch.baskets and batch.baskets[start:stop],
    )

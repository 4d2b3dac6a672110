"""Batches as Arrow record batches."""

from array import array
from collections.abc import Iterator
from typing import Any

from ssp_engine.analysis.batches import ItemLists, RuleBatch
from ssp_engine.cfp_tree.catalogue import ItemCatalogue
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import formats
from ssp_engine.memory import MIB
from ssp_engine.results.columns import ITEM, Columns, item_lists, numbers
from ssp_engine.results.labels import PURPOSE

# A batch whose names would take more than this is split, so that long names cannot pass the budget.
MOST_NAME_BYTES = 2 * MIB
# If no name is longer, each is given room for the longest, which spares a pass to add up their sizes.
SHORT_NAME = 6


class ArrowBatches:
    """Any number of threads may use it, until `scope` ends.

    With `dictionary`, the lists hold item numbers, and all batches share one array of the names.
    """

    def __init__(
        self,
        pyarrow: Any,
        tree: StoredTree,
        columns: Columns,
        scope: ExitStack,
        *,
        scale: int = 1,
        dictionary: bool = False,
    ) -> None:
        catalogue = tree.items
        self._arrow = pyarrow
        self.pool = pyarrow.system_memory_pool()  # it holds no more than was asked for
        self._scale = scale
        self._names = catalogue.names, catalogue.name_ends
        self._longest = formats.longest_name(*self._names)
        self._slots = scope.enter_context(
            tree.memory.allocate(formats.slots_size(len(catalogue)), PURPOSE)
        ).view
        if self._longest <= SHORT_NAME:
            formats.fill_words(self._slots[: 8 * len(catalogue)], *self._names)
        else:
            formats.fill_slots(self._slots, *self._names, b"")
        self._columns = columns
        self._item_type = pyarrow.int64() if _are_64_bit_integers(catalogue) else pyarrow.string()
        self._dictionary = None
        self.shared_bytes = 0  # the part of each batch's size that all have in common
        if dictionary:
            every = memoryview(array("I", range(len(catalogue))))
            self._dictionary = self._names_of(every, self._room_for(every))
            self.shared_bytes = self._dictionary.get_total_buffer_size()
            bits = next(bits for bits in (8, 16, 32) if len(catalogue) <= 1 << (bits - 1))
            self._item_type = pyarrow.dictionary(f"int{bits}", self._item_type)
        self._types = {name: self._type_of(name) for name in columns.names}
        self.schema = pyarrow.schema(self._types)

    def _type_of(self, column: str) -> Any:
        if column in self._columns.of_items:
            return self._item_type if column == ITEM else self._arrow.list_(self._item_type)
        return self._arrow.float64() if column in self._columns.measures else self._arrow.int64()

    def of(self, batch: RuleBatch) -> Iterator[Any]:
        sizes = {name: self._room_for(item_lists(batch, name).items) for name in self._columns.of_items}
        middle = len(batch) // 2
        if middle and sum(sizes.values()) > self._scale * MOST_NAME_BYTES:
            yield from self.of(_part(batch, 0, middle))
            yield from self.of(_part(batch, middle, len(batch)))
        else:
            arrays = [self._array(batch, name, sizes.get(name)) for name in self._columns.names]
            yield self._arrow.RecordBatch.from_arrays(arrays, schema=self.schema)

    def _room_for(self, items: memoryview) -> int:
        if self._dictionary is not None:
            return 0
        if self._longest <= SHORT_NAME:
            return int(self._longest * len(items))
        return int(formats.gathered_size(*self._names, items))

    def _array(self, batch: RuleBatch, column: str, name_bytes: int | None) -> Any:
        kind = self._types[column]
        if name_bytes is None:
            return self._wrapped(kind, len(batch), [self._figures(batch, column)])
        offsets, items = item_lists(batch, column)
        names = self._names_of(items, name_bytes) if self._dictionary is None else self._numbers_of(items)
        return names if column == ITEM else self._wrapped(kind, len(batch), [self._copy(offsets)], [names])

    def _names_of(self, items: memoryview, room: int) -> Any:
        sizes = 4 * (len(items) + 1), room + formats.slots_size(1)
        buffers = [self._arrow.allocate_buffer(size, self.pool) for size in sizes]
        if self._longest <= SHORT_NAME:
            formats.gather_words(self._slots, self._longest, items, *buffers)
        else:
            formats.gather_names(*self._names, self._slots, items, *buffers)
        names = self._wrapped(self._arrow.string(), len(items), buffers)
        return names if names.type == self._item_type else names.cast(self._item_type, memory_pool=self.pool)

    def _numbers_of(self, items: memoryview) -> Any:
        width = self._item_type.index_type.byte_width
        buffer = self._arrow.allocate_buffer(width * len(items), self.pool)
        formats.narrow(items, buffer, width)
        return self._arrow.DictionaryArray.from_buffers(
            self._item_type, len(items), [None, buffer], self._dictionary
        )

    def _figures(self, batch: RuleBatch, column: str) -> Any:
        if column not in self._columns.measures:
            return self._copy(numbers(batch, column))
        buffer = self._arrow.allocate_buffer(8 * len(batch), self.pool)
        batch.measure(column, buffer)
        return buffer

    def _copy(self, values: memoryview[Any]) -> Any:
        buffer = self._arrow.allocate_buffer(values.nbytes, self.pool)
        formats.narrow(values.cast("B").cast("I"), buffer, 4)
        return buffer

    def _wrapped(self, kind: Any, length: int, buffers: list[Any], children: list[Any] | None = None) -> Any:
        return self._arrow.Array.from_buffers(kind, length, [None, *buffers], children=children)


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

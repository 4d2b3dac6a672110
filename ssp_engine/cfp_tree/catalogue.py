"""The items of a store: their names, numbers and counts."""

from typing import Any

Item = str | int


def item_text(item: Any) -> str:
    """The name under which a store knows an item, so that 39 finds "39"."""
    return str(item).strip()


class ItemCatalogue:
    """The frequent items are in memory. The names of the others are read when asked for."""

    names: memoryview  # UTF-8, one after another by item number
    name_ends: memoryview  # "Q": where each name ends
    name_ranks: memoryview  # "I": each item's place in name order
    counts: memoryview  # "q", descending
    integers: bool  # the items were Python ints, and are given back as ints

    def __len__(self) -> int:
        return len(self.counts)

    def name_of(self, number: int) -> Item:
        raise NotImplementedError

    def number_of(self, item: Item) -> int | None:
        """None unless the item is frequent."""
        raise NotImplementedError

    def occurs(self, item: Item) -> bool:
        raise NotImplementedError

    def describe_unknown(self, item: Item) -> str | None:
        """For an item that never occurs, a sentence that says so and suggests near names."""
        raise NotImplementedError

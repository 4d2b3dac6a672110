"""What the readers hand to the search and to the store: rows of codes, and the items behind the codes."""

from array import array
from collections.abc import Callable, Iterator
from typing import Any

from ssp_engine.structs import Struct
from ssp_storage.blocks import Blocks

NAME_END = b"\xff"  # follows each name in a list of rare items, and is in no UTF-8 text


class FrequentItems(Struct):
    """The items that reach the threshold. An item's number is its place in these arrays.

    They are numbered by descending count, and among equal counts by descending name, so a number
    depends on neither the threshold nor the order of the input.
    """

    counts: array[int]  # "q"
    names: bytes | bytearray  # UTF-8, one after another
    name_ends: array[int]  # "Q": where each name ends
    name_ranks: array[int]  # "I": each item's place in name order, which is numeric if all items are integers
    integers: bool  # the items were Python ints, and are given back as ints

    def __len__(self) -> int:
        return len(self.counts)


class CodedInput(Struct):
    rows: Blocks  # packed rows (kernels/packed_rows.py) whose keys are codes; empty rows may be left out
    row_count: int  # at least the number of rows in `rows`
    key_count: int  # at least the number of keys in `rows`
    item_of_code: array[int]  # "I": each code's frequent item, or 0xFFFFFFFF
    frequent: FrequentItems
    rare_names: Callable[
        [], Iterator[bytes]
    ]  # the other items that occur, in pieces of whole NAME_END-ed names
    transactions: int  # the sum of the baskets' weights
    distinct_items: int
    highest_count: int  # of any item, frequent or not
    min_count: int
    summary: dict[str, Any]  # what was read, for the closing summary and the manifest
    edition: int = 0  # changes whenever the input is read afresh, which may order the blocks differently

"""Writes what follows the tree in the page file: its directory and the items' names."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.coded_input import CodedInput
from ssp_storage.pages import PageWriter


class Tree(NamedTuple):
    """A whole tree whose bytes are in the page file."""

    directory: array[int]  # "Q": the address and size of each extent, in the tree's order
    root_record_size: int
    root_descendants_size: int
    closed_itemsets: int  # entries that are neither slots nor unclosed


def write_sections(
    pages: PageWriter, tree: Tree, coded: CodedInput, max_len: int | None, *, maximal: bool = False
) -> Manifest:
    """Completes the page file, and returns the manifest that describes it."""
    frequent = coded.frequent
    contents: dict[str, Iterable[bytes | bytearray | array[int]]] = {
        "directory": [tree.directory],
        "item_counts": [frequent.counts],
        "name_ends": [frequent.name_ends],
        "name_ranks": [frequent.name_ranks],
        "names": [frequent.names],
        "rare_names": coded.rare_names(),
    }
    sections = {}
    for name, pieces in contents.items():
        address = pages.end
        sections[name] = [address, sum(pages.append(memoryview(piece).cast("B")).size for piece in pieces)]
    return Manifest(
        page_file=pages.path.name,
        pages=pages.seal(),
        sections=sections,
        root_record_size=tree.root_record_size,
        root_descendants_size=tree.root_descendants_size,
        transactions=coded.transactions,
        items=coded.distinct_items,
        frequent_items=len(frequent),
        integer_items=frequent.integers,
        highest_count=coded.highest_count,
        min_count=coded.min_count,
        max_len=max_len,
        closed_itemsets=str(tree.closed_itemsets),
        maximal=maximal,
        reading=coded.summary,
    )

"""The count of one itemset."""

from collections.abc import Iterable
from typing import NamedTuple

from ssp_engine.analysis.options import refuse_if_maximal
from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError


class Lookup(NamedTuple):
    count: int | None  # type: ignore[assignment]
    reason: str | None  # a sentence, if the count is None or 0


def count_of(tree: StoredTree, items: Iterable[Item]) -> int | None:
    """0 if an item never occurs. None below the mined threshold or past the mined length."""
    tree.file.check_open()
    refuse_if_maximal(tree.manifest, "the count of an itemset")
    numbers, others = tree.items.numbers_of(items)
    if others:
        return None if all(map(tree.items.occurs, others)) else 0
    if not numbers:
        raise UsageError("Give at least one item. The empty itemset is never counted.")
    max_len = tree.manifest.max_len
    return None if max_len and len(numbers) > max_len else tree.count(numbers) or None


def look_up(tree: StoredTree, items: Iterable[Item]) -> Lookup:
    """The count, and why there is none."""
    texts = list(dict.fromkeys(map(str, items)))
    count = count_of(tree, texts)
    if count:
        return Lookup(count, None)
    if count == 0:
        return Lookup(0, " ".join(filter(None, map(tree.items.describe_unknown, texts))))
    numbers, others = tree.items.numbers_of(texts)
    max_len = tree.manifest.max_len
    if max_len and len(numbers) > max_len and not others:
        return Lookup(
            None,
            f"The itemset is past the mined length of {max_len}. "
            f"To count it, mine again with --max-len {len(numbers)} or more.",
        )
    if tree.manifest.min_count == 1:
        return Lookup(
            None, "The itemset is below the mined threshold of 1 basket: no basket has all its items."
        )
    return Lookup(
        None,
        f"The itemset is below the mined threshold of {tree.manifest.min_count:,} baskets. "
        "To count it, mine again with a lower one.",
    )

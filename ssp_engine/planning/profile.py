"""What the baskets are like."""

from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import NamedTuple

from ssp_engine.coded_input import CodedInput

COMMONEST_ITEMS = 10


class Profile(NamedTuple):
    transactions: int  # the sum of the baskets' weights
    baskets: int
    items: int
    mean_length: float
    median_length: int | None  # None if it is past the lengths that the readers tell apart
    longest_basket: int
    long_baskets: int  # of more than `readers.summary.LONG_BASKET` items
    highest_count: int  # of any item
    commonest_items: list[tuple[str | int, int]]  # of those that reach the threshold, with their counts


def profile_of(coded: CodedInput) -> Profile:
    summary, items = coded.summary, coded.frequent
    at_most = list(accumulate(summary["baskets_by_length"]))
    median = bisect_left(at_most, summary["baskets"] / 2)
    names = [
        items.names[start:end].decode() for start, end in pairwise([0, *items.name_ends[:COMMONEST_ITEMS]])
    ]
    return Profile(
        coded.transactions,
        summary["baskets"],
        coded.distinct_items,
        summary["item_occurrences"] / summary["baskets"],
        median if median < len(at_most) else None,
        summary["longest_basket"],
        summary["long_baskets"],
        coded.highest_count,
        [(int(name) if items.integers else name, items.counts[item]) for item, name in enumerate(names)],
    )

import math

import pytest
from answers import itemsets, open_store, random_case, spelled, worded

from oracle import TALK
from ssp_engine.analysis.itemsets import count_itemsets, tally_itemsets
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.errors import UsageError

KINDS = ["closed", "all", "maximal"]


def random_filters(case):
    filters = {
        "contains": case.some_names(2),
        "within": case.some_names(9),
        "excludes": case.some_names(2),
        "min_len": case.rng.randint(1, 4),
        "max_len": case.rng.randint(1, 5),
    }
    return {name: value for name, value in filters.items() if case.rng.random() < 0.35}


def passes(items, contains=(), within=None, excludes=(), min_len=1, max_len=math.inf):
    return (
        set(contains) <= set(items) <= set(within or items) - set(excludes)
        and min_len <= len(items) <= max_len
    )


@pytest.mark.parametrize("kind", KINDS)
def test_listings_agree_with_brute_force_and_options_only_filter(tmp_path, seeds, kind):
    for seed in seeds:
        case = random_case(seed)
        tree = case.open(tmp_path)
        threshold = case.min_count + case.rng.choice([0, 0, 1, 3])
        listed = itemsets(tree, kind=kind, min_count=threshold)
        assert sorted(listed) == sorted(
            (tuple(sorted(i)), n) for i, n in case.expected(kind, threshold).items()
        ), seed
        for _ in range(3):
            filters = random_filters(case)
            options = {"kind": kind, "min_count": threshold, **filters}
            expected = [row for row in listed if passes(row[0], **filters)]
            assert itemsets(tree, **options) == expected, (seed, options)
            assert count_itemsets(tree, ItemsetOptions(**options)) == len(expected)
            assert tally_itemsets(tree, ItemsetOptions(**options)).items == sum(len(i) for i, _ in expected)
            top = case.rng.randint(1, 12)
            assert itemsets(tree, **options, top=top) == sorted(expected, key=lambda row: -row[1])[:top]
            assert count_itemsets(tree, ItemsetOptions(**options, top=top)) == min(top, len(expected))


@pytest.mark.parametrize("kind", KINDS)
def test_a_higher_threshold_lists_what_mining_at_it_would_in_the_same_order(tmp_path, kind):
    for seed in range(30):
        low = random_case(seed)
        high = low._replace(min_count=2 * low.min_count + 1)
        assert itemsets(low.open(tmp_path), kind=kind, min_count=high.min_count) == itemsets(
            high.open(tmp_path), kind=kind
        )


def test_the_talks_example_gives_the_talks_answers(tmp_path):
    tree = open_store(tmp_path, TALK, 3)
    assert [len(itemsets(tree, kind=kind)) for kind in ("all", "closed", "maximal")] == [21, 9, 4]
    assert worded(itemsets(tree, min_support="50%")) == {"p": 4, "f": 5, "af": 4, "am": 5, "a": 6}
    assert worded(itemsets(tree, contains=["f", "p"])) == {"fp": 3}
    assert itemsets(tree, contains=["f", "p"], min_support="50%") == []


@pytest.mark.parametrize(
    ("baskets", "min_count", "max_len", "kind", "expected"),
    [
        ("ab*2 a", 1, None, "closed", {"a": 3, "ab": 2}),
        ("abc*2 d", 2, 2, "closed", {"ab": 2, "ac": 2, "bc": 2}),
        ("abc*2 bc*2 cd*2", 2, None, "maximal", {"abc": 2, "cd": 2}),
        ("ab*2 b c", 2, None, "maximal", {"ab": 2}),
        ("aab a c", 1, None, "all", {"a": 2, "b": 1, "ab": 1, "c": 1}),
        ("a*3 b*2 c*2", 5, None, "all", {}),
    ],
)
def test_cases_that_other_miners_got_wrong(tmp_path, baskets, min_count, max_len, kind, expected):
    assert worded(itemsets(open_store(tmp_path, spelled(baskets), min_count, max_len), kind=kind)) == expected


def test_a_listing_has_no_length_cap_and_spans_batches(tmp_path):
    tree = open_store(tmp_path, spelled("abcdefghijklmno*2"), 2)
    listed = itemsets(tree, kind="all")
    assert len(listed) == len(set(listed)) == 2**15 - 1
    assert itemsets(tree, kind="all", top=20_000) == listed[:20_000]


@pytest.mark.parametrize("size", [30, 200])
def test_all_subsets_of_a_long_basket_are_counted_without_listing(tmp_path, size):
    tree = open_store(tmp_path, [range(size)], 1)
    assert itemsets(tree) == itemsets(tree, kind="maximal") == [(tuple(range(size)), 1)]
    assert count_itemsets(tree, ItemsetOptions(kind="all")) == 2**size - 1
    assert count_itemsets(tree, ItemsetOptions(kind="all", min_len=9, max_len=9)) == math.comb(size, 9)
    assert len(itemsets(tree, kind="all", top=5)) == 5


def test_items_that_are_not_frequent_match_nothing_and_ban_nothing(tmp_path):
    tree = open_store(tmp_path, TALK, 3)
    assert itemsets(tree, contains=["a", "h"]) == itemsets(tree, within=["nothing"]) == []
    assert itemsets(tree, excludes=["h", "nothing"]) == itemsets(tree)


def test_a_threshold_below_the_mined_one_says_to_mine_again(tmp_path):
    with pytest.raises(UsageError, match="mine again with --min-count 2"):
        itemsets(open_store(tmp_path, TALK, 3), min_support=0.2)

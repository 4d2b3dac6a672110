import itertools

import pytest
from answers import open_store, random_case, spelled

from oracle import TALK
from ssp_engine.analysis.lookup import count_of, look_up
from ssp_engine.errors import UsageError


def test_every_itemset_has_its_count_or_none(tmp_path, seeds):
    for seed in seeds:
        case = random_case(seed)
        tree, expected = case.open(tmp_path), case.expected("all")
        for size in range(1, len(case.names) + 1):
            for items in itertools.combinations(case.names, size):
                assert count_of(tree, items) == expected.get(frozenset(items)), (seed, items)


def test_an_item_in_every_basket_is_not_lost(tmp_path):
    tree = open_store(tmp_path, spelled("ab*2 a"), 1)
    assert [count_of(tree, items) for items in ("a", "b", "ab", "aab")] == [3, 2, 2, 2]


def test_a_missing_count_comes_with_its_reason(tmp_path):
    tree = open_store(tmp_path, TALK, 3, max_len=2)
    assert look_up(tree, "am") == (5, None)
    for items, count, reason in [
        ("cd", None, "below the mined threshold of 3"),
        ("h", None, "below the mined threshold of 3"),
        ("amp", None, "past the mined length of 2"),
        ("hz", 0, "no such item as 'z'"),
    ]:
        assert look_up(tree, items).count == count
        assert reason in look_up(tree, items).reason


def test_a_misspelt_item_gets_near_names(tmp_path):
    tree = open_store(tmp_path, [["Whole Milk", "bread"], ["Whole Milk", "yoghurt"]], 2)
    assert look_up(tree, ["whole milk"]).reason.endswith("Did you mean 'Whole Milk'?")
    assert look_up(tree, ["yogurt"]).reason.endswith("Did you mean 'yoghurt'?")
    assert look_up(tree, ["\x1b[2J"]).reason == r"There is no such item as '\x1b[2J'."


def test_an_item_is_found_by_its_text(tmp_path):
    tree = open_store(tmp_path, [["39", "007", "caf\u00e9"], ["39"]], 1)
    asked = [39, " 39 ", "007", 7, "cafe\u0301", "\udcff", ""]
    assert [count_of(tree, [item]) for item in asked] == [2, 2, 1, 0, 1, 0, 0]


def test_rare_names_are_found_across_pages(tmp_path):
    names = [f"item number {number}" for number in range(3000)]
    tree = open_store(tmp_path, [["x", name] for name in names], 2)
    assert {count_of(tree, [name]) for name in names} == {None}
    assert count_of(tree, ["item number"]) == 0


def test_the_empty_itemset_is_refused(tmp_path):
    with pytest.raises(UsageError, match="at least one item"):
        count_of(open_store(tmp_path, TALK, 3), [])

"""A store that was mined with `maximal` lists its itemsets, and says what it cannot tell."""

import pytest

import ssp_engine as ssp
from oracle import TALK, brute_force, random_baskets


def listed(results):
    return sorted((row.items, row.count) for row in results)


@pytest.mark.parametrize("max_len", [None, 3])
def test_it_lists_what_a_closed_store_lists_as_maximal(max_len):
    for seed in range(15):
        baskets, min_count = random_baskets(seed), 1 + seed % 4
        expected = brute_force(baskets, min_count, "maximal", max_len)
        some = baskets[0][:1]
        with (
            ssp.mine(baskets, min_count=min_count, max_len=max_len, maximal=True) as store,
            ssp.mine(baskets, min_count=min_count, max_len=max_len) as closed,
        ):
            assert {frozenset(row.items): row.count for row in store.itemsets()} == expected
            assert store.itemsets().count() == store.verify().closed_itemsets == len(expected)
            for filters in {"contains": some}, {"excludes": some}, {"min_len": 3}, {"max_len": 2}:
                assert listed(store.itemsets(**filters)) == listed(closed.itemsets("maximal", **filters))
                assert store.itemsets(**filters).count() == closed.itemsets("maximal", **filters).count()
            assert [row.count for row in store.itemsets(top=3)] == sorted(expected.values())[::-1][:3]


@pytest.mark.parametrize(
    "ask",
    [
        lambda store: store.itemsets("closed"),
        lambda store: store.itemsets("all"),
        lambda store: store.itemsets(min_count=4),
        lambda store: store.count("a"),
        lambda store: store.rules(),
        lambda store: store.recommend("a"),
    ],
)
def test_any_other_question_is_told_to_mine_again(ask):
    with (
        ssp.mine(TALK, min_count=3, maximal=True) as store,
        pytest.raises(ssp.UsageError, match="Mine again without --maximal"),
    ):
        ask(store)

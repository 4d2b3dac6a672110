"""What a report holds is right, and what it leaves out it says."""

import re
import shlex
from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
from report_pages import SHOP, figures_of, forget_records, rules_of, words_of

import ssp_engine as ssp
from oracle import brute_force, random_baskets
from ssp_engine.cli import main
from ssp_engine.report import census, rule_choice


def cells_of(figures):
    return {
        (band["count"], int(length)): itemsets
        for band in figures["bands"]
        for length, itemsets in band["lengths"].items()
    }


def expected_cells(figures, itemsets):
    borders = [band["count"] for band in figures["bands"]]
    return Counter(
        (max(border for border in borders if border <= count), len(items))
        for items, count in itemsets.items()
        if count >= borders[0]
    )


def expected_rules(frequent, baskets):
    def confidence(given, then):
        return Fraction(frequent[frozenset(given) | {then}], frequent[frozenset(given)])

    return {
        (given, then): (count, frequent[given])
        for items, count in frequent.items()
        for then in items
        if (given := items - {then})
        and confidence(given, then) >= max(Fraction(1, 10), Fraction(frequent[frozenset([then])], baskets))
        and all(
            confidence(part, then) < confidence(given, then)
            for size in range(1, len(given))
            for part in combinations(given, size)
        )
    }


@pytest.mark.parametrize(
    ("seed", "max_len", "maximal"),
    [(1, None, False), (2, None, False), (3, 2, False), (4, 3, False), (5, None, True), (6, 3, True)],
)
def test_a_small_stores_figures_are_those_of_brute_force(mined, seed, max_len, maximal):
    baskets = random_baskets(seed, baskets=120)
    report = mined(baskets, min_count=2, max_len=max_len, maximal=maximal).report()
    figures = figures_of(report)

    stored = brute_force(baskets, 2, "maximal" if maximal else "closed", max_len)
    assert cells_of(figures) == expected_cells(figures, stored)
    assert sum(cells_of(figures).values()) == len(stored)
    listed = {frozenset(map(figures["names"].get, items)): count for count, _, items in figures["itemsets"]}
    assert listed == {items: count for items, count in stored.items() if len(items) > 1}
    lengths = Counter(len(set(basket)) for basket in baskets)
    assert figures["basketLengths"] == [lengths[length] for length in range(max(lengths) + 1)]
    frequent = brute_force(baskets, 2, "all", max_len)
    assert rules_of(report) == ({} if maximal else expected_rules(frequent, len(baskets)))


def test_of_too_many_rules_it_keeps_the_best_and_a_sample(shop, monkeypatch):
    every = list(shop.rules(min_confidence=0.1, min_lift="100%", non_redundant=True))
    monkeypatch.setattr(rule_choice, "MOST_SAMPLED", 100)
    monkeypatch.setattr(rule_choice, "BEST_KEPT", 10)
    report = shop.report()

    kept = rules_of(report)
    assert 50 <= len(kept) <= 130 < len(every)
    for measure in "lift", "confidence", "support":
        values = {(frozenset(rule.antecedents), *rule.consequents): getattr(rule, measure) for rule in every}
        assert sorted(values[rule] for rule in kept)[-10:] == sorted(values.values())[-10:]
    assert f"{len(every) - len(kept):,} of the {len(every):,} rules that remain" in words_of(report)


def test_of_too_many_itemsets_it_takes_common_ones_and_gives_the_command(shop, monkeypatch, capsys):
    monkeypatch.setattr(rule_choice, "MOST_ITEMSETS", 100)
    report = shop.report()

    least = int(re.search(r"rules of at most 4 items that hold in (\d+) baskets", words_of(report))[1])
    assert shop.itemsets("all", min_count=least, min_len=2, max_len=4).count() <= 100
    assert shop.itemsets("all", min_count=int(least / 1.2), min_len=2, max_len=4).count() > 100
    monkeypatch.chdir(shop.path.parent)
    assert main([*shlex.split(re.search(r"^ssp (rules .*)", report.html, re.MULTILINE)[1]), "--count"]) == 0
    assert int(capsys.readouterr().out) == len(rules_of(report)) > 0


def test_a_huge_store_is_counted_from_the_top_down(shop, monkeypatch):
    monkeypatch.setattr(census, "WHOLE_TREE_BYTES", 0)
    monkeypatch.setattr(census, "MOST_COUNTED", 200)
    monkeypatch.setattr(census, "MOST_LISTED", 30)
    report = shop.report()

    figures = figures_of(report)
    stored = {itemset.items: itemset.count for itemset in shop.itemsets()}
    assert cells_of(figures) == expected_cells(figures, stored)
    counted = sum(cells_of(figures).values())
    assert 0 < counted < 200
    assert f"The sizes of {len(stored) - counted:,} itemsets" in words_of(report)
    commonest = [itemset.count for itemset in shop.itemsets(min_len=2, top=30)]
    assert [count for count, *_ in figures["itemsets"]] == commonest


@pytest.mark.parametrize(
    ("items", "rules", "words"), [(100, 9900, "rules of at most 3 items"), (1000, 0, "even their pairs")]
)
def test_one_long_basket_does_not_explode(mined, items, rules, words):
    report = mined([range(items)], min_count=1).report()
    assert len(rules_of(report)) == rules
    assert words in words_of(report)
    assert [(count, size, len(shown)) for count, size, shown in figures_of(report)["itemsets"]] == [
        (1, items, 20)
    ]


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        (SHOP, {"min_count": 900}, "The commonest reaches 429 (42.9%)"),
        ([[], []], {"min_count": 1}, "The baskets hold no items"),
        (SHOP, {"min_count": 200}, "No rule holds in 200 baskets"),
        (SHOP, {"min_count": 5, "max_len": 1}, "holds only single items"),
        (SHOP, {"min_count": 5, "maximal": True}, "holds only maximal itemsets"),
    ],
)
def test_a_store_without_rules_says_why(mined, source, settings, words):
    report = mined(source, **settings).report()
    assert words in words_of(report)
    assert not rules_of(report)


def test_a_store_without_the_records_says_so(mined):
    folder = mined(min_count=20).path
    forget_records(folder)
    with ssp.open(folder) as store:
        words = words_of(store.report())
    assert "no record of its memory over time" in words
    assert "no record of its baskets' sizes" in words


def test_the_page_names_the_input_but_not_its_folder(shop):
    report = shop.report()
    assert "corner-shop.csv" in words_of(report)
    assert str(SHOP.parent) not in report.html
    assert str(shop.path.parent) not in report.html

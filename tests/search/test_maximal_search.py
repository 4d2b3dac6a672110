"""The maximal search finds what brute force does, in one order, however it is made to run."""

import itertools
import random

import pytest
from search_harness import REPRESENTATIONS, search, shrink
from test_tree_bytes import WAYS, small_case, wide_case

from oracle import TALK, brute_force, coded_input, random_baskets
from ssp_engine.search import loading, miner


def numbers_in(record):
    number = shift = 0
    for byte in record:
        number |= (byte & 127) << shift
        shift = shift + 7 if byte > 127 else 0
        if not shift:
            yield number
            number = 0


def itemsets_of(descendants, record, min_count, path=()):
    """Each entry that is no slot, in tree order: its items, its count, and whether it is a leaf."""
    stream = iter(record)
    numbers, count, start = numbers_in(stream), min_count, 0
    for head in numbers:
        count += next(numbers)
        details = next(numbers) if head & 3 >= 2 else head & 3
        if head & 3 == 2:
            continue
        items = (*path, head >> 2, *itertools.islice(numbers, details >> 2))
        yield frozenset(items), count, not details & 1
        if details & 1:
            size, below = next(numbers), next(numbers)
            if size + below >= 256:
                bytes(itertools.islice(stream, next(numbers)))
            child = descendants[start : start + below + size]
            yield from itemsets_of(child[:below], child[below:], min_count, items)
            start += below + size


def leaves_of(coded, **options):
    descendants, record, tallied = search(coded, **options).tree
    entries = itemsets_of(descendants, record, coded.min_count)
    return [(items, count) for items, count, is_leaf in entries if is_leaf], tallied


def assert_finds_the_maximal_itemsets(coded, **options):
    """Those are the closed itemsets that no other contains, which the closed search is trusted for."""
    if not hasattr(coded, "maximal"):
        leaves, _ = leaves_of(coded)
        coded.maximal = [leaf for leaf in leaves if not any(leaf[0] < other for other, _ in leaves)]
    assert leaves_of(coded, maximal=True, **options) == (coded.maximal, len(coded.maximal))


def small_cases(seeds):
    return [small_case(seed)[0] for seed in seeds]


def test_the_talks_example_has_four_maximal_itemsets():
    assert search(coded_input(TALK, 3), maximal=True).tree[2] == 4


@pytest.mark.parametrize("seed", range(30))
def test_lengths_and_counts_are_those_of_brute_force(seed):
    baskets, min_count = random_baskets(seed), 1 + seed % 4
    found, _ = leaves_of(coded_input(baskets, min_count), maximal=True)
    expected = brute_force(baskets, min_count, "maximal").items()
    assert sorted((len(i), count) for i, count in found) == sorted((len(i), count) for i, count in expected)


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_each_representation(representation, monkeypatch):
    monkeypatch.setattr(loading, "REPRESENTATION", REPRESENTATIONS[representation])
    for coded in [*small_cases(range(40)), *map(wide_case, range(4))]:
        assert_finds_the_maximal_itemsets(coded)


@pytest.mark.parametrize("representation", ["array", "bitmaps", "bit rows", "buckets"])
def test_each_look_ahead_interpreted(representation, monkeypatch, interpreted):
    monkeypatch.setattr(loading, "REPRESENTATION", REPRESENTATIONS[representation])
    for coded in small_cases(range(6)):
        assert_finds_the_maximal_itemsets(coded)


@pytest.mark.parametrize(("strategy", "routing"), WAYS[2:])
def test_each_way_out_of_core(strategy, routing, monkeypatch):
    shrink(monkeypatch, partition=400, batch=600, pairs=300, queues=8)
    for coded in small_cases(range(20)):
        assert_finds_the_maximal_itemsets(coded, strategy=strategy, routing=routing)
    shrink(monkeypatch, partition=8000, batch=9000, pairs=10**6)
    assert_finds_the_maximal_itemsets(wide_case(2), strategy=strategy, routing=routing)


@pytest.mark.parametrize("arena", [600, 3000, 10**6])
def test_tasks_split_at_every_step_in_small_arenas(arena, monkeypatch):
    shrink(monkeypatch, arena=arena)
    for name, value in {"EFFORT": 1, "COMMIT_SECONDS": -1, "RECORDS_BYTES": 0, "FIRST_ARENA": 100}.items():
        monkeypatch.setattr(miner, name, value)
    for coded in small_cases(range(20)):
        assert_finds_the_maximal_itemsets(coded, threads=4)


@pytest.mark.unforced
@pytest.mark.parametrize("items", [40, 300])
@pytest.mark.parametrize("copies", [2, 2000])
def test_look_ahead_skips_closed_itemsets_beyond_counting(items, copies):
    """Each basket lacks one item, or none, so all 2**items subsets are closed."""
    whole = list(range(items))
    baskets = [whole] * copies + [whole[:gap] + whole[gap + 1 :] for gap in whole]
    random.Random(0).shuffle(baskets)
    assert leaves_of(coded_input(baskets, copies), maximal=True) == ([(frozenset(whole), copies)], 1)

"""The tree's bytes equal the plain reference's, however the search is made to run."""

import functools
import random

import pytest
from search_harness import REPRESENTATIONS, assert_matches_reference, search, shrink

from oracle import TALK, brute_force, coded_input, random_baskets
from ssp_engine import kernels
from ssp_engine.search import loading, miner

WAYS = [
    (strategy, routing)
    for strategy in ["naive", "static", "dynamic"]
    for routing in ["push-right", "deliver"]
]


@functools.cache
def small_case(seed):
    rng = random.Random(seed)
    baskets = random_baskets(seed, items=11)
    weights = [rng.choice([1, 2, 70, 3 * 10**9]) for _ in baskets] if seed % 5 == 4 else None
    return coded_input(baskets, rng.choice([1, 2, 3, 5]), weights), rng.choice([None, None, None, 1, 2, 3, 5])


@functools.cache
def wide_case(seed, items=150, baskets=30):
    """More columns than a word has bits, in overlapping groups."""
    rng = random.Random(seed)
    groups = [rng.sample(range(items), rng.randint(2, items * 2 // 3)) for _ in range(4)]
    rows = [
        {item for group in rng.sample(groups, 2) for item in group} | {rng.randrange(items)}
        for _ in range(baskets)
    ]
    return coded_input([sorted(row) for row in rows], rng.choice([1, 2, 8]))


def test_forced_spilling_really_spills(forced_spilling):
    assert (search(coded_input(TALK, 3)).spilled > 0) == forced_spilling.on


def test_the_talks_example_has_nine_closed_itemsets():
    assert search(coded_input(TALK, 3)).tree[2] == 9


@pytest.mark.parametrize("seed", range(30))
def test_closed_entries_are_as_many_as_brute_force_finds(seed):
    baskets = random_baskets(seed)
    assert search(coded_input(baskets, 1 + seed % 3)).tree[2] == len(brute_force(baskets, 1 + seed % 3))


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_each_representation(representation, monkeypatch):
    monkeypatch.setattr(loading, "REPRESENTATION", REPRESENTATIONS[representation])
    for coded, max_len in map(small_case, range(60)):
        assert_matches_reference(coded, max_len=max_len)
    for seed in range(4):
        assert_matches_reference(wide_case(seed))


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_each_representation_interpreted(representation, monkeypatch, interpreted):
    monkeypatch.setattr(loading, "REPRESENTATION", REPRESENTATIONS[representation])
    for coded, max_len in map(small_case, range(10)):
        assert_matches_reference(coded, max_len=max_len)
    assert_matches_reference(wide_case(1, items=80, baskets=14))


@pytest.mark.parametrize(("strategy", "routing"), WAYS)
@pytest.mark.parametrize("partition", [400, 2000])
def test_each_way_out_of_core(strategy, routing, partition, monkeypatch):
    shrink(monkeypatch, partition=partition, batch=600, pairs=300, queues=8)
    for coded, max_len in map(small_case, range(20)):
        assert_matches_reference(coded, max_len=max_len, strategy=strategy, routing=routing)
    shrink(monkeypatch, partition=20 * partition, batch=9000, pairs=10**6)
    assert_matches_reference(wide_case(2), strategy=strategy, routing=routing)


@pytest.mark.parametrize(("strategy", "routing"), WAYS[2:])
def test_out_of_core_interpreted(strategy, routing, monkeypatch, interpreted):
    shrink(monkeypatch, partition=900, batch=600, pairs=4000, queues=8)
    for coded, max_len in map(small_case, range(3, 7)):
        assert_matches_reference(coded, max_len=max_len, strategy=strategy, routing=routing)
    shrink(monkeypatch, partition=4000, batch=2000, pairs=10**6)
    assert_matches_reference(wide_case(1, items=100, baskets=10), strategy=strategy, routing=routing)


@pytest.mark.parametrize("partition", [200, 700])
@pytest.mark.parametrize("how", ["compiled", "interpreted"])
def test_bit_rows_that_fit_only_once_merged_or_not_at_all(partition, how, monkeypatch, request):
    if how == "interpreted":
        request.getfixturevalue(how)
    shrink(monkeypatch, partition=partition, batch=600)
    for coded, max_len in map(small_case, range(30 if how == "compiled" else 6)):
        assert_matches_reference(coded, max_len=max_len)


@pytest.mark.parametrize("arena", [0, 600, 3000, 20000])
def test_an_arena_too_small_for_the_descendants(arena, monkeypatch):
    shrink(monkeypatch, arena=arena)
    monkeypatch.setattr(miner, "FIRST_ARENA", 100)
    for coded, max_len in map(small_case, range(12)):
        assert_matches_reference(coded, max_len=max_len)
    assert_matches_reference(wide_case(3))


@pytest.mark.parametrize("threads", [1, 4])
def test_tasks_split_at_every_step(threads, monkeypatch):
    for name, value in {"EFFORT": 1, "COMMIT_SECONDS": -1, "RECORDS_BYTES": 0, "OUTPUT_BYTES": 0}.items():
        monkeypatch.setattr(miner, name, value)
    for coded, max_len in map(small_case, range(30)):
        assert_matches_reference(coded, max_len=max_len, threads=threads)


def test_tiny_record_and_output_buffers(monkeypatch):
    monkeypatch.setattr(miner, "RECORDS_BYTES", 0)
    monkeypatch.setattr(miner, "OUTPUT_BYTES", 0)
    rng = random.Random(1)
    assert_matches_reference(coded_input([rng.sample(range(60), 12) for _ in range(150)], 2))


@pytest.mark.parametrize("build", kernels.usable_builds("search"))
def test_each_build_that_this_processor_runs(build, monkeypatch):
    monkeypatch.setattr(kernels, "load", lambda _: pytest.importorskip(build))
    for coded, max_len in map(small_case, range(15)):
        assert_matches_reference(coded, max_len=max_len)
    assert_matches_reference(wide_case(0), routing="deliver")


@pytest.mark.parametrize("routing", ["auto", "push-right"])
def test_more_than_65535_frequent_items(routing, monkeypatch):
    """Pairs {2i, 2i + 1} twice each, and each even item once more."""
    pairs = 33_000
    coded = coded_input([[2 * i, 2 * i + 1] for i in range(pairs)] * 2 + [[2 * i] for i in range(pairs)], 2)
    whole = search(coded).tree
    assert whole[2] == 2 * pairs
    shrink(monkeypatch, partition=1_500_000)
    assert search(coded, routing=routing).tree == whole


@pytest.mark.unforced
def test_rows_too_long_for_a_short_header(monkeypatch):
    """The closed itemsets are the 16,400 items together, and each of the two others alone."""
    coded = coded_input([[*range(16_400), -1], [*range(16_400), -2], [-1, -2], [-1], [-2]], 2)
    shrink(monkeypatch, partition=300_000)
    assert search(coded, routing="push-right").tree[2] == 3


@pytest.mark.parametrize("how", ["compiled", "interpreted"])
def test_the_last_two_levels_come_from_tiles_of_pair_counts(how, monkeypatch, request):
    if how == "interpreted":
        request.getfixturevalue(how)
    shrink(monkeypatch, partition=400, batch=600, pairs=100, queues=8)
    for coded, _ in map(small_case, range(40 if how == "compiled" else 5)):
        assert assert_matches_reference(coded, max_len=2, routing="deliver").routing == "none"
        assert_matches_reference(coded, max_len=3, routing="deliver")

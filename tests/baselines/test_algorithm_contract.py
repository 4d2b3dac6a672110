"""What holds for every algorithm, SSP included: the tree's bytes are those of the reference."""

import random

import pytest
from baseline_harness import BASELINES, as_if_large, mine, tree_in

import ssp_engine
from oracle import TALK, coded_input, random_baskets, reference_tree
from ssp_engine.baselines import apriori, sampling
from ssp_engine.cfp_tree.manifest import Manifest

every_algorithm = pytest.mark.parametrize("algorithm", ["ssp", *BASELINES])
every_baseline = pytest.mark.parametrize("algorithm", BASELINES)


def random_case(seed, items=10):
    rng = random.Random(seed)
    baskets = random_baskets(seed, items)
    weights = rng.choice([None, None, [rng.choice([1, 2, 5, 3 * 10**9]) for _ in baskets]])
    min_count = rng.randint(1, 6) * (10**9 if weights and rng.random() < 0.5 else 1)
    return coded_input(baskets, min_count, weights), rng.choice([None, None, None, 1, 2, 3, 4])


def check_random_cases(algorithm, seeds, items=10):
    for seed in seeds:
        coded, max_len = random_case(seed, items)
        assert mine(coded, algorithm, max_len).tree == reference_tree(coded, max_len), seed


@every_baseline
def test_random_data_gives_the_reference_tree(algorithm):
    check_random_cases(algorithm, range(50))


@every_baseline
@pytest.mark.parametrize("kept", [True, False])
def test_batches_partitions_and_samples_change_nothing(algorithm, kept, monkeypatch):
    as_if_large(monkeypatch, parts=2 + kept, kept=kept)
    check_random_cases(algorithm, range(100 + 25 * kept, 125 + 25 * kept))


@every_baseline
def test_the_kernels_keep_within_their_buffers(algorithm, interpreted, monkeypatch):
    check_random_cases(algorithm, range(200, 204), items=7)
    as_if_large(monkeypatch)
    check_random_cases(algorithm, range(204, 208), items=7)


def test_triples_count_as_the_matrix_does(monkeypatch):
    monkeypatch.setattr(apriori, "TRIPLE_BYTES", 0)
    check_random_cases("apriori", range(300, 330))


@pytest.mark.parametrize("lowering", [-3, 0, 5])
def test_sampling_is_exact_however_much_the_sample_misses(lowering, monkeypatch):
    as_if_large(monkeypatch, parts=4)
    monkeypatch.setattr(sampling, "LOWERING", lowering)
    check_random_cases("sampling", range(400, 425))


@every_algorithm
@pytest.mark.parametrize(
    ("baskets", "min_count"),
    [
        (TALK, 3),
        (TALK, 100),
        (TALK, 2**70),
        ([["a"]], 1),
        ([[], ["a"], []], 1),
        ([list(range(200))] * 2 + [list(range(0, 200, 2))], 1),
    ],
    ids=["the talk", "nothing frequent", "a count past 64 bits", "one item", "empty baskets", "long baskets"],
)
def test_edge_cases_give_the_reference_tree(algorithm, baskets, min_count):
    coded = coded_input(baskets, min_count)
    assert mine(coded, algorithm).tree == reference_tree(coded)


SHARED = {
    "chess": 2300,
    "connect": 60000,
    "mushroom": 2000,
    "retail": 100,
    "T10I4D100K": 400,
    "BMS-WebView-1": 60,
}


@pytest.mark.unforced
@pytest.mark.parametrize(("name", "min_count"), SHARED.items())
def test_public_data_gives_the_tree_of_ssp(name, min_count, shared_data, tmp_path, monkeypatch):
    def tree_by(algorithm, folder):
        source = shared_data / "fimi" / f"{name}.dat.gz"
        ssp_engine.mine(source, tmp_path / folder, min_count=min_count, algorithm=algorithm).close()
        return tree_in(tmp_path / folder, Manifest.read(tmp_path / folder))

    expected = tree_by("ssp", "ssp")
    for algorithm in BASELINES:
        assert tree_by(algorithm, algorithm) == expected, algorithm
    if name in ("retail", "T10I4D100K"):  # a half of the others has far more frequent itemsets
        as_if_large(monkeypatch, parts=2)
        assert tree_by("sampling", "sample") == expected
        assert tree_by("partition", "halves") == expected

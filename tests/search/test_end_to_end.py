"""From a file to listed itemsets: brute force's answers, in one order however the run is made."""

import random

import pytest
from search_harness import REPRESENTATIONS, shrink

import ssp_engine as ssp
from oracle import brute_force, random_baskets
from ssp_engine.search import loading

KINDS = ["closed", "all", "maximal"]


def listings(baskets, folder, **options):
    path = folder / "baskets.txt"
    path.write_text("".join(" ".join(basket) + "\n" for basket in baskets))
    with ssp.mine(path, layout="baskets", header=False, **options) as store:
        return {kind: [(row.items, row.count) for row in store.itemsets(kind)] for kind in KINDS}


def check(seed, representation, folder, monkeypatch):
    rng, baskets = random.Random(seed), random_baskets(seed, items=8)
    settings = {"min_count": rng.choice([1, 2, 3]), "max_len": rng.choice([None, None, 2, 3])}
    plain = listings(baskets, folder, threads=1, **settings)
    for kind, rows in plain.items():
        expected = brute_force(baskets, settings["min_count"], kind, settings["max_len"])
        assert {frozenset(items): count for items, count in rows} == expected
        assert len(rows) == len(expected)

    shuffled = [rng.sample(basket, len(basket)) for basket in rng.sample(baskets, len(baskets))]
    with monkeypatch.context() as patch:
        patch.setattr(loading, "REPRESENTATION", REPRESENTATIONS[representation])
        shrink(patch, partition=rng.choice([600, 10**6]))
        strategy = rng.choice(["naive", "static", "dynamic"])
        assert listings(shuffled, folder, threads=3, strategy=strategy, memory="80MiB", **settings) == plain


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_every_kind_in_one_order(representation, tmp_path, monkeypatch):
    for seed in range(8):
        check(seed, representation, tmp_path, monkeypatch)


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_every_kind_with_all_kernels_interpreted(representation, tmp_path, monkeypatch, interpreted):
    check(len(representation), representation, tmp_path, monkeypatch)

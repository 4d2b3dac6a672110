"""However the search is shared out, the store has the bytes of a local run."""

import random

import pytest
from cluster_harness import changed, content_of, mined, run_of, tasks_of

import ssp_engine
from oracle import brute_force, random_baskets
from ssp_engine.cluster import pairs, routing

# Every task hands in at its first commit, which comes after a few entries.
BRIEF_STINTS = {
    "cluster.miner:STINT_SECONDS": 0,
    "cluster.miner:WORK_PER_WAIT": 0,
    "search.miner:COMMIT_SECONDS": 0,
}


def saved(folder, baskets):
    path = folder / "baskets.dat"
    path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets))
    return path


def sparse(folder):
    rng = random.Random(1)
    patterns = [rng.sample(range(300), 6) for _ in range(60)]
    return saved(
        folder, [rng.choice(patterns)[: rng.randint(2, 6)] + rng.sample(range(300), 2) for _ in range(3000)]
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_closed_itemsets_are_those_of_brute_force(client, tmp_path, seed):
    baskets, min_count = random_baskets(seed), 1 + seed % 3
    options = {"layout": "baskets", "header": False, "routing": ["auto", "deliver"][seed % 2]}
    with ssp_engine.mine(saved(tmp_path, baskets), min_count=min_count, client=client, **options) as store:
        found = {frozenset(each.items): each.count for each in store.itemsets()}
    assert found == brute_force(baskets, min_count)


@pytest.mark.parametrize("routing_asked", ["deliver", "push-right"])
@pytest.mark.parametrize("options", [{}, {"max_len": 2}, {"max_len": 3}, {"maximal": True}], ids=str)
def test_each_routing_serves_each_kind_of_result(agree, tmp_path, monkeypatch, routing_asked, options):
    monkeypatch.setattr(routing, "CACHED_LOAD", 0)
    store = agree(sparse(tmp_path), min_count=3, routing=routing_asked, **options)
    assert run_of(store)["routing"] == {"deliver": "deliver", "push-right": "copy"}[routing_asked]


@pytest.mark.parametrize("options", [{"min_count": 3, "max_len": 1}, {"min_count": 3000}], ids=str)
def test_no_row_moves_if_no_pair_is_wanted(agree, tmp_path, options):
    assert "route_rows" not in tasks_of(agree(sparse(tmp_path), **options))


def test_delivery_lets_the_miners_read_less_than_the_coded_rows(client, log, tmp_path):
    store = tmp_path / "s.ssp"
    mined(log.path, store, min_count=1500, client=client)
    steps = run_of(store)["cluster"]["steps"]
    assert steps["mine_share"]["read_bytes"] < steps["read_split"]["written_bytes"]
    assert sorted(path.name[:4] for path in store.iterdir()) == ["mani", "tree"]


def test_matrices_add_up_in_rounds_whatever_their_tiles(agree, client, tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_ROW_BYTES", 5000)
    monkeypatch.setattr(pairs, "MATRICES_AT_ONCE", 2)
    small_tiles = {
        "search.allowance:Allowance.pairs": 30_000,
        "search.pair_counting:FREQUENT_PAIRS_SHARE": 0.5,
    }
    with changed(client, small_tiles, workers=list(client.nthreads())[:1]):
        store = agree(sparse(tmp_path), min_count=8, routing="deliver")
    assert tasks_of(store)["add_matrices"] > 2
    assert run_of(store)["routing"] == "deliver"


def test_rows_are_copied_if_the_frequent_pairs_are_too_many(agree, client, tmp_path):
    with changed(client, {"search.pair_counting:FREQUENT_PAIRS_SHARE": 1e-9}):
        assert run_of(agree(sparse(tmp_path), min_count=3, routing="deliver"))["routing"] == "copy"


@pytest.mark.parametrize("routing_asked", ["deliver", "push-right"])
def test_workers_mine_out_of_core(agree, client, tmp_path, monkeypatch, routing_asked):
    monkeypatch.setattr(routing, "CACHED_LOAD", 0)
    with changed(client, {"search.allowance:Allowance.partition": 3000}):
        agree(sparse(tmp_path), min_count=25, routing=routing_asked)


@pytest.mark.parametrize(
    ("routing_asked", "partition"), [("deliver", 1 << 24), ("auto", 1 << 24), ("auto", 5000)]
)
def test_what_a_stint_leaves_is_dealt_out_again(agree, client, tmp_path, routing_asked, partition):
    rng = random.Random(2)
    path = saved(tmp_path, [rng.sample(range(12), 10) for _ in range(150)])
    changes = {"search.miner:EFFORT": 20_000, "search.allowance:Allowance.partition": partition}
    with changed(client, BRIEF_STINTS | changes):
        store = agree(path, min_count=2, routing=routing_asked)
    assert tasks_of(store)["mine_share"] > 12  # more than the root has entries
    assert int(content_of(store)["closed_itemsets"]) > 1000

import random

import pytest

import ssp_engine as ssp
from oracle import brute_force, random_baskets
from ssp_engine import readers
from ssp_engine.errors import StoppedError
from ssp_engine.planning import top as planning


def kth_count(baskets, top, min_len=1, max_len=None, weights=None):
    closed = brute_force(baskets, 1, max_len=max_len, weights=weights)
    counts = sorted((count for items, count in closed.items() if len(items) >= min_len), reverse=True)
    return counts[top - 1] if top <= len(counts) else 1


def listed(store):
    return {frozenset(each.items): each.count for each in store.itemsets()}


def written(path, baskets):
    path.write_text("".join(f"{' '.join(basket)}\n" for basket in baskets))
    return path


def dense(seed, baskets=300):
    rng = random.Random(seed)
    return [
        [f"i{item}" for item in range(10) if rng.random() < 0.3 + item / 20] + ["all"] for _ in range(baskets)
    ]


def recording(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or real(*given))
    return calls


@pytest.mark.parametrize("seed", range(25))
def test_the_threshold_is_the_count_of_the_kth_closed_itemset(seed):
    baskets, rng = random_baskets(seed), random.Random(seed)
    top, min_len = rng.choice([1, 2, 5, 20, 100]), rng.randint(1, min(4, max(map(len, baskets))))
    max_len = rng.choice([None, None, min_len + 1])
    count = kth_count(baskets, top, min_len, max_len)
    with ssp.mine(baskets, top=top, min_len=min_len, max_len=max_len) as store:
        assert store.info()["min_count"] == count
        assert listed(store) == brute_force(baskets, count, max_len=max_len)


def test_ties_are_kept():
    with ssp.mine([["a", "b"], ["a", "c"], ["a", "d"]] * 2, top=2) as store:
        assert sorted(each.count for each in store.itemsets()) == [2, 2, 2, 6]


def test_weights_beyond_a_floats_precision_are_told_apart(tmp_path):
    path = tmp_path / "weighted.csv"
    path.write_text("item,weight\n" + "".join(f"i{index},{2**58 + index}\n" for index in range(20)))
    with ssp.mine(path, top=15, weight_col="weight", layout="baskets", header=True) as store:
        assert store.info()["min_count"] == 2**58 + 5


def test_the_store_is_the_one_that_its_threshold_gives():
    baskets = [[*basket, f"rare{index % 50}"] for index, basket in enumerate(dense(0))]
    with ssp.mine(baskets, top=40) as store, ssp.mine(baskets, min_count=kth_count(baskets, 40)) as plain:
        assert list(store.itemsets()) == list(plain.itemsets())
        assert store.info()["items"] == plain.info()["items"] == 61
        assert (store.count(["rare7"]), store.count(["never"])) == (None, 0)


def test_a_large_input_is_tried_on_a_sample_and_then_once_in_full(monkeypatch):
    monkeypatch.setattr(planning, "LARGE_LOAD", 100_000)
    monkeypatch.setattr(planning, "SAMPLE_LOAD", 50_000)
    trials, baskets = recording(monkeypatch, planning, "build_tree"), dense(1, 2000)
    with ssp.mine(baskets, top=30, min_len=3) as store:
        assert store.info()["min_count"] == kth_count(baskets, 30, 3)
    assert [coded.transactions for coded, *_ in trials].count(2000) == 1 < len(trials)


def test_a_trial_that_is_given_up_costs_no_itemsets(monkeypatch):
    baskets, real, given_up = dense(2), planning.build_tree, []
    answer = kth_count(baskets, 200)

    def bursting(coded, options, resources, page_file):
        if coded.min_count <= answer + 3:
            resources.control.report("mining", 0.1, 10**9)
            given_up.append(resources.control.stopping())
            resources.control.check()
        return real(coded, options, resources, page_file)

    monkeypatch.setattr(planning, "build_tree", bursting)
    with ssp.mine(baskets, top=200) as store:
        assert store.info()["min_count"] == answer
    assert True in given_up


def test_a_stopped_run_neither_reads_again_nor_repeats_a_trial(tmp_path, monkeypatch):
    baskets, real, tried = dense(3), planning.build_tree, []
    path = written(tmp_path / "baskets.dat", baskets)

    def every_other_stops(coded, *rest):
        tried.append((coded.edition, coded.min_count))
        outcome = real(coded, *rest)
        if len(tried) % 2:
            raise StoppedError("Stopped.")
        return outcome

    monkeypatch.setattr(planning, "build_tree", every_other_stops)
    for _ in range(20):
        try:
            ssp.mine(path, tmp_path / "top.ssp", top=300).close()
            break
        except StoppedError:
            continue
    with ssp.open(tmp_path / "top.ssp") as store:
        assert store.info()["min_count"] == kth_count(baskets, 300)
    assert len(tried) > 2
    assert tried[::2] == tried[1::2] == list(dict.fromkeys(tried))
    assert len({edition for edition, _ in tried}) == 1


@pytest.fixture
def crowded(monkeypatch):
    """As if memory could hold only the items that reach a count of 100."""
    monkeypatch.setattr(readers.reading.Reading, "_least_count", lambda _: 100)


@pytest.mark.parametrize(("top", "again"), [(5, False), (400, True)])
def test_a_file_is_read_again_only_if_dropped_items_may_matter(tmp_path, monkeypatch, crowded, top, again):
    reads, baskets = recording(monkeypatch, readers, "read_input"), dense(4)
    with ssp.mine(written(tmp_path / "baskets.dat", baskets), top=top) as store:
        assert listed(store) == brute_force(baskets, kth_count(baskets, top))
    assert (len(reads) > 1) == again


def test_input_that_cannot_be_read_again_is_refused_and_not_cut_short(crowded):
    with pytest.raises(ssp.UsageError, match="give the input as a file"):
        ssp.mine(iter(dense(4)), top=400)

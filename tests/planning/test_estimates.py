import json
import math
import random
import time

import pytest

import ssp_engine as ssp
from oracle import brute_force, random_baskets
from ssp_engine.planning import ladder, sounding, survey

pytestmark = pytest.mark.unforced


def coin_flips(items, baskets, share, seed=0):
    rng = random.Random(seed)
    return [[item for item in range(items) if rng.random() < share] for _ in range(baskets)]


def all_but_one(items):
    """Every itemset but the empty and the full one is closed, and one of k items has a count of n - k."""
    return [[item for item in range(items) if item != missing] for missing in range(items)]


def mined(baskets, **options):
    with ssp.mine(baskets, **options) as store:
        return store.info()


@pytest.mark.parametrize("seed", range(15))
def test_a_small_tree_is_counted_exactly_on_every_rung(seed):
    baskets = random_baskets(seed)
    estimates = ssp.plan(baskets).estimates
    assert [each.min_count for each in estimates] == sorted({each.min_count for each in estimates})[::-1]
    assert estimates[-1].min_count == 1
    for each in estimates:
        assert each.exact
        assert each.closed_itemsets_range == (len(brute_force(baskets, each.min_count)),) * 2


def test_a_plan_for_maximal_itemsets_counts_those():
    baskets = coin_flips(10, 60, 0.5)
    (estimate,) = ssp.plan(baskets, min_count=5, maximal=True).estimates
    assert estimate.closed_itemsets == len(brute_force(baskets, 5, "maximal"))


@pytest.mark.parametrize(("items", "min_count"), [(34, 1), (40, 28)])
def test_a_tree_far_too_large_to_search_is_estimated(items, min_count, monkeypatch):
    monkeypatch.setattr(ladder, "ONE_ERROR", 0.15)
    truth = sum(math.comb(items, size) for size in range(1, items - min_count + 1))
    (estimate,) = ssp.plan(all_but_one(items), min_count=min_count).estimates
    assert truth > 10**9
    assert truth / 2 < estimate.closed_itemsets < 2 * truth
    assert not estimate.exact
    assert not estimate.lower_bound


def test_the_stores_size_is_estimated(monkeypatch):
    monkeypatch.setattr(survey, "FINISHING_SECONDS", 0)
    baskets = coin_flips(40, 500, 0.6)
    (estimate,), truth = ssp.plan(baskets, min_count=30).estimates, mined(baskets, min_count=30)
    assert not estimate.exact
    assert estimate.closed_itemsets == pytest.approx(truth["closed_itemsets"], rel=0.2)
    assert estimate.store_bytes == pytest.approx(truth["store_bytes"], rel=0.2)


@pytest.fixture(scope="module")
def sparse():
    return coin_flips(80, 6000, 0.1)


def test_rows_that_are_not_small_are_all_used_when_there_is_time(sparse, monkeypatch):
    monkeypatch.setattr(sounding, "SMALL_LOAD", 100_000)
    monkeypatch.setattr("ssp_engine.search.delivery.CACHED_LOAD", 0)
    stages, real = [], survey.Survey.__init__
    monkeypatch.setattr(survey.Survey, "__init__", lambda *given: stages.append(given[1]) or real(*given))
    (estimate,) = ssp.plan(sparse, min_count=70, time_limit=600).estimates
    assert stages[-1].delivered_bytes > 0 == stages[0].delivered_bytes
    assert (estimate.closed_itemsets, estimate.exact) == (
        mined(sparse, min_count=70)["closed_itemsets"],
        True,
    )


@pytest.mark.parametrize(("min_count", "lower_bound"), [(300, False), (4, True)])
def test_a_sample_of_the_rows_gives_a_range_or_else_a_lower_bound(
    sparse, monkeypatch, min_count, lower_bound
):
    monkeypatch.setattr(sounding, "SMALL_LOAD", 200_000)
    monkeypatch.setattr(sounding, "LAST_PASSES", 0)
    (estimate,) = ssp.plan(sparse, min_count=min_count).estimates
    truth, (low, high) = mined(sparse, min_count=min_count)["closed_itemsets"], estimate.closed_itemsets_range
    assert (estimate.exact, estimate.lower_bound) == (False, lower_bound)
    assert estimate.closed_itemsets < truth if lower_bound else low < truth < high


def test_a_survey_that_runs_out_of_time_gives_a_lower_bound():
    plan = ssp.plan(all_but_one(200), min_count=1, time_limit=0)
    assert plan.estimates[0].lower_bound
    assert "only a lower bound" in str(plan)


def test_the_ladder_ends_at_an_explosion_and_suggests_a_rung_well_above_it():
    plan = ssp.plan(all_but_one(60), time_limit=2)
    last = plan.estimates[-1]
    assert last.min_count > 1
    assert last.lower_bound or last.closed_itemsets > ladder.EXPLOSION
    assert plan.suggested is plan.estimates[0]


def test_the_suggestion_must_fit_the_disk():
    estimates = ssp.plan(coin_flips(22, 300, 0.5)).estimates
    assert ladder.suggest(estimates, 10**9).min_count == 5
    assert 5 < ladder.suggest(estimates, 80_000).min_count < estimates[0].min_count


def test_the_profile_keeps_python_items_and_empty_baskets():
    plan = ssp.plan([[7, 8, 9], [7, 8], [7], [7], []], min_count=2)
    assert plan.profile[:7] == (5, 5, 3, 1.4, 1, 3, 0)
    assert json.loads(json.dumps(plan.to_dict()))["commonest_items"][0] == {"item": 7, "count": 4}
    assert ssp.plan([[], []]).estimates[0].closed_itemsets == 0


def test_an_unknown_keyword_is_refused():
    with pytest.raises(ssp.UsageError, match="no option 'top'"):
        ssp.plan([["a"]], top=3)


def test_the_kernels_keep_within_their_memory(interpreted, monkeypatch):
    monkeypatch.setattr(sounding, "SMALL_LOAD", 1000)
    monkeypatch.setattr("ssp_engine.search.miner.RECORDS_BYTES", 0)
    monkeypatch.setattr(time, "monotonic", lambda: time.thread_time() / 1000)
    baskets = coin_flips(8, 30, 0.7)
    (estimate,) = ssp.plan(baskets, min_count=8, threads=1).estimates
    assert estimate.closed_itemsets == pytest.approx(len(brute_force(baskets, 8)), rel=0.1)

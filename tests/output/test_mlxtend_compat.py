"""The compatibility layer against mlxtend itself."""

import inspect

import pandas
import pytest
from pandas.testing import assert_frame_equal

from oracle import random_baskets
from ssp_engine.compat import mlxtend as ours

theirs = pytest.importorskip("mlxtend.frequent_patterns")
# mlxtend divides by zero on its way to some measures.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")


def one_hot(baskets):
    names = sorted({item for basket in baskets for item in basket})
    return pandas.DataFrame(
        [[name in basket for name in names] for basket in map(set, baskets)], columns=names
    )


def as_mapping(frame):
    return dict(zip(frame["itemsets"], frame["support"], strict=True))


@pytest.fixture(scope="module")
def groceries(shared_data):
    lines = (shared_data / "wild" / "groceries.csv").read_text().splitlines()
    return one_hot([line.split(",") for line in lines])


@pytest.mark.parametrize("name", ours.__all__)
def test_the_signatures_are_mlxtends(name):
    def defaults(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [
            (each.name, list(each.default) if each.name == "return_metrics" else each.default)
            for each in parameters
        ]

    assert defaults(ours) == defaults(theirs)


@pytest.mark.parametrize("settings", [{}, {"use_colnames": True}, {"max_len": 2}])
def test_real_data_gives_mlxtends_itemsets(groceries, settings):
    assert_frame_equal(ours.apriori(groceries, 0.02, **settings), theirs.apriori(groceries, 0.02, **settings))
    for name in ["fpgrowth", "fpmax"] if "max_len" not in settings else ["fpgrowth"]:
        found, expected = (getattr(module, name)(groceries, 0.01, **settings) for module in (ours, theirs))
        assert as_mapping(found) == as_mapping(expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_threshold": 0.31415},
        {"metric": "lift", "min_threshold": 2.5, "return_metrics": ["lift", "antecedent support"]},
        {"metric": "zhangs_metric", "min_threshold": 0.6},
        {"support_only": True, "min_threshold": 0.02},
    ],
)
def test_real_data_gives_mlxtends_rules_in_its_order(groceries, settings):
    itemsets = ours.fpgrowth(groceries, 0.005, use_colnames=True).sample(frac=1, random_state=0)
    assert_frame_equal(
        ours.association_rules(itemsets, **settings), theirs.association_rules(itemsets, **settings)
    )


@pytest.mark.parametrize("seed", range(8))
def test_edge_cases_of_the_measures_are_mlxtends(seed):
    frame = one_hot([[*basket, "always"] for basket in random_baskets(seed, items=5)])
    itemsets = ours.apriori(frame, 0.1234, use_colnames=True)
    found, expected = (module.association_rules(itemsets, min_threshold=0) for module in (ours, theirs))
    assert_frame_equal(found, expected)


def test_thresholds_are_exact_where_mlxtend_rounds():
    assert len(ours.fpgrowth(one_hot(["ab"] * 7 + ["c"] * 93), 0.07)) == 4
    rules = ours.association_rules(ours.apriori(one_hot(["ab"] * 4 + ["a", "c"]), 0.1), min_threshold=0.8)
    assert list(rules["confidence"]) == [0.8, 1]


def test_sparse_and_numeric_frames_count_their_empty_rows():
    frame = one_hot(["ab", "", "", "a"])
    for variant in (
        frame,
        frame.astype(int),
        frame.astype(float),
        frame.astype(pandas.SparseDtype(bool, False)),
    ):
        assert as_mapping(ours.apriori(variant, 0.5, use_colnames=True)) == {frozenset("a"): 0.5}


def test_maximal_itemsets_give_rules_only_by_support():
    maximal = ours.fpmax(one_hot(["abc", "abc", "d"]), 0.5)
    with pytest.raises(KeyError, match="support_only"):
        ours.association_rules(maximal)
    settings = {"support_only": True, "min_threshold": 0.5}
    assert_frame_equal(
        ours.association_rules(maximal, **settings), theirs.association_rules(maximal, **settings)
    )


def test_nothing_found_is_an_empty_frame_with_its_columns():
    frame = one_hot(["a", "b"])
    assert list(ours.apriori(frame, 0.9).columns) == ["support", "itemsets"]
    singles = ours.apriori(frame, 0.5)
    assert list(ours.association_rules(singles).columns) == list(theirs.association_rules(singles).columns)


@pytest.mark.parametrize(("cell", "cause"), [(2, "has 2"), (float("nan"), "missing values")])
def test_a_frame_that_is_not_one_hot_is_a_value_error(cell, cause):
    with pytest.raises(ValueError, match=cause):
        ours.apriori(pandas.DataFrame({"a": [1, cell]}))

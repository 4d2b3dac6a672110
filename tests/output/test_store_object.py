"""The Python front door to a finished store."""

import inspect
import pickle

import pytest

import ssp_engine as ssp
from ssp_engine.analysis.measures import MEASURES
from ssp_engine.analysis.options import ItemsetOptions, RecommendOptions, RuleOptions
from ssp_engine.memory import MemoryManager
from ssp_engine.results import Rule


def test_a_lookup_tells_rare_from_absent(talk):
    assert (talk.count(["a", "m"]), talk.support(["a", "m"])) == (5, 5 / 7)
    assert (talk.count(["b"]), talk.support(["b"])) == (None, None)
    assert (talk.count(["zebra"]), talk.support(["zebra"])) == (0, 0)


def test_a_lone_name_is_one_item_and_not_its_letters(store_of):
    store = store_of([["ab", "c"], ["a", "b"], ["a", "b"]])
    assert store.count("ab") == 1
    assert [row.item for row in store.recommend("ab")] == ["c"]


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("itemsets", ItemsetOptions),
        ("rules", RuleOptions),
        ("recommend", RecommendOptions),
        ("recommend_many", RecommendOptions),
    ],
)
def test_the_keywords_mirror_the_flags(method, options):
    keywords = set(inspect.signature(getattr(ssp.Store, method)).parameters)
    assert keywords - {"self", "basket", "baskets", "measures"} == set(options.FIELDS)


def test_a_bad_option_fails_where_it_is_given(talk):
    with pytest.raises(ssp.UsageError, match="mine again"):
        talk.itemsets(min_count=2)
    with pytest.raises(ssp.UsageError, match="is not one of support"):
        talk.rules(measures="charm")


def test_a_result_can_be_asked_again(talk):
    itemsets = talk.itemsets("all")
    assert list(itemsets) == list(itemsets)
    assert itemsets.count() == len(list(itemsets)) == 21


def test_iteration_starts_without_making_the_whole_result(store_of):
    assert next(iter(store_of([list(range(60))]).itemsets("all"))).count == 1


def test_rows_are_named_tuples_that_survive_pickling(store_of):
    (rule,) = store_of([["a", "b"], ["a", "b"], ["a"]]).rules()
    assert rule._fields == ("antecedents", "consequents", "count", *MEASURES)
    assert rule[:3] == (("b",), ("a",), 2)
    copy = pickle.loads(pickle.dumps(rule))
    assert isinstance(copy, Rule)
    assert (copy, copy.count, copy.confidence) == (rule, 2, 1)


def test_the_batch_form_numbers_its_baskets(talk):
    baskets = [["a"], ["zebra"], ["c", "f"]]
    singly = [(place, *row) for place, basket in enumerate(baskets) for row in talk.recommend(basket, top=2)]
    assert [tuple(row) for row in talk.recommend_many(baskets, top=2)] == singly != []


def test_baskets_from_an_iterator_do_not_come_up_empty_the_second_time(talk):
    found = talk.recommend_many(iter([["a"]]))
    assert found.count() > 0
    with pytest.raises(ssp.UsageError, match="used up"):
        list(found)


def test_closing_cleans_up_once_and_ends_what_is_under_way(wide):
    calls = []
    with ssp.Store(wide.path, MemoryManager(), lambda: calls.append("closed")) as store:
        rows = iter(store.itemsets("all"))
        next(rows)
    store.close()
    assert calls == ["closed"]
    for use in (lambda: list(rows), lambda: store.count(["item1"]), store.rules):
        with pytest.raises(ssp.StoreError, match="is closed"):
            use()


def test_queries_give_back_all_that_they_reserve(wide, tmp_path):
    def use():
        next(iter(wide.itemsets("all")))
        wide.rules(antecedent=["item1", "item2"]).write(tmp_path / "out.csv")
        wide.itemsets().write(tmp_path / "out.parquet")
        return wide.tree.memory.reserved

    assert use() == use()


def test_reprs_say_what_was_asked(talk):
    assert repr(talk).endswith("9 closed itemsets of 7 baskets, min_count=3>")
    assert "min_confidence=0.6, consequent=['a']" in repr(talk.rules(min_confidence=0.6, consequent="a"))


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        (ssp.Store.itemsets, ItemsetOptions),
        (ssp.Store.rules, RuleOptions),
        (ssp.Store.recommend, RecommendOptions),
        (ssp.Store.recommend_many, RecommendOptions),
    ],
)
def test_the_keywords_that_editors_show_are_the_options_with_their_defaults(method, kind):
    parameters = inspect.signature(method).parameters
    others = {"self", "basket", "baskets", "measures"}
    assert not kind.among({name: each.default for name, each in parameters.items()}).given()
    assert set(parameters) - others == set(kind.FIELDS)

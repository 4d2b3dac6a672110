import re

import ssp_engine as ssp


def cells_of(shown):
    rows = re.findall(r"<tr>(.*?)</tr>", shown._repr_html_(), re.DOTALL)
    return [
        [" ".join(re.sub("<[^>]*>", " ", cell).split()) for cell in re.split("</t[dh]>", row)[:-1]]
        for row in rows
    ]


def test_a_store_shows_its_figures(mined):
    facts = dict(cells_of(mined([["a", "b"], ["a"], ["c"], ["a", "b"]], min_count=2, max_len=2)))
    assert facts["items"] == "3, of which 2 frequent"
    assert facts["minimum count"] == "2 (50%)"
    assert facts["closed itemsets"] == "2"
    assert facts["commonest items"] == "a (75%), b (50%)"


def test_a_maximal_store_offers_no_rules(mined):
    store = mined([["a", "b"], ["a"]], min_count=1, maximal=True)
    assert dict(cells_of(store))["maximal itemsets"] == "1"
    assert ".rules(" not in store._repr_html_()


def test_results_show_as_tables(mined):
    store = mined([["a", "b"], ["a"], ["c"], ["a", "b"]], min_count=2)
    assert cells_of(store.itemsets(min_len=2)) == [["items", "count", "support"], ["a b", "2", "0.5000"]]
    assert cells_of(store.rules(by="jaccard")) == [
        ["antecedents", "consequents", "count", "support", "confidence", "lift", "jaccard"],
        ["b", "a", "2", "0.5000", "1.000", "1.333", "0.6667"],
    ]
    assert cells_of(store.recommend("a"))[1][:2] == ["b", "a"]
    assert "0 rules." in store.rules(min_lift=9)._repr_html_()


def test_an_endless_result_shows_its_first_rows(mined):
    itemsets = mined([range(80)], min_count=1).itemsets("all")
    assert len(cells_of(itemsets)) == 1 + 25
    assert "The first 25 itemsets" in itemsets._repr_html_()


def test_showing_does_not_use_up_an_iterator_of_baskets(shop):
    results = shop.recommend_many(iter([["beer"]]), top=2)
    assert results._repr_html_() is None
    assert results.count() == 2


def test_a_closed_store_and_its_results_fall_back_to_text():
    with ssp.mine([["a"]], min_count=1) as store:
        itemsets = store.itemsets()
    assert store._repr_html_() is None
    assert itemsets._repr_html_() is None

"""The worked examples of the University of Szeged's lecture on frequent itemsets."""

from array import array

import pytest
from baseline_harness import BASELINES, database_of

import ssp_engine
from oracle import coded_input
from ssp_engine.kernels import baselines as kernels

# The only baskets that give the lecture's table: A 4, B 5, C 3, AB 4, AC 2, BC 3, ABC 2.
FIVE_BASKETS = ["ABC", "ABC", "AB", "AB", "BC"]
TEN_BASKETS = ["AB", "BCD", "ACDE", "ADE", "ABC", "ABCD", "BC", "ABC", "ABD", "BCE"]


def counts_of(itemsets):
    return {"".join(each.items): each.count for each in itemsets}


@pytest.mark.parametrize("algorithm", ["ssp", *BASELINES])
def test_the_table_of_closed_and_maximal_itemsets(algorithm):
    baskets = list(map(list, FIVE_BASKETS))
    with ssp_engine.mine(baskets, min_count=3, algorithm=algorithm) as store:
        assert counts_of(store.itemsets("all")) == {"A": 4, "B": 5, "C": 3, "AB": 4, "BC": 3}
        assert counts_of(store.itemsets("closed")) == {"B": 5, "AB": 4, "BC": 3}
        assert counts_of(store.itemsets("maximal")) == {"AB": 4, "BC": 3}
    with ssp_engine.mine(baskets, min_count=1, algorithm=algorithm) as store:
        assert counts_of(store.itemsets("closed")) == {"B": 5, "AB": 4, "BC": 3, "ABC": 2}
        assert store.count(["A", "C"]) == 2


def fp_tree(order, conditioned_on=None):
    """For each item, the nodes along its header links: the path that ends in each, and its count."""
    coded = coded_input(list(map(list, TEN_BASKETS)), 2)
    as_coded = coded.frequent.names.decode()
    coded.item_of_code = array("I", (order.index(as_coded[item]) for item in coded.item_of_code))
    coded.frequent.counts = array("q", (coded.frequent.counts[as_coded.index(name)] for name in order))
    with database_of(coded) as database:
        tree = kernels.FpGrowth(database.job, database.item_counts)
        tree.plant(database.whole())
        links = tree.describe(conditioned_on and order.index(conditioned_on))
    return {
        order[item]: {"".join(order[each] for each in [*path, item]): count for path, count in nodes}
        for item, nodes in links.items()
    }


def test_the_fp_tree_of_ten_baskets():
    assert fp_tree("ABCDE") == {
        "A": {"A": 7},
        "B": {"AB": 5, "B": 3},
        "C": {"ABC": 3, "AC": 1, "BC": 3},
        "D": {"ABCD": 1, "ABD": 1, "ACD": 1, "AD": 1, "BCD": 1},
        "E": {"ACDE": 1, "ADE": 1, "BCE": 1},
    }


def test_descending_support_keeps_the_fp_tree_within_the_bounds_of_the_lecture():
    nodes = {item: len(links) for item, links in fp_tree("BACDE").items()}
    assert nodes == {"B": 1, "A": 2, "C": 3, "D": 5, "E": 3}
    assert sum(nodes.values()) < sum(map(len, fp_tree("EDCAB").values()))


def test_the_tree_conditioned_on_e_drops_b():
    assert fp_tree("ABCDE", conditioned_on="E") == {
        "A": {"A": 2},
        "C": {"AC": 1, "C": 1},
        "D": {"ACD": 1, "AD": 1},
    }


def test_fp_growth_finds_the_itemsets_with_e():
    with ssp_engine.mine(list(map(list, TEN_BASKETS)), min_count=2, algorithm="fpgrowth") as store:
        assert counts_of(store.itemsets("all", contains="E")) == {"E": 3, "AE": 2, "CE": 2, "DE": 2, "ADE": 2}

"""The lines of one order that lie side by side wait as one record."""

import random

import pytest
from reading_harness import assert_holds, joined, read, shop

from ssp_engine.errors import InputError
from ssp_engine.readers import crew, partitioner


def log_of(baskets, key="{}".format):
    return [[key(number), item] for number, basket in enumerate(baskets) for item in basket]


@pytest.mark.parametrize("key", ["{}".format, "order {:020}".format, "{:<08}x".format])
def test_an_order_may_go_on_after_others(saved, either_kernel, key):
    baskets = [[*basket, "bag"] for basket in shop(count=9)]
    lines = log_of(baskets, lambda number: key(number + 1))
    lines.sort(key=lambda line: line[1] == "bag")
    assert_holds(read(saved(joined([["order", "item"], *lines]))), baskets)


def test_a_row_may_list_more_items_than_one_record_holds(saved, either_kernel):
    baskets = [list(range(2500)), [1, 2]]
    lines = [[number, "|".join(map(str, basket * 2))] for number, basket in enumerate(baskets)]
    result = read(saved(joined([["order", "item"], *lines])), item_separator="|")
    assert_holds(result, baskets)
    assert result.summary["repeats_merged"] == 2502


def test_orders_are_shared_out_whole_beside_items_that_have_no_code(saved, monkeypatch):
    monkeypatch.setattr(crew, "DICTIONARY_SHARE", 0)
    monkeypatch.setattr(partitioner, "_PART_BYTES", 10_000)
    rng = random.Random(0)
    baskets = [rng.sample(range(10 + number // 3), rng.randint(1, 6)) for number in range(9000)]
    assert_holds(read(saved(joined([["order", "item"], *log_of(baskets)])), 2), baskets, 2)


def test_neighbours_with_two_weights_are_refused(saved):
    with pytest.raises(InputError, match="two weights, 2 and 3"):
        read(saved("order,item,times\nA,tea,2\nA,milk,3\n"), weight_col="times")

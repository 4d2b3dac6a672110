"""The lines of one order that lie side by side wait as one record, or in a sorted frame not at all."""

import random

import pandas
import polars
import pyarrow
import pytest
from reading_harness import assert_holds, joined, read, shop

from ssp_engine.errors import InputError
from ssp_engine.readers import arrow_text, crew, frames, partitioner, stages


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


FRAMES = {
    "pandas": pandas.DataFrame,
    "pandas objects": lambda columns: pandas.DataFrame(columns).astype({"item": object}),
    "item first": lambda columns: pandas.DataFrame(columns)[["item", "order"]],
    "polars": polars.DataFrame,
    "arrow": pyarrow.table,
}


def read_lines(make, lines, min_count=1):
    ids, items = map(list, zip(*lines, strict=True))
    return read(make({"order": ids, "item": items}), min_count, transaction_col="order", item_col="item")


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("mishap", [None, "an order returns", "an id is missing"])
def test_a_sorted_frame_reads_as_a_shuffled_one(make, mishap, either_kernel, monkeypatch):
    monkeypatch.setattr(arrow_text, "_BATCH_CELLS", 100)
    rng = random.Random(0)
    names = ["tea", "rye bread", "jam", "café", "milk", " ", None]
    baskets = [rng.choices(names, k=rng.choice([1, 1, 3, 6, 9])) for _ in range(70)]
    baskets[30] *= 130  # longer than a slice
    lines = log_of(baskets, lambda number: (number - 5) * 10**9)
    if mishap == "an order returns":
        lines.append([lines[20][0], "bag"])
        baskets[lines[20][0] // 10**9 + 5].append("bag")
    elif mishap:
        lines[40:40] = [[None, "bag"], [None, "bag"]]
    result = read_lines(make, lines)
    named = ([item for item in basket if item not in (" ", None)] for basket in baskets)
    assert_holds(result, list(filter(None, named)))
    assert result.summary == read_lines(make, rng.sample(lines, len(lines))).summary


@pytest.mark.parametrize(
    "make",
    [
        pandas.DataFrame,
        lambda columns: pandas.DataFrame(columns).astype({"order": "int64[pyarrow]"}),
        lambda columns: polars.DataFrame(columns).set_sorted("order"),
    ],
)
@pytest.mark.parametrize("size", [15, 16, 17])
def test_ids_that_start_again_are_noticed_at_the_edge_of_a_slice(make, size, monkeypatch):
    monkeypatch.setattr(frames, "_COMPARED_ROWS", 16)
    lines = [[number, item] for item in ("tea", "jam") for number in range(size)]
    assert_holds(read_lines(make, lines), [["tea", "jam"]] * size)


def test_only_the_ends_of_a_sorted_frame_wait_to_be_grouped(monkeypatch):
    waiting, group = [], stages.group_lines
    monkeypatch.setattr(
        stages,
        "group_lines",
        lambda crew, origin: (waiting.append(crew.ledger.lines.size), group(crew, origin)),
    )
    baskets = shop(count=2000)
    for step in (1, -1):
        assert_holds(read_lines(pandas.DataFrame, log_of(baskets, int)[::step]), baskets)
    assert 50 * waiting[0] < waiting[1]


def test_a_sorted_frame_may_have_items_that_have_no_code(monkeypatch):
    monkeypatch.setattr(crew, "DICTIONARY_SHARE", 0)
    rng = random.Random(0)
    baskets = [rng.sample(range(10 + number // 3), rng.randint(1, 6)) for number in range(9000)]
    lines = [[number, f"item {item}"] for number, item in log_of(baskets, int)]
    assert_holds(read_lines(pandas.DataFrame, lines, 2), [[f"item {i}" for i in each] for each in baskets], 2)


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_a_name_that_is_too_long_is_blamed_on_its_own_line(make):
    lines = log_of([["a", "b", "c"]] * 20, int)
    lines[31][1] = "x" * 70_000
    with pytest.raises(InputError, match="row 32"):
        read_lines(make, lines)

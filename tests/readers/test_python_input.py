import collections
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from reading_harness import PRODUCTS, assert_holds, order_lines, read, shop

import ssp_engine as ssp
from ssp_engine.errors import InputError
from ssp_engine.readers import arrow_text, frames

NUMBERED = [[PRODUCTS.index(item) for item in basket] for basket in [*shop(), []]]
MATRIX = np.array([[item in basket for item in range(len(PRODUCTS))] for basket in NUMBERED])
ORDERS, ITEMS = map(list, zip(*order_lines(shop()), strict=True))
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, lambda data: pa.table(data).to_reader(50)]


@pytest.mark.parametrize("basket", [list, set, tuple, iter, np.array, lambda b: dict.fromkeys(b).keys()])
@pytest.mark.parametrize("baskets", [list, iter])
def test_any_iterable_of_iterables_is_baskets(basket, baskets):
    result = read(baskets(map(basket, shop())))
    assert_holds(result, shop())
    assert not result.integers


def test_an_empty_list_is_a_basket_and_a_missing_value_is_no_item():
    assert_holds(read([["a", " b "], [], [None, float("nan"), ""], ["a"]]), ["ab", "", "", "a"])


def test_ints_stay_ints():
    result = read([[0, -5, 2**63 - 1, 2**70], [np.int16(7), 7.0]])
    assert result.integers
    assert result.name_order == [str(number) for number in (-5, 0, 7, 2**63 - 1, 2**70)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["milk", "mint"], "a basket is not a string"),
        (iter([["tea"], "milk"]), "row 2: a basket is not a string"),
        ([[1, "1"], [1]], "mixed types"),
        ([[1]] * 200_000 + [["1"]], "mixed types"),
        (pd.DataFrame({"order": [1, 1], "item": [1, "1"]}), "mixed types"),
        ([1, 2], "not a basket"),
        ([[1.5]], "str or an int"),
        ([[True, False]], "onehot"),
        ([[("a", "b")]], "nested"),
        ([["\ud800"]], "surrogate"),
        ({"a": ["b"]}, r"\.values\(\)"),
        (None, "cannot be mined"),
        ([], "no baskets"),
        (np.array([[3, 4]]), "layout='baskets'"),
    ],
)
def test_what_is_not_baskets_gets_a_clear_error(source, message):
    with pytest.raises(InputError, match=message):
        read(source, 5)


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_in_each_layout(frame):
    assert_holds(read(frame({"order_id": ORDERS, "product": ITEMS})), shop())
    assert_holds(read(frame(dict(zip(PRODUCTS, MATRIX.T, strict=True)))), [*shop(), []])
    assert_holds(read(frame({"a": ["x", None], "b": [1, 2]}), layout="table"), [["a=x", "b=1"], ["b=2"]])
    weights = list(range(len(NUMBERED)))
    lists = read(frame({"items": NUMBERED, "times": weights}), weight_col="times")
    assert_holds(lists, NUMBERED, weights=weights)
    assert lists.integers


@pytest.mark.parametrize("series", [pd.Series, pl.Series, pa.array])
def test_a_column_of_lists_is_baskets(series):
    assert_holds(read(series(shop())), shop())


@pytest.mark.parametrize(
    "matrix",
    [np.array, lambda m: m * 1.0, scipy.sparse.csr_array, scipy.sparse.coo_matrix, pd.DataFrame],
)
def test_a_matrix_has_a_column_for_each_item(matrix):
    result = read(matrix(MATRIX))
    assert_holds(result, NUMBERED)
    assert result.integers


def test_padded_frames_are_baskets():
    def padded(baskets):
        return pd.DataFrame([(basket + [None] * 4)[:5] for basket in baskets])

    assert_holds(read(padded(shop())), shop())
    assert_holds(read(padded(NUMBERED[:-1]), layout="baskets"), NUMBERED[:-1])


def test_rows_may_come_from_a_cursor_or_as_records():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE log (id, item)")
    database.executemany("INSERT INTO log VALUES (?, ?)", order_lines(shop()))
    assert_holds(read(database.execute("SELECT * FROM log"), layout="long"), shop())
    database.close()
    lines = [collections.namedtuple("Line", "id what")(*line) for line in order_lines(shop())]
    assert_holds(read(lines, transaction_col="id", item_col="what"), shop())
    assert_holds(read((line._asdict() for line in lines), transaction_col="id"), shop())


@pytest.mark.parametrize("by_arrow", [False, True])
def test_polars_reads_alike_with_and_without_arrow(by_arrow, monkeypatch):
    monkeypatch.setattr(frames, "_loads_arrow", lambda *_: by_arrow)
    monkeypatch.setattr(arrow_text, "_BATCH_CELLS", 6)
    assert_holds(read(pl.DataFrame({"order_id": ORDERS, "product": ITEMS})), shop())
    pieces = [pl.DataFrame({"items": [["a", None, " b "], None, [], ["é", "a"]]})] * 5
    lists = read(pl.concat(pieces, rechunk=False)[3:])
    assert_holds(lists, ([["a", "b"], [], [], ["é", "a"]] * 5)[3:])
    assert not lists.integers
    assert read(pl.DataFrame({"items": NUMBERED})).integers


@pytest.mark.parametrize("first", [False, True])
def test_a_boolean_frame_is_one_hot_whatever_its_first_rows_hold(first):
    frame = pd.DataFrame([[first, first]] * 5 + [[True, False]], columns=["a", "b"])
    with ssp.mine(frame, min_count=1) as store:
        assert store.info()["transactions"] == 6
        assert [store.count("a"), store.count("b")] == [5 * first + 1, 5 * first]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("names", [["milk"], ["milk", "product"], ["order", "item"]])
def test_a_narrow_boolean_frame_is_one_hot(library, names):
    with ssp.mine(library.DataFrame({key: [True, False, True] for key in names}), min_count=1) as store:
        assert [(row.items, row.count) for row in store.itemsets()] == [(tuple(sorted(names)), 2)]

"""A frame that is read by its distinct values, or by its marks, gives what its rows as lists give."""

import random

import numpy
import pandas
import pytest

import ssp_engine as ssp
from ssp_engine.readers import arrow_text, factors, frames, matrices, objects

COLUMNS = {"transaction_col": "order", "item_col": "item"}


def mined(source, **options):
    with ssp.mine(source, min_count=1, **options) as store:
        return store.info()["transactions"], list(store.itemsets())


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr(frames, "_FACTORED_CELLS", 6)
    monkeypatch.setattr(arrow_text, "_BATCH_CELLS", 14)
    monkeypatch.setattr(factors, "CHUNK_BYTES", 40)
    monkeypatch.setattr(objects, "_ROWS_PER_THREAD", 1)


@pytest.mark.parametrize(
    ("dtype", "names"),
    [
        *[
            (dtype, ["tea", "茶", "a long name " * 9 + "!", None])
            for dtype in ("string[pyarrow]", "string[python]", "category", object)
        ],
        *[(dtype, [7, -1, 2**40, None]) for dtype in ("Int64", "float64", "int64[pyarrow]", "category")],
    ],
)
def test_order_lines_of_any_type_give_their_baskets(small_slices, dtype, names):
    rng = random.Random(0)
    lines = [(order, item) for order in range(60) for item in [names[0], *rng.sample(names, 2)]]
    rng.shuffle(lines)
    orders, items = zip(*lines, strict=True)
    frame = pandas.DataFrame({"item": pandas.Series(items, dtype=dtype), "order": orders})
    baskets = [[item for each, item in lines if each == order and item is not None] for order in range(60)]
    assert mined(frame, **COLUMNS) == mined(baskets)


@pytest.mark.parametrize("dtype", ["int64", "UInt8", "int32[pyarrow]"])
def test_integer_items_stay_integers_beside_text_in_several_pieces(small_slices, dtype):
    def piece(orders, items):
        columns = {
            "order": pandas.Series(orders, dtype="string[pyarrow]"),
            "item": pandas.Series(items, dtype=dtype),
        }
        return pandas.DataFrame(columns)

    frame = pandas.concat([piece(["a", "a", "b"], [1, 2, 1]), piece([None, "c", "b"], [3, 2, 7])] * 3)
    assert mined(frame, **COLUMNS) == mined([[1, 2], [1, 7], [2]])


def test_a_value_that_cannot_be_written_is_blamed_on_its_row(small_slices):
    items = pandas.Series(["tea"] * 249 + ["\ud800"] + ["tea"] * 50, dtype=object)
    with pytest.raises(ssp.InputError, match=r"row 250: .*surrogate"):
        mined(pandas.DataFrame({"order": range(300), "item": items}), **COLUMNS)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("density", [0.02, 0.5])
def test_marks_are_read_in_either_order_of_memory(monkeypatch, order, density):
    monkeypatch.setattr(matrices, "_DENSE_CELLS", 40)
    marks = numpy.asarray(numpy.random.default_rng(0).random((90, 7)) < density, order=order)
    assert mined(marks) == mined([row.nonzero()[0].tolist() for row in marks])

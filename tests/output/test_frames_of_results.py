"""Frames and Parquet hold what iterating gives, with the same columns and types when empty."""

import gc
import sys

import pyarrow
import pyarrow.parquet
import pytest

import ssp_engine as ssp
from measure import measure
from ssp_engine.results import arrow

NAMES = ["007", "7", "NA", "café", "茶", "a,b", '12"']


def rows_of(results):
    return [{k: list(v) if isinstance(v, tuple) else v for k, v in row._asdict().items()} for row in results]


def each_kind(store, basket, **threshold):
    return [
        store.itemsets(**threshold),
        store.rules(**threshold),
        store.recommend_many([basket] * 2, **threshold),
    ]


@pytest.mark.parametrize("items", [NAMES, [10, -(2**63), 2**63 - 1, 9]])
def test_every_frame_holds_the_same_rows(store_of, tmp_path, items):
    for results in each_kind(store_of([items, items[:3], items[2:]]), items[:1]):
        expected = rows_of(results)
        results.write(tmp_path / "out.parquet")
        assert expected
        assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == expected
        assert results.to_arrow().to_pylist() == expected
        assert results.to_arrow(dictionary=True).to_pylist() == expected
        assert results.to_polars().to_dicts() == expected
        assert results.to_pandas().to_dict("records") == expected
        assert results.to_pandas(dtype_backend="pyarrow").to_dict("records") == expected
        assert gc.isenabled()


@pytest.mark.parametrize("items", [["a", "b"], [1, 2]])
def test_an_empty_result_keeps_its_columns_and_types(store_of, tmp_path, items):
    store = store_of([items, items[:1], items[1:], items])
    for full, empty in zip(
        each_kind(store, items[:1]), each_kind(store, items[:1], min_support=0.9), strict=True
    ):
        assert empty.write(tmp_path / "out.parquet") == empty.write(tmp_path / "out.csv") == 0
        assert (tmp_path / "out.csv").read_text() == ",".join(full.columns) + "\n"
        assert pyarrow.parquet.read_schema(tmp_path / "out.parquet") == full.to_arrow().schema
        assert empty.to_arrow().schema == full.to_arrow().schema
        assert empty.to_polars().schema == full.to_polars().schema
        assert empty.to_pandas().dtypes.equals(full.to_pandas().dtypes)


@pytest.mark.parametrize(("items", "bits"), [(128, 8), (129, 16), (32_769, 32)])
def test_a_dictionary_has_the_narrowest_numbers_that_hold_its_items(items, bits):
    with ssp.mine([[f"item {number}"] for number in range(items)], min_count=1) as store:
        table = store.itemsets().to_arrow(dictionary=True)
        table.validate(full=True)
        assert table["items"].type.value_type.index_type.bit_width == bits
        assert table.to_pylist() == rows_of(store.itemsets())


def test_integers_past_64_bits_go_to_arrow_as_text(store_of):
    assert store_of([[1, 2**63]]).itemsets().to_arrow()["items"].to_pylist() == [["1", str(2**63)]]


def test_batches_that_are_split_for_their_names_lose_nothing(talk, monkeypatch):
    monkeypatch.setattr(arrow, "MOST_NAME_BYTES", 1)
    for results in each_kind(talk, ["a"]):
        table = results.to_arrow()
        table.validate(full=True)
        assert table["count"].num_chunks > 1
        assert table.to_pylist() == rows_of(results)


@pytest.mark.parametrize("frame", ["to_arrow", "to_pandas", "to_polars"])
def test_a_frame_past_the_budget_is_an_error_with_a_remedy(talk, store_of, frame):
    getattr(talk.itemsets(), frame)()
    store = store_of([list(range(40))], memory="32MiB")
    with pytest.raises(ssp.MemoryBudgetError, match="write it to a file"):
        getattr(store.itemsets("all"), frame)()


def test_a_table_that_outgrows_the_budget_stays_within_it(store_of):
    script = """
import sys, psutil, pyarrow, ssp_engine as ssp, ssp_engine.api, ssp_engine.store
print(psutil.Process().memory_info().rss)
store = ssp.open(sys.argv[1], memory="48MiB")
try:
    store.itemsets("all").to_arrow()
except ssp.MemoryBudgetError:
    sys.exit(3)
"""
    run = measure([sys.executable, "-c", script, store_of([[f"i{n}" for n in range(40)]]).path])
    assert run.exit_code == 3
    assert run.peak_bytes - int(run.stdout) < 48 << 20


def test_a_missing_library_is_named_with_its_extra(talk, monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ssp.UsageError, match=r"ssp-engine\[polars\]"):
        talk.itemsets().to_polars()


def test_help_on_results_imports_no_frame_library():
    script = (
        "import pydoc, sys; from ssp_engine.results import Rules; "
        "text = pydoc.plain(pydoc.render_doc(Rules)); "
        "print('to_polars' in text, *{'pandas', 'polars', 'pyarrow'} & set(sys.modules))"
    )
    assert measure([sys.executable, "-c", script]).checked().stdout == "True\n"


@pytest.mark.parametrize("longest", range(1, 9))
def test_arrow_has_whole_names_of_every_short_length(store_of, longest):
    names = ["abcdefgh"[:size] for size in range(1, longest + 1)] + ["x", "y", "z" * longest]
    itemsets = store_of([names]).itemsets("all", max_len=3)
    assert itemsets.to_arrow()["items"].to_pylist() == [list(row.items) for row in itemsets]


def test_frames_share_no_header(talk):
    first, second = talk.itemsets().to_pandas(), talk.itemsets().to_pandas()
    first.columns.name = "changed"
    assert second.columns.name is None
    assert first.columns.array is not second.columns.array

import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
from reading_harness import assert_holds, read

from ssp_engine.readers.arrow_text import joined
from ssp_engine.readers.plan import Plan


def rows_of(*columns):
    text, size, _ = joined(list(columns), Plan())
    return [row.split(b"\xfe") for row in bytes(text[:size]).split(b"\xff")[:-1]]


def test_slices_of_columns_become_rows_with_missing_values_empty(either_kernel):
    ids = pa.array([0, 1, None, 3, 4])
    names = pa.array(["cut", "a long name " * 3, None, "", "last"]).dictionary_encode()
    lists = pa.array([["cut"], ["x", None, "y"], [], None, ["z"]])
    assert rows_of(ids[1:], names[1:], lists[1:]) == [
        [b"1", b"a long name " * 3, b"x", b"", b"y"],
        [b"", b"", b""],
        [b"3", b"", b""],
        [b"4", b"last", b"z"],
    ]


def test_values_behind_a_missing_list_are_no_items(either_kernel):
    offsets, missing = pa.array([0, 1, 3, 4], "int32"), pa.array([False, True, False])
    lists = pa.ListArray.from_arrays(offsets, pa.array(list("abcd")), mask=missing)
    assert rows_of(lists) == [[b"a"], [b""], [b"d"]]


def test_lists_that_are_all_empty_make_empty_rows(either_kernel):
    assert rows_of(pa.array([[], []], pa.list_(pa.string()))) == [[b""], [b""]]


def test_accents_in_parquet_are_composed_as_in_text(tmp_path):
    apart = unicodedata.normalize("NFD", "crème")
    pq.write_table(pa.table({"items": [[apart, None, "thé"], ["crème"]]}), tmp_path / "a.parquet")
    assert_holds(read(tmp_path / "a.parquet"), [["crème", "thé"], ["crème"]])

import bz2
import datetime
import gzip
import json
import lzma
import subprocess
from compression import zstd

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading_harness import PRODUCTS, assert_holds, joined, order_lines, read, shop

from measure import SSP
from ssp_engine.errors import InputError, MemoryBudgetError
from ssp_engine.readers import InputOptions, open_input

LINES = order_lines(shop())


@pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])
def test_compression_is_known_by_content_and_may_have_several_members(saved, codec):
    content = b"".join(codec.compress(joined(shop(seed)).encode()) for seed in (0, 1))
    assert_holds(read(saved(content, "input")), shop(0) + shop(1))


@pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])
@pytest.mark.parametrize("count", [60, 40_000])
def test_a_cut_off_archive_is_an_error(saved, codec, count):
    content = codec.compress(joined(shop(count=count)).encode())
    with pytest.raises(InputError, match=r"input.csv.z, line \d+: the \w+ data is cut off"):
        read(saved(content[:-9], "input.csv.z"))


def test_an_archive_that_needs_more_memory_than_the_budget_is_refused(saved):
    content = lzma.compress(b"a b\n", filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 64 << 20}])
    with pytest.raises(MemoryBudgetError, match="xz data"):
        read(saved(content), memory=40 << 20)


@pytest.mark.parametrize("pattern", ["parts", "parts/**/*.csv"])
def test_an_order_may_span_the_files_of_a_folder(saved, tmp_path, pattern):
    saved(joined([["order", "item"], *LINES[:90]]), "parts/a.csv")
    saved(joined([["Item", "Order"], *(line[::-1] for line in LINES[90:])], ";"), "parts/more/b.csv")
    saved("", "parts/empty.csv")
    saved("junk", "parts/_SUCCESS")
    saved("junk", "parts/ssp-temporary-x/tree")
    assert_holds(read(str(tmp_path / pattern)), shop())


def test_a_later_file_keeps_the_delimiter_of_the_first(saved):
    paths = [saved("rye bread,tea\ntea\n", "a.txt"), saved("rye bread\n", "b.txt")]
    assert_holds(read(paths), [["rye bread", "tea"], ["tea"], ["rye bread"]])


def test_a_log_after_a_file_of_baskets_is_not_read_as_baskets(saved):
    with pytest.raises(InputError, match="the file before it"):
        read([saved("Read me first\n", "a.txt"), saved(joined([["order", "item"], *LINES]))])


def test_the_fingerprint_changes_with_the_file(saved):
    before = open_input(saved("a b\n", "sales.csv.gz"), InputOptions())
    fingerprint = before.fingerprint()
    assert before.stem == "sales"
    assert open_input(saved("a c\n", "sales.csv.gz"), InputOptions()).fingerprint() != fingerprint


@pytest.mark.parametrize("kind", ["text", "gzip", "parquet"])
def test_standard_input_may_be_any_container(tmp_path, kind):
    pq.write_table(pa.table({"items": shop()}), tmp_path / "a.parquet")
    text = joined(shop()).encode()
    content = {"text": text, "gzip": gzip.compress(text), "parquet": (tmp_path / "a.parquet").read_bytes()}[
        kind
    ]
    command = [*SSP, "mine", "-", "--min-count", "1", "-o", tmp_path / "store"]
    done = subprocess.run(command, input=content, capture_output=True, check=True)
    assert b"Read 60 baskets with 9 distinct items" in done.stderr


@pytest.mark.parametrize(
    "values",
    [
        shop(),
        [{"id": number, "tags": basket, "paid": 1.5} for number, basket in enumerate(shop())],
        [{"order_id": order, "product": item, "till": {"no": 1}} for order, item in LINES],
    ],
)
def test_json_lines_hold_arrays_or_objects(saved, values):
    assert_holds(read(saved("\n\n".join(map(json.dumps, values)), "input")), shop())


def test_json_keys_may_first_turn_up_late(saved):
    baskets = [["a", "b"]] * 30_000 + [["c"], []]
    text = "\n".join(json.dumps(dict.fromkeys(basket, True) or {"a": False}) for basket in baskets)
    assert_holds(read(saved(text, "a.jsonl")), baskets)


def test_arff_may_be_sparse_quoted_and_commented(saved):
    text = """% shop
@RELATION shop
@attribute 'day time' {am, 'p%m'} % when
@attribute\tn numeric
@data
'p%m',2.0
?,? % unknown
{1 3}
"""
    assert_holds(read(saved(text, "input")), [["day time=p%m", "n=2"], [], ["day time=am", "n=3"]])


def test_a_workbook_is_read_by_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    for basket in shop(1):
        workbook.active.append(basket)
    sheet = workbook.create_sheet("May")
    lines = [[float(order[2:]), item, datetime.date(2024, 5, 1)] for order, item in LINES]
    for row in [["Sales"], [], ["Invoice", "Item", "Day"], *lines, ["Total", 180]]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert_holds(read(tmp_path / "a.xlsx"), shop(1))
    assert_holds(read(tmp_path / "a.xlsx", sheet="may"), shop())
    with pytest.raises(InputError, match="Its sheets are 'Sheet', 'May'"):
        read(tmp_path / "a.xlsx", sheet="June")
    workbook.create_sheet("Notes", 0).append(["See the next sheet"])
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="--sheet May"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    "key",
    [
        str,
        int,
        float,
        lambda number: bytes([number, 0xFF, 0xFE, 0]),
        lambda number: datetime.datetime(2024, 1, 1) + datetime.timedelta(microseconds=number),
        lambda number: datetime.timedelta(seconds=number),
    ],
)
def test_parquet_keys_may_be_of_any_type(tmp_path, key):
    keys, items = [key(int(order[2:])) for order, _ in LINES], pa.array([item for _, item in LINES])
    pq.write_table(pa.table({"k": keys, "i": items.dictionary_encode()}), tmp_path / "a", row_group_size=50)
    assert_holds(read(tmp_path / "a", transaction_col="k", item_col="i"), shop())


def test_parquet_holds_lists_and_marks(tmp_path):
    baskets = [*shop(count=9000), [], ["milk", None]]
    pq.write_table(pa.table({"n": range(len(baskets)), "tags": baskets}), tmp_path / "lists.parquet")
    baskets[-1].pop()
    assert_holds(read(tmp_path / "lists.parquet"), baskets)
    marks = {item: [item in basket for basket in baskets] for item in PRODUCTS}
    pq.write_table(pa.table(marks), tmp_path / "marks.parquet")
    assert_holds(read(tmp_path / "marks.parquet"), baskets)

"""Input that workers read in splits gives the result, or the error, of reading it in one go."""

import gzip
import json
import random

import pytest
from cluster_harness import changed, mined, tasks_of

from ssp_engine import InputError

PRODUCTS = [f"product {number}" for number in range(40)] + ["café", "茶", "007"]


def baskets(count, seed=0):
    rng = random.Random(seed)
    return [rng.sample(PRODUCTS, rng.randint(1, 6)) for _ in range(count)]


def order_lines(count):
    lines = [
        (f"order-{order}", item, 1 + order % 3) for order, each in enumerate(baskets(count)) for item in each
    ]
    random.Random(1).shuffle(lines)
    return lines


def saved(folder, lines, name="input.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes("".join(lines).encode(encoding))
    return path


def rows(table, end="\n"):
    return [",".join(map(str, row)) + end for row in table]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_baskets_are_read_in_several_splits(agree, tmp_path, end):
    store = agree(saved(tmp_path, rows(baskets(25_000), end)), min_support="0.3%", ignore_item="product 3")
    assert tasks_of(store)["read_split"] > 3


def test_order_lines_meet_from_all_splits(agree, tmp_path):
    path = saved(tmp_path, rows([("order_id", "product", "times"), *order_lines(15_000), ("Total", "", 9)]))
    store = agree(path, min_count=60, weight_col="times", ignore_item="café")
    assert tasks_of(store)["read_split"] > 3
    assert tasks_of(store)["group_lines"] > 3


@pytest.mark.parametrize("layout", ["baskets", "long"])
def test_items_that_no_dictionary_has_room_for_are_counted(agree, client, tmp_path, layout):
    table = [
        [f"rare {i}", f"pair {i % 3000}", f"late {i // 7}", *each] for i, each in enumerate(baskets(12_000))
    ]
    if layout == "long":
        table = [(order, item) for order, basket in enumerate(table) for item in basket]
    with changed(client, {"readers.crew:DICTIONARY_SHARE": 0}):
        agree(saved(tmp_path, rows(table)), min_count=5, layout=layout, header=False, max_len=2)


def test_a_split_that_starts_inside_a_quoted_cell_is_read_again(agree, tmp_path):
    comment = '"' + "one, two, three, four\n" * 8 + '"'
    table = [("order_id", "product", "comment"), *((*line[:2], comment) for line in order_lines(2000))]
    assert tasks_of(agree(saved(tmp_path, rows(table)), min_count=10))["read_split"] > 8


def test_text_that_turns_out_not_to_be_utf8_is_read_whole(agree, tmp_path):
    table = [["milk", "rye bread", f"n{row % 50}"] for row in range(50_000)]
    table[40_000:40_000] = [["crème brûlée", "café", "milk"]] * 30
    agree(saved(tmp_path, rows(table), encoding="cp1252"), min_count=10, layout="baskets")


def test_a_folder_may_mix_large_small_and_compressed_files(agree, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    for day in range(5):
        saved(folder, rows(baskets(300 * day, day)), f"{day}.csv")
    saved(folder, [json.dumps(basket) + "\n" for basket in baskets(15_000)], "large.jsonl")
    (folder / "old.csv.gz").write_bytes(gzip.compress("".join(rows(baskets(9000))).encode(), 0))
    assert tasks_of(agree(folder, min_count=80))["read_split"] > 4


def test_parquet_is_split_between_row_groups(agree, tmp_path):
    import pyarrow
    from pyarrow import parquet

    orders, items, _ = zip(*order_lines(3000), strict=True)
    path = tmp_path / "orders.parquet"
    parquet.write_table(pyarrow.table({"order_id": orders, "product": items}), path, row_group_size=1700)
    assert tasks_of(agree(path, min_count=10))["read_split"] > 3


@pytest.mark.parametrize(
    ("row", "words"), [(("order-1", "jam", "many"), "line 40002"), (("order-1", "jam", 7), "two weights")]
)
def test_bad_input_gets_the_message_of_a_local_run(client, tmp_path, row, words):
    lines = order_lines(25_000)
    path = saved(tmp_path, rows([("order_id", "product", "times"), *lines[:40_000], row, *lines[40_000:]]))
    messages = []
    for where in ({}, {"client": client, "exchange": tmp_path / "exchange"}):
        with pytest.raises(InputError, match=words) as raised:
            mined(path, tmp_path / "s.ssp", min_count=9, weight_col="times", **where)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["exchange", "input.csv"]


def test_an_empty_input_has_no_baskets(client, tmp_path):
    with pytest.raises(InputError, match="has no baskets"):
        mined(saved(tmp_path, []), tmp_path / "s.ssp", min_count=1, client=client)

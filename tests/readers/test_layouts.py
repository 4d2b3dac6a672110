import csv
import shlex

import pytest
from reading_harness import PRODUCTS, assert_holds, joined, order_lines, read, shop

import ssp_engine
from ssp_engine.cli import main
from ssp_engine.errors import InputError, UsageError

LOG = [["order_id", "product"], *order_lines(shop())]


def onehot(yes="1", no="0"):
    return [PRODUCTS, *([yes if item in basket else no for item in PRODUCTS] for basket in [*shop(), []])]


@pytest.mark.parametrize(
    "rows",
    [
        LOG,
        [row[::-1] for row in LOG],
        [["Order ID ", "PRODUCT"], *LOG[1:]],
        [[*row, ""] for row in LOG] + [["", "", ""]],
        [["Sales in May"], [], *LOG],
        [["Exported", "2024-05-31"], ["By", "the till"], ["", ""], *LOG],
        [[*LOG[0], "qty"], *([*row, 2] for row in LOG[1:]), ["Total", "", 340]],
    ],
)
def test_an_order_log_with_a_header_needs_no_options(saved, rows):
    result = read(saved(joined(rows)))
    assert_holds(result, shop())
    assert "one order line a row" in result.notes[0]


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize(
    "rows",
    [
        [[order, item.replace(" ", "")] for order, item in LOG[1:]],
        [[number // 3, number * 7 % 11] for number in range(60)],
        [[1, "milk"], [1, "tea"], [2, "milk"]],
        [[number % 500, ["milk", "tea"][number // 500]] for number in range(1000)],
        [["bon", "vare"], [1, "milk"], [1, "tea"], [2, "milk"]],
    ],
)
def test_a_log_that_does_not_say_so_is_never_mined_as_pairs(saved, rows, delimiter):
    with pytest.raises(
        InputError, match=r"(?s)It starts:.*--transaction-col \w+ --item-col \w+.*--layout baskets"
    ):
        read(saved(joined(rows, delimiter), "a.txt"))


@pytest.mark.parametrize("rows", [LOG, LOG[1:]])
def test_columns_by_position_work_with_or_without_a_header(saved, rows):
    assert_holds(read(saved(joined(rows)), transaction_col="1", item_col=2), shop())


def test_a_key_of_several_columns_keeps_them_apart(saved):
    text = "who,day,what\n1,12,a\n11,2,b\n1,12,c\n,12,d\n"
    result = read(saved(text), transaction_col=["WHO", "day"], item_col="what")
    assert_holds(result, ["ac", "b"])
    assert result.summary["lines_without_id"] == 1


def test_a_missing_column_lists_those_that_exist(saved):
    with pytest.raises(InputError, match=r"no column 'invoice'\. Its columns are 'order_id', 'product'"):
        read(saved(joined(LOG)), transaction_col="invoice", item_col="product")


def test_a_weight_belongs_to_a_whole_basket(saved):
    text = "order,item,w\n1,a,3\n2,a,5\n1,b,3\n"
    assert_holds(read(saved(text), weight_col="w"), ["ab", "a"], weights=[3, 5])
    with pytest.raises(InputError, match="basket '2' has two weights, 4 and 5"):
        read(saved(text + "2,b,4\n"), weight_col="w")


@pytest.mark.parametrize("marks", [("1", "0"), ("True", "FALSE"), ("yes", "n"), ("1.0", "0.0"), ("x", "?")])
def test_one_hot_marks_need_no_options(saved, marks):
    assert_holds(read(saved(joined(onehot(*marks)))), [*shop(), []])


def test_one_hot_quantities_blanks_ids_and_totals(saved):
    rows = [[number or "", *row] for number, row in enumerate(onehot("2.5", ""))] + [["Total", *range(9)]]
    assert_holds(read(saved(joined(rows)), layout="onehot"), [*shop(), []])


def test_each_cell_of_a_table_is_an_item(saved):
    path = saved("name,colour,size\nx,red,S\ny,red,\n")
    with pytest.raises(InputError, match="--layout table"):
        read(path)
    assert_holds(read(path, layout="table", ignore_col="name"), [["colour=red", "size=S"], ["colour=red"]])


def test_vertical_rows_are_an_item_and_its_baskets(saved):
    rows = [[item, *(number for number, basket in enumerate(shop()) if item in basket)] for item in PRODUCTS]
    with pytest.raises(InputError, match="--layout vertical"):
        read(saved(joined(rows)))
    assert_holds(read(saved(joined(rows)), layout="vertical"), shop())


@pytest.mark.parametrize("header", [[f"Item {n}" for n in range(1, 6)], list(range(5))])
def test_padded_baskets_may_have_a_header(saved, header):
    title = [["Baskets", "May"]] if header[0] else []
    assert_holds(
        read(saved(joined([*title, header, *((basket + [""] * 4)[:5] for basket in shop())]))), shop()
    )


def test_baskets_may_follow_an_id(saved):
    rows = [[f"T{number}", *basket] for number, basket in enumerate(shop())]
    assert_holds(read(saved(joined([["TID", "items"], *rows]))), shop())
    with pytest.raises(InputError, match="--layout baskets --ignore-col 1"):
        read(saved(joined(rows)))


def test_an_unusual_first_basket_is_not_dropped_as_a_header(saved):
    baskets = [["POST", "DOT"], *shop(products=[f"SKU-{number}" for number in range(9)])]
    with pytest.raises(InputError, match="--no-header"):
        read(saved(joined(baskets)), layout="baskets")
    assert_holds(read(saved(joined(baskets)), header=False), baskets)


def test_a_title_above_baskets_is_asked_about(saved):
    path = saved("May's baskets\n\n" + joined(shop()))
    with pytest.raises(InputError, match="--skip-rows 2"):
        read(path)
    assert_holds(read(path, skip_rows=2), shop())


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "onehot", "item_col": 1},
        {"transaction_col": 1, "item_col": 1},
        {"delimiter": "::"},
        {"encoding": "hex"},
    ],
)
def test_options_that_make_no_sense_are_refused(saved, options):
    with pytest.raises(UsageError):
        read(saved(joined(LOG)), **options)


def test_public_files_give_the_expected_counts(shared_data, tmp_path):
    with (shared_data / "expected-wild.tsv").open() as lines:
        cases = list(csv.DictReader(lines, delimiter="\t"))
    assert cases
    for case in cases:
        store = tmp_path / case["file"]
        command = ["mine", str(shared_data / "wild" / case["file"]), *shlex.split(case["options"])]
        assert main([*command, "--min-count", case["min_count"], "-o", str(store), "--quiet"]) == 0
        with ssp_engine.open(store) as opened:
            found = {key: str(opened.info()[key]) for key in ("transactions", "items", "closed_itemsets")}
        assert found.items() <= case.items(), case["file"]

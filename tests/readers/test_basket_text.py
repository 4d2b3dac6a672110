import pytest
from reading_harness import assert_holds, joined, read, shop

from ssp_engine.errors import InputError
from ssp_engine.readers import describe_reading


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", ",\n", "\n\n"])
def test_any_separator_and_line_end_give_the_same_baskets(saved, delimiter, end):
    assert_holds(read(saved(joined(shop(), delimiter, end.replace(",", delimiter)), "a.txt")), shop())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_that_spreadsheets_save_need_no_option(saved, encoding):
    baskets = shop(products=["café", "crème brûlée", "œufs", "tea", "5 €", "jam"])
    assert_holds(read(saved(joined(baskets).encode(encoding))), baskets)


def test_windows_text_may_start_with_a_long_stretch_of_ascii(saved):
    baskets = shop(count=30_000, products=["milk", "eggs", "jam", "tea", "rye"]) + [["café", "tea"]] * 2
    assert_holds(read(saved(joined(baskets).encode("cp1252"))), baskets)


def test_other_encodings_are_read_as_given(saved):
    baskets = shop(products=["茶", "表", "ソース", "米", "魚"])
    assert_holds(read(saved(joined(baskets).encode("shift_jis")), encoding="shift_jis"), baskets)


def test_an_accent_is_the_same_composed_or_not(saved):
    assert read(saved("caf\u00e9,tea\ncafe\u0301\n")).counts == {"café": 2, "tea": 1}


@pytest.mark.parametrize(
    ("text", "baskets"),
    [
        ("a,b,\na,,\n", ["ab", "a"]),
        ("a a b\na\nc", ["ab", "a", "c"]),
        ("a b\na b\n", ["ab", "ab"]),
        ("a b\nc d\n", ["ab", "cd"]),
        ("1 2\n1 3\n2 3\n", ["12", "13", "23"]),
        ("1  2\t3 \n\n \n4\n", ["123", "4"]),
        (" a ,\u00a0b\u3000\n,,\nb\n", ["ab", "b"]),
        (
            '007,7,NA\n"a,b","12""",café\n茶,12"\n',
            [["007", "7", "NA"], ["a,b", '12"', "café"], ["茶", '12"']],
        ),
        ('"two\nlines", "b" \n"Best" tea,b,c\n', [["two\nlines", "b"], ['"Best" tea', "b", "c"]]),
        ('"whole milk" tea\ntea\n', [["whole milk", "tea"], ["tea"]]),
        ("sep=;\na,b;c\nc\n", [["a,b", "c"], ["c"]]),
        ("# by hand\n1 2\n% more\n2\n", ["12", "2"]),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=a b\n@ITEM=2=c\n@ITEM=3=c\n1 2 3\n4 3\n", [["a b", "c"], ["4", "c"]]),
    ],
)
def test_small_files_are_read_as_typed(saved, text, baskets):
    assert_holds(read(saved(text, "a.txt")), baskets)


@pytest.mark.parametrize("row", ["x {}", "u{} x", "x,u{}"])
def test_one_item_beside_unique_ids_is_baskets(saved, row):
    result = read(saved("".join(row.format(number) + "\n" for number in range(500)), "a.txt"), 2)
    assert (result.counts, result.distinct_items) == ({"x": 500}, 501)


def test_quoted_line_breaks_survive_the_ends_of_chunks(saved):
    baskets = [
        [f"line\n{number % 7}\n,", f'say "{number % 5}"'][: 1 + number % 2] for number in range(60_000)
    ]
    text = joined(
        [['"' + item.replace('"', '""') + '"' for item in basket] for basket in baskets], end="\r\n"
    )
    assert_holds(read(saved(text), layout="baskets"), baskets)


def test_a_basket_may_be_longer_than_a_chunk_and_codes_wider_than_16_bits(saved):
    baskets = [list(range(70_000)), [1, 69_999], [5]]
    assert_holds(read(saved(joined(baskets, " "), "a.dat")), baskets)


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (
            "10 9 -3 007 7 -20 " + "9" * 30 + " 1" + "0" * 30,
            "-20 -3 007 7 9 10 " + "9" * 30 + " 1" + "0" * 30,
        ),
        ("10 9 b abcdefghj abcdefghi é", "10 9 abcdefghi abcdefghj b é"),
    ],
)
def test_names_are_ordered_as_numbers_only_if_all_are(saved, names, order):
    result = read(saved(names, "a.txt"))
    assert result.name_order == order.split()
    assert result.names == order.split()[::-1]


def test_a_rare_word_makes_the_order_textual_at_any_threshold(saved):
    assert read(saved("9 10\n9 10 x\n", "a.txt"), 2).name_order == ["10", "9"]


def test_ignored_items_never_occur_but_their_baskets_count(saved):
    assert_holds(read(saved("a,NONE\nNONE\nb,a,c\n"), ignore_item=["NONE", "absent"]), ["a", "", "abc"])


def test_weights_are_64_bit(saved):
    result = read(saved("3000000000,a,b\n2000000000.0,a\n0,c\n"), weight_col=1, layout="baskets")
    assert_holds(result, ["ab", "a", "c"], weights=[3 * 10**9, 2 * 10**9, 0])


def test_the_summary_tells_what_was_read(saved):
    rows = [["a", "a", "", "b"], ["c"], [f"item {number}" for number in range(150)]]
    assert describe_reading(read(saved(joined(rows))).summary) == [
        "Read 3 baskets with 153 distinct items; 1 repeated item merged; 1 empty cell skipped.",
        "Unusually long: 1 basket of more than 100 items, the longest with 150. "
        "These often explain a slow run.",
    ]


def test_a_cell_may_hold_a_whole_basket(saved):
    path = saved('id,items\n1,"milk, tea"\n2,"[\'tea\', \'jam\']"\n3,"{jam,milk}"\n')
    with pytest.raises(InputError, match="--item-col items --item-separator ,"):
        read(path)
    result = read(path, item_col="items", item_separator=",")
    assert_holds(result, [["milk", "tea"], ["tea", "jam"], ["jam", "milk"]])


def test_names_that_look_alike_stay_apart_and_are_pointed_out(saved):
    result = read(saved("Milk,tea\nmilk.,tea\ntea\n"))
    assert result.distinct_items == 3
    assert describe_reading(result.summary)[-1].endswith("'Milk' and 'milk.'.")


def test_comments_above_the_baskets_are_left_out_but_tags_are_items(saved):
    assert_holds(read(saved("# Exported: May\n#a,#b\n#a\n")), [["#a", "#b"], ["#a"]])

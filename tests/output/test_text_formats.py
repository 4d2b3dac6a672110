"""The text formats against the standard library's reading and writing of them."""

import csv
import io
import json
import math
import random

import pytest

import ssp_engine as ssp
from oracle import random_baskets
from ssp_engine.analysis import stretches
from ssp_engine.memory import machine
from ssp_engine.results import sheets, text

AWKWARD = ["007", "7", "NA", "café", "茶", "a,b", '12"']
HOSTILE = ["=1+1", "+x", "-x", "@x", "a;=b", "\x1b[2J", "\x9b2J", "a\u202eb", "a\nb", "a\\", "a\x7f", "'a"]


def written(results, format):
    file = io.BytesIO()
    results.write(file, format)
    return file.getvalue().decode()


def plain(record):
    return {
        name: list(value) if isinstance(value, tuple) else value for name, value in record._asdict().items()
    }


def from_csv(content):
    def value(name, cell):
        return cell if name == "item" else math.inf if cell == "inf" else json.loads(cell)

    return [
        {name: value(name, cell) for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO(content))
    ]


def as_json_lines(results):
    rows = ({k: None if v == math.inf else v for k, v in plain(record).items()} for record in results)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def each_kind(store, basket):
    return [
        store.itemsets("all"),
        store.rules(min_confidence=0.5, max_consequent_len=0),
        store.recommend(basket),
        store.recommend_many([[], basket, basket[:1]], measures="lift"),
    ]


def check_against_the_standard_library(store, basket):
    for results in each_kind(store, basket):
        assert written(results, "jsonl") == as_json_lines(results)
        assert from_csv(written(results, "csv")) == list(map(plain, results))


@pytest.mark.parametrize("seed", range(12))
def test_every_field_reads_back_as_the_same_value(store_of, seed):
    baskets = random_baskets(seed, items=7)
    weights = [random.Random(seed + place).randint(1, 10**seed) for place in range(len(baskets))]
    check_against_the_standard_library(store_of(baskets, weights=weights), baskets[0][:2])


def test_the_kernels_stay_within_their_buffers(interpreted, store_of, monkeypatch):
    for module in (text, sheets):
        monkeypatch.setattr(module, "SHEET_SIZE", 3000)
    monkeypatch.setattr(text, "MOST_TAIL_MEMORY", 0)
    monkeypatch.setattr(text, "LEAST_TAIL_MEMORY", 3000)
    folded = store_of([["a", 'b"', "c" * 20, "d", "e"], ["c" * 20, "d"]]).itemsets("all")
    assert written(folded, "jsonl") == as_json_lines(folded)
    store = store_of([["a", 'b"', "long" * 900], ["a", 'b"'], ["a", "d"], ["d"]])
    check_against_the_standard_library(store, ["a"])
    assert store.itemsets().to_arrow().to_pylist() == list(map(plain, store.itemsets()))


def test_the_seven_awkward_names_come_back_unchanged(store_of):
    store = store_of([AWKWARD, AWKWARD[:3]])
    check_against_the_standard_library(store, ["007"])
    assert from_csv(written(store.itemsets(min_len=7), "csv"))[0]["items"] == sorted(AWKWARD)


def test_integers_from_python_are_written_as_numbers(store_of):
    store = store_of([[10, 9, -3], [9, 10]])
    assert (
        written(store.itemsets(min_len=3), "jsonl") == '{"items": [-3, 9, 10], "count": 1, "support": 0.5}\n'
    )
    assert written(store.recommend([9], top=1, measures=[]), "csv").splitlines()[1] == '10,"[9]","[10]",2'


def test_fimi_has_the_stated_shapes(store_of):
    store = store_of([["1", "5", "9"]] * 42 + [["1", "5"]] * 14)
    assert written(store.itemsets(contains=9), "fimi") == "1 5 9 (42)\n"
    rules = store.rules(antecedent=[1, 5], min_confidence=0)
    assert written(rules, "fimi") == "1 5 => 9 (42, 0.75, 1.0)\n"


@pytest.mark.parametrize("name", ["whole milk", "a\tb", "a\u3000b", "a\xa0b", "\x1b[2J"])
def test_fimi_refuses_a_name_that_it_cannot_carry_only_if_it_is_listed(store_of, tmp_path, name):
    store = store_of([[name], ["tea"]])
    with pytest.raises(ssp.UsageError, match="FIMI cannot carry"):
        store.itemsets().write(tmp_path / "out.fimi")
    assert not list(tmp_path.glob("*out*"))
    assert written(store.itemsets(excludes=name), "fimi") == "tea (1)\n"


@pytest.mark.parametrize("format", ["table", "csv", "jsonl"])
def test_no_control_character_is_written(store_of, format):
    store = store_of([["x", name] for name in HOSTILE])
    for results in each_kind(store, ["x"]):
        assert all(line.isprintable() for line in written(results, format).split("\n"))


@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_of_a_csv_starts_a_formula(store_of, delimiter):
    store = store_of([["x", name] for name in HOSTILE])
    for results in each_kind(store, ["x"]):
        for row in csv.reader(io.StringIO(written(results, "csv")), delimiter=delimiter):
            assert not [cell for cell in row if cell.startswith(tuple("=+-@")) and not cell[1].isdigit()]


def test_lists_keep_even_hostile_names_exactly(store_of):
    store = store_of([["x", name] for name in HOSTILE])
    assert {row["consequents"][0] for row in from_csv(written(store.recommend("x"), "csv"))} == set(HOSTILE)
    assert {json.loads(line)["item"] for line in written(store.recommend("x"), "jsonl").splitlines()} == set(
        HOSTILE
    )


@pytest.mark.parametrize("cores", [1, 4])
def test_a_long_listing_keeps_its_order_on_any_number_of_threads(wide, monkeypatch, cores):
    monkeypatch.setattr(machine, "available_cores", lambda: cores)
    monkeypatch.setattr(text, "MOST_TAIL_MEMORY", text.LEAST_TAIL_MEMORY)
    monkeypatch.setattr(stretches, "FIRST_STRETCH", 1)
    monkeypatch.setattr(stretches, "SECONDS_ALONE", 0)
    rules = wide.rules(antecedent="item3", measures=["confidence", "conviction"])
    assert written(rules, "jsonl").splitlines() == as_json_lines(rules).splitlines()


def test_a_table_is_aligned_and_shows_the_measure_that_ranks_it(store_of):
    store = store_of([["茶", "a,b"]] * 1200 + [["茶"]] * 300 + [["z"]] * 500)
    assert written(store.rules(top=2, by="conviction"), "table").splitlines() == [
        "count    support  confidence       lift  conviction  antecedents => consequents",
        '1,200     0.6000       1.000      1.333         inf  "a,b" => 茶',
        '1,200     0.6000      0.8000      1.333       2.000  茶 => "a,b"',
    ]
    assert written(store.recommend("a,b", measures=[]), "table").splitlines() == [
        "item  count  antecedents => consequents",
        '茶    1,200  "a,b" => 茶',
    ]

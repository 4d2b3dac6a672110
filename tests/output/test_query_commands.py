"""The commands that read a store, as interface users see them."""

import json
import os
import pty
import subprocess
import sys

import pytest

from measure import SSP
from ssp_engine.store_folder import RECORD_NAME
from ssp_storage.sealed import write_document


def test_info_has_the_stated_keys(talk, command):
    info = json.loads(command("info", talk.path, "--json")[1])
    expected = {"complete": True, "transactions": 7, "items": 12, "frequent_items": 6, "min_count": 3}
    assert info.items() >= (expected | {"closed_itemsets": 9}).items()
    assert info["store_bytes"] == sum(file.stat().st_size for file in talk.path.iterdir())
    assert info == talk.info()
    assert "closed itemsets  9\n" in command("info", talk.path)[1]


def test_an_unfinished_store_gives_no_figure(tmp_path, command):
    write_document(tmp_path / RECORD_NAME, {})
    status, out, message = command("info", tmp_path, "--json")
    assert (status, set(json.loads(out).values())) == (0, {False, None})
    assert "unfinished" in message
    assert command("itemsets", tmp_path)[:2] == (2, "")


@pytest.mark.parametrize("words", ["info", "verify", "itemsets", "rules", "support a", "recommend a"])
def test_a_missing_store_is_a_message(tmp_path, command, words):
    name, *items = words.split()
    status, out, message = command(name, tmp_path / "\x1b[2J", *items)
    assert (status, out) == (2, "")
    assert "There is no store" in message
    assert "\x1b" not in message


def test_support_answers_or_says_why_not(talk, command):
    assert json.loads(command("support", talk.path, "a", "m", "--json")[1]) == {"count": 5, "support": 5 / 7}
    assert command("support", talk.path, "a", "m")[1] == "5 of 7 baskets, support 0.714286\n"
    rare = json.loads(command("support", talk.path, "b", "--json")[1])
    assert (rare["count"], rare["support"], bool(rare["reason"])) == (None, None, True)


@pytest.mark.parametrize("words", ["support", "recommend", "itemsets --contains", "rules --consequent"])
def test_a_misspelt_item_gets_a_near_name(store_of, command, words):
    name, *flag = words.split()
    status, _, message = command(name, store_of([["diapers", "beer"]]).path, *flag, "diapres")
    assert status == 0
    assert "diapers" in message


def test_count_prints_only_a_number_of_any_size(store_of, command):
    store = store_of([list(range(70))])
    assert command("itemsets", store.path, "--kind", "all", "--count") == (0, f"{2**70 - 1}\n", "")


def test_an_empty_result_has_its_header_and_a_hint(store_of, command):
    store = store_of([["a"]] * 3 + [["b"]] * 2 + [["c"]] * 2)
    status, out, message = command("itemsets", store.path, "--min-support", "0.6")
    assert (status, out) == (0, "items,count,support\n")
    assert "reaches 3 of 7" in message


def test_the_flags_reach_the_queries(talk, command):
    def lines(*words):
        return [json.loads(line) for line in command(*words, "--format", "jsonl")[1].splitlines()]

    rules = lines(
        "rules", talk.path, "--min-confidence", "60%", "--consequent", "p", "--top", 2, "--by", "lift"
    )
    expected = talk.rules(min_confidence=0.6, consequent="p", top=2, by="lift")
    assert [tuple(rule["antecedents"]) for rule in rules] == [rule.antecedents for rule in expected] != []
    (best,) = lines("recommend", talk.path, "m", "--top", 1, "--measures", "confidence,lift")
    assert list(best) == ["item", "antecedents", "consequents", "count", "confidence", "lift"]
    assert best["item"] == "a"


def test_verify_passes_a_sound_store_and_fails_a_damaged_one(talk, command):
    assert "is sound" in command("verify", talk.path)[1]
    pages = talk.path / "tree"
    pages.write_bytes(b"\xaa" + pages.read_bytes()[1:])
    status, out, message = command("verify", talk.path)
    assert (status, out, "damaged" in message) == (2, "", True)


@pytest.mark.parametrize(
    ("flags", "start"), [([], b"count    support  items"), (["--format", "parquet"], b"ssp: Parq")]
)
def test_a_terminal_gets_a_table_and_never_parquet(talk, flags, start):
    reader, terminal = pty.openpty()
    subprocess.run([*SSP, "itemsets", talk.path, *flags], stdout=terminal, stderr=terminal, check=False)
    assert os.read(reader, 1000).startswith(start)
    os.close(reader)
    os.close(terminal)


def test_text_output_imports_no_heavy_library(talk):
    script = (
        "import sys; from ssp_engine.cli import main; main(sys.argv[1:]); "
        "sys.exit(len({'numpy', 'pyarrow', 'pandas', 'lmdb'} & set(sys.modules)))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, "rules", talk.path], capture_output=True).returncode
        == 0
    )

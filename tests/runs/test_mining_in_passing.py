"""`itemsets` and `rules` given a file in place of a store."""

import os
import subprocess
from pathlib import Path

import pytest

from measure import MIB, SSP, measure
from ssp_engine.cli import in_passing

QUERIES = [
    "itemsets",
    "itemsets --max-len 2",
    "itemsets --kind all",
    "itemsets --kind all --max-len 2 --contains a",
    "itemsets --kind maximal --max-len 3",
    "itemsets --kind maximal --count",
    "itemsets --kind maximal --top 2",
    "itemsets --kind all --max-len 2",
    "itemsets --kind all --max-len 3 --top 12",
    "rules --max-len 3",
    "rules --max-len 3 --top 7",
    "rules --min-confidence 0.5",
    "rules --min-confidence 0.5 --max-len 2 --non-redundant",
    "rules --max-consequent-len 0 --top 4 --by lift",
]


@pytest.mark.parametrize("query", QUERIES)
def test_a_file_gives_what_its_store_would_and_leaves_nothing(ssp, query):
    direct = ssp(f"{query} talk.dat --min-count 2")
    assert (direct.status, os.listdir()) == (0, ["talk.dat"])
    assert "Read 7 baskets" in direct.err
    ssp("mine talk.dat --min-count 2")
    expected = ssp(f"{query} talk.ssp").out.splitlines()
    assert len(expected) > 1 or "--count" in query
    assert direct.out.splitlines() == expected


def test_all_itemsets_come_from_the_closed_ones_where_the_uncut_tree_is_too_large(ssp, monkeypatch):
    uncut = ssp("itemsets talk.dat --kind all --min-count 1")
    monkeypatch.setattr(in_passing, "MOST_UNCUT_DISK", 1)
    cut = ssp("itemsets talk.dat --kind all --min-count 1")
    assert (cut.status, cut.out, os.listdir()) == (0, uncut.out, ["talk.dat"])
    assert cut.err.count("Reading") == 2


@pytest.mark.parametrize("max_len", [13, 2**40, 2**62])
@pytest.mark.parametrize("kind", ["closed", "maximal", "all"])
def test_a_length_limit_that_nothing_reaches_changes_no_listing(ssp, max_len, kind):
    ssp("mine talk.dat --min-count 1")
    ssp(f"mine talk.dat --min-count 1 --max-len {max_len} -o long.ssp")
    for words in (f"--kind {kind}", f"--kind {kind} --count"):
        assert ssp(f"itemsets long.ssp {words}").out == ssp(f"itemsets talk.ssp {words}").out != ""


def test_a_file_with_no_threshold_is_told_of_both_ways(ssp):
    done = ssp("rules talk.dat")
    assert done.status == 2
    assert "`ssp mine`" in done.err
    assert "--min-support" in done.err


def test_the_options_of_input_are_for_a_file_alone(ssp):
    Path("log.csv").write_text("x;y\n1;tea\n1;jam\n2;tea\n")
    columns = "--transaction-col x --item-col y --format fimi"
    assert ssp(f"itemsets log.csv --min-count 2 {columns}").out == "tea (2)\n"
    ssp("mine talk.dat --min-count 2")
    done = ssp(f"itemsets talk.ssp {columns}")
    assert (done.status, "--transaction-col is for reading a file" in done.err) == (2, True)


@pytest.mark.parametrize("output", ["-o out.json", "-o nowhere/out.csv", "--format xml", "-o ."])
def test_a_mistake_in_the_output_is_refused_before_any_mining(ssp, output):
    done = ssp(f"rules talk.dat --min-count 2 {output}")
    assert (done.status, "Reading" in done.err) == (2, False)


def test_a_listing_never_replaces_its_input(ssp):
    before = Path("talk.dat").read_bytes()
    Path("link.csv").symlink_to("talk.dat")
    for output in ("talk.dat", "link.csv"):
        done = ssp(f"itemsets talk.dat --min-count 2 -o {output}")
        assert (done.status, "is the input" in done.err) == (2, True)
    assert Path("talk.dat").read_bytes() == before


def test_bad_input_leaves_nothing(ssp):
    Path("talk.dat").write_bytes(b"a b\n\0\n")
    assert (ssp("itemsets talk.dat --min-count 1").status, os.listdir()) == (2, ["talk.dat"])


@pytest.mark.unforced
def test_standard_input_is_mined_within_the_cap(quest, tmp_path):
    with quest.path.open() as baskets:
        command = [*SSP, "itemsets", "-", "--min-count", 100, "--format", "fimi", "--memory", "56MiB"]
        done = measure(command, stdin=baskets, cwd=tmp_path).checked()
    assert (done.stdout, os.listdir(tmp_path)) == (quest.closed, [])
    assert done.peak_bytes <= 56 * MIB


def test_a_reader_that_leaves_early_leaves_nothing(quest, tmp_path):
    command = [*SSP, "itemsets", quest.path, "--min-count", "100"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=tmp_path
    ) as listing:
        assert listing.stdout.readline().startswith(b"items")
        listing.stdout.close()
    assert (listing.returncode, os.listdir(tmp_path)) == (0, [])

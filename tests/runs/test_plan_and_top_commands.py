import json
import os
import shlex
from pathlib import Path

import pytest
from commands import info, run

from measure import MIB, SSP, measure


@pytest.mark.unforced
def test_a_plan_as_json_has_the_promised_keys_and_leaves_no_files(ssp):
    done = ssp("plan talk.dat --min-support 40% --json")
    plan = json.loads(done.out)
    (estimate,) = plan["estimates"]
    assert (done.status, os.listdir()) == (0, ["talk.dat"])
    assert ssp("mine talk.dat --min-support 40%").status == 0
    truth = info("talk.ssp")
    assert (plan["transactions"], plan["items"]) == (truth["transactions"], truth["items"])
    assert (estimate["min_count"], estimate["closed_itemsets"]) == (3, truth["closed_itemsets"])
    assert estimate["store_bytes_range"][0] <= truth["store_bytes"] <= estimate["store_bytes_range"][1]
    assert 0 < estimate["seconds_range"][0] < estimate["seconds"] < estimate["seconds_range"][1]


def test_mining_with_no_threshold_shows_the_plan_and_a_command_that_works(ssp):
    Path("my orders.csv").write_text("a\t-x\tb\n" * 30 + "a\tc\n" * 20)
    done = ssp(
        "mine --no-header --layout baskets --ignore-item=-x -o out.ssp --delimiter", "\t", "my orders.csv"
    )
    assert (done.status, Path("out.ssp").exists()) == (2, False)
    assert "50 baskets with 3 distinct items" in done.out
    assert "Nothing was mined" in done.err
    assert ssp("", *shlex.split(done.out.splitlines()[-1])[1:]).status == 0
    assert (info("out.ssp")["items"], info("out.ssp")["closed_itemsets"]) == (3, 3)


@pytest.mark.parametrize("flags", ["--quiet", "--progress json"])
def test_a_program_that_gives_no_threshold_gets_only_the_error(ssp, flags):
    done = ssp(f"mine talk.dat {flags}")
    assert (done.status, done.out) == (2, "")
    assert "Give one threshold" in done.err


def test_item_names_cannot_steer_the_terminal(ssp):
    Path("hostile.dat").write_text("a\x1b[2J b\n" * 3)
    assert "a\\x1b[2J (100%)" in ssp("plan hostile.dat").out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plan talk.dat --min-count 2 --min-support 1%", "not both"),
        ("plan talk.dat --top 2", "is for `ssp mine`"),
        ("plan missing.dat", "no file"),
        ("mine talk.dat --top 0", "from 1"),
        ("mine talk.dat --top 3 --min-count 2", "one threshold"),
        ("mine talk.dat --min-len 2", "goes with --top"),
        ("mine talk.dat --top 3 --maximal", "ranks closed itemsets"),
        ("mine talk.dat --top 3 --min-len 3 --max-len 2", "more than --max-len"),
        ("mine talk.dat --top 3 --min-len 7", "the longest has 6"),
    ],
)
def test_bad_usage_is_explained_and_leaves_nothing(ssp, line, words):
    done = ssp(line)
    assert (done.status, os.listdir()) == (2, ["talk.dat"])
    assert words in done.err


def test_top_is_a_setting_of_the_store(ssp):
    assert "ssp itemsets talk.ssp --top 3 --min-len 2" in ssp("mine talk.dat --top 3 --min-len 2").err
    assert "finished already" in ssp("mine talk.dat --top 3 --min-len 2").err
    assert "finished already" in ssp("mine talk.dat --min-count", info("talk.ssp")["min_count"]).err
    assert "was mined with --top 3 --min-len 2" in ssp("mine talk.dat --top 3").err


def test_top_works_on_a_pipe(ssp):
    assert run("mine", "-", "--top", 2, "-o", "piped.ssp", input=Path("talk.dat").read_text()).returncode == 0
    assert info("piped.ssp")["min_count"] == 5


@pytest.mark.unforced
@pytest.mark.parametrize("command", ["plan --min-count 1 --time-limit 1", "mine --top 2000 --min-len 2"])
def test_the_memory_cap_holds(quest, tmp_path, command):
    done = measure([*SSP, *command.split(), quest.path, "--memory", "56MiB"], cwd=tmp_path).checked()
    assert done.peak_bytes <= 56 * MIB

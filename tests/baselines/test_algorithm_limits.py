"""The baselines as users meet them: the memory cap, stops, and options that are only SSP's."""

import json
import subprocess

import pytest
from baseline_harness import BASELINES, mine, resources_of

import ssp_engine
from measure import SSP, measure
from oracle import TALK, coded_input
from ssp_engine import baselines
from ssp_engine.control import Control
from ssp_engine.errors import StoppedError, UsageError
from ssp_engine.search import SearchOptions
from ssp_engine.search.ledger import CHECKPOINT_NAME

# Each basket lacks one item, so all 2**40 itemsets are closed.
ENDLESS = [[item for item in range(40) if item != lacking] for lacking in range(40)]


@pytest.mark.unforced
@pytest.mark.parametrize("algorithm", BASELINES)
def test_one_that_cannot_fit_keeps_the_cap_and_points_to_ssp(algorithm, tmp_path):
    source = tmp_path / "endless.dat"
    source.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in ENDLESS))
    flags = "--min-count", 1, "--memory", "64MiB", "--algorithm", algorithm
    run = measure([*SSP, "mine", source, "-o", tmp_path / "store", *flags], cut_off=60)
    assert run.exit_code == 2
    assert f"--algorithm {algorithm} does not fit in a memory budget of 64 MiB" in run.stderr
    assert "to mine with SSP" in run.stderr
    assert run.peak_mib <= 64


@pytest.mark.parametrize("algorithm", BASELINES)
def test_a_time_limit_stops_the_search_and_frees_its_memory(algorithm):
    notes = []
    control = Control(on_note=notes.append)
    coded = coded_input(ENDLESS, 1)
    control.limit_time(0.02)
    with pytest.raises(StoppedError):
        mine(coded, algorithm, control=control, memory=2 << 30)
    assert "will mine from the start" in notes[0]


def test_no_checkpoint_of_ssp_outlives_its_pages():
    with resources_of() as resources:
        (checkpoint := resources.scratch / CHECKPOINT_NAME).write_text("of an earlier attempt")
        options = SearchOptions(algorithm="eclat")
        baselines.build_tree(coded_input(TALK, 3), options, resources, resources.scratch / "tree")
        assert not checkpoint.exists()


@pytest.mark.parametrize("option", [{"maximal": True}, {"strategy": "naive"}, {"routing": "deliver"}])
def test_the_options_of_ssp_are_refused(option):
    with pytest.raises(UsageError, match=f"--{next(iter(option))} works only with SSP"):
        ssp_engine.mine(TALK, min_count=3, algorithm="eclat", **option)


@pytest.mark.unforced
def test_a_baseline_makes_a_store_that_verifies_and_names_it(tmp_path):
    def ssp(*words):
        return subprocess.run([*SSP, *words], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    (tmp_path / "talk.dat").write_text("".join(" ".join(basket) + "\n" for basket in TALK))
    ssp("mine", "talk.dat", "--min-support", "40%", "--algorithm", "PCY")
    ssp("verify", "talk.ssp")
    info = json.loads(ssp("info", "talk.ssp", "--json"))
    assert (info["closed_itemsets"], info["run"]["algorithm"]) == (9, "pcy")

"""What `mine` does with whatever is at STORE already."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from commands import files_in, info, run, start, wait_for_phase

import ssp_engine
from ssp_engine.run.workplace import Workplace

MINE = "mine talk.dat --min-count 3"


@pytest.mark.parametrize(
    "flags", ["--min-count 3", "--min-support 40%", "--min-count 3 --threads 1 --strategy naive"]
)
def test_a_finished_store_is_not_mined_again(ssp, flags):
    ssp(MINE)
    before = files_in("talk.ssp")
    result = ssp(f"mine talk.dat {flags}")
    assert result.status == 0
    assert "finished already" in result.err
    assert files_in("talk.ssp") == before


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("mine talk.dat --min-count 2", "with --min-count 3"),
        (f"{MINE} --max-len 2", "another --max-len"),
        (f"{MINE} --ignore-item a", "another --ignore-item"),
        ("mine other.dat --min-count 3 -o talk.ssp", "other input"),
    ],
)
def test_other_settings_or_input_need_overwrite(ssp, interrupt, command, cause, finished):
    Path("other.dat").write_text("x y\n" * 3)
    if not finished:
        interrupt()
    ssp(MINE)
    before = files_in("talk.ssp")
    result = ssp(command)
    assert result.status == 2
    assert cause in result.err
    assert "--overwrite" in result.err
    assert files_in("talk.ssp") == before
    assert ssp(f"{command} --overwrite").status == 0
    assert info("talk.ssp")["closed_itemsets"] != 9
    assert len(os.listdir("talk.ssp")) == 2


@pytest.mark.parametrize("finished", [True, False])
def test_an_edit_that_keeps_the_inputs_size_is_noticed(ssp, interrupt, finished):
    if not finished:
        interrupt()
    ssp(MINE)
    Path("talk.dat").write_text(Path("talk.dat").read_text().replace("s", "c"))
    assert "changed" in ssp(MINE).err


@pytest.mark.parametrize(
    "query", ["itemsets talk.ssp", "support talk.ssp a", "rules talk.ssp", "verify talk.ssp"]
)
def test_an_unfinished_store_does_not_answer(ssp, interrupt, query):
    interrupt()
    assert ssp(MINE).status == 130
    result = ssp(query)
    assert (result.status, result.out) == (2, "")
    assert "unfinished" in result.err


def test_the_old_store_answers_until_its_replacement_is_whole(ssp, interrupt):
    ssp(MINE)
    interrupt()
    assert ssp("mine talk.dat --min-count 5 --overwrite").status == 130
    with ssp_engine.open("talk.ssp") as old:
        assert old.info()["min_count"] == 3
        assert "Resuming" in ssp("mine talk.dat --min-count 5 --overwrite").err
        assert old.count(["a", "c", "m", "p"]) == 3
    assert info("talk.ssp")["min_count"] == 5
    assert len(os.listdir("talk.ssp")) == 2


def test_overwriting_keeps_the_users_files_in_the_store(ssp):
    ssp(MINE)
    Path("talk.ssp/rules.csv").write_text("mine")
    assert ssp("mine talk.dat --min-count 2 --overwrite").status == 0
    assert Path("talk.ssp/rules.csv").read_text() == "mine"


@pytest.mark.parametrize("target", ["papers", "papers/manifest", "talk.dat", "."])
def test_overwrite_never_touches_what_is_not_a_store(ssp, target):
    Path("papers").mkdir()
    Path("papers/manifest").write_text("a ship's cargo")
    before = files_in(".")
    result = ssp(f"{MINE} --overwrite -o {target}")
    assert result.status == 2
    assert "not a store" in result.err
    assert files_in(".") == before


def test_bad_input_leaves_an_old_store_as_it_was_and_makes_no_new_one(ssp):
    Path("bad.dat").write_bytes(b"a b\n" * 50_000 + b"\0\1\2\n")
    ssp(MINE)
    before = files_in("talk.ssp")
    assert ssp("mine bad.dat --min-count 1 -o talk.ssp --overwrite").status == 2
    assert ssp("mine bad.dat --min-count 1").status == 2
    assert files_in("talk.ssp") == before
    assert not Path("bad.ssp").exists()


def test_a_run_that_died_just_after_its_commit_is_only_tidied_up(ssp, monkeypatch):
    def commit_and_die(place, manifest, **_):
        manifest.write(place.folder)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Workplace, "commit", commit_and_die)
        assert ssp(f"{MINE} --overwrite --scratch work").status == 130
    assert "finished already" in ssp(f"{MINE} --overwrite").err
    assert (len(os.listdir("talk.ssp")), os.listdir("work")) == (2, [])


def test_scratch_is_shared_with_other_files_and_follows_the_flag(ssp, interrupt):
    Path("work").mkdir()
    Path("work/thesis.tex").write_text("mine")
    interrupt()
    ssp(f"{MINE} --scratch work")
    (scratch,) = Path("work").glob("ssp-scratch-*")
    (scratch / "kept").touch()
    interrupt()
    ssp(f"{MINE} --scratch elsewhere")
    assert os.listdir("work") == ["thesis.tex"]
    assert Path("elsewhere", scratch.name, "kept").exists()
    assert ssp(MINE).status == 0
    assert os.listdir("elsewhere") == []
    assert info("talk.ssp")["run"]["resumes"] == 2


def test_starting_afresh_removes_the_abandoned_runs_scratch(ssp, interrupt):
    interrupt()
    ssp(f"{MINE} --scratch work")
    assert ssp("mine talk.dat --min-count 2 --overwrite").status == 0
    assert os.listdir("work") == []


@pytest.mark.parametrize("lost", ["ssp-scratch-*", "tree-*", "unfinished"])
def test_a_run_that_lost_some_of_its_work_still_ends_right(ssp, interrupt, lost):
    interrupt()
    ssp(MINE)
    (path,) = Path("talk.ssp").glob(lost)
    shutil.rmtree(path) if path.is_dir() else path.write_bytes(b"")
    assert ssp(MINE).status == 0
    assert ssp("verify talk.ssp").status == 0
    assert (info("talk.ssp")["closed_itemsets"], len(os.listdir("talk.ssp"))) == (9, 2)


def test_a_second_run_on_the_same_store_is_refused(tmp_path):
    words = ["mine", "-", "--min-count", 1, "-o", tmp_path / "s.ssp", "--overwrite"]
    with start(*words, "--progress", "json", stdin=subprocess.PIPE) as first:
        wait_for_phase(first, "reading")
        second = run(*words, input="x\n")
        first.communicate("a b\na\n")
    assert (first.returncode, second.returncode) == (0, 2)
    assert "Another run" in second.stderr
    assert info(tmp_path / "s.ssp")["transactions"] == 2

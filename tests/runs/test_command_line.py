import json
import os
import pty
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pytest
from commands import DATASETS, info, run, start

from ssp_engine.cli import COMMANDS


def test_mining_names_the_store_and_says_what_it_found_and_what_to_type(ssp):
    result = ssp("mine talk.dat --min-support 40%")
    assert (result.status, result.out) == (0, "")
    assert "Found 9 closed itemsets among 6 frequent items" in result.err
    suggestions = [line.split(maxsplit=1)[1] for line in result.err.splitlines() if line.startswith("  ssp ")]
    assert len(suggestions) == 2
    assert all(ssp(suggestion).out.count("\n") > 1 for suggestion in suggestions)
    counts = [ssp(f"itemsets talk.ssp --kind {kind} --count").out for kind in ("all", "closed", "maximal")]
    assert counts == ["21\n", "9\n", "4\n"]


def test_an_empty_result_names_the_count_that_the_commonest_item_reaches(ssp):
    Path("thin.dat").write_text("a\n" * 3 + "b\nc\n" * 2)
    result = ssp("mine thin.dat --min-support 0.6")
    assert result.status == 0
    assert "3 of 7" in result.err
    assert info("thin.ssp")["closed_itemsets"] == 0


def test_closed_itemsets_are_counted_within_the_length_limit(ssp):
    Path("abc.dat").write_text("a b c\na b c\nd\n")
    assert "Found 3 closed itemsets" in ssp("mine abc.dat --min-count 2 --max-len 2").err
    assert info("abc.ssp")["closed_itemsets"] == 3


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ("", "--min-support"),
        ("--min-support 1% --min-count 2", "one threshold"),
        ("--min-support 5", "5% or --min-count 5"),
        ("--min-support 0", "--min-count 1"),
        ("--min-count 2 --memory lots", "128MiB"),
        ("--min-count 2 --threads 0", "--threads"),
        ("--min-count 2 --progress loud", "json"),
        ("--min-count 2 --frobnicate", "ssp mine --help"),
    ],
)
def test_bad_usage_gets_a_remedy_and_makes_nothing(ssp, flags, remedy):
    result = ssp(f"mine talk.dat {flags}")
    assert result.status == 2
    assert remedy in result.err
    assert os.listdir() == ["talk.dat"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_takes_a_memory_budget(ssp, capfd, command):
    with pytest.raises(SystemExit, match="0"):
        ssp(f"{command} --help")
    assert "--memory SIZE" in capfd.readouterr().out


def test_flags_may_stand_between_inputs(ssp):
    Path("more.dat").write_text("a\n")
    assert ssp("mine talk.dat --min-count 2 more.dat --quiet").err == ""
    assert info("talk.ssp")["transactions"] == 8


def test_no_escape_sequence_in_a_name_reaches_the_terminal(ssp):
    result = ssp("info", "\x1b[2Jx.ssp")
    assert "\x1b" not in result.err
    assert "\\x1b[2Jx.ssp" in result.err


def test_a_closed_pipe_ends_a_command_quietly():
    with start("generate", "T10I4D10m") as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_json_progress_is_all_json_and_ends_with_the_outcome(ssp):
    def events(flags):
        return [json.loads(line) for line in ssp(f"mine talk.dat --progress json {flags}").err.splitlines()]

    assert events("--min-count 3 --time-limit 0")[-1].items() >= {"event": "stopped", "exit_code": 75}.items()
    *earlier, last = events("--min-count 3")
    assert "reading" in [event.get("phase") for event in earlier]
    assert last.items() >= {"event": "done", "store": "talk.ssp", "closed_itemsets": 9}.items()
    assert events("--min-count 4")[-1].items() >= {"event": "error", "exit_code": 2}.items()


def test_a_terminal_gets_a_status_that_is_redrawn_in_place(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with start(
        "mine", "-", "--min-count", 1, cwd=tmp_path, stdin=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        while shown.count(b"\rReading") < 2:
            shown += os.read(screen, 1000)
        process.communicate("a b\n")
        with suppress(OSError):
            while piece := os.read(screen, 1000):
                shown += piece
    os.close(screen)
    assert b"so far" in shown
    assert b"Found 1 closed itemset " in shown


def test_a_short_run_imports_nothing_heavy(tmp_path):
    program = "import sys; from ssp_engine.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    words = ["mine", DATASETS / "seven-baskets.dat", "--min-count", "3"]
    modules = subprocess.check_output(
        [sys.executable, "-c", program, *words], cwd=tmp_path, text=True
    ).split()
    assert "ssp_engine.run.mining" in modules
    heavy = {"numpy", "tqdm", "lmdb", "pyarrow", "psutil", "inspect", "ssp_engine.store"}
    assert not heavy.intersection(modules)


def test_a_module_called_storage_in_the_current_folder_does_no_harm(tmp_path):
    (tmp_path / "storage.py").write_text("raise SystemExit('the wrong storage')")
    assert run("mine", DATASETS / "corner-shop.csv", "--min-support", "1%", cwd=tmp_path).returncode == 0
    assert info(tmp_path / "corner-shop.ssp")["transactions"] == 1000


def test_sigterm_leaves_no_half_written_file(tmp_path):
    with start("generate", "T10I4D100m", "-o", tmp_path / "big.dat") as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.iterdir()):
            time.sleep(0.01)
        process.terminate()
    assert (process.returncode, os.listdir(tmp_path)) == (143, [])


def test_an_item_that_looks_like_a_flag_is_given_after_two_dashes(ssp):
    Path("dashes.dat").write_text("-x y\n-x\n")
    ssp("mine dashes.dat --min-count 1 --layout baskets")
    assert json.loads(ssp("support dashes.ssp --json -- -x").out)["count"] == 2

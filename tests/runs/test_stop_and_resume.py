import os
import random
import signal
import subprocess
import sys

import pytest
from commands import closed, info, run, start, wait_for_phase

from kill_and_resume import attempt, disturbed_run
from measure import SSP


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_the_run_and_the_same_command_goes_on(quest, tmp_path, number, status):
    store = tmp_path / "s.ssp"
    with start(*quest.mine, "-o", store, "--threads", 1, "--progress", "json") as process:
        wait_for_phase(process, "reading")
        process.send_signal(number)
        assert "same command again" in process.stderr.read()
    assert process.returncode == status
    assert run(*quest.mine, "-o", store, "--memory", "80MiB", "--threads", 3).returncode == 0
    assert closed(store) == quest.closed
    assert info(store)["run"]["resumes"] == 1


def test_the_time_limit_stops_a_run_that_waits_on_a_silent_pipe(tmp_path):
    with start(
        "mine", "-", "--min-count", 1, "--time-limit", "0.1s", cwd=tmp_path, stdin=subprocess.PIPE
    ) as process:
        assert process.wait(timeout=30) == 75
        assert "time limit" in process.stderr.read()


def test_max_disk_stops_the_run_and_more_room_lets_it_finish(ssp, quest):
    stopped = ssp("", *quest.mine, "--max-disk", "500KiB")
    assert stopped.status == 75
    assert "--max-disk" in stopped.err
    assert ssp("", *quest.mine).status == 0
    assert closed("quest.ssp") == quest.closed


def test_runs_killed_at_random_moments_end_with_the_same_results(quest, tmp_path):
    def command(name):
        return [*SSP, *quest.mine, "-o", tmp_path / name, "--memory", "64MiB"]

    length = attempt(command("whole.ssp"), (6, 0), None).caught_up_after
    chance, kills = random.Random(3), []
    for name in ("a.ssp", "b.ssp", "c.ssp"):
        kills += disturbed_run(command(name), [chance.uniform(0, 0.8 * length) for _ in range(3)])
        assert closed(tmp_path / name) == quest.closed
        assert len(os.listdir(tmp_path / name)) == 2
    assert kills


@pytest.fixture
def piped_and_killed(quest, tmp_path):
    """The command of a run on standard input that was killed once it had read it all."""
    words = ["mine", "-", "--min-count", 100, "-o", tmp_path / "s.ssp"]
    program = """if True:
        import os, ssp_engine.cli, ssp_engine.search
        ssp_engine.search.build_tree = lambda *_: os.kill(os.getpid(), 9)
        ssp_engine.cli.main()
    """
    killed = subprocess.run([sys.executable, "-c", program, *map(str, words)], input=quest.path.read_bytes())
    assert killed.returncode == -signal.SIGKILL
    return words


@pytest.mark.parametrize("again", [True, False])
def test_a_piped_run_resumes_with_the_same_input_or_none(quest, piped_and_killed, again):
    result = run(*piped_and_killed, input=quest.path.read_text() * again)
    assert "Resuming" in result.stderr
    assert closed(piped_and_killed[-1]) == quest.closed


def test_a_piped_run_does_not_answer_for_other_input(piped_and_killed):
    other = "x y\n" * 100
    assert "other data" in run(*piped_and_killed, input=other).stderr
    assert run(*piped_and_killed, "--overwrite", input=other).returncode == 0
    assert closed(piped_and_killed[-1]) == "x y (100)\n"

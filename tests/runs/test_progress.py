import pytest

from ssp_engine.control import Progress
from ssp_engine.run import progress


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    return now


def test_time_left_goes_by_this_attempts_rate_and_not_by_work_done_before(clock):
    reporter = progress.Reporter()
    reporter.update(Progress("mining", 0.5))
    assert reporter.status().remaining_seconds is None
    clock[0] = 10
    reporter.update(Progress("mining", 0.6, 1234))
    assert reporter.status().details() == "1,234 closed itemsets, 10 s so far, about 40 s left"


def test_a_log_gets_whole_lines_and_fewer_of_them_as_the_run_goes_on(clock, capsys):
    reporter = progress.reporter_for("auto")
    for second in range(3600):
        clock[0] = second
        reporter.update(Progress("mining", second / 3600))
        reporter.tick()
    lines = capsys.readouterr().err.split("\n")
    assert lines[0] == "Mining: 0%, 2 s so far, about 59 min 58 s left"
    assert 60 < len(lines) < 90

import random
import time
from types import SimpleNamespace

import pytest
from report_pages import SHOP, figures_of

import ssp_engine as ssp
from ssp_engine import search
from ssp_engine.memory import MIB
from ssp_engine.run import timeline
from ssp_engine.run.record import Record


def test_any_number_of_samples_and_resumes_keeps_the_size_the_order_and_the_peak(monkeypatch):
    chance, clock, record = random.Random(0), SimpleNamespace(now=0.0), Record({})
    monkeypatch.setattr(timeline, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for attempt in range(300):
        memory = SimpleNamespace(budget=1000 + attempt)
        unseen = 900 if attempt == 7 else 0  # a peak between two samples
        line = timeline.Timeline(memory, clock.now, lambda peak=unseen: peak)
        line.go_on_from(record)
        for _ in range(20):
            clock.now += 0.25
            memory.measured = chance.randrange(100)
            line.sample()
        record = Record({}, resumes=attempt + 1, seconds=record.seconds + 5, timeline=line.samples())
        clock.now += 1000  # while it is stopped
        assert len(record.timeline) <= timeline.MOST_SAMPLES

    seconds = [sample.seconds for sample in record.timeline]
    assert seconds == sorted(seconds)
    assert {int(each // 30) for each in seconds} == set(range(51))
    highest = max(record.timeline, key=lambda sample: sample.used)
    assert (highest.used, highest.budget, highest.attempt) == (900, 1007, 7)


def test_a_resumed_run_keeps_each_attempts_memory_and_budget(tmp_path, monkeypatch):
    def interrupted(*_):
        time.sleep(0.01)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search, "build_tree", interrupted)
        ssp.mine(SHOP, tmp_path / "s.ssp", min_count=5, memory="100MiB")
    with ssp.mine(SHOP, tmp_path / "s.ssp", min_count=5, memory="200MiB") as store:
        samples, run = figures_of(store.report())["timeline"], store.info()["run"]

    assert {(sample["attempt"], sample["budget"]) for sample in samples} == {(0, 100 * MIB), (1, 200 * MIB)}
    assert {"reading", "mining"} <= {sample["phase"] for sample in samples}
    assert [sample["seconds"] for sample in samples] == sorted(sample["seconds"] for sample in samples)
    assert max(sample["used"] for sample in samples) == pytest.approx(run["peak_memory_bytes"], abs=MIB)
    assert "timeline" not in run

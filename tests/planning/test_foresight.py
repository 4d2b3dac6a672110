import threading
from contextlib import contextmanager, nullcontext

import pytest

from oracle import coded_input
from ssp_engine.control import Control, Progress
from ssp_engine.memory import MIB, MemoryManager
from ssp_engine.resources import Resources
from ssp_engine.run import foresight, progress
from ssp_engine.search import SearchOptions
from ssp_engine.search.ledger import Ledger, OpenFrame
from ssp_engine.search.level import root_level
from ssp_storage.disk import DiskBudget

pytestmark = pytest.mark.unforced

# Items 0 to 29 are in 29 of these baskets each, and make 2^30 itemsets. The hundred rarer ones make none.
BASKETS = [[item for item in range(30) if item != missing] for missing in range(30)]
BASKETS += [[item] for item in range(100, 200)] * 20


@pytest.fixture
def mining(tmp_path, monkeypatch):
    """A run that has just been found to be long. Its chore is handed to the test."""

    @contextmanager
    def make(max_disk=None):
        chores, notes = [], []
        monkeypatch.setattr(foresight, "FIRST_SECONDS", 0)
        monkeypatch.setattr(foresight, "LEAST_SECONDS", 0.5)
        monkeypatch.setattr(foresight, "SPACING", 1e9)
        monkeypatch.setattr(foresight, "watching", lambda given, _: nullcontext(chores.extend(given)))
        reporter = progress.Reporter(on_status=print)
        reporter.note = notes.append
        reporter.update(Progress("mining", 0))
        resources = Resources(MemoryManager(64 * MIB), DiskBudget(max_disk), tmp_path, 1, Control())
        (tmp_path / "tree").touch()
        with foresight.foreseeing(
            coded_input(BASKETS, 1), SearchOptions(), resources, reporter, tmp_path / "tree"
        ):
            yield chores[0].do, resources, reporter, notes
        assert resources.memory.reserved == resources.disk.used == 0

    return make


def test_progress_is_weighed_by_work_and_not_by_items(mining, tmp_path):
    with mining() as (look, resources, reporter, notes):
        root = root_level(coded_input(BASKETS, 1)).node
        ledger = Ledger(resources, tmp_path / "tree", root, [])
        ledger.commit(root.task(range(100)), [OpenFrame(b"", b"", 0, 100, 100, b"", 0)], [], 100)
        assert ledger.fraction_done() > 0.9
        look()
        assert ledger.fraction_done() < 0.01
        assert reporter.status().remaining_seconds > 0
        assert not notes
        ledger.pages.close()


def test_a_run_that_is_heading_past_the_disk_says_so_once(mining):
    with mining(max_disk=50 * MIB) as (look, _, _, notes):
        look()
        look()
    (note,) = notes
    assert "there is room for 50.0 MiB" in note


def test_a_forecast_from_a_sample_of_the_rows_leaves_the_disk_as_it_was(mining, monkeypatch, tmp_path):
    monkeypatch.setattr("ssp_engine.planning.sounding.SMALL_LOAD", 20_000)
    with mining() as (look, resources, _, _):
        look()
        assert len(resources.control.work_before) == 131
    assert [path.name for path in tmp_path.iterdir()] == ["tree"]


def test_a_forecast_gives_its_memory_back_when_the_search_needs_it(mining, monkeypatch):
    under_way = threading.Event()

    def endless(coded, options, resources, room, seconds):
        under_way.set()
        while True:
            resources.control.check()

    monkeypatch.setattr(foresight, "forecast", endless)
    with mining() as (look, resources, _, _):
        everything = resources.memory.available
        thread = threading.Thread(target=look, daemon=True)
        thread.start()
        assert under_way.wait(60)
        with resources.memory.reserve(everything, "the search"):
            thread.join()
        assert not resources.control.stopping()


def test_the_time_left_starts_from_the_forecast_and_follows_the_measured_rate(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    reporter = progress.Reporter()
    reporter.update(Progress("mining", 0))
    reporter.expect(1000)
    assert reporter.status().remaining_seconds == 1000
    now[0] = 1800
    reporter.update(Progress("mining", 0.9))
    assert 180 < reporter.status().remaining_seconds < 200

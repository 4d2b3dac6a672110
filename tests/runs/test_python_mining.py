import gc
import logging
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import psutil
import pytest
from commands import closed

import ssp_engine
from oracle import TALK
from ssp_engine.memory import MemoryManager
from ssp_engine.results.frames import collector_paused
from ssp_engine.run import mining


def test_a_store_with_no_name_lasts_until_it_is_closed(tmp_path):
    with ssp_engine.mine(TALK, min_support=0.4, scratch=tmp_path) as store:
        assert store.itemsets().count() == 9
        assert store.path.is_relative_to(tmp_path)
    assert os.listdir(tmp_path) == []


def test_a_forgotten_store_goes_with_its_last_result(tmp_path):
    itemsets = ssp_engine.mine(TALK, min_count=3, scratch=tmp_path).itemsets()
    gc.collect()
    assert len(list(itemsets)) == 9
    del itemsets
    gc.collect()
    assert os.listdir(tmp_path) == []


def test_a_killed_programs_temporary_store_is_removed_and_a_live_ones_is_not(tmp_path):
    program = "import os, ssp_engine; s = ssp_engine.mine([[1]], min_count=1, scratch='.'); os._exit(0)"
    with ssp_engine.mine(TALK, min_count=3, scratch=tmp_path) as live:
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
        assert len(os.listdir(tmp_path)) == 2
        subprocess.run([sys.executable, "-c", program.replace("os._exit(0)", "")], cwd=tmp_path, check=True)
        assert os.listdir(tmp_path) == [live.path.name]


def test_a_temporary_store_can_be_opened_by_its_path(tmp_path):
    with ssp_engine.mine(TALK, min_count=3) as store, ssp_engine.open(store.path) as again:
        assert again.info() == store.info()
        assert store.info()["store_bytes"] == sum(file.stat().st_size for file in store.path.iterdir())
        assert list(again.itemsets()) == list(store.itemsets())


@pytest.mark.parametrize("spared", [0, 300_000, 1 << 30])
def test_a_temporary_store_is_the_same_however_much_stays_in_memory(quest, monkeypatch, spared):
    monkeypatch.setattr(mining, "MOST_SPARED", spared)
    with ssp_engine.mine(quest.path, min_count=100) as store:
        assert closed(store.path) == quest.closed
        assert len(os.listdir(store.path)) == 2


def test_only_abandoned_folders_of_temporary_stores_are_swept_away(tmp_path):
    abandoned, young, link = (tmp_path / f"ssp-temporary-{digit * 16}" for digit in "abc")
    others = [tmp_path / name for name in ("own", "ssp-temporary-test.ssp", f"{abandoned.name}-exchange")]
    for folder in [abandoned, young, *others]:
        folder.mkdir()
    for folder in others:
        (folder / "notes").touch()
    link.symlink_to(others[0])
    os.utime(abandoned, (0, 0))
    ssp_engine.mine(TALK, min_count=3, scratch=tmp_path).close()
    assert set(tmp_path.iterdir()) == {young, link, *others}
    assert all(os.listdir(folder) == ["notes"] for folder in others)


def test_working_files_in_memory_go_with_their_run(quest):
    gc.collect()
    tracemalloc.start()
    try:
        with collector_paused(), ssp_engine.mine(quest.path, min_count=1000):
            held, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert most - held > 3 << 20  # the coded input


def test_the_report_of_a_temporary_store_is_not_named_after_its_folder():
    with ssp_engine.mine(TALK, min_count=3) as store:
        assert store.report().title == "Basket report"
        assert "ssp-temporary" not in store._repr_html_()


def test_mining_prints_nothing_and_leaves_its_host_as_it_was(quest, capfd):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)]
        process = threading.active_count(), psutil.Process().num_fds(), os.getcwd()
        return handlers, dict(os.environ), list(logging.root.handlers), process

    gc.collect()
    before = state()
    ssp_engine.mine(quest.path, min_count=1000).close()
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_progress_is_printed_when_asked_for(capfd):
    ssp_engine.mine(TALK, min_count=3, progress=True).close()
    assert "Found 9 closed itemsets" in capfd.readouterr().err


def test_a_slow_run_calls_back_and_heeds_the_machines_pressure(monkeypatch):
    statuses, heeded = [], threading.Event()
    monkeypatch.setattr(MemoryManager, "yield_to_pressure", lambda _: heeded.set())

    def baskets():
        yield ["a"]
        assert heeded.wait(30)

    ssp_engine.mine(baskets(), min_count=1, progress=statuses.append).close()
    assert statuses[0].phase == "reading"


def test_an_exception_in_the_callback_stops_the_run_and_leaves_nothing(tmp_path):
    def baskets():
        for _ in range(3000):
            time.sleep(0.01)
            yield from [["a", "b"]] * 1000

    with pytest.raises(ZeroDivisionError):
        ssp_engine.mine(baskets(), min_count=1, scratch=tmp_path, progress=lambda _: 1 / 0)
    assert os.listdir(tmp_path) == []


def test_ctrl_c_reaches_the_caller_and_the_same_call_resumes(quest, tmp_path):
    program = """if True:
        import os, signal, sys, threading, ssp_engine
        from ssp_engine.run.progress import Reporter
        Reporter.begin_phase = lambda _: os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            ssp_engine.mine(sys.argv[1], "s.ssp", min_count=100)
        except KeyboardInterrupt:
            print(threading.active_count())
    """
    assert subprocess.check_output([sys.executable, "-c", program, quest.path], cwd=tmp_path) == b"1\n"
    with ssp_engine.mine(quest.path, tmp_path / "s.ssp", min_count=100) as store:
        assert store.info()["run"]["resumes"] == 1
    assert closed(tmp_path / "s.ssp") == quest.closed


def test_baskets_from_python_never_take_over_an_earlier_runs_work(tmp_path, interrupt):
    interrupt()
    with pytest.raises(KeyboardInterrupt):
        ssp_engine.mine(TALK, tmp_path / "s.ssp", min_count=3)
    ssp_engine.mine([["x"]] * 3, tmp_path / "s.ssp", min_count=3).close()
    assert closed(tmp_path / "s.ssp") == "x (3)\n"
    with pytest.raises(ssp_engine.StoreError, match="overwrite"):
        ssp_engine.mine([["y"]] * 3, tmp_path / "s.ssp", min_count=3)


def test_a_misspelt_keyword_is_refused_with_the_real_ones():
    with pytest.raises(ssp_engine.UsageError, match=r"min_suport.*min_support"):
        ssp_engine.mine(TALK, min_suport=0.4)

"""A stopped search goes on from its checkpoint, under any other settings, to the same tree."""

import itertools
import os
import random
import re
from types import SimpleNamespace

import lmdb
import pytest
from search_harness import search, shrink

from oracle import coded_input, reference_tree
from ssp_engine.control import Control
from ssp_engine.errors import DamagedStoreError, DiskLimitError, StoppedError
from ssp_engine.search import engine, miner, pair_counting, stream
from ssp_storage.spool import Spool


class StopsAfter(Control):
    def __init__(self, checks):
        super().__init__()
        self.calls = itertools.count(checks, -1)

    def stopping(self):
        if next(self.calls) <= 0:
            self.stop(StoppedError("Stopped."))
        return super().stopping()


class StopsAtReport(Control):
    def __init__(self, reports):
        super().__init__()
        self.reports = reports

    def report(self, phase, *_):
        self.reports -= phase != "mining"
        if not self.reports:
            self.phase = phase
            self.stop(StoppedError("Stopped."))


def dense(seed, items=14, baskets=60, length=7, min_count=2):
    rng = random.Random(seed)
    return coded_input([rng.sample(range(items), length) for _ in range(baskets)], min_count)


def stop_midway(coded, folder, monkeypatch, checks=200):
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(miner, "EFFORT", 1)
        search(coded, folder, control=StopsAfter(checks))


@pytest.mark.parametrize("seed", range(8))
def test_every_attempt_may_run_another_way(seed, tmp_path, monkeypatch):
    rng, coded, max_len = random.Random(seed), dense(seed), [None, 4][seed % 2]
    monkeypatch.setattr(miner, "EFFORT", 1)
    monkeypatch.setattr(pair_counting, "WORTH_KEEPING_SECONDS", 0)
    monkeypatch.setattr(stream, "STINT_SECONDS", 0)
    monkeypatch.setattr(stream, "READ_BYTES", 1)
    for attempt in range(200):
        shrink(monkeypatch, partition=rng.choice([1500, 3000, 10**6]), arena=rng.choice([800, 10**6]))
        way = {
            "strategy": rng.choice(["naive", "static", "dynamic"]),
            "routing": rng.choice(["auto", "deliver"]),
        }
        try:
            control = StopsAfter(rng.randrange(400))
            found = search(coded, tmp_path, rng.choice([1, 3]), control, max_len=max_len, **way)
        except StoppedError:
            continue
        assert attempt > 1
        assert found.tree == reference_tree(coded, max_len)
        return
    pytest.fail("the attempts made no headway")


@pytest.mark.parametrize("damaged", ["checkpoint", "tree"])
def test_a_damaged_checkpoint_means_starting_again(damaged, tmp_path, monkeypatch):
    coded, notes = dense(0, items=18, baskets=150), []
    stop_midway(coded, tmp_path, monkeypatch, checks=1500)
    content = bytearray((tmp_path / damaged).read_bytes())
    content[40] ^= 1
    (tmp_path / damaged).write_bytes(content)
    assert search(coded, tmp_path, control=Control(on_note=notes.append)).tree == reference_tree(coded)
    assert "damaged" in notes[0]


def test_a_checkpoint_of_another_threshold_is_not_used(tmp_path, monkeypatch):
    stop_midway(dense(0), tmp_path, monkeypatch)
    assert search(dense(0, min_count=3), tmp_path).tree == reference_tree(dense(0, min_count=3))


@pytest.mark.unforced
def test_kept_pairs_are_not_counted_again(tmp_path, monkeypatch):
    monkeypatch.setattr(pair_counting, "WORTH_KEEPING_SECONDS", 0)
    expected = search(dense(1), tmp_path, routing="deliver").tree
    monkeypatch.delattr(pair_counting.PairCounting, "_count")
    shrink(monkeypatch, partition=10**6)
    assert search(dense(1), tmp_path, routing="deliver").tree == expected


@pytest.mark.unforced
def test_the_disk_limit_stops_the_search_with_advice_that_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(miner, "OUTPUT_BYTES", 0)
    monkeypatch.setattr(miner, "RECORDS_BYTES", 2000)
    coded, limit = dense(0, items=26, baskets=400, length=15, min_count=8), 200_000
    with pytest.raises(DiskLimitError, match="--max-disk") as stop:
        search(coded, tmp_path, disk=limit)
    assert limit / 2 < (tmp_path / "tree").stat().st_size <= limit + 16384
    min_count, max_len = map(
        int, re.search(r"--min-count (\d+) or --max-len (\d+)", str(stop.value)).groups()
    )
    assert search(dense(0, items=26, baskets=400, length=15, min_count=min_count), disk=limit).tree[2] > 0
    assert search(coded, disk=limit, max_len=max_len).tree[2] > 0
    assert search(coded, tmp_path).tree == search(coded).tree


@pytest.fixture
def long_passes(monkeypatch):
    """Each block is a stint of its own, and every delivered row spills."""
    monkeypatch.setattr(stream, "STINT_SECONDS", 0)
    monkeypatch.setattr(stream, "READ_BYTES", 1)
    monkeypatch.setattr(pair_counting, "WORTH_KEEPING_SECONDS", 0)
    append = Spool.append
    monkeypatch.setattr(
        Spool, "append", lambda spool, piece: (append(spool, piece), spool._area.spill([spool], 1))
    )
    monkeypatch.setattr(pair_counting, "FREQUENT_PAIRS_SHARE", 0.5)
    shrink(monkeypatch, pairs=14_000, partition=300_000)
    return dense(3, items=100, baskets=900, length=8, min_count=9)


def test_short_attempts_get_through_long_passes(long_passes, tmp_path):
    """No attempt lasts for a tenth of a pass, so each must go on from inside one."""
    stopped_in = set()
    for attempt in range(200):
        control = StopsAtReport(4)
        try:
            found = search(long_passes, tmp_path, threads=1 + attempt % 2, control=control, routing="deliver")
            break
        except StoppedError:
            stopped_in.add(control.phase)
    assert stopped_in >= {"counting pairs", "routing"}
    assert found.tree == reference_tree(long_passes)


@pytest.mark.parametrize("reports", [20, 140])
def test_a_pass_does_not_go_on_in_input_that_was_read_afresh(reports, long_passes, tmp_path):
    with pytest.raises(StoppedError):
        search(long_passes, tmp_path, control=StopsAtReport(reports), routing="deliver")
    rows = long_passes.rows
    backwards = SimpleNamespace(
        block_sizes=rows.block_sizes[::-1], read_block=lambda index, into: rows.read_block(~index, into)
    )
    afresh = long_passes.replaced(rows=backwards, edition=1)
    assert search(afresh, tmp_path, routing="deliver").tree == reference_tree(long_passes)


def stop_once_delivered(coded, folder, monkeypatch):
    def stop(_):
        raise StoppedError("Stopped.")

    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(engine.LevelSearch, "_mine_delivered", stop)
        search(coded, folder, routing="deliver")


@pytest.mark.unforced
def test_delivered_rows_are_not_delivered_again(long_passes, tmp_path, monkeypatch):
    stop_once_delivered(long_passes, tmp_path, monkeypatch)
    found = search(long_passes, tmp_path, routing="deliver")
    assert (found.tree, found.spilled) == (reference_tree(long_passes), 0)
    assert not (tmp_path / "spill").exists()


@pytest.mark.parametrize("mishap", ["restart", "truncation"])
def test_delivered_rows_that_cannot_be_trusted_are_delivered_again(
    mishap, long_passes, tmp_path, monkeypatch
):
    stop_once_delivered(long_passes, tmp_path, monkeypatch)
    if mishap == "restart":
        monkeypatch.setattr("psutil.boot_time", lambda: 0)
    else:
        os.truncate(tmp_path / "spill" / "data.mdb", 8192)
    found = search(long_passes, tmp_path, routing="deliver")
    assert found.tree == reference_tree(long_passes)
    assert found.spilled > 0


@pytest.mark.unforced
def test_a_delivery_for_the_last_keys_does_not_serve_a_search_that_starts_again(
    long_passes, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(miner, "EFFORT", 1)
        search(long_passes, tmp_path, threads=1, control=StopsAfter(400), routing="push-right")
    stop_once_delivered(long_passes, tmp_path, monkeypatch)
    (tmp_path / "checkpoint").unlink()
    assert search(long_passes, tmp_path, routing="deliver").tree == reference_tree(long_passes)


def test_a_changed_delivered_row_is_noticed(long_passes, tmp_path, monkeypatch):
    stop_once_delivered(long_passes, tmp_path, monkeypatch)
    with (
        lmdb.open(str(tmp_path / "spill"), lib_version=0) as spilled,
        spilled.begin(write=True) as transaction,
    ):
        key, value = next(iter(transaction.cursor()))
        transaction.put(key, value[:-1] + bytes([value[-1] ^ 1]))
    with pytest.raises(DamagedStoreError, match="checksum"):
        search(long_passes, tmp_path, routing="deliver")

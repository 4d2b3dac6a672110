"""Workers and callers are killed, and clusters are set up wrongly."""

import socket
import sys
import weakref

import pytest
from cluster_harness import change, changed, content_of, holding, mined, run_of, start_mining, wait_until

from loopback_cluster import HOST, LoopbackCluster, peak_bytes
from measure import MIB, SSP, measure
from ssp_engine import MemoryBudgetError, StoreError, UsageError
from ssp_engine.cluster import bench, connection
from ssp_engine.control import Control


@pytest.mark.parametrize("making", ["rows", "commits"])
def test_a_killed_workers_task_is_run_again(cluster, client, log, tmp_path, making):
    others = set(client.nthreads())
    (victim,) = cluster.add_workers(1)
    with changed(client, holding(making, tmp_path / "held"), workers=list(set(client.nthreads()) - others)):
        with start_mining(*log.words, "-o", tmp_path / "s.ssp", "--scheduler", cluster.address) as caller:
            try:
                wait_until(lambda: any(tmp_path.glob("held-*")))
            finally:
                victim.kill()
            assert "Traceback" not in caller.stderr.read()
        assert caller.returncode == 0
    assert content_of(tmp_path / "s.ssp") == log.content


def kill_while_held(client, words, folder, making, is_time):
    with changed(client, holding(making, folder / "held", after=1)), start_mining(*words) as caller:
        try:
            wait_until(lambda: len(list(folder.glob("held-*"))) == 2 and is_time())
        finally:
            caller.kill()
            for gate in folder.glob("held-*"):
                gate.unlink()


def test_a_killed_caller_resumes_and_repeats_no_finished_task(cluster, client, log, tmp_path):
    store, exchange = tmp_path / "s.ssp", tmp_path / "exchange"
    words = [*log.words, "-o", store, "--scheduler", cluster.address, "--exchange", exchange]
    kill_while_held(client, words, tmp_path, "rows", lambda: len(list(store.rglob("read_split-*"))) >= 2)
    kill_while_held(client, words, tmp_path, "commits", lambda: any(store.glob("*/checkpoint")))
    only_mining = {
        "cluster.coding:Crew": None,
        "cluster.routing:route": None,
        "cluster.pairs:PairCounting": None,
    }
    with changed(client, only_mining), start_mining(*words) as caller:
        assert "Resuming" in caller.stderr.read()
    assert caller.returncode == 0
    assert content_of(store) == log.content
    run = run_of(store)
    assert run["resumes"] == 2
    assert run["cluster"]["steps"]["mine_share"]["tasks"] < run["partitions"]
    assert not any(exchange.iterdir())


def test_a_damaged_exchange_is_noticed(cluster, client, log, tmp_path):
    store = tmp_path / "s.ssp"
    words = [*log.words, "-o", store, "--scheduler", cluster.address]
    kill_while_held(client, words, tmp_path, "queues", lambda: True)
    for bundle in store.rglob("queues-" + "?" * 16):
        bundle.write_bytes(bundle.read_bytes()[::-1])
    with pytest.raises(StoreError, match="fails its checksum"):
        mined(log.path, store, min_count=600, client=client)
    assert mined(log.path, store, min_count=600, client=client) == log.content


def test_the_cap_holds_everywhere_and_a_lost_scheduler_stops_the_run_resumably(log, tmp_path, monkeypatch):
    from distributed import Client

    store = tmp_path / "s.ssp"
    with LoopbackCluster(tmp_path / "dask") as own:
        monkeypatch.setattr(connection, "FIRST_WORKER_SECONDS", 0)
        with pytest.raises(UsageError, match="has no workers"):
            mined(log.path, store, min_count=600, scheduler=own.address)
        words = [*log.words, "-o", store, "--scheduler", own.address, "--memory", "112MiB", "--overwrite"]
        workers = own.add_workers(2)
        caller = measure([*SSP, "mine", *words]).checked()
        assert max(caller.peak_bytes, *map(peak_bytes, workers)) <= 112 * MIB
        assert content_of(store) == log.content
        with Client(own.address, set_as_default=False) as client:
            change(client, holding("queues", tmp_path / "held"))
        with start_mining(*words) as caller:
            wait_until(lambda: any(tmp_path.glob("held-*")))
            own.scheduler.kill()
            message = caller.stderr.read()
    assert caller.returncode == 75
    assert "scheduler was lost" in message
    assert "Traceback" not in message, message


def test_a_budget_that_is_too_small_names_the_worker(client, log, tmp_path):
    with (
        changed(client, {"cluster.bench:DASK_LIMIT_SHARE": 1e-6}),
        pytest.raises(MemoryBudgetError, match=r"Worker tcp://.*too small.*--memory-limit"),
    ):
        mined(log.path, tmp_path / "s.ssp", min_count=600, client=client)


@pytest.fixture
def refused(log, tmp_path):
    def require(words, source=log.path, **options):
        with pytest.raises(UsageError, match=words):
            mined(source, tmp_path / "s.ssp", min_count=600, **options)
        assert not (tmp_path / "s.ssp").exists()

    return require


def test_an_unreachable_scheduler_is_named(refused, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind((HOST, 0))
        address = f"tcp://{HOST}:{held.getsockname()[1]}"
        refused(f"No Dask scheduler answers at {address}", scheduler=address)
        held.listen()  # something is there, and says nothing
        refused(f"No Dask scheduler answers at {address}", scheduler=address)


def test_a_cap_that_dask_would_fill_is_refused_at_once(cluster, log, tmp_path):
    words = [*log.words, "-o", tmp_path / "s.ssp", "--scheduler", cluster.address, "--memory", "100MiB"]
    assert measure([*SSP, "mine", *words]).stderr.endswith("Give --memory 112MiB or more.\n")


def test_a_missing_extra_is_named(refused, cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    refused(r"ssp-engine\[cluster\]", scheduler=cluster.address)


def test_a_worker_with_another_version_is_named(refused, client):
    worker = next(iter(client.nthreads()))
    with changed(client, {":__version__": "0.0.1"}, workers=[worker]):
        refused(f"Worker {worker} has ssp-engine version 0.0.1", client=client)


def test_workers_must_see_the_input_and_the_exchange(refused, client):
    with changed(client, {"cluster.splits:ends_checksum": lambda _: 1}):
        refused("same path on every machine", client=client)
    with changed(client, {"cluster.exchange:_MARKER": "elsewhere"}):
        refused("Give --exchange", client=client)


def test_what_a_cluster_cannot_do_is_refused(refused, client, tmp_path):
    refused("must be files", [["milk"]], client=client)
    refused("--scheduler", client=client, algorithm="apriori")
    refused("Give --exchange too", client=client, max_disk="1G")
    refused("Give --scheduler too", exchange=tmp_path)
    refused("distributed.Client", client=8786)


def test_what_a_task_leaves_in_a_cycle_is_freed_before_the_next():
    class Rows:
        pass

    with bench._Turn().taken(Control()):
        rows = Rows()
        rows.content, rows.owner, alive = b"x" * (64 * MIB), rows, weakref.ref(rows)
        del rows
    assert alive() is None

from types import SimpleNamespace

import pytest
from cluster_harness import mined

from loopback_cluster import LoopbackCluster
from ssp_engine.cli import main
from ssp_engine.cluster import reading, splits


@pytest.fixture(scope="session", autouse=True)
def _only_in_the_first_pass(request):
    if request.config.getoption("--force-spilling"):
        pytest.skip("the option does not reach the workers, which these tests squeeze themselves")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A scheduler, a worker with one thread and one with two."""
    with LoopbackCluster(tmp_path_factory.mktemp("dask")) as started:
        started.add_workers(1)
        started.add_workers(1, 2)
        yield started


@pytest.fixture(scope="session")
def client(cluster):
    from distributed import Client

    with Client(cluster.address, set_as_default=False) as connected:
        yield connected


@pytest.fixture
def agree(client, tmp_path, monkeypatch):
    """Requires that a cluster, with splits as small as they come, makes the store of a local run."""
    for module in (splits, reading):
        monkeypatch.setattr(module, "LEAST_SPLIT_BYTES", 100)

    def compare(source, **options):
        store = tmp_path / "cluster.ssp"
        assert mined(source, store, client=client, **options) == mined(source, tmp_path / "l.ssp", **options)
        return store

    return compare


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    """An input of several splits that is worth delivering, its flags, and its local result."""
    folder = tmp_path_factory.mktemp("log")
    path = folder / "log.dat"
    assert main(["generate", "T20I8D150kN1kP1k", "-o", str(path)]) == 0
    content = mined(path, folder / "local.ssp", min_count=600)
    return SimpleNamespace(path=path, words=[path, "--min-count", 600], content=content)

"""Input and exchange on a mock of S3, which listens on the loopback interface."""

import os

import pytest
from cluster_harness import content_of, mined, tasks_of

from loopback_cluster import HOST, LoopbackCluster, peak_bytes
from measure import MIB, SSP, measure


@pytest.fixture(scope="module")
def s3():
    """A client, and the environment that leads other processes to the same mock and nowhere else."""
    s3fs = pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer(HOST, 0, verbose=False)
    server.start()
    endpoint = f"http://{HOST}:{server.get_host_and_port()[1]}"
    settings = {
        "FSSPEC_S3_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": HOST,
        "no_proxy": HOST,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        storage = s3fs.S3FileSystem(
            endpoint_url=endpoint, key="dummy", secret="dummy", use_listings_cache=False
        )
        storage.mkdir("shop")
        yield storage, dict(os.environ)
    server.stop()


def test_a_cluster_reads_and_exchanges_there_within_its_cap(s3, log, tmp_path):
    storage, env = s3
    storage.put_file(str(log.path), "shop/logs/log.dat")
    storage.pipe_file("shop/logs/_SUCCESS", b"done")
    store = tmp_path / "s.ssp"
    with LoopbackCluster(tmp_path / "dask", env) as cluster:
        workers = cluster.add_workers(2)
        words = ["s3://shop/logs/", *log.words[1:], "-o", store, "--memory", "256MiB"]
        words += ["--scheduler", cluster.address, "--exchange", "s3://shop/tmp"]
        caller = measure([*SSP, "mine", *words], env=env).checked()
        assert max(caller.peak_bytes, *map(peak_bytes, workers)) <= 256 * MIB
    assert content_of(store) == log.content
    assert tasks_of(store)["read_split"] > 3
    assert not storage.find("shop/tmp")


def test_one_machine_reads_there_too(s3, log, tmp_path):
    storage, env = s3
    storage.put_file(str(log.path), "shop/2026/may.dat")
    flags = [*log.words[1:], "-o", tmp_path / "s.ssp"]
    measure([*SSP, "mine", "s3://shop/2026/*.dat", *flags], env=env).checked()
    assert content_of(tmp_path / "s.ssp") == log.content
    missing = measure([*SSP, "mine", "s3://shop/2026/june.dat", *flags], env=env)
    assert missing.exit_code == 2
    assert "There is no file 's3://shop/2026/june.dat'" in missing.stderr


def test_a_url_may_name_parquet(tmp_path):
    import pyarrow
    from pyarrow import parquet

    path = tmp_path / "orders.parquet"
    parquet.write_table(pyarrow.table({"order_id": [1, 1, 2], "product": ["tea", "jam", "tea"]}), path)
    assert mined(path.as_uri(), tmp_path / "a.ssp", min_count=1) == mined(
        path, tmp_path / "b.ssp", min_count=1
    )

"""Finds the cluster, and makes sure that it runs the same software as the caller."""

import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

lazy from distributed import Client
lazy from distributed.versions import VersionMismatchWarning

import ssp_engine
from ssp_engine.cluster.exchange import ClusterError
from ssp_engine.errors import UsageError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import MIB
from ssp_engine.resources import Resources

CONNECT_SECONDS = 4
FIRST_WORKER_SECONDS = 10
POLL_SECONDS = 0.1
# Resident bytes that each library adds. Measured.
_LIBRARIES = {"numpy": 14 * MIB, "distributed": 36 * MIB, "fsspec": 2 * MIB}


@contextmanager
def connected(scheduler: Any, resources: Resources) -> Iterator[Any]:
    """A Dask client with at least one worker. `scheduler` is an address, or a client, which is left open."""
    try:
        for name, cost in _LIBRARIES.items():
            resources.memory.import_library(name, cost, "Dask")
    except ImportError as error:
        raise UsageError(
            f"Mining on a cluster needs the cluster extra ({error}). Run: pip install 'ssp-engine[cluster]'"
        ) from error
    with _own_client(scheduler) if isinstance(scheduler, str) else nullcontext(scheduler) as client:
        if client.status != "running":
            raise ClusterError("The Dask client is closed. Make a new one.")
        _wait_for_a_worker(client, resources)
        _check_versions(client)
        yield client


@contextmanager
def _own_client(address: str) -> Iterator[Any]:
    """It is kept from logging tracebacks, since its failures end in a message of ours."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    with ExitStack() as stack:
        logger.addFilter(is_plain)
        stack.callback(logger.removeFilter, is_plain)
        client = _connect(address)
        stack.callback(_close, client)
        yield client


def _close(client: Any) -> None:
    with suppress(OSError):  # a scheduler that is gone needs no farewell
        client.close(timeout=CONNECT_SECONDS)


def _connect(address: str) -> Any:
    class ImpatientClient(Client):  # type: ignore[misc]
        """Dask's own timeout does not cover a port that accepts the connection and then says nothing."""

        def start(self, **settings: Any) -> None:
            super().start(callback_timeout=CONNECT_SECONDS + 1, **settings)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VersionMismatchWarning)  # those that matter become errors
            return ImpatientClient(address, timeout=CONNECT_SECONDS, set_as_default=False, name="ssp-engine")
    except (OSError, ValueError, TypeError, ImportError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address} ({str(error) or 'timed out'}). Start one with "
            "`dask scheduler`, and give the address that it prints, such as tcp://10.0.0.5:8786."
        ) from error


@contextmanager
def asking_scheduler(client: Any) -> Iterator[None]:
    """What a client raises once it has lost its scheduler differs between versions of Dask."""
    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, OSError | CancelledError):
            raise
        raise ClusterError("The connection to the Dask scheduler was lost. Check that it runs.") from error


def workers_of(client: Any) -> list[str]:
    with asking_scheduler(client):
        if client.status != "running":
            raise ConnectionError
        return list(client.nthreads())


def _wait_for_a_worker(client: Any, resources: Resources) -> None:
    deadline = time.monotonic() + FIRST_WORKER_SECONDS
    while not workers_of(client):
        resources.control.check()
        if time.monotonic() > deadline:
            address = client.scheduler.address
            raise ClusterError(f"The Dask scheduler has no workers. Start some with `dask worker {address}`.")
        time.sleep(POLL_SECONDS)


def _check_versions(client: Any) -> None:
    """Python's and Dask's come first: where they differ, a function cannot safely be sent."""

    def own_version() -> str | None:  # nested, so that it travels by value, to where there may be no package
        try:
            from ssp_engine import __version__
        except ImportError:
            return None
        return __version__

    with asking_scheduler(client):
        found = client.get_versions()
        ours = _platform(found["client"])
        for name, theirs in {"": found["scheduler"], **found["workers"]}.items():
            for package, version in _platform(theirs).items():
                _require_same(name, package, version, ours[package])
        for name, version in {"": client.run_on_scheduler(own_version), **client.run(own_version)}.items():
            _require_same(name, "ssp-engine", version, ssp_engine.__version__)


def _platform(versions: dict[str, Any]) -> dict[str, Any]:
    packages = versions["packages"]
    return {"Python": ".".join(packages["python"].split(".")[:2]), "Dask": packages["distributed"]}


def _require_same(worker: str, package: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        who = f"Worker {worker}" if worker else "The Dask scheduler"
        raise ClusterError(f"{who} {mismatch(package, theirs, ours)}")


def mismatch(package: str, theirs: str | None, ours: str) -> str:
    has = f"has {package} version {theirs}" if theirs else f"does not have {package}"
    return f"{has}, and the caller has version {ours}. Install the same there, and start it again."

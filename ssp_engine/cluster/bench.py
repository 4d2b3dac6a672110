"""What happens on a worker around each task: its turn, its budget, its scratch folder and its reply."""

import ctypes
import gc
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil
lazy from distributed import get_worker

import ssp_engine
from ssp_engine.cluster.connection import POLL_SECONDS, mismatch
from ssp_engine.cluster.exchange import Bundle, BundleWriter, ClusterError, Exchange, open_in_turn
from ssp_engine.control import Control
from ssp_engine.errors import DiskLimitError, MemoryBudgetError, SspError, StoppedError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import MIB, MemoryManager, machine
from ssp_engine.readers import InputOptions
from ssp_engine.resources import Resources
from ssp_engine.search import SearchOptions
from ssp_storage.disk import DiskBudget

# Of a worker's own memory limit. Dask pauses a worker at 0.8 of it, and ends one at 0.95.
DASK_LIMIT_SHARE = 0.7
# Tidying up takes some 20 ms, so it waits until the process has grown by this much.
UNTIDY_BYTES = 2 * MIB


class Terms(NamedTuple):
    """What all tasks of a run are told."""

    version: str
    exchange: str
    memory: int | None
    whole_process: bool  # `memory` counts the worker's own size too
    threads: int | None
    input: InputOptions
    search: SearchOptions


class Reply(NamedTuple):
    result: Any
    notes: list[str]
    figures: dict[str, float]


class Bench(ExitStack):
    """What a task works with. Whatever is entered here lasts until the task ends."""

    def __init__(self, terms: Terms, resources: Resources, exchange: Exchange) -> None:
        super().__init__()
        self.terms = terms
        self.resources = resources
        self.memory = resources.memory
        self.exchange = exchange

    def open(self, name: str) -> Bundle:
        return Bundle(self.exchange, self.memory, name)

    def open_in_turn(self, names: list[str], streams: range) -> Iterator[Bundle]:
        """Each is closed when the next is asked for."""
        for bundle in self.enter_context(closing(open_in_turn(self.exchange, self.memory, names, streams))):
            self.resources.control.check()
            yield bundle

    def create(self, kind: str) -> BundleWriter:
        return BundleWriter(self.exchange, self.memory, kind)


class _TaskControl(Control):
    """Stops once nobody waits for the task any more, as when the caller has been killed."""

    def __init__(self, worker: Any, key: str) -> None:
        self.notes: list[str] = []
        super().__init__(on_note=self.notes.append)
        self._state = worker.state.tasks.get(key)

    def stopping(self) -> bool:
        if self._state is not None and self._state.state == "cancelled":
            self.stop(StoppedError("The task was cancelled."))
        return super().stopping()


class _Turn:
    """A task has all of its worker's threads and all of the budget, so a process does one at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tidy_size = 0

    @contextmanager
    def taken(self, control: Control) -> Iterator[None]:
        while not self._lock.acquire(timeout=POLL_SECONDS):
            control.check()
        try:
            self._tidy()
            yield
            self._tidy()
        finally:
            self._lock.release()

    def _tidy(self) -> None:
        """What one task leaves in cycles, or in the C library's heap, would be missing from the next."""
        process = psutil.Process()
        if process.memory_info().rss > self._tidy_size + UNTIDY_BYTES:
            gc.collect()
            if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
                trim(0)
            self._tidy_size = process.memory_info().rss
        self._tidy_size = min(self._tidy_size, process.memory_info().rss)


_TURN = _Turn()


def perform(terms: Terms, key: str, task: Callable[..., Any], arguments: Any) -> Reply | SspError:
    """The one function that Dask runs. An error that a user can cause is a reply like any other."""
    worker = get_worker()
    try:
        with _TURN.taken(_TaskControl(worker, key)):
            return _do(terms, worker, _TaskControl(worker, key), task, arguments)
    except MemoryBudgetError as error:
        is_held_down = _dask_cap(worker) < error.needed
        hint = f" Raise its --memory-limit too: a task takes {DASK_LIMIT_SHARE:.0%} of that." * is_held_down
        return MemoryBudgetError(f"Worker {worker.address}: {error}{hint}", error.needed)
    except (ClusterError, DiskLimitError, OSError) as error:
        return ClusterError(f"Worker {worker.address}: {error}")
    except SspError as error:
        return error


def _do(terms: Terms, worker: Any, control: _TaskControl, task: Callable[..., Any], arguments: Any) -> Reply:
    started = time.monotonic()
    with _bench(terms, worker, control) as bench:
        result = task(bench, *arguments)
    return Reply(result, control.notes, _figures(bench, time.monotonic() - started))


@contextmanager
def _bench(terms: Terms, worker: Any, control: Control) -> Iterator[Bench]:
    if terms.version != ssp_engine.__version__:  # it has joined since the caller looked
        raise ClusterError(f"it {mismatch('ssp-engine', ssp_engine.__version__, terms.version)}")
    exchange = Exchange(terms.exchange)
    if not exchange.mark():
        raise ClusterError(
            f"it cannot see {terms.exchange}. Give --exchange a folder, or a URL such as s3://bucket/tmp, "
            "that the caller and all workers can write in."
        )
    threads = min(terms.threads or worker.state.nthreads, worker.state.nthreads, machine.available_cores())
    with tempfile.TemporaryDirectory(prefix="ssp-task-", dir=worker.local_directory) as scratch:
        resources = Resources(_memory(terms, worker), DiskBudget(), Path(scratch), threads, control)
        with Bench(terms, resources, exchange) as bench:
            yield bench


def _memory(terms: Terms, worker: Any) -> MemoryManager:
    memory = MemoryManager(terms.memory, whole_process=terms.whole_process)
    if memory.resident_size() + memory.available > _dask_cap(worker):
        return MemoryManager(int(_dask_cap(worker)), whole_process=True)
    return memory


def _dask_cap(worker: Any) -> float:
    return DASK_LIMIT_SHARE * float(worker.memory_manager.memory_limit or "inf")


def _figures(bench: Bench, seconds: float) -> dict[str, float]:
    return {
        "tasks": 1,
        "seconds": seconds,
        "read_bytes": bench.exchange.read_bytes,
        "written_bytes": bench.exchange.written_bytes,
        "spilled_bytes": bench.resources.spilled_bytes,
        "peak_memory_bytes": bench.memory.peak,
    }

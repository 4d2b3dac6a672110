"""The caller's hold on the workers: hands tasks to Dask, and remembers their replies for a resumed run."""

import hashlib
import os
import queue
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

import msgpack
lazy from distributed import KilledWorker

from ssp_engine.cluster.bench import Bench, Reply, Terms, perform
from ssp_engine.cluster.connection import POLL_SECONDS, asking_scheduler, workers_of
from ssp_engine.cluster.exchange import ClusterError, Exchange
from ssp_engine.errors import DamagedStoreError, SspError
from ssp_engine.resources import Resources
from ssp_storage.sealed import read_document, write_document

# A step is cut into about this many tasks for each worker, so that they end close together.
TASKS_PER_WORKER = 4
# But each task of one step reads from each of the step before, so past this many there is one a worker.
ENOUGH_TASKS = 256
RECOUNT_SECONDS = 1.0
NO_WORKERS_SECONDS = 60  # time enough for lost ones to be started again

Task = Callable[..., Any]  # of a `Bench` and plain values, to plain values
Arguments = tuple[Any, ...]


def tasks_for(workers: int) -> int:
    return workers * max(1, min(TASKS_PER_WORKER, ENOUGH_TASKS // workers))


class Team:
    """A task's arguments name the bundles that it reads, so an earlier reply to the same ones still holds."""

    def __init__(self, client: Any, terms: Terms, resources: Resources) -> None:
        self._client = client
        self._noted: set[str] = set()
        self._workers = workers_of(client)
        self._counted = self._last_had_workers = time.monotonic()
        self.bench = Bench(terms, resources, Exchange(terms.exchange))  # the caller's own
        self.steps: dict[str, dict[str, float]] = {}  # for each kind of task, its figures
        self._journal = resources.scratch / f"journal-{self.bench.exchange.open()}"
        self._journal.mkdir(exist_ok=True)
        # The work stays cut as it was at first, whatever workers a resumed run has.
        self.size: int = self.once("size", lambda: len(self._workers))
        self.parts = tasks_for(self.size)

    @property
    def workers(self) -> int:
        """As of now."""
        return len(self._workers)

    def once(self, name: str, make: Callable[[], Any]) -> Any:
        """A plain value that is the same for every attempt."""
        kept = self._recall(name)
        return (self._keep(name, {"value": make()}) if kept is None else kept)["value"]

    def do(self, task: Task, *arguments: Any) -> Any:
        return self.map(task, [arguments])[0]

    def map(
        self, task: Task, jobs: Sequence[Arguments], progress: Callable[[float], None] | None = None
    ) -> list[Any]:
        """The result for each job, with tuples turned into lists."""
        names = [self._name_of(task, job) for job in jobs]
        replies = {name: kept for name in names if (kept := self._recall(name)) is not None}
        for reply in replies.values():
            self._add_figures(task, reply["figures"])
        pending = deque(job for job, name in zip(jobs, names, strict=True) if name not in replies)
        report = progress or (lambda _: None)
        if pending:
            report(len(replies) / len(jobs))
        with closing(self.replies(task, pending)) as arriving:
            for job, fresh in arriving:
                name = self._name_of(task, job)
                replies[name] = self._keep(name, {"result": fresh.result, "figures": fresh.figures})
                report(len(replies) / len(jobs))
        return [replies[name]["result"] for name in names]

    def replies(self, task: Task, pending: deque[Arguments]) -> Generator[tuple[Arguments, Reply]]:
        """Each job with its reply, as they come. More jobs may be added meanwhile. Nothing is remembered.

        Dask has one job for each worker at a time. It places them, and runs a lost worker's again.
        """
        running: dict[Any, Arguments] = {}
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def hand_out() -> None:
            while pending and len(running) < max(1, self.workers):
                future = self._submit(task, pending[0])
                running[future] = pending.popleft()
                future.add_done_callback(ended.put)

        try:
            while pending or running:
                self._look_around()
                hand_out()
                try:
                    future = ended.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                reply, job = self._reply_to(task, future), running.pop(future)
                future.release()
                hand_out()
                yield job, reply
        finally:
            for future in running:
                future.release()

    def _submit(self, task: Task, job: Arguments) -> Any:
        key = f"ssp-{task.__name__}-{os.urandom(8).hex()}"
        call = partial(perform, self.bench.terms, key, task, job)
        with asking_scheduler(self._client):
            # With a choice of workers named, Dask takes the least busy one, and not the next in turn.
            return self._client.submit(call, key=key, workers=self._workers or None, allow_other_workers=True)

    def _reply_to(self, task: Task, future: Any) -> Reply:
        try:
            with asking_scheduler(self._client):
                reply: Reply | SspError = future.result()
        except KilledWorker as error:
            raise ClusterError(
                "One task has seen several workers die. Look at their logs, and if they ran out of memory, "
                "give a smaller --memory."
            ) from error
        except ImportError as error:
            raise ClusterError(f"A worker lacks a library ({error}). Install the same on all.") from error
        if isinstance(reply, SspError):
            raise reply
        self._add_figures(task, reply.figures)
        for note in reply.notes:
            if note not in self._noted:
                self._noted.add(note)
                self.bench.resources.control.note(note)
        return reply

    def _look_around(self) -> None:
        control, now = self.bench.resources.control, time.monotonic()
        control.check()
        if now - self._counted < RECOUNT_SECONDS:
            return
        before, self._workers, self._counted = self._workers, workers_of(self._client), now
        for lost in set(before).difference(self._workers):
            control.note(f"Worker {lost} is gone. What it was doing is run again.")
        if self._workers:
            self._last_had_workers = now
        elif now - self._last_had_workers > NO_WORKERS_SECONDS:
            raise ClusterError("All the workers are gone. Start some with `dask worker`.")

    def _add_figures(self, task: Task, figures: dict[str, float]) -> None:
        step = self.steps.setdefault(task.__name__, dict.fromkeys(figures, 0))
        for name, figure in figures.items():
            step[name] = max(step[name], figure) if name.startswith("peak") else round(step[name] + figure, 3)

    def _name_of(self, task: Task, job: Arguments) -> str:
        return f"{task.__name__}-{hashlib.sha256(_packed(job)).hexdigest()[:32]}"

    def _recall(self, name: str) -> dict[str, Any] | None:
        with suppress(FileNotFoundError, DamagedStoreError):
            return read_document(self._journal / name)
        return None

    def _keep(self, name: str, document: dict[str, Any]) -> dict[str, Any]:
        """Returns the document as a later attempt would find it."""
        write_document(self._journal / name, document)
        return read_document(self._journal / name)


def _packed(value: Any) -> bytes:
    return bytes(msgpack.packb(value, unicode_errors="surrogateescape"))

"""Mines partitions in memory on all threads. Each takes its own, and once none is left they share tasks."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

from ssp_engine.cfp_tree.outline import Task
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.search.allowance import Allowance
from ssp_engine.search.context import Context
from ssp_engine.search.level import Node, Source
from ssp_engine.search.loading import load_rows, partition_size
from ssp_engine.search.miner import Miner
from ssp_engine.search.stream import Stream
from ssp_engine.structs import Struct

# How long an idle thread sleeps before it looks for a stop.
IDLE_SECONDS = 0.05
# A lone partition that is loaded and mined within this time is not worth starting a thread for.
SECONDS_ALONE = 0.002


class Job(NamedTuple):
    """A partition that waits to be mined: its keys, and rows that include all of theirs."""

    keys: range
    source: Source
    loaded: kernels.Partition | None = None  # if those rows are in memory already


class _Loaded(Struct):
    partition: kernels.Partition
    memory: ExitStack
    miners: int = 1  # threads that work on it, and tasks of it that are on offer


class Crew:
    """The jobs' loads are small enough for each thread to hold one, or there is only one job."""

    def __init__(self, context: Context, node: Node, jobs: list[Job], allowance: Allowance) -> None:
        self._context = context
        self._node = node
        self._jobs = jobs
        self._allowance = allowance
        self._arena = allowance.arena_once_loaded if jobs[0].loaded else allowance.arena
        self._changed = threading.Condition()
        self._offers: list[tuple[_Loaded, Task]] = []
        self._idle = 0
        self._jobs_left = len(jobs)
        self._held = [ExitStack()]  # the crew's own memory, then each partition's
        self._free_buffers: list[memoryview] = []

    def mine(self) -> None:
        try:
            alone = SECONDS_ALONE if len(self._jobs) == 1 else 0
            self._context.resources.share_out(self._jobs, self._work, self._allowance.threads, alone)
        finally:
            for memory in self._held:
                memory.close()

    def _work(self, jobs: Iterator[Job]) -> None:
        with ExitStack() as keep:
            miner = Miner(self._context, self._node, self._arena, keep)
            for job in jobs:
                tasks = self._context.ledger.begin_partition(self._node.task(job.keys))
                self._mine_tasks(
                    miner, self._load(job if tasks else job._replace(source=Source([], 0))), tasks
                )
            while offer := self._wait_for_offer():
                self._mine_tasks(miner, offer[0], [offer[1]])

    def _load(self, job: Job) -> _Loaded:
        memory = ExitStack()
        self._held.append(memory)
        if job.loaded:
            return _Loaded(job.loaded, memory)
        return _Loaded(load_rows(self._stream(job), job.keys, self._borrow_buffer(memory), memory), memory)

    def _stream(self, job: Job) -> Stream:
        return Stream(self._context, self._node, job.source, self._allowance)

    def _borrow_buffer(self, until: ExitStack) -> memoryview:
        """One that fits any of the jobs. Fresh pages for each would cost a good part of loading it."""
        with self._changed:
            if not self._free_buffers:
                size = max(partition_size(self._stream(job)) for job in self._jobs)
                buffer = self._context.resources.memory.allocate(size, "a conditional database")
                buffer.prepare(self._jobs[0].source.load)
                self._free_buffers.append(self._held[0].enter_context(buffer).view)
            view = self._free_buffers.pop()
        until.callback(self._free_buffers.append, view)
        return view

    def _mine_tasks(self, miner: Miner, loaded: _Loaded, tasks: list[Task]) -> None:
        """Takes the deepest task first, where the miner's stack is, and gives away the shallowest."""
        while tasks:
            self._context.resources.control.check()
            if self._work_is_wanted():
                self._offer(loaded, tasks)
            tasks += miner.mine(loaded.partition, tasks.pop(), self._work_is_wanted)
        with self._changed:
            loaded.miners -= 1
            if not loaded.miners:
                loaded.memory.close()
                self._jobs_left -= 1
                self._changed.notify_all()

    def _work_is_wanted(self) -> bool:
        return self._idle > len(self._offers)

    def _offer(self, loaded: _Loaded, tasks: list[Task]) -> None:
        path, first, last = tasks[0]
        if last - first > 1:
            middle = (first + last) // 2
            tasks[:1] = Task(path, middle, last), Task(path, first, middle)
        if len(tasks) > 1:
            with self._changed:
                loaded.miners += 1
                self._offers.append((loaded, tasks.pop(0)))
                self._changed.notify()

    def _wait_for_offer(self) -> tuple[_Loaded, Task] | None:
        with self._changed:
            self._idle += 1
            while self._jobs_left and not self._offers:
                self._context.resources.control.check()
                self._changed.wait(IDLE_SECONDS)
            self._idle -= 1
            return self._offers.pop() if self._offers else None

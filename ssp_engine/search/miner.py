"""One thread's miner: runs tasks on the compiled driver, and commits what they write."""

import time
from collections.abc import Callable
from enum import IntEnum

from ssp_engine.cfp_tree.outline import Task
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import search as kernels
from ssp_engine.memory import KIB, MIB
from ssp_engine.search.context import Context
from ssp_engine.search.ledger import OpenFrame
from ssp_engine.search.level import Node
from ssp_storage.pages import Extent

# The driver pauses after about this many nanoseconds, which is how long an idle thread waits for work.
EFFORT = 1_000_000
# A task is committed this often, so that a kill costs seconds.
COMMIT_SECONDS = 1.5
RECORDS_BYTES = 64 * KIB
OUTPUT_BYTES = 256 * KIB
FIRST_ARENA = 1 * MIB
ARENA_GROWTH = 4


class Pause(IntEnum):
    DONE = 0
    EFFORT_SPENT = 1
    OUTPUT_FULL = 2
    RECORDS_FULL = 3
    ARENA_FULL = 4


class Miner:
    """The arena starts small and grows to `most_arena` beyond the least. Buffers last as long as `keep`."""

    def __init__(self, context: Context, node: Node, most_arena: int, keep: ExitStack) -> None:
        self._context = context
        self._node = node
        memory = context.resources.memory
        records = kernels.least_records(node.width) + RECORDS_BYTES
        self._records = keep.enter_context(memory.allocate(records, "the tree's open records"))
        self._output = keep.enter_context(memory.allocate(records + OUTPUT_BYTES, "the tree's output"))
        self._most_arena = kernels.least_arena(node.width) + most_arena
        self._arena = memory.allocate(
            kernels.least_arena(node.width) + min(most_arena, FIRST_ARENA), "the search"
        )
        keep.callback(lambda: self._arena.release())
        self._partition: kernels.Partition | None = None
        self._extents: list[Extent] = []

    def attach(self, partition: kernels.Partition) -> kernels.Driver:
        if partition is not self._partition:
            self._partition = partition
            self._driver = kernels.Driver(partition, self._arena.view, self._records.view, self._output.view)
            self._driver.configure(self._context.levels_left(self._node), not self._arena_can_grow())
        return self._driver

    def mine(
        self, partition: kernels.Partition, task: Task, is_wanted_elsewhere: Callable[[], bool]
    ) -> list[Task]:
        """Works until the task is done, or should be committed or shared. Returns the tasks left of it.

        An entry that the largest arena cannot hold is left out of them, and so stays unfinished.
        """
        driver = self.attach(partition)
        if not driver.start(task.path[len(self._node.path) :], task.first, task.last):
            return [task] if self._grow_arena() else []
        pause = self._run(driver, is_wanted_elsewhere)
        left = self.commit(task)
        if pause == Pause.ARENA_FULL and not self._grow_arena():
            too_large = left.pop()
            if too_large.first + 1 < too_large.last:
                left.append(too_large._replace(first=too_large.first + 1))
        return left

    def commit(self, task: Task) -> list[Task]:
        self._write_output()
        frames = [OpenFrame(*fields) for fields in self._driver.open_frames()]
        extents, self._extents = self._extents, []
        return self._context.ledger.commit(task, frames, extents, self._driver.closed_entries())

    def _run(self, driver: kernels.Driver, is_wanted_elsewhere: Callable[[], bool]) -> int:
        resources = self._context.resources
        commit_time = time.monotonic() + COMMIT_SECONDS
        while (pause := driver.run(EFFORT)) in (Pause.EFFORT_SPENT, Pause.OUTPUT_FULL):
            if pause == Pause.OUTPUT_FULL:
                self._write_output()
                # Bytes that are written but not committed would be lost at the disk's limit.
                if resources.disk.is_tight(len(self._extents) * len(self._output.view) * resources.threads):
                    break
            if is_wanted_elsewhere() or resources.control.stopping() or time.monotonic() > commit_time:
                break
        return int(pause)

    def _write_output(self) -> None:
        if size := self._driver.take_output():
            ledger = self._context.ledger
            depth, count = self._driver.whereabouts()
            ledger.samples.add(len(self._node.path) + depth, count, size)
            self._extents.append(ledger.pages.append(self._output.view[:size]))

    def _arena_can_grow(self) -> bool:
        return len(self._arena.view) < self._most_arena

    def _grow_arena(self) -> bool:
        if not self._arena_can_grow():
            return False
        size = min(self._most_arena, ARENA_GROWTH * len(self._arena.view))
        self._partition = None
        self._arena.release()
        self._arena = self._context.resources.memory.allocate(size, "the search")
        return True

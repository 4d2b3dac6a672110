"""What every phase of a run works with: memory, disk, threads, a scratch folder and the control."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ssp_engine.control import Control
from ssp_engine.errors import StoppedError
from ssp_engine.memory import MemoryManager
from ssp_engine.structs import Struct
from ssp_storage import spill
from ssp_storage.disk import DiskBudget
from ssp_storage.spool import SpoolArea


class Resources(Struct):
    memory: MemoryManager
    disk: DiskBudget
    scratch: Path  # this run's own folder. It outlives a kill, and is removed when the store is finished
    threads: int
    control: Control
    spilled_bytes: int = 0

    @contextmanager
    def spool_area(self, name: str) -> Iterator[SpoolArea]:
        """Spools that spill to a folder of the scratch, which goes when the block ends.

        Nothing spills unless the caller says which spools go first, through `memory.reclaiming`.
        """
        file = spill.SpillFile(self.scratch / name, self.disk, self.memory.resident_size)
        with (
            self.memory.reserve(spill.RESIDENT_COST, "spilling to disk"),
            self.memory.reserve(0, "rows that wait their turn") as waiting,
        ):
            resumable = False
            try:
                yield SpoolArea(file, waiting.grow)
            except StoppedError, KeyboardInterrupt:
                resumable = True
                raise
            finally:
                self.spilled_bytes += file.written_bytes
                file.close(leave_kept=resumable)

    def share_out[Job](
        self, jobs: Iterable[Job], work: Callable[[Iterator[Job]], None], threads: int, alone: float = 0
    ) -> None:
        """Runs `work` once on each of `threads` threads, this one included, over one shared iterator of jobs.

        The iterator checks the control before each job. A failure stops the run, and is raised here.
        This thread works `alone` for so many seconds, and if it finishes in those no other is started.
        """
        pending = iter(jobs)
        lock = threading.Lock()
        failures: list[BaseException] = []

        def share() -> Iterator[Job]:
            while True:
                self.control.check()
                with lock:
                    try:
                        job = next(pending)
                    except StopIteration:
                        return
                yield job

        def guarded() -> None:
            try:
                work(share())
            except BaseException as failure:
                failures.append(failure)
                self.control.stop(failure)

        def recruit() -> None:
            others = (threading.Thread(target=guarded, daemon=True) for _ in range(threads - 1))
            started.extend(filter(start, others))

        started: list[threading.Thread] = []
        with self.control.after(alone, recruit):
            guarded()
        for thread in started:
            while thread.is_alive():
                try:
                    thread.join()
                except BaseException as interruption:  # the others must end before their buffers go
                    failures.append(interruption)
                    self.control.stop(interruption)
        if failures:
            raise failures[0]


def start(thread: threading.Thread) -> bool:
    """False if the system has no thread to give."""
    try:
        thread.start()
    except RuntimeError:
        return False
    return True

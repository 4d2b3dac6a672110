"""A thread that does a run's regular chores, while the other threads are deep in kernels."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ssp_engine.control import Control
from ssp_engine.memory import MemoryManager
from ssp_engine.resources import start
from ssp_engine.run.progress import Reporter

TICK_SECONDS = 0.25
MEMORY_PERIOD = 0.5
SECONDS_UNWATCHED = 0.05  # a silent run that is shorter starts no watcher


class Chore(NamedTuple):
    period: float  # in seconds
    do: Callable[[], None]


def usual_chores(reporter: Reporter, memory: MemoryManager) -> list[Chore]:
    return [
        Chore(TICK_SECONDS, reporter.tick),
        Chore(MEMORY_PERIOD, memory.reconcile),
        Chore(MEMORY_PERIOD, memory.yield_to_pressure),
    ]


@contextmanager
def watching(chores: Sequence[Chore], control: Control) -> Iterator[None]:
    """Does each chore once a period until the block ends. A chore that fails stops the run."""
    ended = threading.Event()

    def watch() -> None:
        due = [time.monotonic() + chore.period for chore in chores]
        while not ended.wait(TICK_SECONDS):
            for index, chore in enumerate(chores):
                if (now := time.monotonic()) >= due[index]:
                    due[index] = now + chore.period
                    try:
                        chore.do()
                    except Exception as failure:
                        control.stop(failure)

    thread = threading.Thread(target=watch, name="ssp-watcher", daemon=True)

    # If the system has no thread to give, the budget holds without this one.
    try:
        with control.after(0 if control.is_heard else SECONDS_UNWATCHED, lambda: start(thread)):
            yield
    finally:
        ended.set()
        if thread.is_alive():
            thread.join()

"""Runs a search over the tree a stretch of its bytes at a time, on several threads once that pays.

Results come in tree order either way.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from sys import is_finalizing
from typing import TYPE_CHECKING, Generic, TypeVar

from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.memory import MIB, machine

if TYPE_CHECKING:
    from ssp_engine.kernels.query import Walk

Result = TypeVar("Result")

MOST_STRETCHES = 2048
SECONDS_ALONE = 0.02
SECONDS_PER_STRETCH = 0.008
MOST_THREADS = 8
WAITING_PER_THREAD = 6  # results of up to 1 MiB that are ahead of their turn
MEMORY_PER_THREAD = 24 * MIB
MEMORY_PER_ITEM = 100  # each thread has a copy of the root


@dataclass(frozen=True)
class Search(Generic[Result]):
    walk: "Walk"
    run: Callable[[], bool]  # goes to the end of the walk's stretch, or returns True to be drained first
    drain: Callable[[], Iterable[Result]]


Starter = Callable[[], AbstractContextManager[Search[Result]]]


def in_tree_order(tree: StoredTree, start: Starter[Result], *, divisible: bool = True) -> Iterator[Result]:
    """`start` is called once for each thread. A search that ranks its results is not `divisible`."""
    end = tree.file.offsets[-1]
    size = end // MOST_STRETCHES + 1 if divisible else end
    low, searching, threads = 0, 0.0, 0
    began = time.perf_counter()
    with start() as search:
        while low < end and threads < 2:
            high = low + size
            search.walk.cover(low, high)
            while True:
                searching -= time.perf_counter()
                full = search.run()
                searching += time.perf_counter()
                if not full:
                    break
                yield from search.drain()
                tree.file.check_open()
            low = max(high, search.walk.position)
            if not threads and _threads_pay(searching, time.perf_counter() - began):
                threads = _affordable_threads(tree)
        yield from search.drain()
    if low < end:
        fitting = min(int(low * SECONDS_PER_STRETCH / searching), (end - low) // (16 * threads))
        stretches = range(low, end, max(size, fitting))
        with (
            tree.memory.reserve(threads * WAITING_PER_THREAD * MIB, "results that wait their turn"),
            closing(_Relay(start, stretches, threads)) as relay,
        ):
            for result in relay.results():
                yield result
                tree.file.check_open()


def _threads_pay(searching: float, elapsed: float) -> bool:
    """Not if what uses the results is the slower, such as a loop in Python, which holds the GIL too."""
    return searching >= max(SECONDS_ALONE, elapsed / 2)


def _affordable_threads(tree: StoredTree) -> int:
    if machine.available_address_space() is not None:  # each thread takes much of it
        return 1
    each = MEMORY_PER_THREAD + MEMORY_PER_ITEM * len(tree.items)
    return max(1, min(machine.available_cores(), MOST_THREADS, tree.memory.available // each))


class _Relay(Generic[Result]):
    """Threads take the stretches in turn, and each stretch's results wait in a queue of its own."""

    def __init__(self, start: Starter[Result], stretches: range, threads: int) -> None:
        self._start = start
        self._stretches = stretches
        self._unclaimed = iter(range(len(stretches)))
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        self._walks: list[Walk] = []
        self._changed = threading.Condition()
        self._queues: list[deque[Result]] = [deque() for _ in stretches]
        self._finished = [False] * len(stretches)
        self._turn = 0
        self._room = threads * WAITING_PER_THREAD
        self._failure: BaseException | None = None

    def results(self) -> Iterator[Result]:
        for thread in self._threads:
            thread.start()
        while taken := self._take():
            yield taken.pop()

    def close(self) -> None:
        if is_finalizing():  # the threads are frozen, perhaps with the lock
            return
        self._fail(GeneratorExit())
        for thread in self._threads:
            if thread.is_alive():
                thread.join()

    def _take(self) -> list[Result]:
        """The next result, or none at the end."""
        with self._changed:
            while self._turn < len(self._queues):
                if self._failure is not None:
                    raise self._failure
                if self._queues[self._turn]:
                    self._room += 1
                    self._changed.notify_all()
                    return [self._queues[self._turn].popleft()]
                if self._finished[self._turn]:
                    self._turn += 1
                    self._changed.notify_all()
                else:
                    self._changed.wait()
        return []

    def _work(self) -> None:
        try:
            with self._start() as search:
                self._walks.append(search.walk)
                try:
                    while self._failure is None and (place := self._claim()) is not None:
                        self._search(search, place)
                finally:
                    with self._changed:
                        self._walks.remove(search.walk)
        except BaseException as failure:
            self._fail(failure)

    def _claim(self) -> int | None:
        with self._changed:
            return next(self._unclaimed, None)

    def _search(self, search: Search[Result], place: int) -> None:
        search.walk.cover(self._stretches[place], self._stretches[place] + self._stretches.step)
        full = True
        while full and self._failure is None:
            full = search.run()
            for result in search.drain():
                self._put(place, result)
        with self._changed:
            self._finished[place] = True
            self._changed.notify_all()

    def _put(self, place: int, result: Result) -> None:
        queue = self._queues[place]
        with self._changed:
            while self._room <= 0 and (queue or place != self._turn) and self._failure is None:
                self._changed.wait()
            queue.append(result)
            self._room -= 1
            self._changed.notify_all()

    def _fail(self, failure: BaseException) -> None:
        """Ends every thread's work. The first failure stands."""
        with self._changed:
            self._failure = self._failure or failure
            for walk in self._walks:
                walk.cancel()
            self._changed.notify_all()

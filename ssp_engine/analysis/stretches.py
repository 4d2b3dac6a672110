"""Runs a search over the tree a stretch of its bytes at a time, on several threads once that pays.

Results come in tree order either way.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import chain
from sys import is_finalizing
from typing import Any, NamedTuple

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.kernels import query
from ssp_engine.memory import MIB, machine

type Walk = query.Walk  # a NamedTuple evaluates its annotations, which would load the kernel at import

FIRST_STRETCH = 256  # bytes
FEWEST_STRETCHES = 128  # so that one which is far denser than those before it holds nothing up for long
SECONDS_PER_STRETCH = 0.008
LEAST_SECONDS_PER_STRETCH = 0.0015  # which comes first, as each stretch costs a tenth of that in Python
LEAST_SHARE_PER_STRETCH = 1 / 24  # of the time so far
RESULTS_PER_STRETCH = 6
SECONDS_ALONE = 0.0015
SECONDS_ALONE_PER_ITEM = 1e-7  # a new thread has to read the root
MOST_THREADS = 8
WAITING_PER_THREAD = 6  # results of up to 1 MiB that are ahead of their turn
MEMORY_PER_THREAD = 24 * MIB
MEMORY_PER_ITEM = 100  # each thread has a copy of the root


class Search[Result](NamedTuple):
    walk: Walk
    run: Callable[[], bool]  # goes to the end of the walk's stretch, or returns True to be drained first
    drain: Callable[[], Iterable[Result]]


type Starter[Result] = Callable[[], AbstractContextManager[Search[Result]]]


class Finish[Result](NamedTuple):
    """Makes results of a batch on the thread that found it, while it is in that processor's cache.

    `start` is called once for each thread, which then may take `memory` more bytes. A result must not
    point into its batch, whose memory is used again.
    """

    start: Callable[[], AbstractContextManager[Callable[[RuleBatch], Iterable[Result]]]]
    memory: int = 0
    unfolds: bool = False  # it takes batches with optional items
    scale: int = 1  # it wants batches of itemsets this many times as large as usual

    def of_each(self, batches: Iterable[RuleBatch]) -> Iterator[Result]:
        """On the calling thread alone."""
        with self.start() as results_of:
            for batch in batches:
                yield from results_of(batch)


def in_tree_order(
    tree: StoredTree, start: Starter[Any], finish: Finish[Any] | None = None, *, divisible: bool = True
) -> Iterator[Any]:
    """`start` is called once for each thread. A search that ranks its results is not `divisible`."""
    if finish is not None:
        start = partial(_finishing, start, finish)
    stretches = _Stretches(tree.file.offsets[-1], divisible)
    began, threads = time.perf_counter(), 0
    with start() as search:
        while threads < 2 and (stretch := stretches.claim()):
            for result in stretches.search(search, stretch, drained=False):
                yield result
                tree.file.check_open()
            if not threads and _threads_pay(tree, stretches.seconds, time.perf_counter() - began, finish):
                threads = _affordable_threads(tree, finish)
        yield from search.drain()
    if stretches.low < stretches.end:
        with (
            tree.memory.reserve(threads * WAITING_PER_THREAD * MIB, "results that wait their turn"),
            closing(_Relay(start, stretches, threads)) as relay,
        ):
            for result in relay.results():
                yield result
                tree.file.check_open()


@contextmanager
def _finishing[Result](start: Starter[RuleBatch], finish: Finish[Result]) -> Iterator[Search[Result]]:
    with finish.start() as results_of, start() as search:
        yield Search(search.walk, search.run, lambda: chain.from_iterable(map(results_of, search.drain())))


def _threads_pay(tree: StoredTree, searching: float, elapsed: float, finish: Finish[Any] | None) -> bool:
    """Not if unfinished batches go to something slower, such as a loop in Python, which holds the GIL too."""
    return searching >= SECONDS_ALONE + SECONDS_ALONE_PER_ITEM * len(tree.items) and (
        finish is not None or searching >= elapsed / 2
    )


def _affordable_threads(tree: StoredTree, finish: Finish[Any] | None) -> int:
    if machine.available_address_space() is not None:  # each thread takes much of it
        return 1
    each = MEMORY_PER_THREAD + MEMORY_PER_ITEM * len(tree.items) + (finish.memory if finish else 0)
    return max(1, min(machine.available_cores(), MOST_THREADS, tree.memory.available // each))


class _Stretches:
    """Deals out the tree's bytes in order. A stretch is larger or smaller as the work of the last one was."""

    def __init__(self, end: int, divisible: bool) -> None:
        self.end = end
        self.low = 0
        self.seconds = 0.0  # spent in searching and finishing
        self._size = FIRST_STRETCH if divisible else end
        self._largest = max(self._size, end // FEWEST_STRETCHES)
        self._reached = 0  # a walk has found nothing from its stretch up to here

    def claim(self) -> range:
        """Empty at the end. One thread at a time may call it."""
        start = self.low
        if start < self.end:
            self.low = max(start, self._reached) + self._size
        return range(start, self.low)

    def search[Result](self, search: Search[Result], stretch: range, *, drained: bool) -> Iterator[Result]:
        """The results of a stretch. Unless it is to be `drained`, the last may stay in the search."""
        search.walk.cover(stretch.start, stretch.stop)
        seconds, results, full = -time.perf_counter(), 0, True
        while full:
            full = search.run()
            for result in search.drain() if full or drained else ():
                results += 1
                seconds += time.perf_counter()
                yield result
                seconds -= time.perf_counter()
        seconds += time.perf_counter()
        self.seconds += seconds
        self._reached = min(search.walk.position, self.end)
        load = max(seconds / SECONDS_PER_STRETCH, results / RESULTS_PER_STRETCH, 1 / 4)
        least_seconds = max(LEAST_SECONDS_PER_STRETCH, self.seconds * LEAST_SHARE_PER_STRETCH)
        largest = max(self._largest, len(stretch) * least_seconds / max(seconds, 1e-6))
        self._size = int(min(largest, len(stretch) / load)) + 1


class _Queue[Result]:
    def __init__(self) -> None:
        self.results: deque[Result] = deque()
        self.finished = False


class _Relay[Result]:
    """Threads take the stretches in turn, and each stretch's results wait in a queue of its own."""

    def __init__(self, start: Starter[Result], stretches: _Stretches, threads: int) -> None:
        self._start = start
        self._stretches = stretches
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        self._walks: list[Walk] = []
        self._changed = threading.Condition()
        self._queues: deque[_Queue[Result]] = deque()  # the first has the turn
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
            while self._queues or self._stretches.low < self._stretches.end:
                if self._failure is not None:
                    raise self._failure
                if self._queues and self._queues[0].results:
                    self._room += 1
                    self._changed.notify_all()
                    return [self._queues[0].results.popleft()]
                if self._queues and self._queues[0].finished:
                    self._queues.popleft()
                    self._changed.notify_all()
                else:
                    self._changed.wait()
        return []

    def _work(self) -> None:
        try:
            with self._start() as search:
                self._walks.append(search.walk)
                try:
                    while self._failure is None and self._search_next(search):
                        pass
                finally:
                    with self._changed:
                        self._walks.remove(search.walk)
        except BaseException as failure:
            self._fail(failure)

    def _search_next(self, search: Search[Result]) -> bool:
        """False if no stretch is left."""
        queue: _Queue[Result] = _Queue()
        with self._changed:
            if not (stretch := self._stretches.claim()):
                return False
            self._queues.append(queue)
        for result in self._stretches.search(search, stretch, drained=True):
            if not self._put(queue, result):
                return False
        with self._changed:
            queue.finished = True
            self._changed.notify_all()
        return True

    def _put(self, queue: _Queue[Result], result: Result) -> bool:
        """False if the work has ended."""
        with self._changed:
            while self._room <= 0 and (queue.results or queue is not self._queues[0]) and not self._failure:
                self._changed.wait()
            queue.results.append(result)
            self._room -= 1
            self._changed.notify_all()
            return self._failure is None

    def _fail(self, failure: BaseException) -> None:
        """Ends every thread's work. The first failure stands."""
        with self._changed:
            self._failure = self._failure or failure
            for walk in self._walks:
                walk.cancel()
            self._changed.notify_all()

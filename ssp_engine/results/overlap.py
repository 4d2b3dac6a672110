"""Lets other threads deal with a query's batches while the calling thread goes on with the query."""

from collections import deque
from collections.abc import Callable, Iterable
lazy from concurrent.futures import Future, ThreadPoolExecutor

from ssp_engine.memory import machine


def usable_threads(most: int) -> int:
    """0 where there is one core, or a limit on address space, of which threads take much."""
    cores = machine.available_cores()
    return min(most, cores) if cores > 1 and machine.available_address_space() is None else 0


def work_in_turn[Job](
    jobs: Iterable[Job], work: Callable[[Job, Callable[[], object]], None], threads: int, backlog: int
) -> None:
    """Calls `work(job, await_turn)` for each job, with at most `backlog` unfinished while the next is made.

    `await_turn` returns once the job before has finished, and raises if that failed. So what follows it
    happens in order, and not at all after a failure. With no threads, the caller does the work.
    """
    if not threads:
        for job in jobs:
            work(job, lambda: None)
        return
    unfinished: deque[Future[None]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for job in jobs:
            unfinished.append(pool.submit(work, job, unfinished[-1].result if unfinished else lambda: None))
            if len(unfinished) > backlog:
                unfinished.popleft().result()
        for each in unfinished:
            each.result()
    finally:
        pool.shutdown(cancel_futures=True)

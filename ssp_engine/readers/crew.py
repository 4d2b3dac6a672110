"""The threads that read, the dictionary that they share, and the pauses in which they checkpoint."""

import time
from collections.abc import Callable, Iterable, Iterator

from ssp_engine.errors import StoppedError
from ssp_engine.kernels import parse
from ssp_engine.memory import MIB
from ssp_engine.readers.ledger import Ledger
from ssp_engine.readers.plan import PADDING
from ssp_engine.readers.summary import LONG_BASKET
from ssp_engine.resources import Resources

CHECKPOINT_SECONDS = 4.0
MAX_THREADS = 16  # one thread at a time fetches text, and it cannot feed more
THREAD_BYTES = 3 * MIB  # a chunk, its cells, and blocks on their way out
# The dictionary's share of the memory. Half as much again is in use while it grows.
DICTIONARY_SHARE = 0.35
FEWER_FREQUENT = "(a higher threshold leaves fewer)"
_TALLY_BYTES = 16
_UNLIMITED = 1 << 62


class Worker:
    """One thread's kernels. `space` holds those that serve for one stage only."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self.space = parse.Workspace(crew.resources.memory, "reading")
        self.writer = parse.BasketWriter(
            crew.vocabulary,
            crew.space,
            crew.keep_rows,
            crew.ledger.deferred.append,
            LONG_BASKET,
        )
        self.rare = parse.RareNames(crew.space, crew.ledger.rare_names.append)
        self.coder: parse.RowCoder | None = None

    def hand_in(self, counts: memoryview) -> None:
        ledger = self._crew.ledger
        ledger.add_figures(self.writer.hand_in(counts, len(counts) // 8))
        ledger.add_figures(self.rare.hand_in())
        if self.coder is not None:
            ledger.add_figures(self.coder.hand_in())

    def end_stage(self) -> None:
        self.coder = None
        self.space.close()


class Crew:
    def __init__(
        self,
        resources: Resources,
        ledger: Ledger,
        threads: int,
        is_resumable: bool,
        rows: Callable[[memoryview], None] | None = None,
    ) -> None:
        """`rows` takes the blocks of coded rows, in place of the ledger."""
        self.resources = resources
        self.keep_rows = rows or ledger.rows.append
        self.ledger = ledger
        self.is_resumable = is_resumable
        resources.memory.reconcile()
        room = resources.memory.available
        self.threads = max(1, min(threads, MAX_THREADS, room // (4 * THREAD_BYTES)))
        if ledger.has_all_names:
            purpose, limit = (
                "the items' dictionary",
                int(DICTIONARY_SHARE * (room - self.threads * THREAD_BYTES)),
            )
        else:
            purpose, limit = f"the frequent items {FEWER_FREQUENT}", _UNLIMITED
        self.space = parse.Workspace(resources.memory, purpose)
        self.vocabulary = parse.Vocabulary(self.space, limit, 8 + _TALLY_BYTES * self.threads)
        self.workers = [Worker(self) for _ in range(self.threads)]
        self._counts: memoryview = self.space.allocate(8)

    @property
    def counts(self) -> memoryview:
        """Each code's 64-bit count, as of the last pause."""
        size = 8 * self.vocabulary.dictionary.count
        if size > len(self._counts):
            self._counts = self.space.enlarge(self._counts, 8 * self.vocabulary.dictionary.capacity)
        return self._counts[:size]

    def sift(self) -> parse.Ranking:
        """Lists the dictionary's rare items in the ledger."""
        ranking = parse.Ranking(self.vocabulary.dictionary, self.counts, self.ledger.state["min_count"])
        ranking.sift(self.workers[0].rare)
        self.ledger.add_figures(self.workers[0].rare.hand_in())
        return ranking

    def restore(self) -> bool:
        """Takes up the ledger's dictionary. False if it was made with more memory than there is now."""
        if "codes" not in self.ledger.state:
            return True
        rest = b""
        for block in self.ledger.names.blocks():
            self.resources.control.check()
            text = rest + block
            rest = text[self.vocabulary.add_names(text + bytes(PADDING), len(text)) :]
            if self.vocabulary.full:
                return False
        self.vocabulary.full = self.ledger.state["full"]
        self.ledger.load_snapshot([self.counts])
        return True

    def run[Job](self, jobs: Iterable[Job], work: Callable[[Worker, Job], None]) -> None:
        """Does the jobs on all threads.

        By the time a job is yielded, the ledger's position must be the one after it, or else None.
        """
        pending = iter(jobs)
        idle: list[Worker] = []
        unfinished: list[None] = []
        is_over = False

        def shift() -> Iterator[Job]:
            nonlocal is_over
            end = time.monotonic() + CHECKPOINT_SECONDS
            for job in pending:
                unfinished.append(None)
                yield job
                if time.monotonic() >= end and self._can_pause():
                    return
            is_over = True

        def serve(share: Iterator[Job]) -> None:
            worker = idle.pop()
            worker.writer.lookup.refresh()
            for job in share:
                work(worker, job)
                unfinished.pop()

        while not is_over:
            idle[:] = self.workers
            try:
                self.resources.share_out(shift(), serve, self.threads)
            except StoppedError:
                if not unfinished and self._can_pause():
                    self._checkpoint()
                raise
            if not is_over:
                self._checkpoint()
        self.gather()
        for worker in self.workers:
            worker.end_stage()

    def _can_pause(self) -> bool:
        return self.is_resumable and self.ledger.state["position"] is not None

    def gather(self) -> None:
        for worker in self.workers:
            worker.hand_in(self.counts)

    def begin(self, stage: int) -> None:
        self.ledger.state |= {"stage": stage, "position": None}
        if self.is_resumable:
            self._checkpoint()

    def _checkpoint(self) -> None:
        """Only between jobs."""
        self.gather()
        dictionary, state = self.vocabulary.dictionary, self.ledger.state
        self.ledger.names.extend(dictionary.names_from(state.get("codes", 0)))
        state["codes"], state["full"] = dictionary.count, self.vocabulary.full
        self.ledger.save([self.counts])

    def close(self) -> None:
        for worker in self.workers:
            worker.end_stage()
        self.space.close()

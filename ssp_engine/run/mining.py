"""One `mine`, from its request to a finished store, or to work that the same request will resume."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ssp_engine import readers, search
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.control import Control, Progress
from ssp_engine.errors import RESUMABLE, DamagedStoreError, DiskLimitError, InputError, StoreError, UsageError
from ssp_engine.exits import ExitStack
from ssp_engine.memory import MIB, MemoryManager, machine
from ssp_engine.resources import Resources
from ssp_engine.run.folders import empty, writing_in
from ssp_engine.run.foresight import foreseeing
from ssp_engine.run.identity import Identity, difference, difference_from_finished, identity_of
from ssp_engine.run.options import Request
from ssp_engine.run.progress import Reporter
from ssp_engine.run.record import Record
from ssp_engine.run.timeline import Timeline
from ssp_engine.run.watcher import TICK_SECONDS, Chore, usual_chores, watching
from ssp_engine.run.workplace import Workplace, claim
from ssp_engine.store_info import TIMELINE_KEY
from ssp_storage.disk import DiskBudget
lazy from ssp_engine import baselines
lazy from ssp_engine.analysis.itemsets import tally_itemsets
lazy from ssp_engine.analysis.options import ItemsetOptions
lazy from ssp_engine.cfp_tree.stored_tree import StoredTree
lazy from ssp_engine.cluster import Cluster, mine_on_cluster
lazy from ssp_engine.planning.top import at_top

RECORD_PERIOD = 5.0  # how stale the figures of a killed attempt can be
# With no budget to keep to, a temporary store's run has its first working files in this part of its memory.
SPARED_PARTS, MOST_SPARED = 32, 64 * MIB


class Finished(NamedTuple):
    folder: Path
    manifest: Manifest
    already: bool  # an earlier run made it, and this one had nothing to do


class Run:
    """`control` stops it, from another thread or a signal handler."""

    def __init__(self, source: object, request: Request, memory: MemoryManager, reporter: Reporter) -> None:
        self.source = source
        self.request = request
        self.memory = memory
        self.reporter = reporter
        self.control = Control(self._progressed, reporter.note)
        self.control.is_heard = reporter.is_heard
        self.piped = False  # the input is standard input
        self._started = time.monotonic()
        self._timeline = Timeline(memory, self._started, self.peak_memory)
        if request.run.time_limit is not None:
            self.control.limit_time(request.run.time_limit)

    def mine(self) -> Finished:
        with self._opened_input() as (baskets, identity):
            folder = self.request.run.output or Path(f"{baskets.stem}.ssp")
            with claim(folder, overwrite=self.request.run.overwrite) as place:
                if earlier := self._finished_before(place, identity):
                    return Finished(place.folder, earlier, already=True)
                record = self._work_to_resume(place, identity) or self._start_afresh(place, identity)
                with _settling_failures(place):
                    manifest = self._resumable_attempt(baskets, place.folder, record)
                    place.commit(manifest)
                return Finished(place.folder, manifest, already=False)

    def mine_temporary(self, folder: Path) -> Finished:
        """Into an empty folder that nobody else knows of. It gets the page file, and no manifest."""
        with self._opened_input() as (baskets, identity):
            spare = self.memory.available - _least_memory(baskets)
            spared = min(MOST_SPARED, spare // SPARED_PARTS) if self.memory.asked is None else 0
            with self.memory.reserve(spared, "working files"):
                disk = DiskBudget(self.request.run.max_disk, durable=False, spared=spared)
                manifest = self._attempt(baskets, folder, Record(identity), self._resources(folder, disk))
        empty(folder, but=manifest.page_file)
        return Finished(folder, manifest, already=False)

    @contextmanager
    def _opened_input(self) -> Iterator[tuple[readers.Input, Identity]]:
        with readers.open_input(self.source, self.request.input) as baskets:
            self.piped = baskets.is_stdin
            self.memory.require(_least_memory(baskets), "mining this input")
            yield baskets, identity_of(baskets.fingerprint(), self.request)

    def _progressed(self, progress: Progress) -> None:
        self._timeline.note_phase(progress.phase)
        self.reporter.update(progress)

    def _finished_before(self, place: Workplace, identity: Identity) -> Manifest | None:
        # A run that was killed after its commit has already done the overwriting that it asks for.
        wants_new = self.request.run.overwrite and not place.just_committed
        if place.just_committed:
            place.clear_work()
        if (
            not place.manifest
            or wants_new
            or difference_from_finished(place.manifest, identity, self.request)
        ):
            return None
        made_by, wanted = place.manifest.run.get("algorithm", "ssp"), self.request.search.algorithm
        if made_by != wanted:
            self.reporter.note(
                f"{made_by} has mined this, and {wanted} would find the same. Give --overwrite to run it."
            )
        return place.manifest

    def _work_to_resume(self, place: Workplace, identity: Identity) -> Record | None:
        # Python objects leave no way to tell whether they are the same. The readers compare a pipe.
        comparable = identity["input"] is not None or (self.piped and not self.request.run.overwrite)
        if not (place.record and comparable) or difference(place.record.identity, identity):
            return None
        place.record.resumes += 1
        self.reporter.note(f"Resuming {place.folder} from its last checkpoint.")
        return place.record

    def _start_afresh(self, place: Workplace, identity: Identity) -> Record:
        if not self.request.run.overwrite:
            if place.manifest:
                how = difference_from_finished(place.manifest, identity, self.request)
                raise StoreError(
                    f"{place.folder} was mined {how}. Give --overwrite to replace it, or -o another name."
                )
            if place.record and (how := difference(place.record.identity, identity)):
                raise StoreError(
                    f"{place.folder} is unfinished, and was begun {how}. Give the earlier command to "
                    "finish it, --overwrite to start afresh, or -o another name."
                )
        with writing_in(place.folder, "-o"):
            place.clear_work()
        place.record = Record(identity)
        return place.record

    def _resumable_attempt(self, baskets: readers.Input, folder: Path, record: Record) -> Manifest:
        scratch = record.settle_scratch(folder, self.request.run.scratch)
        resources = self._resources(scratch, DiskBudget(self.request.run.max_disk))
        self._timeline.go_on_from(record)

        def keep_figures() -> None:
            with suppress(DiskLimitError, OSError):  # they are not worth stopping for
                self._with_figures(record, resources).write(folder, durable=True)

        try:
            return self._attempt(baskets, folder, record, resources, Chore(RECORD_PERIOD, keep_figures))
        except BaseException:
            keep_figures()
            raise

    def _attempt(
        self, baskets: readers.Input, folder: Path, record: Record, resources: Resources, *chores: Chore
    ) -> Manifest:
        """Reads and searches, from wherever an earlier attempt got to."""
        chores = (
            *usual_chores(self.reporter, self.memory),
            Chore(TICK_SECONDS, self._timeline.sample),
            *chores,
        )
        with self.reporter.showing(self.memory, _least_memory(baskets)), watching(chores, self.control):
            self.control.report("reading", None)
            mine = self._mine_here if self.request.run.scheduler is None else self._mine_on_cluster
            outcome = mine(baskets, resources, folder / record.page_file)
            closed = _closed_itemsets(folder, outcome.manifest, self.memory)
        record = self._with_figures(record, resources)
        run = {
            "algorithm": self.request.search.algorithm,
            "strategy": self.request.search.strategy if self.request.search.algorithm == "ssp" else "none",
            "routing": outcome.routing,
            "seconds": round(record.seconds, 3),
            "peak_memory_bytes": record.peak_memory_bytes,
            "spilled_bytes": record.spilled_bytes,
            "partitions": outcome.partitions,
            "resumes": record.resumes,
            **outcome.manifest.run,
            TIMELINE_KEY: record.timeline,
        }
        return outcome.manifest.replaced(closed_itemsets=closed, identity=record.identity, run=run)

    def _mine_here(self, baskets: readers.Input, resources: Resources, page_file: Path) -> search.Outcome:
        threshold, options = self.request.threshold, self.request.search
        with ExitStack() as keep:
            if threshold.top:
                min_len = threshold.min_len or 1
                coded = keep.enter_context(at_top(baskets, threshold.top, min_len, options, resources))
            else:
                coded = readers.read_input(baskets, threshold.count_among, resources)
            self._timeline.note_phase("mining")
            keep.enter_context(foreseeing(coded, options, resources, self.reporter, page_file))
            return _builder_for(options)(coded, options, resources, page_file)

    def _mine_on_cluster(
        self, baskets: readers.Input, resources: Resources, page_file: Path
    ) -> search.Outcome:
        threshold, run, options = self.request.threshold, self.request.run, self.request.search
        options.require_ssp("--scheduler")
        cluster = Cluster(run.scheduler, run.exchange, run.threads)
        return mine_on_cluster(cluster, baskets, threshold.count_among, options, resources, page_file)

    def _resources(self, scratch: Path, disk: DiskBudget) -> Resources:
        threads = self.request.run.threads or machine.available_cores()
        return Resources(self.memory, disk, scratch, threads, self.control)

    def _with_figures(self, record: Record, resources: Resources) -> Record:
        """The earlier attempts' record, with this attempt's figures added."""
        return record.replaced(
            timeline=self._timeline.samples(),
            seconds=record.seconds + time.monotonic() - self._started,
            peak_memory_bytes=max(record.peak_memory_bytes, self.peak_memory()),
            spilled_bytes=record.spilled_bytes + resources.spilled_bytes,
        )

    def peak_memory(self) -> int:
        """The most that this attempt was seen to add to its host."""
        self.memory.reconcile()
        return self.memory.peak


def _builder_for(options: search.SearchOptions) -> Callable[..., search.Outcome]:
    if options.algorithm == "ssp":
        return search.build_tree
    return baselines.build_tree


def _least_memory(baskets: readers.Input) -> int:
    return max(baskets.least_memory, search.LEAST_MEMORY)


@contextmanager
def _settling_failures(place: Workplace) -> Iterator[None]:
    """Marks a disk limit as resumable, and removes the work that would only stand in a next run's way."""
    try:
        yield
    except DiskLimitError as error:
        error.exit_code = RESUMABLE
        raise
    except InputError, UsageError, StoreError:
        if place.record and not place.record.resumes:
            with suppress(OSError):
                place.clear_work()
        raise
    except DamagedStoreError as damage:
        place.clear_work()
        raise StoreError(
            f"The work kept for {place.folder} was damaged ({damage.args[1]}), and has been removed. "
            "Run the command again to start afresh."
        ) from damage


def _closed_itemsets(folder: Path, manifest: Manifest, memory: MemoryManager) -> str:
    """Under a length limit, the search's own tally leaves out the itemsets that are closed at the limit."""
    if manifest.max_len is None or not (manifest.length_limit or manifest.maximal):
        return manifest.closed_itemsets
    with closing(StoredTree(folder, memory, manifest)) as tree:
        return str(tally_itemsets(tree, ItemsetOptions()).itemsets)

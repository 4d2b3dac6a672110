"""One `plan`: reads the input as a run would, and estimates from it."""

import time
from contextlib import closing
from typing import Any

from ssp_engine import readers, search
from ssp_engine.coded_input import CodedInput
from ssp_engine.control import Control
from ssp_engine.errors import UsageError
from ssp_engine.memory import MemoryManager, machine
from ssp_engine.planning.ladder import estimate_ladder, estimate_one, suggest
from ssp_engine.planning.options import PlanOptions
from ssp_engine.planning.plan import Plan
from ssp_engine.planning.profile import profile_of
from ssp_engine.resources import Resources
from ssp_engine.run.progress import Reporter
from ssp_engine.run.temporary import TemporaryFolder
from ssp_engine.run.watcher import usual_chores, watching
from ssp_storage.disk import DiskBudget


class Planning:
    def __init__(
        self,
        options: PlanOptions,
        input: readers.InputOptions,
        memory: MemoryManager,
        reporter: Reporter,
        start_up_seconds: float = 0,  # that a run would take before it reads
    ) -> None:
        self.options = options
        self.input = input
        self.memory = memory
        self.reporter = reporter
        self.start_up_seconds = start_up_seconds
        self.control = Control(reporter.update, reporter.note)

    def plan(self, source: object) -> Plan:
        started = time.monotonic() - self.start_up_seconds
        with (
            closing(TemporaryFolder(self.options.scratch)) as temporary,
            readers.open_input(source, self.input) as baskets,
        ):
            least = max(baskets.least_memory, search.LEAST_MEMORY)
            self.memory.require(least, "planning for this input")
            threads = self.options.threads or machine.available_cores()
            resources = Resources(self.memory, DiskBudget(), temporary.folder, threads, self.control)
            disk_room = resources.disk.room(resources.scratch)
            with (
                self.reporter.showing(self.memory, least),
                watching(usual_chores(self.reporter, self.memory), self.control),
            ):
                coded = readers.read_input(baskets, self.options.count_among, resources)
                self.memory.take_stock()
                return self._plan_for(coded, resources, time.monotonic() - started, disk_room)

    def _plan_for(self, coded: CodedInput, resources: Resources, reading: float, disk_room: int) -> Plan:
        options = search.SearchOptions(max_len=self.options.max_len, maximal=self.options.maximal)
        if self.options.has_threshold:
            estimates, suggested = (
                [estimate_one(coded, options, resources, self.options.time_limit, reading)],
                None,
            )
        else:
            estimates = estimate_ladder(coded, options, resources, self.options.time_limit, reading)
            suggested = suggest(estimates, disk_room)
        kind = "stored" if options.max_len else "maximal" if options.maximal else "closed"
        return Plan(profile_of(coded), estimates, suggested, disk_room, kind)


def options_from_keywords(keywords: dict[str, Any]) -> tuple[PlanOptions, readers.InputOptions]:
    known = PlanOptions.FIELDS + readers.InputOptions.FIELDS
    for name in keywords.keys() - known:
        raise UsageError(f"plan() has no option {name!r}. It has memory, {', '.join(known)}.")
    return PlanOptions.among(keywords), readers.InputOptions.among(keywords)

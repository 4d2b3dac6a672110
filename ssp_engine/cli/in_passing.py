"""Mines a file for one listing, and keeps no store."""

from argparse import Namespace
from pathlib import Path

from ssp_engine.cli.arguments import memory_from, options_from
from ssp_engine.errors import UsageError
from ssp_engine.input_options import InputOptions
from ssp_engine.readers import describe_reading
from ssp_engine.run.folders import writable
from ssp_engine.run.mining import Finished, Run
from ssp_engine.run.options import Request, RunOptions, Threshold
from ssp_engine.run.progress import reporter_for
from ssp_engine.search import SearchOptions
from ssp_engine.store import Store
from ssp_engine.temporary_store import temporary_store


def mine_in_passing(arguments: Namespace, *, maximal: bool, max_len: int | None) -> Store:
    if arguments.min_support is None and arguments.min_count is None:
        raise UsageError(
            f"{arguments.store} is not a store. A store is the folder that `ssp mine` makes from your "
            "baskets. To mine this file for one answer, add --min-support or --min-count."
        )
    request = Request(
        Threshold(arguments.min_support, arguments.min_count),
        RunOptions(scratch=writable(Path())),
        SearchOptions(max_len, maximal),
        options_from(arguments, InputOptions),
    )
    reporter = reporter_for("auto")

    def say_what_was_read(finished: Finished) -> None:
        reporter.note("\n".join(describe_reading(finished.manifest.reading)))

    run = Run(arguments.store, request, memory_from(arguments), reporter)
    return temporary_store(run, lambda: memory_from(arguments), say_what_was_read)

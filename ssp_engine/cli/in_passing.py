"""Mines a file for one listing, and keeps no store."""

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ssp_engine.analysis.scope import NO_LIMIT
from ssp_engine.cli.arguments import memory_from, options_from
from ssp_engine.cli.listing import check_output
from ssp_engine.errors import DiskLimitError, UsageError
from ssp_engine.input_options import InputOptions
from ssp_engine.memory import MIB
from ssp_engine.readers import describe_reading
from ssp_engine.run.folders import writable
from ssp_engine.run.mining import Finished, Run
from ssp_engine.run.options import Request, RunOptions, Threshold
from ssp_engine.run.progress import reporter_for
from ssp_engine.search import SearchOptions
from ssp_engine.store import Store
from ssp_engine.store_folder import NO_ANSWERS, State
from ssp_engine.temporary_store import temporary_store

# A search that cuts no branch is hardly slower, and all itemsets are listed from its tree up to four times as
# fast. That tree can also be vastly larger, so it is tried only on a small file, and given up at this size.
MOST_UNCUT_INPUT = 256 * MIB
MOST_UNCUT_DISK = 512 * MIB


def mine_in_passing(arguments: Namespace, *, maximal: bool, max_len: int | None, lists_all: bool) -> Store:
    if arguments.min_support is None and arguments.min_count is None:
        remedy = "To mine this file for one answer, add --min-support or --min-count."
        raise UsageError(f"{NO_ANSWERS[State.FOREIGN].format(arguments.store)} {remedy}")
    check_output(arguments)
    path = arguments.store
    if arguments.output and _is_the_input(Path(arguments.output).expanduser(), path):
        raise UsageError(
            f"{arguments.output} is the input, which the listing would replace. Give -o another name."
        )
    if lists_all and str(path) != "-" and path.is_file() and path.stat().st_size <= MOST_UNCUT_INPUT:
        with suppress(DiskLimitError):
            return _mine(arguments, SearchOptions(max_len=NO_LIMIT), MOST_UNCUT_DISK)
    return _mine(arguments, SearchOptions(max_len, maximal), None)


def _is_the_input(output: Path, source: Path) -> bool:
    read = os.fstat(0) if str(source) == "-" else source.stat()
    return output.is_file() and os.path.samestat(output.stat(), read)


def _mine(arguments: Namespace, search: SearchOptions, max_disk: int | None) -> Store:
    request = Request(
        Threshold(arguments.min_support, arguments.min_count),
        RunOptions(scratch=writable(Path()), max_disk=max_disk),
        search,
        options_from(arguments, InputOptions),
    )
    reporter = reporter_for("auto")

    def say_what_was_read(finished: Finished) -> None:
        reporter.note("\n".join(describe_reading(finished.manifest.reading)))

    run = Run(arguments.store, request, memory_from(arguments), reporter)
    return temporary_store(run, lambda: memory_from(arguments), say_what_was_read)

"""`ssp plan`: what mining would find and cost, before it is done."""

import json
import shlex
import time
from argparse import SUPPRESS, Namespace
from pathlib import Path

from ssp_engine.cli.arguments import Parser, add_options, memory_from, options_from
from ssp_engine.cli.signals import stopping
from ssp_engine.errors import UsageError
from ssp_engine.memory_options import MemoryOptions
from ssp_engine.options import Options, flag_of
from ssp_engine.planning.options import PlanOptions
from ssp_engine.planning.plan import Plan
from ssp_engine.printable import printable, say
from ssp_engine.readers import InputOptions
from ssp_engine.run.folders import writable
from ssp_engine.run.options import RunOptions
from ssp_engine.run.planning import Planning
from ssp_engine.run.progress import reporter_for
from ssp_engine.search import SearchOptions


def configure(parser: Parser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="files, globs or folders; - is standard input"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument("--top", help=SUPPRESS)
    add_options(parser, PlanOptions, "the plan")
    add_options(parser, InputOptions, "the input")


def run(arguments: Namespace) -> None:
    if arguments.top:
        raise UsageError("--top is for `ssp mine`. Without it, the plan shows which threshold has so many.")
    options = options_from(arguments, PlanOptions)
    plan = _plan(arguments, options, quiet=arguments.quiet)
    if arguments.json:
        print(json.dumps(plan.to_dict()))
    else:
        _show(plan, Namespace(**{**vars(arguments), "time_limit": None, "quiet": None}))


def show_plan_for_mining(arguments: Namespace) -> None:
    """For a `mine` that has all it needs but a threshold."""
    run, search = options_from(arguments, RunOptions), options_from(arguments, SearchOptions)
    options = PlanOptions(
        max_len=search.max_len, maximal=search.maximal, threads=run.threads, scratch=run.scratch
    )
    _show(_plan(arguments, options, quiet=False, store=run.output), arguments)


def _plan(arguments: Namespace, options: PlanOptions, *, quiet: bool, store: Path | None = None) -> Plan:
    home = store.parent if store and store.parent.is_dir() else Path()  # where the run would work
    options = options.replaced(scratch=options.scratch or writable(home))
    reporter = reporter_for("auto", quiet=quiet)
    reading = options_from(arguments, InputOptions)
    planning = Planning(options, reading, memory_from(arguments), reporter, time.process_time())
    with stopping(planning.control, None, lambda stop: say(f"ssp: {stop}")):
        return planning.plan(arguments.inputs)


def _show(plan: Plan, arguments: Namespace) -> None:
    print(plan)
    chosen = plan.suggested or plan.estimates[0]
    if chosen.frequent_items:
        flags = [
            word
            for options in (RunOptions, SearchOptions, InputOptions, MemoryOptions)
            for word in _given(arguments, options)
        ]
        command = shlex.join(["ssp", "mine", *arguments.inputs, *plan.flag_for(chosen).split(), *flags])
        print(f"\nTo mine:\n  {printable(command.encode(errors='backslashreplace').decode())}")


def _given(arguments: Namespace, options: type[Options]) -> list[str]:
    """The flags of these options, as they were typed."""
    words = []
    for name, option in options.definitions().items():
        value, flag = getattr(arguments, name, None), flag_of(name)
        if value is True or (value is False and option.default is None):
            words.append(flag if value else flag.replace("--", "--no-", 1))
        elif value not in (None, False):
            for one in value if isinstance(value, list) else [value]:
                words += [f"{flag}={one}"] if one.startswith("-") else [flag, one.replace("\t", "\\t")]
    return words

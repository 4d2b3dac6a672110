"""`ssp mine`: from baskets to a store."""

import re
import resource
import sys
from argparse import Namespace
from pathlib import Path

from ssp_engine.cli.arguments import Parser, add_options, memory_from, options_from
from ssp_engine.cli.messages import explained
from ssp_engine.cli.signals import stopping
from ssp_engine.errors import RESUMABLE, DiskLimitError, SspError, StoppedError, UsageError
from ssp_engine.memory import KIB
from ssp_engine.run.mining import Run
from ssp_engine.run.options import REQUEST_OPTIONS, Request, RunOptions, Threshold
from ssp_engine.run.progress import reporter_for
from ssp_engine.run.summary import conclude
lazy from ssp_engine.cli.plan import show_plan_for_mining

TITLES = [
    "the threshold (give one, or none to see what each would cost)",
    "the run",
    "the search",
    "the input",
]


class CommandRun(Run):
    """A run that has the process to itself."""

    def peak_memory(self) -> int:
        try:
            status = Path("/proc/self/status").read_text(errors="replace")
        except OSError:  # macOS, where this figure is in bytes. On Linux it would include the parent's
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return max(
            [super().peak_memory(), *(int(size) * KIB for size in re.findall(r"VmHWM:\s*(\d+)", status))]
        )

    def report(self, error: SspError) -> int:
        resumable = isinstance(error, StoppedError) or error.exit_code == RESUMABLE
        message = f"{error}\n{self._how_to_go_on(error)}" if resumable else str(error)
        self.reporter.fail(message, error.exit_code, resumable=resumable)
        return error.exit_code

    def _how_to_go_on(self, error: SspError) -> str:
        command = "the same command again" + " without --overwrite" * (
            self.piped and self.request.run.overwrite
        )
        if isinstance(error, DiskLimitError):
            return (
                f"The work so far is kept. To resume with more room, run {command}; --max-disk and --scratch "
                "may change. For another threshold or length limit, add --overwrite."
            )
        return f"The work so far is kept. To resume, run {command}."


def configure(parser: Parser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="files, globs or folders; - is standard input"
    )
    for options, title in zip(REQUEST_OPTIONS, TITLES, strict=True):
        add_options(parser, options, title)


def run(arguments: Namespace) -> int:
    if all(getattr(arguments, name) is None for name in Threshold.FIELDS):
        _plan_instead(arguments)
    request = Request.among(vars(arguments))
    reporter = reporter_for(request.run.progress or "auto", quiet=request.run.quiet)
    mining = CommandRun(arguments.inputs, request, memory_from(arguments), reporter)
    try:
        with explained(), stopping(mining.control, request.run.time_limit, mining.report):
            finished = mining.mine()
    except SspError as error:
        return mining.report(error)
    conclude(finished, reporter, suggest_commands=True)
    return 0


def _plan_instead(arguments: Namespace) -> None:
    """Unless a program is listening. It gets the plain error of a missing threshold."""
    if not arguments.quiet and options_from(arguments, RunOptions).progress != "json":
        show_plan_for_mining(arguments)
        sys.stdout.flush()
        raise UsageError("Nothing was mined. Give one threshold: --min-support, --min-count or --top.")

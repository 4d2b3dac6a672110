"""The `ssp` command.

Each command is the module of its name, with `configure(parser)` and `run(arguments)`, which may return
an exit status. Only the one that runs is imported.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ssp_engine import __version__
from ssp_engine.cli.arguments import Parser, add_memory_option
from ssp_engine.cli.messages import explained
from ssp_engine.errors import SspError
from ssp_engine.printable import say

COMMANDS = {
    "plan": "estimate what mining would find and cost, at one threshold or many",
    "mine": "find the frequent itemsets of baskets, and keep them in a store",
    "info": "say what a store holds and how it was mined",
    "itemsets": "list a store's closed, maximal or frequent itemsets",
    "support": "look up the count of one itemset",
    "rules": "list association rules",
    "recommend": "suggest items to add to a basket",
    "report": "write one HTML page of charts and tables about a store",
    "verify": "check a store's checksums, structure and closedness",
    "generate": "write synthetic baskets, as the IBM Quest generator does",
}


def main(words: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    try:
        with explained():
            status = _dispatch(list(sys.argv[1:] if words is None else words))
            sys.stdout.flush()
            return status or 0
    except BrokenPipeError:
        status = 0  # the reader has all it wants, as with `| head`
    except SspError as error:
        say(f"ssp: {error}")
        status = error.exit_code
    _abandon_output()
    return status


def _dispatch(words: list[str]) -> int | None:
    name = words[0] if words and words[0] in COMMANDS else _overview().parse_args(words or ["-h"]).command
    command = import_module(f"{__name__}.{name}")
    parser = Parser(prog=f"ssp {name}", description=f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}.")
    command.configure(parser)
    add_memory_option(parser)
    status: int | None = command.run(parser.parse_intermixed_args(words[1:]))
    return status


def _overview() -> Parser:
    parser = Parser(
        prog="ssp",
        description="Frequent itemsets and association rules, under a hard memory cap.",
        epilog="Start with: ssp plan baskets.csv. Each command has a --help of its own.",
    )
    parser.add_argument("--version", action="version", version=f"ssp-engine {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _abandon_output() -> None:
    """If stdout takes nothing more, keeps Python from failing on it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

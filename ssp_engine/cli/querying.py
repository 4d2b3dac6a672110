"""What the commands that read a store have in common."""

import os
from argparse import Namespace
from pathlib import Path

from ssp_engine.cli.arguments import Parser, add_options, memory_from, options_from
from ssp_engine.errors import UsageError
from ssp_engine.input_options import InputOptions
from ssp_engine.options import flag_of
from ssp_engine.store import Store
lazy from ssp_engine.cli.in_passing import mine_in_passing


def add_store(parser: Parser) -> None:
    parser.add_argument("store", metavar="STORE", type=Path, help="the folder that `ssp mine` made")


def add_store_or_input(parser: Parser) -> None:
    parser.add_argument(
        "store",
        metavar="STORE",
        type=Path,
        help="the folder that `ssp mine` made; or, with a threshold, a file to mine for this one answer",
    )


def add_input_options(parser: Parser) -> None:
    add_options(parser, InputOptions, "the input, if a file is given in place of STORE")


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def open_store(arguments: Namespace) -> Store:
    return Store(arguments.store, memory_from(arguments))


def open_or_mine(
    arguments: Namespace, *, maximal: bool = False, max_len: int | None = None, lists_all: bool = False
) -> Store:
    """A file is mined into a temporary store, which need hold no more than the keywords say."""
    path = arguments.store
    if str(path) == "-" or (os.path.exists(path) and not os.path.isdir(path)):
        return mine_in_passing(arguments, maximal=maximal, max_len=max_len, lists_all=lists_all)
    store = open_store(arguments)
    for name in options_from(arguments, InputOptions).given():
        store.close()
        raise UsageError(f"{flag_of(name)} is for reading a file, and {path} is a store. Leave it out.")
    return store

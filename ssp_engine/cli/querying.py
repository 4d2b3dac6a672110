"""What the commands that read a store have in common."""

from argparse import Namespace
from pathlib import Path

from ssp_engine.cli.arguments import Parser, memory_from
from ssp_engine.store import Store


def add_store(parser: Parser) -> None:
    parser.add_argument("store", metavar="STORE", type=Path, help="the folder that `ssp mine` made")


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def open_store(arguments: Namespace) -> Store:
    return Store(arguments.store, memory_from(arguments))

"""Turns `Options` classes into flags, and parsed flags back into `Options`."""

import argparse
from typing import Any, NoReturn

from ssp_engine.errors import UsageError
from ssp_engine.memory import MemoryManager
from ssp_engine.memory_options import MemoryOptions
from ssp_engine.options import Options, flag_of


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def add_options(parser: Parser, options: type[Options], title: str | None = None) -> None:
    """Adds a flag for each field. A switch with no default also gets its `--no-` form."""
    group = parser.add_argument_group(title) if title else parser
    for name, option in options.definitions().items():
        settings: dict[str, Any]
        if option.metavar is not None:
            settings = {"metavar": option.metavar, "action": "append" if option.repeatable else "store"}
        else:
            settings = {"action": argparse.BooleanOptionalAction if option.default is None else "store_true"}
        flags = [*filter(None, [option.short]), flag_of(name)]
        group.add_argument(*flags, dest=name, default=None, help=option.help.replace("%", "%%"), **settings)


def options_from[Kind: Options](arguments: argparse.Namespace, options: type[Kind]) -> Kind:
    return options.among(vars(arguments))


def add_memory_option(parser: Parser) -> None:
    add_options(parser, MemoryOptions)


def memory_from(arguments: argparse.Namespace) -> MemoryManager:
    """The manager that holds this process to `--memory`. It counts all that is imported by now."""
    return MemoryManager(options_from(arguments, MemoryOptions).memory, whole_process=True)

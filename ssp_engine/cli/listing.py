"""What `itemsets`, `rules` and `recommend` have in common: their output options, and their hints."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ssp_engine.cli.arguments import Parser, add_options, options_from
from ssp_engine.errors import StoppedError, UsageError
from ssp_engine.options import Options
from ssp_engine.printable import say
from ssp_engine.results import Results
from ssp_engine.results.destination import format_for, opened, refuse_unwritable
from ssp_engine.results.options import OutputOptions
from ssp_engine.store import Store


def add_output_options(parser: Parser) -> None:
    add_options(parser, OutputOptions, "output")


def check_output(arguments: Namespace) -> None:
    """So that no mining is lost to a mistake in these options."""
    options = options_from(arguments, OutputOptions)
    if options.output is not None and options.output != "-":
        refuse_unwritable(Path(options.output).expanduser())
        if not (options.format or options.count):
            format_for(options.output)


def keywords(arguments: Namespace, *kinds: type[Options]) -> dict[str, Any]:
    return {name: value for kind in kinds for name, value in vars(options_from(arguments, kind)).items()}


def mention_unknown(store: Store, *item_lists: Iterable[str] | None) -> None:
    """A misspelt item would otherwise pass for an empty result."""
    for item in dict.fromkeys(item for items in item_lists for item in items or ()):
        if sentence := store.tree.items.describe_unknown(item):
            say(sentence)


def show(results: Results[Any], arguments: Namespace, when_empty: str) -> None:
    options = options_from(arguments, OutputOptions)
    target = sys.stdout if options.output in (None, "-") else options.output
    if target is None:
        raise UsageError("Standard output is closed. Give a file with -o.")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # the lightest, should Parquet need one
    with _stopping_cleanly():
        if options.count:
            with opened(target) as destination:
                destination.write(f"{results.count()}\n".encode())
            return
        rows = results.write(target, options.format)
    if not rows:
        say(f"No {results.noun}. {when_empty}")
    elif target is not sys.stdout and sys.stderr.isatty():
        say(f"Wrote {rows:,} {results.noun[: -1 if rows == 1 else None]} to {target}.")


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Lets SIGTERM unwind as Ctrl-C does, so that no draft of the file is left."""

    def stop(number: int, _: object) -> None:
        raise StoppedError("Terminated.", 128 + number)

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)

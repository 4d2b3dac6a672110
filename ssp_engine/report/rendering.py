"""Fills the HTML templates. Every value is escaped, so users' text stays text."""

import shlex
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

lazy import jinja2

from ssp_engine.memory import MIB, MemoryManager
from ssp_engine.printable import printable
from ssp_engine.quantities import format_size
from ssp_engine.readers.summary import counted
from ssp_engine.run.progress import format_duration

JINJA_MEMORY = 4 * MIB  # measured on Linux
LONGEST_NAME = 120  # characters


def render(template: str, memory: MemoryManager, **values: Any) -> bytes:
    """In UTF-8. As a string, a page would take four bytes a character if one name had an emoji."""
    memory.import_library("jinja2", JINJA_MEMORY, "writing HTML")
    return b"".join(map(str.encode, _environment().get_template(template).generate(values)))


def import_cost() -> int:
    """The memory that the first `render` adds for good."""
    return 0 if "jinja2" in sys.modules else JINJA_MEMORY


def shown_name(name: object) -> str:
    """An item's or a file's name, on one line of bounded length."""
    text = str(name)
    text = text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"
    return printable(text).encode(errors="replace").decode()


def _significant(number: float) -> str:
    """Three digits, and never an exponent."""
    places = max(0, 2 - int(f"{number:.2e}".partition("e")[2]))
    text = f"{number:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def _command(words: Iterable[object]) -> str:
    return shlex.join(map(str, words))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "command": _command,
        "counted": counted,
        "duration": lambda seconds: (
            f"{_significant(seconds)} s" if seconds < 60 else format_duration(seconds)
        ),
        "name": shown_name,
        "percent": lambda share: f"{_significant(100 * float(share))}%",
        "significant": lambda number: _significant(float(number)),
        "size": format_size,
        "whole": "{:,}".format,
    }
    return environment

"""What every container is turned into: chunks of delimited text, and a plan that gives each column a role."""

import itertools
from array import array
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from ssp_engine.errors import InputError
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import parse
from ssp_engine.memory import KIB, MIB, MemoryManager

# The roles of columns, which kernels/parse/layouts.py explains.
IGNORED, ITEM, VALUE, MARK, KEY, BASKET, WEIGHT, SURPLUS = "-ivmkbw!"

CELL_END = b"\xfe"  # the delimiter of rows that a reader wrote itself
ROW_END = b"\xff"
PADDING = 16  # readable bytes that the kernels need after any text
CHUNK_BYTES = 256 * KIB  # stays in a core's cache between being read and being coded
MAX_ROW_BYTES = 64 * MIB

PRESENT = ["true", "t", "yes", "y", "x"]
ABSENT = ["false", "f", "no", "n", "?", "-", "na", "n/a", "nan", "null", "none"]


class Plan(NamedTuple):
    roles: bytes = ITEM.encode()  # one for each column; the last stands for all further ones
    delimiter: int = CELL_END[0]
    keeps_empty_rows: bool = False
    item_separator: int = 0
    labels: parse.Labels | None = None  # of MARK and VALUE columns, or the names that `terms` stand for
    terms: parse.Dictionary | None = None
    true_terms: int = 0
    is_in_order: bool = False  # each basket's lines are side by side, and have no weights


class Chunk(NamedTuple):
    """Whole rows, from `start` to `end` of `text`."""

    text: bytes | bytearray
    start: int
    end: int
    plan: Plan
    origin: str  # the file's name, for messages
    first_line: int  # the number of the line or row at offset 0
    position: Any  # what the source needs to go on after this chunk, or None if it cannot
    fraction: float | None = None  # of the source, up to the chunk's end

    def error(self, problem: str, offset: int) -> InputError:
        if self.plan.delimiter == CELL_END[0]:
            return error_at(
                self.origin, self.first_line + self.text.count(ROW_END, 0, offset), problem, "row"
            )
        return error_at(self.origin, self.first_line + parse.survey(self.text, offset)[0], problem)


def error_at(origin: str, line: int, problem: str, unit: str = "line") -> InputError:
    return InputError(f"{origin}, {unit} {line}: {problem}.")


class Holdings(ExitStack):
    """The kernels' buffers for one purpose, and whatever else is to last as long as they do."""

    def __init__(self, memory: MemoryManager, purpose: str) -> None:
        super().__init__()
        self.buffers = self.enter_context(closing(parse.Workspace(memory, purpose)))


def labels_of(names: Sequence[str]) -> parse.Labels:
    encoded = [name.encode() for name in names]
    offsets = array("I", itertools.accumulate(map(len, encoded), initial=0))
    return parse.Labels(b"".join(encoded) + bytes(PADDING), offsets)


def terms_of(names: Iterable[str], space: Holdings) -> parse.Dictionary:
    """A dictionary whose codes are the places of the names, which must be distinct."""
    text = b"".join(name.encode() + ROW_END for name in names)
    vocabulary = parse.Vocabulary(space.buffers, 1 << 62, 0)
    vocabulary.add_names(text + bytes(PADDING), len(text))
    return vocabulary.dictionary  # type: ignore[no-any-return]


def plan_for(roles: str, names: Sequence[str], item_separator: str | None, space: Holdings) -> Plan:
    roles = roles.rstrip(roles[-1]) + roles[-1]
    plan = Plan(roles.encode(), item_separator=ord(item_separator or "\0"))
    if VALUE in roles:
        labels = [f"{name}=" if role == VALUE else "" for name, role in zip(names, roles, strict=False)]
        return plan._replace(labels=labels_of(labels))
    if MARK in roles:
        present, absent = _in_every_case(PRESENT), _in_every_case(ABSENT)
        terms = terms_of(present + absent, space)
        return plan._replace(labels=labels_of(names), terms=terms, true_terms=len(present))
    return plan


def _in_every_case(words: list[str]) -> list[str]:
    cases = (itertools.product(*zip(word, word.upper(), strict=True)) for word in words)
    return sorted({"".join(letters) for letters in itertools.chain.from_iterable(cases)})

"""Options are defined once, as dataclass fields. Python takes them as keywords, the command line as flags."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ssp_engine.errors import UsageError


class Option(NamedTuple):
    """`parse` takes the text of a flag, a Python value or its own result, and raises ValueError if unfit."""

    parse: Callable[[Any], Any]
    help: str
    metavar: str | None = None  # None for a switch
    repeatable: bool = False  # the value is a tuple; Python may give one value or an iterable of them
    short: str | None = None  # such as "-o"


def option(
    parse: Callable[[Any], Any],
    help: str,
    metavar: str | None = None,
    *,
    default: Any = None,
    repeatable: bool = False,
    short: str | None = None,
) -> Any:
    """A field of an `Options` class."""
    return field(default=default, metadata={"option": Option(parse, help, metavar, repeatable, short)})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return str(value).lower()

    return parse


@dataclass(frozen=True)
class Options:
    """Parses each field when it is made. None stands for an option that was not given."""

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            each = self.__dataclass_fields__[name]
            if value is each.default is None:
                continue
            definition: Option = each.metadata["option"]
            try:
                if value is None:
                    value = each.default
                elif definition.repeatable:
                    several = hasattr(value, "__iter__") and not isinstance(value, str | bytes)
                    value = tuple(map(definition.parse, value if several else [value]))
                else:
                    value = definition.parse(value)
            except (ValueError, TypeError) as error:
                raise UsageError(f"{flag_of(each.name)}: {error}") from None
            object.__setattr__(self, each.name, value)

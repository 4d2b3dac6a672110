"""Options are defined once, as class fields. Python takes them as keywords, the command line as flags."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, Self

from ssp_engine.errors import UsageError
from ssp_engine.structs import Struct


class Option(NamedTuple):
    """`parse` takes the text of a flag, a Python value or its own result, and raises ValueError if unfit."""

    parse: Callable[[Any], Any]
    help: str
    metavar: str | None  # None for a switch
    default: Any
    repeatable: bool  # the value is a tuple; Python may give one value or an iterable of them
    short: str | None  # such as "-o"

    def parsed(self, value: Any) -> Any:
        if not self.repeatable:
            return self.parse(value)
        several = hasattr(value, "__iter__") and not isinstance(value, str | bytes)
        return tuple(map(self.parse, value if several else [value]))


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
    return Option(parse, help, metavar, default, repeatable, short)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return str(value).lower()

    return parse


class Options(Struct):
    """Parses each field when it is made. None stands for an option that was not given."""

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        for name, definition in self.definitions().items():
            value = getattr(self, name)
            try:
                is_given = value is not None and value is not definition
                setattr(self, name, definition.parsed(value) if is_given else definition.default)
            except (ValueError, TypeError) as error:
                raise UsageError(f"{flag_of(name)}: {error}") from None
        self.check()

    @classmethod
    @cache
    def definitions(cls) -> dict[str, Option]:
        return {name: getattr(cls, name) for name in cls.FIELDS}

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of the keywords that are its own."""
        return cls(**{name: keywords[name] for name in cls.FIELDS if name in keywords})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        definitions = self.definitions()
        return {name: value for name, value in vars(self).items() if value != definitions[name].default}

    def check(self) -> None:
        """Refuses options that do not go together."""

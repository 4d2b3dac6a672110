"""Classes of named fields. As dataclasses, they took a quarter of the time that a command needs to start."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, dataclass_transform


class Field:
    """Stands in a class for a default that is made anew for each instance."""

    def __init__(self, default_factory: Callable[[], Any]) -> None:
        self.default_factory = default_factory


def field(*, default_factory: Callable[[], Any]) -> Any:
    return Field(default_factory)


@dataclass_transform(field_specifiers=(field,))
class Struct:
    """Has a field for each annotation, after those of its base class. `vars` gives them in that order."""

    FIELDS: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.FIELDS = tuple(dict.fromkeys([*cls.FIELDS, *cls.__annotations__]))

    def __init__(self, *values: Any, **named: Any) -> None:
        kind, given = type(self), dict(zip(self.FIELDS, values, strict=False), **named)
        if len(given) < len(values) + len(named) or given.keys() - self.FIELDS:
            raise TypeError(f"{kind.__name__} takes each of {self.FIELDS} once, and nothing else")
        for name in self.FIELDS:
            if name in given:
                value = given[name]
            elif (value := getattr(kind, name, self)) is self:
                raise TypeError(f"{kind.__name__} needs its {name}")
            elif type(value) is Field:
                value = value.default_factory()
            setattr(self, name, value)

    def replaced(self, **changes: Any) -> Self:
        """A copy with other values in some fields."""
        return type(self)(**{name: getattr(self, name) for name in self.FIELDS} | changes)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.FIELDS)
        return f"{type(self).__name__}({fields})"

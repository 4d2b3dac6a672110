"""The rows that iterating over a result gives: named tuples whose fields are the result's columns."""

from collections import namedtuple
from functools import cache
from typing import TYPE_CHECKING, Any

from ssp_engine.cfp_tree.catalogue import Item


class Record(tuple[Any, ...]):
    __slots__ = ()
    _fields: tuple[str, ...]
    count: int  # type: ignore[assignment]
    support: float

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (type(self).__bases__[-1], self._fields, tuple(self))

    if TYPE_CHECKING:

        def _asdict(self) -> dict[str, Any]: ...


class Itemset(Record):
    """`items`, `count` and `support`."""

    __slots__ = ()
    items: tuple[Item, ...]


class Rule(Record):
    """`antecedents`, `consequents`, `count`, and a field for each measure."""

    __slots__ = ()
    antecedents: tuple[Item, ...]
    consequents: tuple[Item, ...]

    if TYPE_CHECKING:

        def __getattr__(self, measure: str) -> float: ...


class Recommendation(Rule):
    """`item`, then the fields of the rule behind it. From `recommend_many`, `basket` comes first."""

    __slots__ = ()
    basket: int
    item: Item


@cache
def record_type(kind: type[Record], fields: tuple[str, ...]) -> type[Any]:
    named = namedtuple(kind.__name__, fields)  # type: ignore[misc]
    return type(kind.__name__, (named, kind), {"__slots__": (), "__doc__": kind.__doc__})


def _rebuilt(kind: type[Record], fields: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return record_type(kind, fields)(*values)

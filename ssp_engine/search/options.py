"""The options of the search."""

from dataclasses import dataclass

from ssp_engine.options import Options, one_of, option
from ssp_engine.quantities import whole_number


@dataclass(frozen=True)
class SearchOptions(Options):
    max_len: int | None = option(whole_number(1), "mine only itemsets of at most this many items", "L")
    strategy: str = option(
        one_of("dynamic", "static", "naive"),
        "where waiting conditional databases live: dynamic (default), static or naive",
        "NAME",
        default="dynamic",
    )
    routing: str = option(
        one_of("auto", "push-right", "deliver"),
        "how rows reach their conditional databases: auto (default), push-right or deliver",
        "NAME",
        default="auto",
    )

"""The options of the search."""

from dataclasses import dataclass

from ssp_engine.options import Options, one_of, option
from ssp_engine.quantities import whole_number


@dataclass(frozen=True)
class SearchOptions(Options):
    max_len: int | None = option(whole_number(1), "mine only itemsets of at most this many items", "L")
    maximal: bool = option(
        bool, "keep only the maximal itemsets, where the closed ones are too many to store", default=False
    )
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

    @property
    def looks_ahead(self) -> bool:
        """Under a length limit every itemset of that length is maximal, so looking ahead saves nothing."""
        return self.maximal and self.max_len is None

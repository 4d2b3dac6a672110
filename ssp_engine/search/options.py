"""The options of the search."""

from ssp_engine.errors import UsageError
from ssp_engine.options import Options, one_of, option
from ssp_engine.quantities import whole_number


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
    algorithm: str = option(
        one_of("ssp", "apriori", "pcy", "fpgrowth", "eclat", "partition", "sampling"),
        "ssp (default), or to compare with it: apriori, pcy, fpgrowth, eclat, partition or sampling",
        "NAME",
        default="ssp",
    )

    def check(self) -> None:
        if self.maximal:
            self.require_ssp("--maximal", " `ssp itemsets --kind maximal` lists them from any store.")
        if self.strategy != "dynamic":
            self.require_ssp("--strategy")
        if self.routing != "auto":
            self.require_ssp("--routing")

    def require_ssp(self, flag: str, hint: str = "") -> None:
        if self.algorithm != "ssp":
            raise UsageError(
                f"{flag} works only with SSP. Leave out either it or --algorithm {self.algorithm}.{hint}"
            )

    @property
    def looks_ahead(self) -> bool:
        """Under a length limit every itemset of that length is maximal, so looking ahead saves nothing."""
        return self.maximal and self.max_len is None

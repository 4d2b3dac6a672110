"""The options of a run, and all that one `mine` is asked to do."""

from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

from ssp_engine.errors import UsageError
from ssp_engine.options import Options, flag_of, one_of, option
from ssp_engine.quantities import count_for, parse_duration, parse_size, parse_support, whole_number
from ssp_engine.readers import InputOptions
from ssp_engine.search.options import SearchOptions


def _folder(value: Any) -> Path:
    if value == "":
        raise ValueError("give the name of a folder.")
    return Path(value).expanduser()


def _scheduler(value: Any) -> Any:
    if not (value if isinstance(value, str) else hasattr(value, "run_on_scheduler")):
        raise ValueError("give an address such as tcp://10.0.0.5:8786, or in Python a distributed.Client.")
    return value


def _place(value: Any) -> str:
    _folder(value)
    return str(value)


class Threshold(Options):
    min_support: Fraction | None = option(
        parse_support, "the least share of baskets that an itemset is in, such as 0.001 or 0.1%", "S"
    )
    min_count: int | None = option(whole_number(1), "the least number of baskets, instead of a share", "N")
    top: int | None = option(
        whole_number(1), "instead: the count that keeps the K most frequent closed itemsets, and ties", "K"
    )
    min_len: int | None = option(whole_number(1), "for --top, count only itemsets of L items or more", "L")

    def check(self) -> None:
        if self.min_len and not self.top:
            raise UsageError(
                "--min-len goes with --top. With a threshold, give it to `ssp itemsets` instead."
            )
        given = [flag_of(name) for name in ("min_support", "min_count", "top") if getattr(self, name)]
        if len(given) > 1:
            raise UsageError(f"Give one threshold, not {' and '.join(given)} together.")
        if not given:
            raise UsageError(
                "Give one threshold: --min-support, such as 1%; --min-count, such as 50; or --top, such as "
                "1000. `ssp plan` helps to choose."
            )

    def count_among(self, transactions: int) -> int | None:
        """None under `top`, which the baskets' number does not settle."""
        return count_for(self.min_support, transactions) if self.min_support else self.min_count

    def check_against(self, run: RunOptions, search: SearchOptions) -> None:
        if self.top and run.scheduler is not None:
            raise UsageError("--top does not go with --scheduler. Give --min-support or --min-count.")
        if self.top and search.maximal:
            raise UsageError("--top ranks closed itemsets. Give --maximal a --min-support or a --min-count.")
        if search.max_len and (self.min_len or 1) > search.max_len:
            raise UsageError("--min-len is more than --max-len, so no itemset could count for --top.")


class RunOptions(Options):
    output: Path | None = option(
        _folder, "the store's folder (default: the first input's stem plus .ssp)", "STORE", short="-o"
    )
    overwrite: bool = option(bool, "replace the store, once the new one is complete", default=False)
    threads: int | None = option(whole_number(1), "the most threads to use (default: one a core)", "N")
    scratch: Path | None = option(_folder, "where to keep working files (default: in STORE)", "DIR")
    max_disk: int | None = option(
        parse_size, "stop, resumably, before store and scratch pass this size", "SIZE"
    )
    time_limit: float | None = option(
        parse_duration, "stop, resumably, after 90s, 15m or the like", "DURATION"
    )
    scheduler: Any = option(
        _scheduler, "mine on the Dask cluster at this address, such as tcp://10.0.0.5:8786", "ADDRESS"
    )
    exchange: str | None = option(
        _place, "a folder or URL that a cluster's workers all can write in (default: the scratch)", "PLACE"
    )
    quiet: bool = option(bool, "print nothing but errors", default=False)
    progress: str | None = option(
        one_of("auto", "plain", "json"),
        "auto (default: a bar on a terminal, else plain), plain (lines for a log) or json",
        "STYLE",
    )

    def check(self) -> None:
        if self.exchange and self.scheduler is None:
            raise UsageError("--exchange is for a cluster. Give --scheduler too, or --scratch instead.")


class Request(NamedTuple):
    threshold: Threshold
    run: RunOptions
    search: SearchOptions
    input: InputOptions

    @classmethod
    def among(cls, keywords: dict[str, Any]) -> Self:
        parts: list[Any] = [options.among(keywords) for options in REQUEST_OPTIONS]
        request = cls(*parts)
        request.threshold.check_against(request.run, request.search)
        return request

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        keywords = dict(keywords)
        if (client := keywords.pop("client", None)) is not None:
            if keywords.get("scheduler") is not None:
                raise UsageError("Give either client or scheduler.")
            keywords["scheduler"] = client
        known = [name for options in REQUEST_OPTIONS for name in options.FIELDS]
        for name in keywords.keys() - known:
            raise UsageError(f"mine() has no option {name!r}. It has memory, client, {', '.join(known)}.")
        return cls.among(keywords)

    def settings(self) -> dict[str, Any]:
        """The options that change the result, the threshold aside."""
        return {"max_len": self.search.max_len, "maximal": self.search.maximal or None, **vars(self.input)}


REQUEST_OPTIONS: tuple[type[Options], ...] = (Threshold, RunOptions, SearchOptions, InputOptions)

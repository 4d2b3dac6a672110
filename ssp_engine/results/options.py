"""The options that shape a result's output."""

from typing import Any

from ssp_engine.analysis.measures import parse_measure
from ssp_engine.options import Options, one_of, option


def _parse_measures(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    return tuple(dict.fromkeys(map(parse_measure, names)))


class OutputOptions(Options):
    count: bool = option(bool, "print only how many there are", default=False)
    output: str | None = option(str, "write to this file, whole or not at all", "FILE", short="-o")
    format: str | None = option(
        one_of("table", "csv", "jsonl", "parquet", "fimi"),
        "table, csv, jsonl, parquet or fimi; default: as FILE's extension says, or else a table on a "
        "terminal and CSV elsewhere",
        "FORMAT",
    )


class MeasureOptions(Options):
    measures: tuple[str, ...] | None = option(
        _parse_measures, "only these measures, such as confidence,lift; fewer are quicker to write", "NAMES"
    )

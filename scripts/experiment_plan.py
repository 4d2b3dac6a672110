"""What scripts/experiments.py measures, and the form in which it saves each measurement."""

import csv
from pathlib import Path
from typing import NamedTuple

DONE, CUT_OFF, TOO_LARGE = "done", "cut off", "does not fit"


class Point(NamedTuple):
    chart: str
    panel: str
    x: float
    series: str
    seconds: float | None
    bytes: int | None  # spilled by a run, read by a query, or taken by a result
    outcome: str = DONE


class Case(NamedTuple):
    data: str
    percent: float  # the minimum support
    memory_mib: int


class Plan(NamedTuple):
    mining: dict[str, dict[str, dict[float, Case]]]  # by chart, panel and x
    stores: dict[str, tuple[int, ...]]  # minimum counts. The last one's store is queried
    queries: int  # random ones for each number of items


# The talk has 223 to 374 MB of data on a machine of 256 MB. These sets have a sixteenth of its baskets,
# and this budget leaves about a sixteenth of its memory once Python and LMDB have had theirs.
MEMORY_MIB = 50
SUPPORTS = {
    "T10I4D312kN10kP10k": (0.4, 0.1, 0.025),
    "T20I15D188kN1kP10k": (2, 1, 0.5),
    "T30I20D125kN5kP5k": (1, 0.5, 0.25),
    "T40I10D125kN10kP10k": (1, 0.5, 0.25),
}


def _supports(supports: dict[str, tuple[float, ...]], memory_mib: int) -> dict[str, dict[float, Case]]:
    return {data: {x: Case(data, x, memory_mib) for x in percents} for data, percents in supports.items()}


def _shapes(name: str, values: tuple[int, ...]) -> dict[float, Case]:
    return {x: Case(name.format(x), 0.25, MEMORY_MIB) for x in values}


STANDARD = Plan(
    mining={
        "support": _supports(SUPPORTS, MEMORY_MIB),
        "shape": {
            "thousands of baskets": _shapes("T20I10D{}kN10kP10k", (62, 125, 250, 500)),
            "items in a basket": _shapes("T{}I10D125kN10kP10k", (10, 20, 40)),
            "thousands of items": _shapes("T20I10D125kN{}kP10k", (1, 3, 10)),
        },
        "memory": {
            "T40I10D125kN10kP10k at 0.5%": {
                x: Case("T40I10D125kN10kP10k", 0.5, x) for x in (MEMORY_MIB, 64, 96, 160)
            }
        },
    },
    stores={"retail": (20, 6, 3), "connect": (40000, 25000, 15000), "T20I10D200k": (300, 250, 200)},
    queries=5,
)

_TINY = "T10I6D2kN100P50"
QUICK = Plan(
    mining={
        "support": _supports({_TINY: (5, 2)}, 64),
        "shape": {"thousands of baskets": {2: Case(_TINY, 2, 64)}},
        "memory": {f"{_TINY} at 2%": {64: Case(_TINY, 2, 64)}},
    },
    stores={_TINY: (20,)},
    queries=1,
)


def save(points: list[Point], path: Path) -> None:
    with path.open("w", newline="") as file:
        rows = (each._replace(seconds=each.seconds and round(each.seconds, 6)) for each in points)
        csv.writer(file, lineterminator="\n").writerows([Point._fields, *rows])


def load(path: Path) -> list[Point]:
    with path.open(newline="") as file:
        _, *rows = csv.reader(file)
    return [
        Point(
            chart,
            panel,
            float(x),
            series,
            float(time) if time else None,
            int(size) if size else None,
            outcome,
        )
        for chart, panel, x, series, time, size, outcome in rows
    ]

"""Checks `ssp plan` against the runs that it foretells.

    python scripts/plan_accuracy.py accuracy [chess retail ...] [--seed N | --listed]
    python scripts/plan_accuracy.py cost [T40I10D10500k:0.2% retail44m:0.01%]

`accuracy` draws a threshold between each two of a data set's counts in cases.py, so that a new seed gives
thresholds that nothing was tuned to. `cost` times plans of large logs against one read of them. Either
fails if a target is missed.
"""

import argparse
import json
import math
import random
from itertools import pairwise
from pathlib import Path
from typing import Any

from cases import CLOSED
from measure import MIB, SSP, Measurement, measure
from workloads import add_data_option, dataset, mine, workbench

LARGE_LOGS = ["T40I10D10500k:0.2%", "retail44m:0.01%"]
CAP = 128 * MIB
MOST_BEYOND_READING = 10  # seconds
# A figure, the factor that its estimate should be within, and the share of cases in which it must be.
TARGETS = [
    ("closed_itemsets", 2, 0.8),
    ("closed_itemsets", 10, 1),
    ("store_bytes", 2, 0),
    ("seconds", 3, 0.8),
]


def plan(path: Path, folder: Path, *flags: object) -> tuple[Measurement, list[dict[str, Any]]]:
    measurement = measure([*SSP, "plan", path, "--json", "--scratch", folder, *flags]).checked()
    return measurement, json.loads(measurement.stdout)["estimates"]


def thresholds(name: str, seed: int | None) -> list[int]:
    if seed is None:
        return list(CLOSED[name])
    draw = random.Random(f"{name} {seed}").uniform
    return [round(math.exp(draw(math.log(low), math.log(high)))) for high, low in pairwise(CLOSED[name])]


def compare(path: Path, count: int, folder: Path) -> tuple[dict[str, Any], dict[str, float]]:
    """Prints one row of the table. Returns the estimate and the truth."""
    planned, (estimate,) = plan(path, folder, "--min-count", count)
    mined, info = mine(path, folder / "store.ssp", "--min-count", count)
    truth = {**info, "seconds": mined.seconds}
    ratios = [
        f"{estimate[key] / max(1e-9, truth[key]):.2f}"
        for key in ("closed_itemsets", "store_bytes", "seconds")
    ]
    cells = [
        f"{path.stem}, {count}",
        f"{truth['closed_itemsets']:,}",
        *ratios[:2],
        f"{mined.seconds:.2f} s",
        ratios[2],
    ]
    print(f"| {' | '.join(cells)} | {planned.seconds:.1f} s |", flush=True)
    return estimate, truth


def accuracy(folder: Path, arguments: argparse.Namespace) -> bool:
    print("| data, count | closed itemsets | estimate / truth | for the store | run | for the run | plan |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    results = []
    for name in arguments.cases or CLOSED:
        path = dataset(name, arguments.data)
        counts = thresholds(name, None if arguments.listed else arguments.seed)
        results += [compare(path, count, folder) for count in counts]
    print("\n| figure | within | cases | truth in its range |\n|---|--:|--:|--:|")
    passed = True
    for key, factor, share in TARGETS:
        close = sum(truth[key] / factor <= found[key] <= truth[key] * factor for found, truth in results)
        inside = sum(
            found[f"{key}_range"][0] <= truth[key] <= found[f"{key}_range"][1] for found, truth in results
        )
        print(f"| {key} | {factor}x | {close} of {len(results)} | {inside} |")
        passed &= close >= share * len(results)
    return passed


def cost(folder: Path, arguments: argparse.Namespace) -> bool:
    print(
        "| log | memory | one read | plan of a ladder | of one threshold | estimate / truth | for the run |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    passed = True
    for case in arguments.cases or LARGE_LOGS:
        name, support = case.split(":")
        path = dataset(name, arguments.data)
        for flags in ([], ["--memory", CAP]):
            # A threshold that no item reaches leaves nothing to do but read.
            reading = mine(path, folder / "store.ssp", "--min-support", "100%", *flags).measurement.seconds
            ladder, _ = plan(path, folder, *flags)
            one, (estimate,) = plan(path, folder, "--min-support", support, *flags)
            mined, info = mine(path, folder / "store.ssp", "--min-support", support, *flags)
            cells = [
                f"{name}, {support}",
                f"{CAP // MIB} MiB" if flags else "default",
                f"{reading:.1f} s",
                *(f"{each.seconds:.1f} s, {each.peak_mib:,.0f} MiB" for each in (ladder, one)),
                f"{estimate['closed_itemsets'] / info['closed_itemsets']:.2f}",
                f"{estimate['seconds'] / mined.seconds:.2f}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
            passed &= max(ladder.seconds, one.seconds) <= reading + MOST_BEYOND_READING
            passed &= not flags or max(ladder.peak_bytes, one.peak_bytes) <= CAP
    return passed


def main() -> None:
    checks = {"accuracy": accuracy, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=checks)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--listed", action="store_true", help="use the counts of cases.py themselves")
    add_data_option(parser)
    arguments = parser.parse_args()
    with workbench(arguments.data) as folder:
        if not checks[arguments.check](folder, arguments):
            raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()

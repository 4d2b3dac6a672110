"""Races --algorithm apriori, fpgrowth and eclat against Christian Borgelt's programs of the same names.

    python scripts/race_baselines.py [ALGORITHM...] [--only chess,retail] [--repeat 1]

From file to finished store on one thread, against file to a file of the closed itemsets, whose number
must agree. His programs must be on PATH.
"""

import argparse
import shutil
import statistics
from pathlib import Path

from measure import Measurement, measure
from peers import results_in
from race import LEFT_OUT, best_of
from workloads import add_data_option, dataset, mine, workbench

# Chosen by his times alone, so that each takes him from about 1 to 10 seconds.
_DEPTH_FIRST = {
    "chess": 1200,
    "connect": 15000,
    "BMS-WebView-1": 5,
    "retail": 4,
    "T10I4D100K": 3,
    "T40I10D100kN1k": 400,
    "T20I10D200k": 200,
    "T10I4D1m": 100,
}
CASES = {
    "apriori": {
        "chess": 2000,
        "connect": 52000,
        "mushroom": 600,
        "BMS-WebView-1": 35,
        "retail": 30,
        "T10I4D100K": 10,
        "T40I10D100kN1k": 600,
        "T10I4D1m": 500,
    },
    "fpgrowth": _DEPTH_FIRST,
    "eclat": _DEPTH_FIRST | {"connect": 22000, "retail": 2},
}


def race(algorithm: str, name: str, folder: Path, arguments: argparse.Namespace) -> float:
    """Prints a row of the table, and returns our time over his."""
    count, path, output = CASES[algorithm][name], dataset(name, arguments.data), folder / "itemsets.txt"
    found = []

    def run() -> Measurement:
        flags = "--min-count", count, "--algorithm", algorithm, "--threads", 1
        measurement, info = mine(path, folder / "store.ssp", *flags)
        found.append(info["closed_itemsets"])
        return measurement

    ours = best_of(arguments.repeat, run)
    command = [algorithm, "-tc", f"-s-{count}", "-v (%a)", path, output]
    his = best_of(arguments.repeat, lambda: measure(command).checked())
    if results_in(output) + LEFT_OUT.get(name, 0) != found[0]:
        raise SystemExit(f"{command} found {results_in(output):,} closed itemsets, and ours {found[0]:,}.")
    output.unlink()
    times = [each.cpu_seconds if arguments.cpu else each.seconds for each in (ours, his)]
    cells = [f"{time:.2f} s, {each.peak_mib:,.0f} MiB" for time, each in zip(times, (ours, his), strict=True)]
    ratio = times[0] / times[1]
    print(f"| {algorithm} | {name}, {count} | {found[0]:,} | {' | '.join(cells)} | {ratio:.2f} |", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("algorithms", nargs="*", default=list(CASES), metavar="ALGORITHM")
    parser.add_argument("--only", metavar="A,B", help="only these data sets")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="take the best of N runs")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a machine that is busy")
    add_data_option(parser)
    arguments = parser.parse_args()
    if missing := [name for name in arguments.algorithms if name not in CASES or not shutil.which(name)]:
        parser.error(f"not one of {', '.join(CASES)}, or not on PATH: {', '.join(missing)}")
    print("| algorithm | data, minimum count | closed itemsets | ours | Borgelt's | our time over his |")
    print("|---|---|--:|--:|--:|--:|")
    with workbench(arguments.data) as folder:
        for algorithm in arguments.algorithms:
            names = [name for name in CASES[algorithm] if name in (arguments.only or name).split(",")]
            if ratios := [race(algorithm, name, folder, arguments) for name in names]:
                mean = statistics.geometric_mean(ratios)
                print(f"| **{algorithm}** | geometric mean of {len(ratios)} | | | | **{mean:.2f}** |")


if __name__ == "__main__":
    main()

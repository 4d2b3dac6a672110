"""Times two threads against one, on the runs that are long enough to tell.

    python scripts/benchmark_threads.py [WORK:DATA:COUNT...] [--memory SIZE]

The work is closed or maximal. The two take turns for several rounds. A shared machine's speed drifts, so the
table has the median of the rounds' ratios, beside the ratio of the best times. Its last column is what the
machine itself gives: the work that two separate one-thread runs get done at once, against one run alone.
"""

import argparse
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import cases_named
from workloads import add_data_option, dataset, mine, workbench

CASES = [
    "closed:OnlineRetail:30",
    "closed:till:8",
    "closed:T20I15D3mN1k:10000",
    "closed:T40I10D2m:3000",
    "closed:T10I4D5m:10",
    "closed:T40I10D10500k:21000",
    "closed:retail44m:4400",
    "maximal:OnlineRetail:30",
]
MOST_ROUNDS = 5
ENOUGH_SECONDS = 120  # for one case


def run_round(path: Path, folder: Path, flags: list[object]) -> tuple[float, float, float]:
    """The seconds on one thread, on two, and the mean of two one-thread runs side by side."""

    def seconds(threads: int, name: str = "store") -> float:
        return mine(path, folder / f"{name}.ssp", *flags, "--threads", threads).measurement.seconds

    with ThreadPoolExecutor(2) as pool:
        return seconds(1), seconds(2), statistics.mean(pool.map(seconds, [1, 1], ["store", "other"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=cases_named, default=[*map(cases_named, CASES)])
    parser.add_argument("--memory", metavar="SIZE", help="the budget (default: ssp's own)")
    add_data_option(parser)
    arguments = parser.parse_args()
    print("| data, count | one thread | two | ratio | median of rounds | two runs at once |")
    print("|---|--:|--:|--:|--:|--:|")
    with workbench(arguments.data) as folder:
        for case in (case for cases in arguments.cases for case in cases):
            path = dataset(case.data, arguments.data)
            flags = ["--min-count", case.count, *["--maximal"] * (case.work == "maximal")]
            flags += ["--memory", arguments.memory] if arguments.memory else []
            rounds: list[tuple[float, float, float]] = []
            while len(rounds) < MOST_ROUNDS and sum(map(sum, rounds)) < ENOUGH_SECONDS:
                rounds.append(run_round(path, folder, flags))
            one, two, _ = map(min, zip(*rounds, strict=True))
            label = f"{case.data}, {case.count}" + ", maximal" * (case.work == "maximal")
            median = statistics.median(alone / shared for alone, shared, _ in rounds)
            machine = statistics.median(2 * alone / beside for alone, _, beside in rounds)
            figures = f"{one / two:.2f}x | {median:.2f}x of {len(rounds)} | {machine:.2f}x"
            print(f"| {label} | {one:.2f} s | {two:.2f} s | {figures} |", flush=True)


if __name__ == "__main__":
    main()

"""Times two threads against one, on the runs that are long enough to tell.

    python scripts/benchmark_threads.py [WORK:DATA:COUNT...] [--memory SIZE]

The work is closed or maximal. The two take turns for several rounds. A shared machine's speed drifts, so the
table has the median of the rounds' ratios, beside the ratio of the best times.
"""

import argparse
import operator
import statistics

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
ENOUGH_SECONDS = 100  # for one case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=cases_named, default=[*map(cases_named, CASES)])
    parser.add_argument("--memory", metavar="SIZE", help="the budget (default: ssp's own)")
    add_data_option(parser)
    arguments = parser.parse_args()
    print("| data, count | one thread | two | ratio | median of rounds |\n|---|--:|--:|--:|--:|")
    with workbench(arguments.data) as folder:
        for case in (case for cases in arguments.cases for case in cases):
            path = dataset(case.data, arguments.data)
            flags = ["--min-count", case.count, *["--maximal"] * (case.work == "maximal")]
            flags += ["--memory", arguments.memory] if arguments.memory else []
            times: dict[int, list[float]] = {1: [], 2: []}
            while len(times[1]) < MOST_ROUNDS and sum(times[1] + times[2]) < ENOUGH_SECONDS:
                for threads, seconds in times.items():
                    mined = mine(path, folder / "store.ssp", *flags, "--threads", threads)
                    seconds.append(mined.measurement.seconds)
            one, two = map(min, times.values())
            label = f"{case.data}, {case.count}" + ", maximal" * (case.work == "maximal")
            ratios = list(map(operator.truediv, *times.values(), strict=True))
            median = f"{statistics.median(ratios):.2f}x of {len(ratios)}"
            print(f"| {label} | {one:.2f} s | {two:.2f} s | {one / two:.2f}x | {median} |", flush=True)


if __name__ == "__main__":
    main()

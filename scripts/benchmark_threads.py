"""Times two threads against one, on the runs that are long enough to tell.

    python scripts/benchmark_threads.py [closed:DATA:COUNT...]

The two take turns, and each has its best of several runs.
"""

import argparse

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
]
MOST_ROUNDS = 3
ENOUGH_SECONDS = 200  # for one case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=cases_named, default=[*map(cases_named, CASES)])
    add_data_option(parser)
    arguments = parser.parse_args()
    print("| data, count | one thread | two | ratio |\n|---|--:|--:|--:|")
    with workbench(arguments.data) as folder:
        for case in (case for cases in arguments.cases for case in cases):
            path = dataset(case.data, arguments.data)
            times: dict[int, list[float]] = {1: [], 2: []}
            while len(times[1]) < MOST_ROUNDS and sum(times[1] + times[2]) < ENOUGH_SECONDS:
                for threads, seconds in times.items():
                    mined = mine(path, folder / "store.ssp", "--min-count", case.count, "--threads", threads)
                    seconds.append(mined.measurement.seconds)
            one, two = map(min, times.values())
            print(f"| {case.data}, {case.count} | {one:.2f} s | {two:.2f} s | {one / two:.2f}x |", flush=True)


if __name__ == "__main__":
    main()

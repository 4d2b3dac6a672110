"""Races ssp against other miners, from the input file to a finished store or a file of results.

    python scripts/race.py [CASE...] [--heats heats.jsonl] [--record race.jsonl] [--one-thread]

A case is WORK, WORK:DATA or WORK:DATA:COUNT, as in closed, maximal:chess or all:T10I4D100k:50. The work is
closed, maximal, all or rules. For the last two ssp lists straight from the input file. The numbers of
results must agree. A peer is cut off once it has run longer than the best peer so far.
"""

import argparse
import json
import statistics
from collections.abc import Callable
from pathlib import Path

from cases import WORKS, Case, cases_named
from heats import read_heats
from measure import SSP, Measurement, measure
from peers import CONFIDENCE, command_of, peers_for, results_in
from workloads import add_data_option, dataset, mine, warm, workbench

# Longer runs vary too little to be worth repeating, except those that write gigabytes: a virtual machine is
# slow to give the first comer so many fresh pages.
REPEAT_UNDER_SECONDS = {"closed": 2, "maximal": 2, "all": 15, "rules": 15}
LISTINGS = {"all": ["itemsets", "--kind", "all"], "rules": ["rules", "--min-confidence", f"{CONFIDENCE}%"]}
# Borgelt's programs leave out what is made only of items that are in every basket.
LEFT_OUT = {"mushroom": 1}


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", metavar="A,B", help="of those in peers.py (default: all that are found)")
    parser.add_argument("--heats", type=Path, metavar="FILE", help="race only the winners of heats.py")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the best of N short runs")
    parser.add_argument("--cut-off", type=float, default=1800, metavar="SECONDS", help="for the first peer")


def best_of(repeat: int, run: Callable[[], Measurement], work: str = "closed") -> Measurement:
    runs = [run()]
    while len(runs) < repeat and runs[0].seconds < REPEAT_UNDER_SECONDS[work]:
        runs.append(run())
    return min(runs, key=lambda each: (each.exit_code != 0, each.seconds))


def show(name: str, measurement: Measurement, remark: str = "") -> None:
    print(
        f"  {name:<14}{measurement.seconds:>9.2f} s{measurement.peak_mib:>10,.0f} MiB   {remark}", flush=True
    )


def run_ours(case: Case, path: Path, folder: Path, repeat: int, *flags: object) -> tuple[Measurement, int]:
    """The best run, and its number of results."""
    store, output = folder / "store.ssp", folder.resolve() / "ours.txt"
    found = []

    def run() -> Measurement:
        if case.work in LISTINGS:
            words = [*LISTINGS[case.work], path.resolve(), "--min-count", case.count, *flags]
            warm(path)
            listed = measure([*SSP, *words, "--format", "fimi", "-o", output], cwd=folder).checked()
            found.append(results_in(output))
            output.unlink()
            return listed
        maximal = ["--maximal"] * (case.work == "maximal")
        mined, info = mine(path, store, "--min-count", case.count, *maximal, *flags)
        found.append(info[f"{case.work}_itemsets"])
        return mined

    return best_of(repeat, run, case.work), found[0]


def race_peers(
    case: Case, path: Path, expected: int, folder: Path, arguments: argparse.Namespace
) -> tuple[str, Measurement] | None:
    """The fastest peer that finished, if any did. Exits if one finds another number of results."""
    best = None
    output = folder / "theirs.txt"
    for name in peers_for(case.work, read_heats(arguments.heats).get(case, arguments.peers)):
        command = command_of(name, case, path, output)
        limit = best[1].seconds if best else arguments.cut_off

        def run(command: list[str] = command, limit: float = limit) -> Measurement:
            output.unlink(missing_ok=True)
            warm(path)
            return measure(command, limit)

        result = best_of(arguments.repeat, run, case.work)
        if result.exit_code:
            show(name, result, "cut off" if result.cut_off else f"failed with status {result.exit_code}")
            continue
        found = results_in(output)
        if not 0 <= expected - found <= LEFT_OUT.get(case.data, 0):
            raise SystemExit(f"{command} found {found:,} results, and ssp {expected:,}.")
        show(name, result, "same count")
        if not best or result.seconds < best[1].seconds:
            best = name, result
    output.unlink(missing_ok=True)
    return best


def compare(ours: Measurement, best: tuple[str, Measurement] | None) -> float | None:
    if best is None:
        return None
    name, theirs = best
    ratio = theirs.seconds / ours.seconds
    print(f"  {ratio:.2f}x as fast as {name}, in {ours.peak_bytes / theirs.peak_bytes:.2f}x its memory")
    return ratio


def race(case: Case, folder: Path, arguments: argparse.Namespace) -> float | None:
    """Prints one case, and returns how many times as fast as the best peer ssp was."""
    path = dataset(case.data, arguments.data)
    flags = ["--memory", arguments.memory] if arguments.memory else []
    ours, found = run_ours(case, path, folder, arguments.repeat, *flags)
    print(f"{case}: {found:,} results")
    show("ssp", ours)
    runs = {"ssp": ours}
    if arguments.one_thread and case.work == "closed":
        runs["one_thread"], _ = run_ours(case, path, folder, arguments.repeat, *flags, "--threads", 1)
        show("one thread", runs["one_thread"])
    best = race_peers(case, path, found, folder, arguments)
    if best and arguments.record:
        figures = {name: [run.seconds, run.peak_mib] for name, run in (runs | {"peer": best[1]}).items()}
        with arguments.record.open("a") as file:
            print(json.dumps({"case": case, "results": found, "peer_name": best[0], **figures}), file=file)
    return compare(ours, best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=cases_named, default=[*map(cases_named, WORKS)])
    parser.add_argument("--memory", metavar="SIZE", help="ssp's budget for mining (default: its own)")
    parser.add_argument("--one-thread", action="store_true", help="time closed itemsets on one thread too")
    parser.add_argument("--record", type=Path, metavar="FILE", help="append the figures, for race_table.py")
    add_data_option(parser)
    add_peer_options(parser)
    arguments = parser.parse_args()
    with workbench(arguments.data) as folder:
        ratios = [race(case, folder, arguments) for cases in arguments.cases for case in cases]
    if ratios := [ratio for ratio in ratios if ratio]:
        mean = statistics.geometric_mean(ratios)
        print(f"Geometric mean of {len(ratios)} cases: {mean:.2f}x the best peer")


if __name__ == "__main__":
    main()

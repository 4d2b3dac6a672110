"""Races ssp, from file to finished store, against other miners, from file to result file.

    python scripts/race.py [CASE...] [--peers lcm53,pyfim] [--repeat 3] [--memory 128MiB]

A case is NAME:COUNT, such as chess:900 or T10I4D100k:50, or the name of a standard case. Every miner
finds the closed itemsets, and their numbers must agree. A peer is cut off once it has run longer than
the best peer so far.
"""

import argparse
import shutil
import statistics
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from measure import Measurement, measure
from peers import COMMANDS
from workloads import add_data_option, dataset, mine, warm, workbench

CASES = {"chess": 900, "connect": 12000, "retail": 3, "T20I10D1m": 500, "T10I4D5m": 1000, "T40I10D2m": 10000}
REPEAT_UNDER_SECONDS = 10  # longer runs vary too little to be worth repeating


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--peers", metavar="A,B", help=f"among {', '.join(COMMANDS)} (default: all that are found)"
    )
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the best of N short runs")
    parser.add_argument("--cut-off", type=float, default=1800, metavar="SECONDS", help="for the first peer")


def chosen_peers(names: str | None) -> list[str]:
    peers = [name for name, command in COMMANDS.items() if shutil.which(command[0])]
    if names is not None:
        if missing := set(filter(None, names.split(","))) - set(peers):
            raise SystemExit(f"Not a peer, or not on PATH: {', '.join(sorted(missing))}")
        peers = [name for name in peers if name in names.split(",")]
    if any(name.startswith("pyfim") for name in peers) and not find_spec("fim"):
        raise SystemExit("pyfim is not installed. Run scripts/setup benchmark.")
    return peers


def best_of(repeat: int, run: Callable[[], Measurement]) -> Measurement:
    runs = [run()]
    while len(runs) < repeat and runs[0].seconds < REPEAT_UNDER_SECONDS:
        runs.append(run())
    return min(runs, key=lambda each: (each.exit_code != 0, each.seconds))


def show(name: str, measurement: Measurement, remark: str = "") -> None:
    print(
        f"  {name:<14}{measurement.seconds:>9.2f} s{measurement.peak_mib:>10,.0f} MiB   {remark}", flush=True
    )


def race_peers(
    path: Path, count: int, expected: int, folder: Path, arguments: argparse.Namespace
) -> tuple[str, Measurement] | None:
    """The fastest peer that finished, if any did. Exits if one finds another number of itemsets."""
    best = None
    output = folder / "itemsets.txt"
    for name in chosen_peers(arguments.peers):
        command = [word.format(input=path, count=count, output=output) for word in COMMANDS[name]]
        limit = best[1].seconds if best else arguments.cut_off

        def run(command: list[str] = command, limit: float = limit) -> Measurement:
            output.unlink(missing_ok=True)
            result = measure(command, limit)
            if not result.exit_code and (found := itemsets_in(output)) != expected:
                raise SystemExit(f"{command} found {found:,} closed itemsets, and ssp {expected:,}.")
            return result

        result = best_of(arguments.repeat, run)
        failure = "cut off" if result.cut_off else f"failed with status {result.exit_code}"
        show(name, result, failure if result.exit_code else "same count")
        if not result.exit_code and (not best or result.seconds < best[1].seconds):
            best = name, result
    return best


def itemsets_in(path: Path) -> int:
    """Some miners also write the empty itemset, as a line with no item before its count."""
    with path.open("rb") as lines:
        return sum(line[:1].isdigit() for line in lines)


def race(case: str, folder: Path, arguments: argparse.Namespace) -> float | None:
    """Prints one case, and returns how many times as fast as the best peer ssp was."""
    name, _, count = case.partition(":")
    min_count = int(count or CASES[name])
    path = dataset(name, arguments.data)
    warm(path)
    flags = ["--min-count", min_count, *(["--memory", arguments.memory] if arguments.memory else [])]
    infos = []

    def run() -> Measurement:
        measurement, info = mine(path, folder / "store.ssp", *flags)
        infos.append(info)
        return measurement

    ours = best_of(arguments.repeat, run)
    print(f"{name} at {min_count}: {infos[0]['closed_itemsets']:,} closed itemsets")
    show("ssp", ours)
    best = race_peers(path, min_count, infos[0]["closed_itemsets"], folder, arguments)
    return compare(ours, best)


def compare(ours: Measurement, best: tuple[str, Measurement] | None) -> float | None:
    if best is None:
        return None
    name, theirs = best
    ratio = theirs.seconds / ours.seconds
    print(f"  {ratio:.2f}x as fast as {name}, in {ours.peak_bytes / theirs.peak_bytes:.2f}x its memory")
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--memory", metavar="SIZE", help="ssp's budget (default: its own)")
    add_data_option(parser)
    add_peer_options(parser)
    arguments = parser.parse_args()
    if unknown := [case for case in arguments.cases if ":" not in case and case not in CASES]:
        parser.error(f"give {unknown[0]} a count, as in {unknown[0]}:100")
    print(f"Peers: {', '.join(chosen_peers(arguments.peers))}")
    with workbench(arguments.data) as folder:
        ratios = [race(case, folder, arguments) for case in arguments.cases]
    if ratios := [ratio for ratio in ratios if ratio]:
        print(
            f"Geometric mean of {len(ratios)} cases: {statistics.geometric_mean(ratios):.2f}x the best peer"
        )


if __name__ == "__main__":
    main()

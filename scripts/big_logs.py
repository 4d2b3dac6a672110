"""Mines logs of gigabytes under a small memory cap.

    python scripts/big_logs.py race [T40I10D10500k:0.2% retail44m:0.01%] [--peers lcm53]
    python scripts/big_logs.py scale [T40I10D2600k:0.2% ... T40I10D26m:0.2%]

`race` compares a capped run with an unlimited one, whose results must be the same, and with the peers,
which have all the memory they want. `scale` shows how time and memory grow with the input. Either
fails if a peak, measured from outside, passes the cap.
"""

import argparse
from pathlib import Path

import psutil

from cases import Case
from measure import MIB, Measurement
from race import add_peer_options, best_of, compare, race_peers, show
from ssp_engine.quantities import parse_size
from workloads import Mined, add_data_option, dataset, digest, mine, workbench

CASES = {
    "race": ["T40I10D10500k:0.2%", "retail44m:0.01%"],
    "scale": [f"T40I10D{baskets}:0.2%" for baskets in ("2600k", "5200k", "10500k", "26m")],
}


def mine_within(budget: int, path: Path, support: str, store: Path, repeat: int) -> Mined:
    infos = []

    def run() -> Measurement:
        measurement, info = mine(path, store, "--min-support", support, "--memory", budget)
        if measurement.peak_bytes > budget:
            raise SystemExit(f"{path.name} peaked at {measurement.peak_mib:.1f} MiB, over the cap.")
        infos.append(info)
        return measurement

    return Mined(best_of(repeat, run), infos[-1])


def race(path: Path, support: str, folder: Path, arguments: argparse.Namespace) -> None:
    stores = folder / "capped.ssp", folder / "unlimited.ssp"
    capped, info = mine_within(arguments.memory, path, support, stores[0], arguments.repeat)
    print(f"{path.stem} at {support}: {info['closed_itemsets']:,} closed itemsets")
    show("ssp, capped", capped, f"{info['run']['spilled_bytes'] / MIB:,.0f} MiB spilled")
    unlimited, _ = mine_within(psutil.virtual_memory().available, path, support, stores[1], arguments.repeat)
    if digest(stores[0]) != digest(stores[1]):
        raise SystemExit("The capped run and the unlimited one gave different results.")
    show("ssp, unlimited", unlimited, "same results")
    print(f"  the cap costs {capped.seconds / unlimited.seconds:.2f}x the time")
    case = Case("closed", path.stem, info["min_count"])
    compare(capped, race_peers(case, path, info["closed_itemsets"], folder, arguments))


def scale(path: Path, support: str, folder: Path, arguments: argparse.Namespace) -> None:
    capped, info = mine_within(arguments.memory, path, support, folder / "capped.ssp", arguments.repeat)
    gigabytes = path.stat().st_size / 1e9
    remark = (
        f"{gigabytes:.2f} GB, {capped.seconds / gigabytes:.2f} s a GB, {info['closed_itemsets']:,} itemsets"
    )
    show(path.stem, capped, remark)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=list(CASES))
    parser.add_argument("cases", nargs="*", metavar="NAME:SUPPORT")
    parser.add_argument("--memory", type=parse_size, default="128MiB", metavar="SIZE", help="default: 128MiB")
    add_data_option(parser)
    add_peer_options(parser)
    arguments = parser.parse_intermixed_args()
    with workbench(arguments.data) as folder:
        for case in arguments.cases or CASES[arguments.benchmark]:
            name, support = case.split(":")
            path = dataset(name, arguments.data)
            {"race": race, "scale": scale}[arguments.benchmark](path, support, folder, arguments)


if __name__ == "__main__":
    main()

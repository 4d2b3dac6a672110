"""Finds the fastest peer of each case, so that the race itself need time only that one.

    python scripts/heats.py [CASE...] --heats heats.jsonl

Peers are compared by CPU time, so the machine need not be idle, and each is stopped once it has used
as much as the best so far. Cases that the file already has are skipped.
"""

import argparse
import json
import math
import os
from pathlib import Path

from cases import WORKS, Case, cases_named
from measure import measure
from peers import command_of, peers_for
from workloads import add_data_option, dataset

CUT_OFF = 150  # seconds, for the first peer


def read_heats(path: Path | None) -> dict[Case, str]:
    lines = path.read_text().splitlines() if path and path.exists() else []
    return {Case(*heat["case"]): heat["winner"] for heat in map(json.loads, lines)}


def run_heat(case: Case, peers: list[str], data: Path) -> dict[str, float]:
    """The CPU seconds of those that finished."""
    finished: dict[str, float] = {}
    for peer in peers:
        limit = math.ceil(min(finished.values(), default=CUT_OFF))
        command = command_of(peer, case, dataset(case.data, data), Path(os.devnull))
        result = measure(["prlimit", f"--cpu={limit}", *command])
        if not result.exit_code:
            finished[peer] = result.cpu_seconds
    return finished


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=cases_named, default=[*map(cases_named, WORKS)])
    parser.add_argument("--heats", type=Path, required=True, metavar="FILE")
    parser.add_argument("--peers", metavar="A,B", help="default: all that are installed")
    add_data_option(parser)
    arguments = parser.parse_args()
    for case in (case for cases in arguments.cases for case in cases):
        winners = read_heats(arguments.heats)
        if case in winners:
            continue
        # The last winner on the same data goes first, which stops the others soonest.
        favourite = [peer for each, peer in winners.items() if each.data == case.data][-1:]
        peers = sorted(peers_for(case.work, arguments.peers), key=lambda peer: peer not in favourite)
        if finished := run_heat(case, peers, arguments.data):
            heat = {"case": case, "winner": min(finished, key=finished.get), "cpu_seconds": finished}
            with arguments.heats.open("a") as file:
                print(json.dumps(heat), file=file)


if __name__ == "__main__":
    main()

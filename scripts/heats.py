"""Finds the fastest peer of each case, so that the race itself need time only that one.

    python scripts/heats.py [CASE...] --heats heats.jsonl

The peers all run at once and are compared by CPU time, so the machine need not be idle. Each is stopped
once it has used as much as the best. Cases that the file already has are skipped.
"""

import argparse
import json
import math
import os
import resource
from pathlib import Path

from cases import WORKS, Case, cases_named
from peers import command_of, peers_for
from workloads import add_data_option, dataset


def read_heats(path: Path | None) -> dict[Case, str]:
    lines = path.read_text().splitlines() if path and path.exists() else []
    return {Case(*heat["case"]): heat["winner"] for heat in map(json.loads, lines)}


def run_heat(case: Case, peers: list[str], data: Path) -> dict[str, float]:
    """The CPU seconds of those that finished."""
    source = dataset(case.data, data)
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    running = {}
    for peer in peers:
        command = command_of(peer, case, source, Path(os.devnull))
        running[os.posix_spawnp(command[0], command, os.environ, file_actions=silence)] = peer
    finished: dict[str, float] = {}
    while running:
        process, status, usage = os.wait4(-1, 0)
        peer = running.pop(process)
        if not status:
            finished[peer] = round(usage.ru_utime + usage.ru_stime, 3)
            limit = math.ceil(min(finished.values()))
            for other in running:
                resource.prlimit(other, resource.RLIMIT_CPU, (limit, limit))
    return finished


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=cases_named, default=[*map(cases_named, WORKS)])
    parser.add_argument("--heats", type=Path, required=True, metavar="FILE")
    parser.add_argument("--peers", metavar="A,B", help="default: all that are installed")
    add_data_option(parser)
    arguments = parser.parse_args()
    for case in (case for cases in arguments.cases for case in cases):
        peers = peers_for(case.work, arguments.peers)
        if case not in read_heats(arguments.heats) and (finished := run_heat(case, peers, arguments.data)):
            heat = {"case": case, "winner": min(finished, key=finished.get), "cpu_seconds": finished}
            with arguments.heats.open("a") as file:
                print(json.dumps(heat), file=file)


if __name__ == "__main__":
    main()

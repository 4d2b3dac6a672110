"""Kills `ssp mine` with SIGKILL at seeded random moments, resumes it, and checks the results.

    python scripts/kill_and_resume.py [T40I10D10500k:0.2%] [--kills 100] [--per-run 10] [--memory 128MiB]

The moments of each run are drawn evenly from the length of an undisturbed one. The work lost to a kill
is the time from the last report before it until the resumed run reports as much progress again, start-up
included. Reports come once a second, so that figure errs on the high side by up to two.
"""

import argparse
import json
import random
import shutil
import signal
import statistics
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from measure import SSP
from workloads import add_data_option, dataset, digest, mine, workbench

PHASES = ["starting", "reading", "grouping", "counting pairs", "routing", "mining", "finishing"]
Position = tuple[int, float]  # a phase, and the fraction of it that is done


class Attempt(NamedTuple):
    killed: bool
    caught_up_after: float  # seconds from its start
    reached: Position
    unreported: float  # seconds from its last report to its end


class Kill(NamedTuple):
    phase: str
    lost_seconds: float


def attempt(command: Sequence[object], earlier: Position, kill_after: float | None) -> Attempt:
    """Runs the command, and kills it `kill_after` seconds after it has caught up with `earlier`."""
    started = reported = time.monotonic()
    reached: Position = (0, 0.0)
    caught_up_after = None
    words = [*map(str, command), "--progress", "json"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        timer = threading.Timer(kill_after or 0, process.kill)
        for position in _positions(process):
            reached, reported = max(reached, position), time.monotonic()
            if caught_up_after is None and reached >= earlier:
                caught_up_after = reported - started
                if kill_after is not None:
                    timer.start()
        timer.cancel()
    if process.returncode not in (0, -signal.SIGKILL) or caught_up_after is None:
        raise RuntimeError(f"{words} ended with status {process.returncode}")
    return Attempt(bool(process.returncode), caught_up_after, reached, time.monotonic() - reported)


def _positions(process: subprocess.Popen[str]) -> Iterator[Position]:
    yield 0, 0.0
    for line in process.stderr:
        event = json.loads(line) if line.startswith("{") and line.endswith("\n") else {"event": "error"}
        if event["event"] == "progress":
            yield PHASES.index(event["phase"]), event["fraction"] or 0.0
        elif event["event"] == "done":
            yield PHASES.index("finishing"), 0.0
        elif event["event"] != "note":
            print(line, end="")


def disturbed_run(command: Sequence[object], moments: Sequence[float]) -> list[Kill]:
    """Takes the command to its end. Moments that come after that end kill nothing."""
    kills = []
    last = None
    for gap in [*(later - before for before, later in pairwise([0, *sorted(moments)])), None]:
        earlier, unreported = (last.reached, last.unreported) if last else ((0, 0.0), 0)
        this = attempt(command, earlier, None if gap is None else unreported + gap)
        if last:
            kills.append(Kill(PHASES[last.reached[0]], last.unreported + this.caught_up_after))
        if not this.killed:
            break
        last = this
    return kills


def report(kills: Sequence[Kill]) -> None:
    losses = defaultdict(list)
    for phase, seconds in sorted(kills, key=lambda kill: PHASES.index(kill.phase)):
        losses[phase].append(seconds)
    for phase, seconds in {**losses, "all": [kill.lost_seconds for kill in kills]}.items():
        lost = f"{statistics.median(seconds):.1f} s (median), {max(seconds):.1f} s at most"
        print(f"{phase:<16}{len(seconds):>4} kills, each losing {lost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", nargs="?", default="T40I10D10500k:0.2%", metavar="NAME:SUPPORT")
    parser.add_argument("--kills", type=int, default=100, metavar="N")
    parser.add_argument("--per-run", type=int, default=10, metavar="N", help="kills on the way to one store")
    parser.add_argument("--memory", default="128MiB", metavar="SIZE")
    parser.add_argument("--strategy", default="dynamic", metavar="NAME")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    add_data_option(parser)
    arguments = parser.parse_args()
    name, support = arguments.case.split(":")
    flags = ["--min-support", support, "--memory", arguments.memory, "--strategy", arguments.strategy]
    chance = random.Random(arguments.seed)
    with workbench(arguments.data) as folder:
        path, store = dataset(name, arguments.data), folder / "store.ssp"
        length = mine(path, store, *flags).measurement.seconds
        expected = digest(store)
        print(f"Undisturbed: {length:.1f} s", flush=True)
        kills: list[Kill] = []
        while (wanted := min(arguments.per_run, arguments.kills - len(kills))) > 0:
            shutil.rmtree(store)
            moments = [chance.uniform(0, length) for _ in range(wanted)]
            kills += disturbed_run([*SSP, "mine", path, "-o", store, *flags], moments)
            check(store, expected)
            print(f"{len(kills)} kills so far; the results are identical", flush=True)
    report(kills)


def check(store: Path, expected: str) -> None:
    if digest(store) != expected:
        raise SystemExit("A resumed run gave other results than the undisturbed one.")
    if len(names := sorted(path.name for path in store.iterdir())) != 2:
        raise SystemExit(f"A resumed run left more than a manifest and a page file: {names}")


if __name__ == "__main__":
    main()

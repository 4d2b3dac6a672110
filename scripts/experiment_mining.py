"""The talk's experiments on mining out of core: SSP's strategies and routings, and Partition."""

import argparse
import json
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from experiment_plan import CUT_OFF, DONE, TOO_LARGE, Case, Plan, Point
from measure import SSP, Measurement, measure
from workloads import dataset, warm

METHODS = {
    "SSP-dynamic, delivery": ("--routing", "deliver"),
    "SSP-dynamic, push-right": ("--routing", "push-right"),
    "SSP-static": ("--strategy", "static"),
    "SSP-naive": ("--strategy", "naive"),
    "Partition": ("--algorithm", "partition"),
}


def seconds_of(run: Measurement, arguments: argparse.Namespace) -> float:
    return run.cpu_seconds if arguments.cpu else run.seconds


def mine_afresh(path: Path, store: Path, cut_off: float, *flags: object) -> tuple[Measurement, dict]:
    """On one thread, as in the talk. Also returns the run's last event, which has the store's figures."""
    shutil.rmtree(store, ignore_errors=True)
    warm(path)
    run = measure([*SSP, "mine", path, "-o", store, "--threads", 1, "--progress", "json", *flags], cut_off)
    last = {} if run.cut_off else json.loads(run.stderr.splitlines()[-1])
    if TOO_LARGE not in last.get("message", ""):
        run.checked()
    return run, last


def measure_mining(plan: Plan, folder: Path, arguments: argparse.Namespace) -> Iterator[Point]:
    @cache
    def results_of(case: Case) -> list[tuple[str, float, int | None, str]]:
        flags = "--min-support", f"{case.percent}%", "--memory", f"{case.memory_mib}MiB"
        path, results, found = dataset(case.data, arguments.data), [], set()
        for method, choice in METHODS.items():
            run, last = mine_afresh(path, folder / "store.ssp", arguments.cut_off, *flags, *choice)
            outcome = CUT_OFF if run.cut_off else TOO_LARGE if run.exit_code else DONE
            spilled = last["run"]["spilled_bytes"] if outcome == DONE else None
            results.append((method, seconds_of(run, arguments), spilled, outcome))
            found |= {last["closed_itemsets"]} if outcome == DONE else set()
        if len(found) > 1:
            raise SystemExit(f"The methods disagree on {case}: {sorted(found)} closed itemsets.")
        return results

    for chart, panels in plan.mining.items():
        for panel, cases in panels.items():
            for x, case in cases.items():
                yield from (Point(chart, panel, x, *result) for result in results_of(case))

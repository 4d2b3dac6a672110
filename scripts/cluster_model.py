"""A model of a 1 TB log on many machines, from the figures of a run on one-thread workers."""

import math
from typing import Any

from ssp_engine.cluster.exchange import REQUESTS_AT_ONCE
from ssp_engine.cluster.pairs import MATRICES_AT_ONCE
from ssp_engine.cluster.reading import MOST_NAME_PARTS
from ssp_engine.cluster.splits import split_bytes
from ssp_engine.cluster.team import tasks_for

LOG_BYTES = 10**12
MACHINES = (10, 100)
# Assumed, not measured.
WORKERS_PER_MACHINE = 4
THREADS_PER_WORKER = 4
WORKER_BYTES_PER_SECOND = 100e6
REQUEST_SECONDS = 0.02

PER_ROW = ("read_split", "count_pairs", "route_rows", "mine_share")  # the steps that grow with the log


def model(steps: dict[str, dict[str, Any]], input_bytes: int, machines: int) -> dict[str, float]:
    """Seconds by cause, and then the requests of the two steps in which all tasks read from all."""
    scale, workers = LOG_BYTES / input_bytes, machines * WORKERS_PER_MACHINE
    splits = round(LOG_BYTES / split_bytes(LOG_BYTES, workers))
    matrix = steps["count_pairs"]["written_bytes"] / steps["count_pairs"]["tasks"]
    moved = input_bytes + sum(steps[name]["read_bytes"] for name in PER_ROW)
    moved += steps["read_split"]["written_bytes"] + steps["route_rows"]["written_bytes"]
    rounds = math.ceil(math.log(workers, MATRICES_AT_ONCE))
    readers = {"names": min(workers, MOST_NAME_PARTS), "rows": tasks_for(workers)}
    turns = sum(math.ceil(tasks / workers) for tasks in readers.values())
    seconds = {
        "computing": scale * sum(steps[name]["seconds"] for name in PER_ROW) / (workers * THREADS_PER_WORKER),
        "moving rows": scale * moved / (workers * WORKER_BYTES_PER_SECOND),
        "adding up pair counts": rounds * (MATRICES_AT_ONCE + 1) * matrix / WORKER_BYTES_PER_SECOND,
        "waiting for small requests": turns * 2 * splits * REQUEST_SECONDS / REQUESTS_AT_ONCE,
    }
    return {**seconds, "in all": sum(seconds.values()), "small requests": 2 * splits * sum(readers.values())}


def show_model(steps: dict[str, dict[str, Any]], input_bytes: int) -> None:
    columns = [model(steps, input_bytes, machines) for machines in MACHINES]
    print(f"\n| 1 TB, modelled | {' | '.join(f'{machines} machines' for machines in MACHINES)} |")
    print("|---|" + "--:|" * len(MACHINES))
    for name in columns[0]:
        unit = "" if name == "small requests" else " s"
        print(f"| {name} | {' | '.join(f'{column[name]:,.0f}{unit}' for column in columns)} |")
    kept = steps["read_split"]["written_bytes"] + steps["route_rows"]["written_bytes"]
    print(f"\nThe exchange would hold {kept / input_bytes * LOG_BYTES / 1e9:,.0f} GB of rows.")

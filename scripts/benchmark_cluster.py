"""Times a Dask cluster of one-thread workers on 127.0.0.1, against local threads and against Spark.

    python scripts/benchmark_cluster.py [--logs T40I10D10500k:0.2%] [--spark T10I4D5m:1000 T40I10D2m:10000]

For each log it also prints the bytes and seconds of each step, and the model of 1 TB that follows from them.
Spark needs `pip install pyspark` and Java 17. Give either option no cases to leave that part out.
"""

import argparse
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from cluster_model import show_model
from loopback_cluster import LoopbackCluster, peak_bytes
from measure import MIB, SSP, measure
from workloads import Mined, add_data_option, dataset, digest, mine, workbench

CORES = 2
SPARK = [sys.executable, Path(__file__).with_name("spark_fpgrowth.py")]


def both_ways(path: Path, folder: Path, repeat: int, *flags: object) -> tuple[Mined, Mined, int]:
    """The best local run, the best on a cluster that is already up, and its workers' peak."""
    stores = folder / "local.ssp", folder / "cluster.ssp"
    with LoopbackCluster(folder / f"dask-{path.stem}") as cluster:
        workers = cluster.add_workers(CORES)
        ways = [(stores[0], "--threads", CORES), (stores[1], "--scheduler", cluster.address)]
        runs = [[mine(path, *way, *flags) for way in ways] for _ in range(repeat)]
        peak = max(map(peak_bytes, workers))
    if digest(stores[0]) != digest(stores[1]):
        raise SystemExit(f"The cluster and the local run gave different results for {path.name}.")
    local, clustered = (
        min(each, key=lambda run: run.measurement.seconds) for each in zip(*runs, strict=True)
    )
    return local, clustered, peak


def race_threads(case: str, folder: Path, arguments: argparse.Namespace) -> None:
    name, support = case.split(":")
    path = dataset(name, arguments.data)
    flags = "--min-support", support, "--memory", arguments.memory
    (local, _), (clustered, info), peak = both_ways(path, folder, arguments.repeat, *flags)
    print(f"\n| log | {CORES} threads | {CORES} workers | ratio | peak of a worker | of the caller |")
    print("|---|--:|--:|--:|--:|--:|")
    print(
        f"| {name}, {support} | {local.seconds:.1f} s | {clustered.seconds:.1f} s "
        f"| {clustered.seconds / local.seconds:.2f}x | {peak / MIB:.0f} MiB | {clustered.peak_mib:.0f} MiB |"
    )
    steps, size = info["run"]["cluster"]["steps"], path.stat().st_size
    print(f"\n| step, on {size / 1e6:,.0f} MB | tasks | seconds in all | MB from the exchange | MB to it |")
    print("|---|--:|--:|--:|--:|")
    for step, figures in steps.items():
        print(
            f"| `{step}` | {figures['tasks']} | {figures['seconds']:.2f} "
            f"| {figures['read_bytes'] / 1e6:,.1f} | {figures['written_bytes'] / 1e6:,.1f} |"
        )
    if info["run"]["routing"] == "deliver":
        show_model(steps, size)


def run_spark(path: Path, count: str, baskets: int, folder: Path, cut_off: float) -> tuple[float, int | None]:
    """The seconds from a running session to written itemsets, and their number unless it did not finish."""
    memory = f"{psutil.virtual_memory().available * 2 // 3 // MIB}m"
    command = list(map(str, [*SPARK, path, count, baskets, folder / f"spark-{path.stem}", CORES, memory]))
    log = folder / "spark.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, start_new_session=True
        ) as spark,
    ):

        def end() -> None:
            with suppress(ProcessLookupError):
                os.killpg(spark.pid, signal.SIGKILL)  # its JVM too

        timer = threading.Timer(cut_off, end)
        try:
            spark.stdout.readline()
            started = time.perf_counter()
            timer.start()
            is_written = spark.stdout.readline() == "written\n"
            seconds = time.perf_counter() - started
            timer.cancel()
            if not is_written and seconds < cut_off:
                print(f"Spark failed after {seconds:.0f} s:\n{log.read_text()[-3000:]}", file=sys.stderr)
            return (seconds, int(spark.stdout.readline())) if is_written else (min(seconds, cut_off), None)
        finally:
            timer.cancel()
            end()


def race_spark(case: str, folder: Path, arguments: argparse.Namespace) -> None:
    name, count = case.split(":")
    path = dataset(name, arguments.data)
    (local, info), (clustered, _), _ = both_ways(path, folder, arguments.repeat, "--min-count", count)
    # Spark lists all frequent itemsets, so that is added to our side.
    listing = folder / "all.txt"
    words = ["itemsets", folder / "cluster.ssp", "--kind", "all", "--format", "fimi", "-o", listing]
    extra = measure([*SSP, *words]).checked().seconds
    ours = [local.seconds + extra, clustered.seconds + extra]
    with listing.open("rb") as lines:
        itemsets = sum(1 for _ in lines)
    seconds, found = run_spark(path, count, info["transactions"], folder, arguments.cut_off * ours[1])
    if found not in (None, itemsets):
        raise SystemExit(f"Spark found {found:,} itemsets in {name}, and ssp {itemsets:,}.")
    bound = "over " * (found is None)
    cells = " | ".join(f"{each:.2f} s, {bound}{seconds / each:.1f}x" for each in ours)
    print(f"| {name}, {count} | {itemsets:,} | {bound}{seconds:.1f} s | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--logs", nargs="*", default=["T40I10D10500k:0.2%"], metavar="NAME:SUPPORT")
    parser.add_argument(
        "--spark", nargs="*", default=["T10I4D5m:1000", "T40I10D2m:10000"], metavar="NAME:COUNT"
    )
    parser.add_argument("--memory", default="256MiB", metavar="SIZE", help="for the logs (default: 256MiB)")
    parser.add_argument(
        "--repeat", type=int, default=2, metavar="N", help="our runs are the best of N (default: 2)"
    )
    parser.add_argument(
        "--cut-off",
        type=float,
        default=20,
        metavar="X",
        help="end Spark at X times the cluster's time (default: 20)",
    )
    add_data_option(parser)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with workbench(arguments.data.resolve()) as folder:
        for case in arguments.logs:
            race_threads(case, folder, arguments)
        if arguments.spark:
            print(
                f"\n| data, minimum count | frequent itemsets | Spark | {CORES} threads | {CORES} workers |"
            )
            print("|---|--:|--:|--:|--:|")
        for case in arguments.spark:
            race_spark(case, folder, arguments)


if __name__ == "__main__":
    main()

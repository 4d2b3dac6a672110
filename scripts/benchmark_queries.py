"""Measures what is asked of a finished store, and what race.py leaves out of the race for rules.

    python scripts/benchmark_queries.py [PART...] [--data FOLDER] [--work FOLDER] [--repeats N]

The parts are lookups, duckdb, recommend, start-up, size, rules, mlxtend and cap; by default, all.
`--data` holds the public sets (fimi/ and wild/). `--work` keeps inputs and stores between runs, and
needs 15 GB free for the largest rule file. Borgelt's fpgrowth is used if it is on PATH.
"""

import argparse
import compileall
import gzip
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sized
from pathlib import Path
from typing import Any

import ssp_engine as ssp
from cases import cases_named
from measure import SSP, Measurement, measure
from peers import CONFIDENCE, command_of
from ssp_engine.analysis.measures import MEASURES

ROOT = Path(__file__).resolve().parents[1]
LARGE_STORE = ("chess", 800)  # over 10 million closed itemsets
# Those of the race for rules in which writing, and not mining, takes the time.
RULE_RACES = ["chess", "connect", "mushroom", "retail", "T10I4D100K"]
# The data, the minimum count, and the minimum confidence in percent.
MLXTEND_RACES = [("chess", 2550, 80), ("retail", 30, 50), ("T10I4D100K", 100, 80)]
SECONDS_OF_TURNS = 60  # after which no other is begun
ASKINGS = 5  # of each query, on each side
HUNDRED_MILLION_RULES = ("chess", 1150, 80)

# The measures that mlxtend writes, but for its representativity, which is always 1.
MLXTEND_MEASURES = MEASURES[: MEASURES.index("kulczynski") + 1]

MLXTEND_JOB = """
import pandas
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
def job(path, count, confidence, out, store):
    baskets = [line.split() for line in open(path)]
    encoder = TransactionEncoder().fit(baskets)
    frame = pandas.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    itemsets = fpgrowth(frame, (count - 0.5) / len(baskets), use_colnames=True)
    # A hair less, as mlxtend loses rules that are exactly at the threshold.
    association_rules(itemsets, min_threshold=confidence / 100 - 1e-12).to_csv(out, index=False)
"""
OUR_JOB = f"""
import ssp_engine as ssp
def job(path, count, confidence, out, store):
    with ssp.mine(path, output=store, min_count=count) as mined:
        measures = {MLXTEND_MEASURES}
        rules = mined.rules(min_confidence=confidence / 100, max_consequent_len=0, measures=measures)
        rules.write(out, "csv")
"""
# Prints a job's seconds without its imports. A first job on two baskets gets the late ones done.
JOB_TIMER = """
import pathlib, sys, tempfile, time
with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "in").write_text("1 2 3\\n1 2\\n")
    job(f"{folder}/in", 1, 50, f"{folder}/out", f"{folder}/store")
path, count, confidence, out, store = sys.argv[1:]
start = time.perf_counter()
job(path, int(count), int(confidence), out, store)
print(time.perf_counter() - start)
"""


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def warm_times(call: Callable[[list[str]], object], questions: list[list[str]]) -> list[float]:
    for question in questions:
        call(question)
    return sorted(timed(call, question) for question in questions)


def lines_in(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 22), b""))


def require_equal(counts: Iterable[int]) -> None:
    if len(distinct := set(counts)) > 1:
        raise SystemExit(f"The results differ in size: {sorted(distinct)}")


class Bench:
    def __init__(self, data: Path, work: Path, repeats: int) -> None:
        self.data = data
        self.work = work
        self.repeats = repeats
        self.out = work / "benchmark-queries.out"
        self.race_store = work / "race.ssp"

    def input(self, name: str) -> Path:
        if name == "groceries":
            return self.data / "wild" / "groceries.csv"
        path, packed = self.work / f"{name}.dat", self.data / "fimi" / f"{name}.dat.gz"
        if not path.exists() and packed.exists():
            path.write_bytes(gzip.decompress(packed.read_bytes()))
        elif not path.exists():
            measure([*SSP, "generate", name, "-o", path]).checked()
        return path

    def store(self, name: str, count: int) -> ssp.Store:
        return ssp.mine(self.input(name), output=self.work / f"{name}-{count}.ssp", min_count=count)

    def baskets(self, name: str) -> list[list[str]]:
        lines = self.input(name).read_text().splitlines()
        return [line.strip().split("," if name == "groceries" else None) for line in lines]

    def rounds(self, *commands: list[object]) -> list[list[Measurement]]:
        """Runs the commands one after another, and does it again unless that has become long."""
        rounds: list[list[Measurement]] = []
        while len(rounds) < self.repeats and sum(run.seconds for runs in rounds for run in runs) < 10:
            self.out.unlink(missing_ok=True)
            shutil.rmtree(self.race_store, ignore_errors=True)
            rounds.append([measure(command).checked() for command in commands])
        return rounds

    def best(self, *commands: list[object]) -> tuple[float, float]:
        """The least seconds that the commands take together, and their peak in MiB."""
        rounds = self.rounds(*commands)
        seconds = min(sum(run.seconds for run in runs) for runs in rounds)
        return seconds, max(run.peak_mib for runs in rounds for run in runs)

    def best_job(self, job: str, name: str, count: int, confidence: int) -> tuple[float, float]:
        """The least seconds of a job in Python, without and with the process's start."""
        arguments = [self.input(name), count, confidence, self.out, self.race_store]
        runs = [run for (run,) in self.rounds([sys.executable, "-c", job + JOB_TIMER, *arguments])]
        best = min(runs, key=lambda run: float(run.stdout))
        return float(best.stdout), best.seconds

    def file_to_rules(self, name: str, count: int, confidence: int, *flags: object) -> tuple[float, float]:
        thresholds = ["--min-count", count, "--min-confidence", f"{confidence}%"]
        return self.best([*SSP, "rules", self.input(name), *thresholds, "-o", self.out, *flags])

    def lookups(self) -> None:
        rng = random.Random(0)
        with self.store(*LARGE_STORE) as store:
            baskets = self.baskets(LARGE_STORE[0])
            drawn = [rng.sample(rng.choice(baskets), rng.randint(1, 12)) for _ in range(100_000)]
            frequent = [items for items in drawn if store.count(items)][:10_000]
            print(f"{store.info()['closed_itemsets']:,} closed itemsets")
            for label, questions in [("frequent itemsets", frequent), ("any itemsets", drawn[:10_000])]:
                times = warm_times(store.count, questions)
                print(
                    f"count of {label}: median {1e6 * statistics.median(times):.1f} µs, "
                    f"99th percentile {1e6 * times[len(times) * 99 // 100]:.1f} µs"
                )

    def duckdb(self) -> None:
        """Both sides give an Arrow table. DuckDB has all cores, and the file in the system's cache.

        Its table has plain strings, as has our first. A first asking waits for the system to supply memory.
        """
        import duckdb

        def ask_store(wanted: list[str]) -> Sized:
            return store.itemsets(contains=wanted).to_arrow()

        def ask_for_dictionary(wanted: list[str]) -> Sized:
            return store.itemsets(contains=wanted).to_arrow(dictionary=True)

        def ask_duckdb(sql: str) -> Sized:
            return duckdb.sql(sql).to_arrow_table()

        def keep_size(sizes: list[int], ask: Callable[[Any], Sized], question: object) -> None:
            sizes.append(len(ask(question)))

        rng = random.Random(0)
        with self.store(*LARGE_STORE) as store:
            store.itemsets().write(self.out, "parquet")
            items = [row.items[0] for row in store.itemsets("all", max_len=1)]
            ratios: list[list[float]] = []
            print("| contains | rows | DuckDB, ms | ssp, ms | `dictionary=True` | first: DuckDB | ssp |")
            print("|---|--:|--:|--:|--:|--:|--:|")
            for size in [1, 1, 2, 2, 3, 3, 4, 5]:
                while not store.count(wanted := rng.sample(items, size)):
                    pass
                # Quicker in DuckDB than one list_has_all.
                condition = " and ".join(f"list_contains(items, '{item}')" for item in wanted)
                sql = f"from read_parquet('{self.out}') where {condition}"
                sizes: list[int] = []
                times = [
                    [timed(keep_size, sizes, *contender) for _ in range(ASKINGS)]
                    for contender in [(ask_duckdb, sql), (ask_store, wanted), (ask_for_dictionary, wanted)]
                ]
                require_equal(sizes)
                theirs, ours, by_dictionary = map(min, times)
                their_first, our_first = times[0][0], times[1][0]
                ratios.append([theirs / ours, theirs / by_dictionary, their_first / our_first])
                cells = [
                    f"{1e3 * seconds:,.1f} ({ratio:,.1f}x)"
                    for seconds, ratio in zip([ours, by_dictionary, our_first], ratios[-1], strict=True)
                ]
                print(
                    f"| {' '.join(wanted)} | {sizes[0]:,} | {1e3 * theirs:,.0f} | {cells[0]} | {cells[1]} "
                    f"| {1e3 * their_first:,.0f} | {cells[2]} |"
                )
        means = [f"{statistics.geometric_mean(column):.0f}x" for column in zip(*ratios, strict=True)]
        print(f"| geometric mean | | | {means[0]} | {means[1]} | | {means[2]} |")

    def recommend(self) -> None:
        for name, count in [("retail", 10), ("retail", 3), ("groceries", 10), ("groceries", 3)]:
            baskets = random.Random(0).sample(self.baskets(name), 1000)
            with self.store(name, count) as store:
                times = warm_times(lambda basket: list(store.recommend(basket, top=10)), baskets)
                together = timed(lambda baskets: list(store.recommend_many(baskets, top=10)), baskets)
            print(
                f"{name} at {count}, top 10 of a real basket: median {1e3 * times[500]:.2f} ms, "
                f"90th percentile {1e3 * times[900]:.2f} ms; mean in a batch {together:.2f} ms"
            )

    def start_up(self) -> None:
        with self.store(*LARGE_STORE) as store:
            commands = [[*SSP, "support", store.path, 5, 7, 29], [sys.executable, "-c", "import numpy"]]
        rounds = [[measure(command).checked().seconds for command in commands] for _ in range(21)]
        ours, numpy = map(statistics.median, zip(*rounds, strict=True))
        print(f"ssp support {1e3 * ours:.0f} ms, import numpy {1e3 * numpy:.0f} ms: {ours / numpy:.2f} of it")

    def size(self) -> None:
        with self.store(*LARGE_STORE) as store:
            store.itemsets().write(self.out, "fimi")
            stored, text = store.info()["store_bytes"], self.out.stat().st_size
        print(f"store {stored / 1e6:.1f} MB, FIMI text {text / 1e6:.1f} MB: {stored / text:.2f} of it")

    def rules(self) -> None:
        """Our default CSV has 17 measures, where fpgrowth writes the count, confidence and lift."""
        if not shutil.which("fpgrowth"):
            print("fpgrowth is not on PATH.")
            return
        print("| data, count | rules | ssp, 17 measures | fpgrowth, 2 | ratio |\n|---|--:|--:|--:|--:|")
        for name in RULE_RACES:
            case = cases_named(f"rules:{name}")[-1]
            ours, _ = self.file_to_rules(name, case.count, CONFIDENCE, "--format", "csv")
            rules, size = lines_in(self.out) - 1, self.out.stat().st_size
            theirs, _ = self.best([*command_of("fpgrowth", case, self.input(name), self.out)])
            require_equal([rules, lines_in(self.out)])
            print(
                f"| {name}, {case.count} | {rules:,} | {ours:.2f} s, {size / 1e9:.1f} GB | "
                f"{theirs:.2f} s, {self.out.stat().st_size / 1e9:.1f} GB | {theirs / ours:.1f}x |"
            )

    def mlxtend(self) -> None:
        """Both write consequents of any length, with mlxtend's measures, as CSV.

        Our runs are short enough to fall wholly into a shared machine's slow spell, so the sides take turns.
        """
        for name, count, confidence in MLXTEND_RACES:
            turns, began = [], time.perf_counter()
            while len(turns) < self.repeats and time.perf_counter() - began < SECONDS_OF_TURNS:
                turns.append(self.turn_against_mlxtend(name, count, confidence))
            ours, theirs, command_line, their_process = map(min, zip(*turns, strict=True))
            each = ", ".join(f"{process / command:.0f}x" for *_, command, process in turns)
            print(
                f"{name} at {count}, {confidence}%: {lines_in(self.out) - 1:,} rules in {ours:.2f} s; "
                f"mlxtend {theirs:.1f} s: {theirs / ours:.0f}x. "
                f"Our command {command_line:.2f} s, its process {their_process:.1f} s: "
                f"{their_process / command_line:.0f}x (by turn, {each})"
            )

    def turn_against_mlxtend(self, name: str, count: int, confidence: int) -> tuple[float, ...]:
        """The seconds of our job and of mlxtend's, then of our command and of its process."""
        flags = ["--max-consequent-len", 0, "--measures", ",".join(MLXTEND_MEASURES)]
        command_line, _ = self.file_to_rules(name, count, confidence, *flags)
        ours, _ = self.best_job(OUR_JOB, name, count, confidence)
        lines = lines_in(self.out)
        theirs, their_process = self.best_job(MLXTEND_JOB, name, count, confidence)
        require_equal([lines, lines_in(self.out)])
        return ours, theirs, command_line, their_process

    def cap(self) -> None:
        name, count, confidence = HUNDRED_MILLION_RULES
        with self.store(name, count) as store:
            command = [*SSP, "rules", store.path, "--min-confidence", f"{confidence}%", "--memory", "128MiB"]
            rules = store.rules(min_confidence=f"{confidence}%").count()
        for format, target in [("fimi", self.out), ("csv", os.devnull)]:  # the CSV would take over 40 GB
            run = measure([*command, "--format", format, "-o", target]).checked()
            place = f"{self.out.stat().st_size / 1e9:.1f} GB" if target == self.out else f"to {target}"
            self.out.unlink(missing_ok=True)
            print(
                f"{rules:,} rules as {format}, {place}: {run.seconds:.1f} s, "
                f"peak {run.peak_mib:.0f} MiB of 128"
            )


PARTS = ["lookups", "duckdb", "recommend", "start-up", "size", "rules", "mlxtend", "cap"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(PARTS)}")
    sys.stdout.reconfigure(line_buffering=True)
    for package in ("ssp_engine", "storage"):  # an installed package has its bytecode
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(arguments.data, arguments.work or Path(temporary), arguments.repeats)
        bench.work.mkdir(exist_ok=True)
        try:
            for part in arguments.parts or PARTS:
                print(f"\n{part}")
                getattr(bench, part.replace("-", "_"))()
        finally:
            bench.out.unlink(missing_ok=True)
            shutil.rmtree(bench.race_store, ignore_errors=True)


if __name__ == "__main__":
    main()

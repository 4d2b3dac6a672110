"""Times the readers.

    python scripts/benchmark_reading.py text [T10I4D5m T40I10D2m]
    python scripts/benchmark_reading.py orders [T10I4D5m]
    python scripts/benchmark_reading.py urls [10000000]

`text` races Borgelt's eclat, if it is on PATH, on baskets of numbers, of short names and of product
names. `orders` races DuckDB on grouping a shuffled order log, and compares what is mined from the log
with what is mined from its baskets. `urls` reads more distinct items than the budget can hold.

Our time for reading is that of a whole `ssp mine` at a support that no item reaches, start-up included.
"""

import argparse
import re
import shutil
import sys
from pathlib import Path

import duckdb

from measure import MIB, Measurement, measure
from race import best_of, show
from ssp_engine.quantities import parse_size
from workloads import Mined, add_data_option, dataset, digest, mine, workbench

CASES = {"text": ["T10I4D5m", "T40I10D2m"], "orders": ["T10I4D5m"], "urls": ["10000000"]}

# SQL for an item's name, from its number `n`.
NAMES = {
    "short-names": "chr(97 + n % 26) || chr(97 + n // 26 % 26) || chr(97 + n // 676 % 26) || 'ium'[:n % 4]",
    "product-names": "['fresh', 'organic', 'frozen', 'family-size', 'smoked'][1 + n % 5] || '_' || "
    "['tea', 'yoghurt', 'mozzarella', 'salmon', 'sourdough', 'rice', 'aubergine'][1 + n % 7] || '_' || n",
}
DUCKDB_GROUPING = """
import duckdb, sys
log, folder = sys.argv[1:]
database = duckdb.connect(config={"memory_limit": "256MB", "temp_directory": folder})
database.execute("SET preserve_insertion_order = false")
database.execute(QUERY.format(log=log, folder=folder))
"""
# Either brings each order's lines together. DuckDB's time is that of the quicker one that finishes.
DUCKDB_QUERIES = {
    "GROUP BY": "COPY (SELECT list(product) FROM '{log}' GROUP BY order_id) TO '{folder}/a.parquet'",
    "ORDER BY": "COPY (SELECT * FROM '{log}' ORDER BY order_id) TO '{folder}/a.parquet'",
}


def written(path: Path, query: str, header: bool = False) -> Path:
    if not path.exists():
        draft = path.with_suffix(".part")
        with duckdb.connect(config={"memory_limit": "4GB", "temp_directory": f"{draft}.spill"}) as database:
            database.execute(f"COPY ({query}) TO '{draft}' (FORMAT csv, HEADER {header})")
        draft.replace(path)
    return path


def named_baskets(numbers: Path, names: str) -> str:
    """SQL for a file's baskets, as `items`, a list of names."""
    lines = f"read_csv('{numbers}', header = false, columns = {{'line': 'VARCHAR'}})"
    return f"SELECT [{NAMES[names]} FOR n IN string_split(trim(line), ' ')::INT[]] AS items FROM {lines}"


def named_file(numbers: Path, names: str) -> Path:
    query = f"SELECT array_to_string(items, ' ') FROM ({named_baskets(numbers, names)})"
    return written(numbers.with_suffix(f".{names}.txt"), query)


def read_only(path: Path, folder: Path, repeat: int, *flags: object) -> Measurement:
    return best_of(
        repeat, lambda: mine(path, folder / "read.ssp", "--min-support", "100%", *flags).measurement
    )


def within(budget: int, mined: Mined) -> Mined:
    if mined.measurement.peak_bytes > budget:
        raise SystemExit(f"The peak was {mined.measurement.peak_mib:.1f} MiB, over the cap.")
    return mined


def borgelt_seconds(path: Path) -> float:
    report = measure(["eclat", "-s100", path]).stderr
    return float(re.search(r"reading .* done \[([\d.]+)s\]", report)[1])


def text(case: str, folder: Path, arguments: argparse.Namespace) -> None:
    numbers = dataset(case, arguments.data)
    for path in [numbers, *(named_file(numbers, names) for names in NAMES)]:
        ours = read_only(path, folder, arguments.repeat)
        remark = f"{path.stat().st_size / 1e6 / ours.seconds:,.0f} MB/s, {ours.cpu_seconds:.2f} s of CPU"
        if shutil.which("eclat"):
            theirs = min(borgelt_seconds(path) for _ in range(arguments.repeat))
            remark += f"; eclat reads it in {theirs:.2f} s: {theirs / ours.seconds:.1f}x"
        print(path.name)
        show("ssp", ours, remark)


def orders(case: str, folder: Path, arguments: argparse.Namespace) -> None:
    numbers = dataset(case, arguments.data)
    numbered = f"SELECT row_number() OVER () AS id, items FROM ({named_baskets(numbers, 'product-names')})"
    order_id = "printf('ORDER-%d-%09d', 2020 + id % 6, id)"
    lines = f"SELECT {order_id} AS order_id, unnest(items) AS product FROM ({numbered})"
    shuffled = f"SELECT * FROM ({lines}) ORDER BY hash(order_id, product)"
    log = written(numbers.with_suffix(".orders.csv"), shuffled, header=True)
    print(f"{log.name}, {log.stat().st_size / 1e9:.2f} GB")
    ours = read_only(log, folder, arguments.repeat, "--memory", arguments.memory)
    show("ssp, grouping", ours)
    stores, flags = [folder / "log.ssp", folder / "baskets.ssp"], ["--min-support", "0.02%"]
    whole, info = within(arguments.memory, mine(log, stores[0], *flags, "--memory", arguments.memory))
    mine(named_file(numbers, "product-names"), stores[1], *flags)
    if digest(stores[0]) != digest(stores[1]):
        raise SystemExit("The log and its baskets gave different results.")
    show("ssp, mining too", whole, f"{info['closed_itemsets']:,} closed itemsets, as from the baskets")
    for name, query in DUCKDB_QUERIES.items():
        theirs = measure([sys.executable, "-c", f"QUERY = {query!r}\n{DUCKDB_GROUPING}", log, folder])
        failure = theirs.stderr.strip().splitlines()[-1:] if theirs.exit_code else []
        show(
            f"DuckDB, {name}",
            theirs,
            f"failed: {failure}" if failure else f"{theirs.seconds / ours.seconds:.1f}x",
        )


def urls(case: str, folder: Path, arguments: argparse.Namespace) -> None:
    """Each visit has five pages that nobody else sees, and two popular ones, some of which come late."""
    pages = "['https://shop.example/session/' || md5((5 * id + k)::TEXT) FOR k IN range(5)]"
    popular = "['https://shop.example/p/' || hash(id) % 100, 'https://shop.example/new/' || id // 5000]"
    query = f"SELECT array_to_string({pages} || {popular}, ' ') FROM range({int(case) // 5}) AS visits(id)"
    path = written(arguments.data / f"urls{case}.txt", query)
    stores = folder / "capped.ssp", folder / "unlimited.ssp"
    capped, info = within(
        arguments.memory, mine(path, stores[0], "--min-count", 20, "--memory", arguments.memory)
    )
    print(f"{path.name}: {info['items']:,} distinct items, {path.stat().st_size / 1e6:,.0f} MB")
    show("ssp, capped", capped, f"{info['run']['spilled_bytes'] / MIB:,.0f} MiB spilled")
    unlimited, _ = mine(path, stores[1], "--min-count", 20)
    if digest(stores[0]) != digest(stores[1]):
        raise SystemExit("The capped run and the unlimited one gave different results.")
    show("ssp, unlimited", unlimited, "same results")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=list(CASES))
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--memory", type=parse_size, default="128MiB", metavar="SIZE", help="default: 128MiB")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the best of N (default: 3)")
    add_data_option(parser)
    arguments = parser.parse_intermixed_args()
    with workbench(arguments.data) as folder:
        for case in arguments.cases or CASES[arguments.benchmark]:
            {"text": text, "orders": orders, "urls": urls}[arguments.benchmark](case, folder, arguments)


if __name__ == "__main__":
    main()

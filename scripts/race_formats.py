"""Times each way in and each way out, in one Python process, against what a library needs for less work.

    python scripts/race_formats.py [readers] [exports] [--only WORD...]

A reader goes from the input to a finished store, at a threshold that leaves little to mine. Its yardstick
only loads the same file, or turns the same object into the lists that a Python miner needs. An export goes
from the store to its result, where the yardstick starts from a finished Arrow table.
"""

import argparse
import bz2
import csv
import gc
import gzip
import json
import lzma
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import arff
import numpy
import openpyxl
import pandas
import polars
import pyarrow
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
import scipy.sparse

import ssp_engine as ssp
from race_python import Baskets, baskets_of, in_form, listed
from workloads import add_data_option, dataset, workbench

SIZES = {"small": "T10I4D5kN200", "large": "T10I4D300kN200"}
SLOW_FORMAT_BASKETS = 10_000  # the most that go into a workbook or an ARFF file
SUPPORT = "5%"
EXPORTS = {"small": (2900, 3000), "large": (1400, 2000)}  # chess's counts for itemsets and for rules
REPEAT_FOR_SECONDS = 0.3
PRODUCTS = ["tea", "yoghurt", "mozzarella", "salmon", "sourdough", "rice", "aubergine"]


class Heat(NamedTuple):
    name: str
    ours: Callable[[], object]
    yardstick: str
    theirs: Callable[[], object]


def best_time(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < REPEAT_FOR_SECONDS:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


def reading(source: Any, baskets: Baskets, **options: Any) -> Callable[[], None]:
    """Fails unless it finds what the same baskets give as lists."""

    def found(source: Any, **options: Any) -> int:
        with ssp.mine(source, min_support=SUPPORT, **options) as store:
            return int(store.info()["closed_itemsets"])

    expected = found(baskets)

    def job() -> None:
        if found(source, **options) != expected:
            raise SystemExit(f"{source!r:.80} gave other itemsets than its baskets.")

    return job


def written(path: Path, rows: Any, opener: Callable[..., Any] = open) -> Path:
    with opener(path, "wt", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return path


def rows_in(path: Path, opener: Callable[..., Any] = open) -> list[list[str]]:
    with opener(path, "rt") as file:
        return list(csv.reader(file))


def basket_files(baskets: Baskets, folder: Path) -> Iterator[Heat]:
    for suffix, opener in {"": open, ".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}.items():
        quickly = partial(opener, **{".gz": {"compresslevel": 4}, ".xz": {"preset": 1}}.get(suffix, {}))
        path = written(folder / f"baskets.csv{suffix}", baskets, quickly)
        yield Heat(f"baskets, csv{suffix}", reading(path, baskets), "csv", partial(rows_in, path, opener))
    table = pyarrow.table({"items": baskets})
    path = folder / "baskets.jsonl"
    path.write_text("".join(json.dumps({"items": basket}) + "\n" for basket in baskets))
    yield Heat("baskets, jsonl", reading(path, baskets), "pyarrow", partial(pyarrow.json.read_json, path))
    pyarrow.parquet.write_table(table, path := folder / "baskets.parquet")
    yield Heat(
        "baskets, parquet", reading(path, baskets), "pyarrow", partial(pyarrow.parquet.read_table, path)
    )
    yield Heat("baskets, Arrow", reading(table, baskets), "to lists", table["items"].to_pylist)


def order_lines(baskets: Baskets, folder: Path) -> Iterator[Heat]:
    lines = in_form(baskets, "orders")
    job = partial(reading, baskets=baskets, transaction_col="order", item_col="item")
    for name, frame in {"orders": lines, "shuffled orders": lines.sample(frac=1, random_state=0)}.items():
        frame.to_csv(path := folder / "orders.csv", index=False)
        yield Heat(f"{name}, csv", job(path), "pyarrow", partial(pyarrow.csv.read_csv, path))
        yield Heat(f"{name}, pandas", job(frame), "to lists", partial(listed, frame))
    lines.to_parquet(path := folder / "orders.parquet")
    yield Heat("orders, parquet", job(path), "pyarrow", partial(pyarrow.parquet.read_table, path))
    frame = polars.from_pandas(lines)
    yield Heat("orders, polars", job(frame), "to lists", lambda: frame.group_by("order").agg("item").rows())
    table = pyarrow.Table.from_pandas(lines)
    grouped = partial(table.group_by("order").aggregate, [("item", "list")])
    yield Heat("orders, Arrow", job(table), "to lists", lambda: grouped()["item_list"].to_pylist())


def one_hot(baskets: Baskets, folder: Path) -> Iterator[Heat]:
    frame = in_form(baskets, "one-hot")
    job = partial(reading, baskets=baskets, layout="onehot")
    polars.from_pandas(frame.astype("int8")).write_csv(path := folder / "marks.csv")
    yield Heat("one-hot, csv", job(path), "pyarrow", partial(pyarrow.csv.read_csv, path))
    matrix = numpy.ascontiguousarray(frame)

    def lists(marks: Any) -> object:
        return scipy.sparse.csr_array(marks).tolil().rows

    for name, marks in {"pandas": frame, "numpy": matrix, "scipy": scipy.sparse.csr_array(matrix)}.items():
        yield Heat(f"one-hot, {name}", job(marks), "to lists", partial(lists, marks))


def slow_formats(baskets: Baskets, folder: Path) -> Iterator[Heat]:
    baskets = baskets[:SLOW_FORMAT_BASKETS]
    book = openpyxl.Workbook(write_only=True)
    deque(map(book.create_sheet().append, baskets), 0)
    book.save(path := folder / "baskets.xlsx")
    yield Heat(
        "baskets, xlsx", reading(path, baskets), "pandas", partial(pandas.read_excel, path, header=None)
    )
    names = sorted(set(chain.from_iterable(baskets)))
    rows = [["t" if name in basket else None for name in names] for basket in map(set, baskets)]
    text = arff.dumps({"relation": "shop", "attributes": [(name, ["t"]) for name in names], "data": rows})
    (path := folder / "table.arff").write_text(text)
    yield Heat("table, arff", reading(path, baskets), "liac-arff", partial(arff.loads, text))


def readers(size: str, data: Path, folder: Path) -> Iterator[Heat]:
    baskets = [
        [f"{PRODUCTS[int(item) % len(PRODUCTS)]} no. {item}" for item in basket]
        for basket in baskets_of(SIZES[size], data)
    ]
    gc.freeze()  # or each side's objects would set off searches through these
    for group in (basket_files, order_lines, one_hot, slow_formats):
        yield from group(baskets, folder)


def exports(size: str, data: Path, folder: Path) -> Iterator[Heat]:
    itemsets, rules = (ssp.mine(dataset("chess", data), min_count=count) for count in EXPORTS[size])
    yield from _exports_of(itemsets.itemsets(), folder / "out")
    yield from _exports_of(rules.rules(min_confidence=0.99), folder / "out")


def _exports_of(results: Any, path: Path) -> Iterator[Heat]:
    table = results.to_arrow()
    frame = polars.from_arrow(table)
    flat = polars.col(polars.List(polars.String)).list.join(" ")

    def writing(write: Callable[[Path], object]) -> Callable[[], None]:
        return lambda: (path.unlink(missing_ok=True), write(path))[1]

    files = {
        "csv": ("polars", lambda path: frame.with_columns(flat).write_csv(path)),
        "jsonl": ("polars", frame.write_ndjson),
        "parquet": ("pyarrow", partial(pyarrow.parquet.write_table, table)),
    }
    for format, (library, write) in files.items():
        ours = writing(partial(results.write, format=format))
        yield Heat(f"{results.noun}, {format}", ours, library, writing(write))
    yield Heat(f"{results.noun}, pandas", results.to_pandas, "pyarrow", table.to_pandas)
    yield Heat(f"{results.noun}, polars", results.to_polars, "polars", partial(polars.from_arrow, table))
    yield Heat(
        f"{results.noun}, a loop", lambda: deque(results, 0), "polars", lambda: deque(frame.iter_rows(), 0)
    )


PARTS = {"readers": readers, "exports": exports}


def race(part: str, only: list[str], data: Path, folder: Path) -> None:
    rows: dict[str, list[str]] = {}
    for size in SIZES:
        for heat in PARTS[part](size, data, folder):
            if not only or any(word in heat.name for word in only):
                ours, theirs = best_time(heat.ours), best_time(heat.theirs)
                row = rows.setdefault(heat.name, [heat.name, heat.yardstick])
                row += [f"{1e3 * ours:,.1f}", f"{1e3 * theirs:,.1f} ({theirs / ours:.1f}x)"]
    print(
        "| | yardstick | small: ssp, ms | yardstick | large: ssp, ms | yardstick |\n|---|---|--:|--:|--:|--:|"
    )
    print(*(f"| {' | '.join(row)} |" for row in rows.values()), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(PARTS))
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="WORD", help="rows that have one of these words"
    )
    add_data_option(parser)
    arguments = parser.parse_args()
    with workbench(arguments.data) as folder:
        for part in arguments.parts:
            race(part, arguments.only, arguments.data, folder)


if __name__ == "__main__":
    main()

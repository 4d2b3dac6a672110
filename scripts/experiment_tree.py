"""The talk's experiments on the CFP-tree: construction time, size, and queries against a flat scan."""

import argparse
import random
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

import ssp_engine as ssp
from experiment_mining import mine_afresh, seconds_of
from experiment_plan import CUT_OFF, DONE, Plan, Point
from measure import measure
from peers import results_in
from ssp_engine.analysis.itemsets import count_by_length
from ssp_engine.analysis.options import ItemsetOptions
from ssp_storage.pages import PAGE_SIZE
from workloads import dataset

# A flat record is a 16-bit length, a 32-bit count, and 16 bits for each item.
FLAT_HEAD_BYTES, FLAT_ITEM_BYTES = 6, 2
RESULT_PERCENTS = (0.01, 0.1, 1, 10, 100)  # of the store, that the queries by support return
MOST_QUERY_ITEMS = 5
REPEATS = 3


class FlatFile:
    """The closed itemsets in a mapped Arrow file, scanned with numpy. It answers as the store does."""

    def __init__(self, itemsets: pa.Table, path: Path) -> None:
        lists = itemsets["items"].combine_chunks()
        coded = lists.flatten().dictionary_encode()
        self.names = coded.dictionary
        self.codes = {name: code for code, name in enumerate(self.names.to_pylist())}
        items = pa.ListArray.from_arrays(lists.offsets, coded.indices.cast(pa.uint16()))
        batch = pa.record_batch(
            {"items": items, "count": itemsets["count"].combine_chunks().cast(pa.uint32())}
        )
        with pa.ipc.new_file(path, batch.schema) as writer:
            writer.write(batch)
        self.rows = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)

    def itemsets(self, min_count: int = 0, contains: tuple[str, ...] = ()) -> pa.Table:
        rows = self.rows.filter(self.rows["count"].to_numpy() >= min_count) if min_count else self.rows
        for name in contains:
            places = np.flatnonzero(rows["items"].values.to_numpy() == self.codes[name])
            rows = rows.take(np.searchsorted(rows["items"].offsets.to_numpy(), places, side="right") - 1)
        items = pa.ListArray.from_arrays(rows["items"].offsets, self.names.take(rows["items"].values))
        return pa.table({"items": items, "count": rows["count"].cast(pa.int64())})

    def bytes_read(self, answer: pa.Table, by_items: bool) -> int:
        """The column that is scanned, and the rest of each row of the answer: a count and an offset."""
        if by_items:
            return self.rows["items"].values.nbytes + 8 * len(answer)
        items = len(answer["items"].chunk(0).values)
        return self.rows["count"].nbytes + 4 * len(answer) + FLAT_ITEM_BYTES * items


def measure_tree(plan: Plan, folder: Path, arguments: argparse.Namespace) -> Iterator[Point]:
    store = folder / "store.ssp"
    for name, counts in plan.stores.items():
        path = dataset(name, arguments.data)
        for count in counts:
            run, info = mine_afresh(path, store, 0, "--min-count", count)
            x = float(f"{100 * count / info['transactions']:.3g}")
            yield Point("construction", name, x, "CFP-tree", seconds_of(run, arguments), None)
            if shutil.which("fpclose"):
                yield Point("construction", name, x, "FPclose", *_fpclose(path, info, folder, arguments))
            yield from (Point("size", name, x, series, None, size) for series, size in _sizes(store).items())
        with ssp.open(store) as opened:
            flat = FlatFile(opened.itemsets().to_arrow(), folder / f"{name}.arrow")
        for chart, x, queries in _queries(flat, plan.queries):
            answers = [_ask_both(store, flat, query, arguments) for query in queries]
            for series, costs in zip(("CFP-tree", "flat scan"), zip(*answers, strict=True), strict=True):
                seconds, read = map(statistics.mean, zip(*costs, strict=True))
                yield Point(chart, name, x, series, seconds, int(read))


def _fpclose(path: Path, info: dict, folder: Path, arguments: argparse.Namespace) -> tuple[float, None, str]:
    output = folder / "itemsets.txt"
    run = measure(["fpclose", path, info["min_count"], output], arguments.cut_off).checked()
    if not run.cut_off and results_in(output) != info["closed_itemsets"]:
        raise SystemExit(f"FPclose and ssp disagree on {path} at {info['min_count']}.")
    return seconds_of(run, arguments), None, CUT_OFF if run.cut_off else DONE


def _sizes(store: Path) -> dict[str, int]:
    """Without the items' names. A flat file's size follows from the number of itemsets of each length."""
    with ssp.open(store) as opened:
        manifest = opened.tree.manifest
        sizes = {"CFP-tree": manifest.root_descendants_size + manifest.root_record_size}
        for kind in ("closed", "all"):
            lengths = count_by_length(opened.tree, ItemsetOptions(kind=kind), 2**62)
            sizes[f"flat, {kind}"] = sum(
                n * (FLAT_HEAD_BYTES + FLAT_ITEM_BYTES * k) for k, n in lengths.items()
            )
    return sizes


def _queries(flat: FlatFile, each: int) -> Iterator[tuple[str, float, list[dict]]]:
    """Items are drawn from random stored itemsets, so no answer is empty and common items come up most."""
    counts = np.sort(flat.rows["count"].to_numpy())[::-1]
    for percent in RESULT_PERCENTS:
        yield "query-support", percent, [{"min_count": int(counts[int(percent / 100 * (len(counts) - 1))])}]
    chance, lists = random.Random(0), flat.rows["items"]
    long_enough = np.flatnonzero(lists.value_lengths().to_numpy() >= MOST_QUERY_ITEMS)
    itemsets = [flat.names.take(lists[chance.choice(long_enough)].values).to_pylist() for _ in range(each)]
    orders = [chance.sample(itemset, MOST_QUERY_ITEMS) for itemset in itemsets]
    for size in range(1, MOST_QUERY_ITEMS + 1):
        yield "query-items", size, [{"contains": tuple(order[:size])} for order in orders]


def _ask_both(
    store: Path, flat: FlatFile, query: dict, arguments: argparse.Namespace
) -> list[tuple[float, int]]:
    """The seconds to an Arrow table and the bytes read, for the tree and then for the flat file."""
    clock = time.process_time if arguments.cpu else time.perf_counter

    def timed(ask: Callable[[], pa.Table]) -> tuple[float, pa.Table]:
        start, table = clock(), ask()
        return clock() - start, table

    def from_a_cold_tree() -> tuple[float, pa.Table, int]:
        with ssp.open(store) as opened:
            before = opened.tree.pages_read
            return *timed(lambda: opened.itemsets(**query).to_arrow()), opened.tree.pages_read - before

    seconds, ours, pages = min((from_a_cold_tree() for _ in range(REPEATS)), key=lambda each: each[0])
    scan, theirs = min(
        (timed(lambda: flat.itemsets(**query)) for _ in range(REPEATS)), key=lambda each: each[0]
    )
    if not all(ours[column].equals(theirs[column]) for column in ("items", "count")):
        raise SystemExit(f"The tree and the flat file disagree on {query}.")
    return [(seconds, pages * PAGE_SIZE), (scan, flat.bytes_read(theirs, "contains" in query))]

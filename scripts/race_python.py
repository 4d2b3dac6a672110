"""Races ssp against the Python miners in process, from data in memory to a frame of all frequent itemsets.

    python scripts/race_python.py [CASE...] [--forms baskets,orders,one-hot] [--peers pyfim,rusket,mlxtend]

A case is DATA:COUNT, as in groceries:10. The forms of input are a list of baskets, a pandas frame of order
lines, and a one-hot frame, for which ssp's side is its mlxtend layer. Each contender runs in a fork of its
own, with its imports done, and its time is its best of several runs and of its algorithms. On short cases
the contenders take several turns, as a shared machine's speed changes from second to second.

pyfim and mlxtend make a Python object of each itemset, as ssp does by default. rusket gives Arrow's lists, so
its ratio is to `to_pandas(dtype_backend="pyarrow")`.
"""

import argparse
import multiprocessing
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import pandas

import ssp_engine as ssp
from ssp_engine.compat import mlxtend as our_layer
from workloads import PUBLIC_DATA, add_data_option, dataset

CASES = [
    "groceries:100",
    "groceries:10",
    "mushroom:1200",
    "chess:2000",
    "chess:1800",
    "T10I4D100K:100",
    "retail:30",
    "till:1000",
    "T20I10D1m:2000",
]
OPTIONS: dict[str, dict[str, Any]] = {
    "baskets": {},
    "orders": {"transaction_col": "order", "item_col": "item"},
    "one-hot": {"layout": "onehot"},
}
PEERS = {"pyfim": "fim", "rusket": "rusket", "mlxtend": "mlxtend"}
OUR_SIDE = {"pyfim": "lists", "rusket": "arrow", "mlxtend": "lists"}
MOST_ONE_HOT_CELLS = 10**8  # past this, the one-hot form is left out, and mlxtend gets a sparse frame
REPEAT_FOR_SECONDS = 0.4
MOST_TURNS = 5
ENOUGH_SECONDS = 10  # of turns, for one case and form
# A peer is cut off at this many times ssp's time. mlxtend has longer, to tell whether it is 50 times slower.
CUT_OFF = {"pyfim": 10, "rusket": 10, "mlxtend": 55}
LEAST_CUT_OFF = 2  # seconds

Baskets = list[list[str]]
Job = Callable[[Any, int], Sized]  # from the input and the minimum count to a frame


class Time(NamedTuple):
    seconds: float
    itemsets: int | None  # None if it was cut off, or died


def baskets_of(name: str, data: Path) -> Baskets:
    if name == "groceries":
        lines = (PUBLIC_DATA.parent / "wild" / "groceries.csv").read_text().splitlines()
        return [[item.strip() for item in line.split(",")] for line in lines]
    shared: dict[str, str] = {}
    with dataset(name, data).open() as lines:
        return [[shared.setdefault(item, item) for item in line.split()] for line in lines]


def in_form(baskets: Baskets, form: str) -> Any:
    """None if it would be too large."""
    if form == "baskets":
        return baskets
    orders = numpy.repeat(numpy.arange(len(baskets)), list(map(len, baskets)))
    lines = pandas.DataFrame({"order": orders, "item": list(chain.from_iterable(baskets))})
    if form == "orders":
        return lines
    columns, names = lines["item"].factorize()
    if len(baskets) * len(names) > MOST_ONE_HOT_CELLS:
        return None
    marks = numpy.zeros((len(baskets), len(names)), bool)
    marks[orders, columns] = True
    return pandas.DataFrame(marks, columns=names)


def share(count: int, baskets: int) -> float:
    """Half a basket less, so that no miner's rounding loses the itemsets at the threshold."""
    return (count - 0.5) / baskets


def listed(source: Any) -> Baskets:
    """Order lines as baskets, in less time than pandas' groupby takes."""
    if isinstance(source, list):
        return source
    baskets = defaultdict(list)
    for order, item in zip(source["order"].tolist(), source["item"].tolist(), strict=True):
        baskets[order].append(item)
    return list(baskets.values())


def run_ssp(form: str, source: Any, count: int, backend: Any = None) -> Sized:
    if form == "one-hot" and not backend:
        return our_layer.fpgrowth(source, share(count, len(source)), use_colnames=True)
    with ssp.mine(source, min_count=count, **OPTIONS[form]) as store:
        return store.itemsets("all").to_pandas(dtype_backend=backend)


def run_pyfim(algorithm: str, form: str, source: Any, count: int) -> Sized:
    import fim

    found = getattr(fim, algorithm)(listed(source), supp=-count, report="a")
    return pandas.DataFrame(found, columns=["items", "count"])


def run_rusket(algorithm: str, form: str, source: Any, count: int) -> Sized:
    import rusket

    marks = source if form == "one-hot" else rusket.from_transactions(source)
    return rusket.mine(marks, share(count, len(marks)), method=algorithm)


def run_mlxtend(algorithm: str, form: str, source: Any, count: int) -> Sized:
    from mlxtend import frequent_patterns
    from mlxtend.preprocessing import TransactionEncoder

    if form != "one-hot":
        baskets = listed(source)
        encoder = TransactionEncoder().fit(baskets)
        sparse = len(baskets) * len(encoder.columns_) > MOST_ONE_HOT_CELLS
        make = pandas.DataFrame.sparse.from_spmatrix if sparse else pandas.DataFrame
        source = make(encoder.transform(baskets, sparse=sparse), columns=encoder.columns_)
    return getattr(frequent_patterns, algorithm)(source, share(count, len(source)), use_colnames=True)


def jobs_of(peer: str, form: str) -> list[Job]:
    if peer == "mlxtend":  # its apriori needs gigabytes on most of the cases
        return [partial(run_mlxtend, "fpgrowth", form)]
    if peer == "pyfim" and form == "one-hot":
        return []
    return [
        partial(run_pyfim if peer == "pyfim" else run_rusket, name, form) for name in ("eclat", "fpgrowth")
    ]


def timed(job: Job, source: Any, count: int, cut_off: float) -> Time:
    ours, theirs = multiprocessing.Pipe()

    def runs() -> None:
        warnings.simplefilter("ignore")
        began, done = time.perf_counter(), 0
        while (spent := time.perf_counter() - began) < REPEAT_FOR_SECONDS * (1 if done > 1 else 5):
            frame = job(source, count)
            theirs.send(Time(time.perf_counter() - began - spent, len(frame)))
            done += 1
            del frame
        theirs.send(None)

    def times() -> Iterator[Time]:
        while ours.poll(cut_off) and (each := ours.recv()):
            yield each

    fork = multiprocessing.get_context("fork").Process(target=runs)
    fork.start()
    try:
        return min(times(), default=Time(cut_off, None))
    finally:
        fork.kill()
        fork.join()


def best_of(times: Iterable[Time]) -> Time:
    return min(times, key=lambda each: (each.itemsets is None, each.seconds))


def take_turn(form: str, source: Any, count: int, peers: list[str]) -> dict[str, Time]:
    times = {
        name: timed(partial(run_ssp, form, backend=backend), source, count, 600)
        for name, backend in [("lists", None), ("arrow", "pyarrow")]
    }
    for peer in peers:
        ours, runs = times[OUR_SIDE[peer]], []
        cut_off = max(LEAST_CUT_OFF, CUT_OFF[peer] * ours.seconds)
        for job in jobs_of(peer, form):
            runs.append(theirs := timed(job, source, count, cut_off))
            # pyfim leaves out an item that is in every basket.
            if theirs.itemsets is not None and not 0 <= ours.itemsets - theirs.itemsets <= (peer == "pyfim"):
                raise SystemExit(f"{peer} found {theirs.itemsets:,} itemsets, and ssp {ours.itemsets:,}.")
            times[peer] = best_of(runs)
            cut_off = min(cut_off, 3 * theirs.seconds + 0.2)
    return times


def race(case: str, form: str, source: Any, peers: list[str]) -> None:
    name, count = case.split(":")
    turns, began = [], time.perf_counter()
    while len(turns) < MOST_TURNS and time.perf_counter() - began < ENOUGH_SECONDS:
        turns.append(take_turn(form, source, int(count), peers))
    best = {who: best_of(turn[who] for turn in turns) for who in turns[0]}

    def cell(who: str) -> str:
        if who not in best:
            return ""
        ratio = f" ({best[who].seconds / best[OUR_SIDE[who]].seconds:.1f}x)" if who in peers else ""
        return f"{'over ' * (best[who].itemsets is None)}{1e3 * best[who].seconds:,.1f}{ratio}"

    cells = [f"{name}, {count}", form, f"{best['lists'].itemsets:,}", *map(cell, ["lists", "arrow", *peers])]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=CASES)
    parser.add_argument("--forms", default=",".join(OPTIONS))
    parser.add_argument(
        "--peers", default=",".join(peer for peer, module in PEERS.items() if find_spec(module))
    )
    add_data_option(parser)
    arguments = parser.parse_args()
    arguments.data.mkdir(parents=True, exist_ok=True)
    peers = list(filter(None, arguments.peers.split(",")))
    for peer in peers:
        __import__(PEERS[peer] + ".frequent_patterns" * (peer == "mlxtend"))
    for form in OPTIONS:
        run_ssp(form, in_form([["late", "imports"]], form), 1, "pyarrow")
    # The libraries' threads are idle whenever this process forks.
    warnings.filterwarnings("ignore", ".* is multi-threaded", DeprecationWarning)
    print(f"| data, count | input | itemsets | ssp, ms | Arrow-backed | {' | '.join(peers)} |")
    print("|---|---|--:|--:|--:|" + "--:|" * len(peers))
    for case in arguments.cases:
        baskets = baskets_of(case.split(":")[0], arguments.data)
        for form in arguments.forms.split(","):
            if (source := in_form(baskets, form)) is not None:
                race(case, form, source, peers)


if __name__ == "__main__":
    main()

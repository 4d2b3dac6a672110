"""Times all that a run does only in order to be resumable, apart from writing the coded input.

    python scripts/checkpoint_cost.py [T40I10D10500k:0.2% retail44m:0.01%] [--memory 128MiB]

Two whole runs differ by more than this cost, so the steps themselves are timed. The sum is an upper
bound: checkpoints of the tree overlap the search, and delivered rows would have spilled anyway.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable

import ssp_engine
from ssp_engine.readers.crew import Crew
from ssp_engine.search import engine
from ssp_engine.search.kept_pairs import KeptPairs
from ssp_engine.search.ledger import Ledger
from workloads import add_data_option, dataset, warm, workbench

STEPS = [
    ("reading", Crew, "_checkpoint"),
    ("pairs", KeptPairs, "save_counters"),
    ("pairs", KeptPairs, "finish_tile"),
    ("delivery", engine, "keep_delivery"),
    ("tree", Ledger, "checkpoint"),
]


def timed(step: Callable[..., None], name: str, spent: Counter[str]) -> Callable[..., None]:
    def run(*arguments: object, **keywords: object) -> None:
        started = time.perf_counter()
        step(*arguments, **keywords)
        spent[name] += time.perf_counter() - started

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["T40I10D10500k:0.2%", "retail44m:0.01%"])
    parser.add_argument("--memory", default="128MiB", metavar="SIZE")
    add_data_option(parser)
    arguments = parser.parse_args()
    spent: Counter[str] = Counter()
    for name, owner, attribute in STEPS:
        setattr(owner, attribute, timed(getattr(owner, attribute), name, spent))
    with workbench(arguments.data) as folder:
        for case in arguments.cases:
            name, support = case.split(":")
            warm(path := dataset(name, arguments.data))
            spent.clear()
            started = time.perf_counter()
            store = folder / f"{name}.ssp"  # a temporary one would keep no checkpoints
            ssp_engine.mine(path, store, min_support=support, memory=arguments.memory, overwrite=True).close()
            whole = time.perf_counter() - started
            parts = ", ".join(f"{step} {seconds:.2f} s" for step, seconds in spent.items())
            print(f"{case}: {spent.total() / whole:.1%} of {whole:.1f} s ({parts})", flush=True)


if __name__ == "__main__":
    main()

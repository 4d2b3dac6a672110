"""Times `ssp report` on stores from small to huge, and prints the table of docs/report.md.

A case is a data set of scripts/workloads.py and a minimum count, as in chess:800.
"""

import argparse
import shutil

import ssp_engine
from measure import MIB, SSP, measure
from ssp_engine.quantities import parse_size
from workloads import add_data_option, dataset, workbench

CASES = ["OnlineRetail:100", "BMS-WebView-1:20", "retail:3", "chess:800", "chess:400"]
REPEATS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--memory", default="64MiB", metavar="SIZE")
    add_data_option(parser)
    arguments = parser.parse_args()

    print(f"| data, minimum count | closed itemsets | seconds, best of {REPEATS} | peak, MiB | page, MiB |")
    print("|---|--:|--:|--:|--:|")
    with workbench(arguments.data) as folder:
        store, page = folder / "case.ssp", folder / "report.html"
        for case in arguments.cases:
            name, count = case.split(":")
            with ssp_engine.mine(dataset(name, arguments.data), store, min_count=count) as mined:
                closed = mined.info()["closed_itemsets"]
            runs, pages = [], set()
            for _ in range(REPEATS):
                runs.append(
                    measure([*SSP, "report", store, "-o", page, "--memory", arguments.memory]).checked()
                )
                pages.add(page.read_bytes())
            shutil.rmtree(store)
            seconds, peak = min(run.seconds for run in runs), max(run.peak_bytes for run in runs)
            assert len(pages) == 1, "the pages differ"
            assert peak <= parse_size(arguments.memory), "the budget was passed"
            size = page.stat().st_size
            print(
                f"| {name}, {count} | {closed:,} | {seconds:.1f} | {peak / MIB:.0f} | {size / MIB:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Runs the experiments of Hongjun Lu's talk on SSP and the CFP-tree, saves the measurements, and draws them.

    python scripts/experiments.py [mining] [tree] [--quick] [--out DIR]
    python scripts/experiments.py --draw

`mining` is SSP's strategies and Partition, out of core. `tree` is the CFP-tree's construction, size and
queries, where FPclose takes part if it is on PATH. A part that is not run keeps its saved measurements.
"""

import argparse
from pathlib import Path

from experiment_charts import draw, summary
from experiment_mining import measure_mining
from experiment_plan import QUICK, STANDARD, load, save
from experiment_tree import measure_tree
from workloads import ROOT, add_data_option, workbench

PARTS = {"mining": measure_mining, "tree": measure_tree}


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    parser.add_argument("--quick", action="store_true", help="a few seconds on tiny data, to try the script")
    parser.add_argument("--draw", action="store_true", help="measure nothing, and draw what is saved")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: docs/experiments, or in build if quick"
    )
    parser.add_argument(
        "--cut-off", type=float, default=25, metavar="SECONDS", help="for one run (default: 25)"
    )
    parser.add_argument("--cpu", action="store_true", help="take CPU time, on a machine that is busy")
    add_data_option(parser)
    arguments = parser.parse_args(words)
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {' and '.join(PARTS)}")
    arguments.out = arguments.out or ROOT / ("build" if arguments.quick else "docs") / "experiments"
    return arguments


def main(words: list[str] | None = None) -> None:
    arguments = parse(words)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for part in [] if arguments.draw else arguments.parts:
        points = []
        with workbench(arguments.data) as folder:
            for point in PARTS[part](QUICK if arguments.quick else STANDARD, folder, arguments):
                print(
                    *(f"{cell:.3g}" if isinstance(cell, float) else cell for cell in point),
                    sep="\t",
                    flush=True,
                )
                points.append(point)
        save(points, arguments.out / f"{part}.csv")
    saved = [point for part in PARTS for path in arguments.out.glob(f"{part}.csv") for point in load(path)]
    draw(saved, arguments.out)
    print("", *summary(saved), sep="\n")


if __name__ == "__main__":
    main()

"""Turns the record of a race into the tables and the chart of docs/benchmarks.md.

python scripts/race_table.py race.jsonl docs/race.svg
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from cases import WORKS
from measure import measure

LONG_SECONDS = 2  # ratios count where the best peer takes at least this long
PEER_NAMES = {
    "lcm3_closed": "LCM 3",
    "lcm3_all": "LCM 3",
    "lcm53": "LCM 5.3",
    "fpclose": "FPclose",
    "fpmax": "FPmax*",
}

Race = dict[str, Any]


def ratio(race: Race, ours: str = "ssp") -> float:
    return race["peer"][0] / race[ours][0]


def row_of(race: Race) -> str:
    _, data, count = race["case"]
    seconds = [f"{race[name][0]:.2f}" if name in race else "" for name in ("ssp", "one_thread", "peer")]
    peer = PEER_NAMES.get(race["peer_name"], race["peer_name"])
    cells = [f"{data}, {count}", f"{race['results']:,}", *filter(None, seconds), peer]
    cells += [f"{race['ssp'][1]:,.0f} / {race['peer'][1]:,.0f}", f"{ratio(race):.1f}x"]
    return f"| {' | '.join(cells)} |"


def summary_of(work: str, races: list[Race]) -> str:
    long = [race for race in races if race["peer"][0] >= LONG_SECONDS]
    ratios = list(map(ratio, long))
    behind = max([0, *(race["ssp"][0] - race["peer"][0] for race in races if race not in long)])
    spread = f"{geometric_mean(ratios):.1f}x | {min(ratios):.1f}x to {max(ratios):.1f}x" if long else " | "
    lines = [f"| {work} | {len(long)} | {spread} | {len(races) - len(long)} | {behind:.2f} s |"]
    if alone := [ratio(race, "one_thread") for race in long if "one_thread" in race]:
        spread = f"{geometric_mean(alone):.1f}x | {min(alone):.1f}x to {max(alone):.1f}x"
        lines.append(f"| {work}, on one thread | {len(alone)} | {spread} | | |")
    return "\n".join(lines)


def draw(by_work: dict[str, list[Race]], target: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "race"})
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for (work, races), marker in zip(by_work.items(), "o^sD", strict=False):
        axes.scatter(
            [race["peer"][0] for race in races], list(map(ratio, races)), 22, label=work, marker=marker
        )
    axes.axhline(1, color="black", linewidth=0.8)
    axes.axvline(LONG_SECONDS, color="grey", linewidth=0.8, linestyle=":")
    axes.set(
        xscale="log",
        yscale="log",
        xlabel="the best peer's time, seconds",
        ylabel="times as fast as that peer",
    )
    axes.set_yticks([0.1, 0.2, 0.5, 1, 2, 5, 10, 20])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(target, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("record", type=Path)
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()
    latest = {
        tuple(race["case"]): race for race in map(json.loads, arguments.record.read_text().splitlines())
    }
    by_work = {work: [race for case, race in latest.items() if case[0] == work] for work in WORKS}
    for work, races in by_work.items():
        print(summary_of(work, races))
    numpy_import = min(measure([sys.executable, "-c", "import numpy"]).seconds for _ in range(5))
    print(f"\nImporting numpy takes {numpy_import:.3f} s.")
    for work, races in by_work.items():
        print(f"\n{work}", *map(row_of, races), sep="\n")
    draw(by_work, arguments.chart)


if __name__ == "__main__":
    main()

"""Draws the saved measurements of scripts/experiments.py, and sums them up in a table."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from experiment_plan import CUT_OFF, DONE, TOO_LARGE, Point

MIB = 1 << 20
SUPPORT = "minimum support, %"
MARKERS = "osD^v"
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00"]  # told apart by the colour-blind too
# Text stays text and ids stay put, so that the files are small and change only with the figures.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "ssp", "font.size": 9, "axes.titlesize": 9}


class Chart(NamedTuple):
    x_label: str | None  # None where each panel's name says it
    seconds: str | None  # the label of each row of panels that it has
    bytes: str | None


CHARTS = {
    "support": Chart(SUPPORT, "seconds", "MiB spilled"),
    "shape": Chart(None, "seconds", "MiB spilled"),
    "memory": Chart("memory budget, MiB", "seconds", "MiB spilled"),
    "query-support": Chart("% of the store returned", "seconds", "MiB read"),
    "query-items": Chart("items asked for", "seconds", "MiB read"),
    "construction": Chart(SUPPORT, "seconds", None),
    "size": Chart(SUPPORT, None, "MiB"),
}


def grouped(points: Iterable[Point], key: Callable[[Point], Any]) -> dict[Any, list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return groups


def draw(points: list[Point], folder: Path) -> None:
    with mpl.rc_context(STYLE):
        for name, own in grouped(points, lambda point: point.chart).items():
            _figure(CHARTS[name], own).savefig(
                folder / f"{name}.svg", metadata={"Date": None, "Creator": None}
            )


def _figure(chart: Chart, points: list[Point]) -> Figure:
    panels = grouped(points, lambda point: point.panel)
    measures = [measure for measure in ("seconds", "bytes") if getattr(chart, measure)]
    rows, columns = (1, len(measures)) if len(panels) == 1 else (len(measures), len(panels))
    figure = Figure(figsize=(max(7.5, 2.5 * columns), 0.7 + 2.2 * rows), layout="constrained")
    cells = iter(figure.subplots(rows, columns, squeeze=False).flat)
    for measure in measures:
        for place, (panel, own) in enumerate(panels.items()):
            axes = next(cells)
            _panel(axes, own, measure, has_zeros="spilled" in getattr(chart, measure))
            axes.set(xlabel=chart.x_label or panel, ylabel="" if place else getattr(chart, measure))
            axes.set_title(panel if chart.x_label else "")
            axes.xaxis.set_inverted(chart.x_label == SUPPORT)  # so that the work grows to the right
    lines = {
        label: line
        for axes in figure.axes
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        lines.values(), lines, loc="outside lower center", ncols=3 if columns < 4 else 6, frameon=False
    )
    return figure


def _panel(axes: Axes, points: list[Point], measure: str, has_zeros: bool) -> None:
    unit = MIB if measure == "bytes" else 1
    for index, (series, own) in enumerate(grouped(points, lambda point: point.series).items()):
        done = [point for point in own if point.outcome == DONE]
        values = [getattr(point, measure) / unit for point in done]
        style = {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 4, "clip_on": False}
        axes.plot([point.x for point in done], values, label=series, **style)
        for point in own if measure == "seconds" else []:
            if point.outcome != DONE:
                _mark_failure(axes, point, COLOURS[index])
    axes.set_xscale("log")
    axes.set_xticks(ticks := sorted({point.x for point in points}), [f"{x:g}" for x in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    if has_zeros:
        axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    else:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)


def _mark_failure(axes: Axes, point: Point, colour: str) -> None:
    """At the top of the panel, since the run has no time."""
    marker = {CUT_OFF: r"$\uparrow$", TOO_LARGE: "x"}[point.outcome]
    where = axes.get_xaxis_transform()
    axes.plot(
        point.x, 1, marker=marker, color=colour, ls="", transform=where, clip_on=False, label=point.outcome
    )


def summary(points: list[Point]) -> Iterator[str]:
    """Each series against its chart's first two, in Markdown. Times are geometric means, with their range."""
    yield "| chart | series | runs finished | time over the first's | over the second's | MiB in all |"
    yield "|---|---|--:|--:|--:|--:|"
    for chart, own in grouped(points, lambda point: point.chart).items():
        all_series = grouped(own, lambda point: point.series)
        for series, runs in all_series.items():
            done = [run for run in runs if run.outcome == DONE]
            ratios = [_ratios(runs, other) for other in [*all_series.values(), []][:2]]
            sizes = [run.bytes for run in done if run.bytes is not None]
            total = f"{sum(sizes) / MIB:,.0f}" if sizes else ""
            yield f"| {chart} | {series} | {len(done)} of {len(runs)} | {' | '.join(ratios)} | {total} |"


def _ratios(runs: list[Point], others: list[Point]) -> str:
    ratios = [
        run.seconds / other.seconds
        for run, other in zip(runs, others, strict=False)
        if run is not other and run.seconds and run.outcome == other.outcome == DONE
    ]
    return (
        f"{statistics.geometric_mean(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})" if ratios else ""
    )

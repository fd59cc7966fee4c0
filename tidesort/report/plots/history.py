"""Each point over a series of runs.

Times are drawn as ratios to each point's first runs. On an axis of seconds, which must fit
backends that are 20 times apart, a slowdown of 10% is a flat line.
"""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tidesort.analysis.frame import CASE, POINT, SOURCE, split_by
from tidesort.analysis.verdicts.levels import SHORTEST_LEVEL
from tidesort.analysis.verdicts.trend import Trend
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import Lines, fullest, legend, panels
from tidesort.report.plots.style import (
    BACKEND_COLOURS,
    FAULT,
    GREY,
    INK,
    ORIGIN_DASHES,
    house_style,
)
from tidesort.schema.wording import plural, times

MOST_TICKS = 6  # Across the whole figure.
MOST_MARKERS = 20
MOST_LINES = 200
MOST_BOLD_LINES = 24
LEAST_SPAN = (0.9, 1.1)  # Of the y axis, so that noise does not look like a change.
_SPANS = ("total_s", "fastest_s", "slowest_s")


@house_style()
def time_by_run(points: pd.DataFrame, dates: Mapping[str, str]) -> Chart:
    """A panel for each size, and a line for each backend. `dates` labels each run, in order."""
    cases, note = fullest(_relative(points, list(dates)), [*CASE, "ranks"])
    lines = Lines(points)
    figure, axes = panels(len(cases), height=2.2, across=2, sharey=True)
    for panel, (first, case) in zip(axes, cases, strict=True):
        lines.draw(panel, case, "x", "total_s", spread=len(dates) <= MOST_MARKERS)
        if len(dates) > MOST_MARKERS:
            for line in panel.lines:
                line.set(markersize=2)
        panel.set_title(f"{plural(first.ranks, 'rank')}, {labels.case(first)}")
    for panel in axes:  # Only now, since setting one panel's limits fixes those of all.
        _finish(panel, dates, MOST_TICKS // min(2, len(cases)))
    legend(figure)
    caption = "Each point's time from run to run, as a multiple of its time at the start."
    if len(dates) <= MOST_MARKERS:
        caption += " A vertical line joins a run's fastest and slowest launch."
    return Chart("history", caption + note, figure)


@house_style()
def changes_by_run(points: pd.DataFrame, trend: Trend, dates: Mapping[str, str]) -> Chart:
    """All points in one panel, with the changes that were found."""
    runs = list(dates)
    every = list(split_by(_relative(points, runs), POINT))
    shown = every[:: 1 + len(every) // MOST_LINES]
    figure, (panel,) = panels(1, height=2.6)
    width, alpha = (1.3, 0.9) if len(shown) <= MOST_BOLD_LINES else (0.9, 0.6)
    for row, line in shown:
        form, colour = ORIGIN_DASHES[row.origin], BACKEND_COLOURS[row.backend]
        panel.plot(line["x"], line["total_s"], form, c=colour, lw=width, alpha=alpha)
    keys = [
        Line2D(
            [], [], c=BACKEND_COLOURS[row.backend], ls=ORIGIN_DASHES[row.origin],
            label=f"{row.backend} ({labels.source(row)})",
        )
        for row, _ in split_by(points, [*SOURCE, "backend"])
    ]  # fmt: skip
    _finish(panel, dates, MOST_TICKS)
    for change in trend.changes:
        colour = FAULT if change.stands else INK
        place = runs.index(change.run) - 0.5
        if change.gradual:
            end = runs.index(change.latest)
            panel.axvspan(place, end, color=colour, alpha=0.12, lw=0, label="drifted slower")
            place = (place + end) / 2
        else:
            kind = "still slower since then" if change.stands else "another change"
            panel.axvline(place, color=colour, linestyle="--", label=kind)
        where = panel.get_xaxis_transform()
        panel.text(place, 1.01, times(change.ratio), color=colour, ha="center", transform=where)
    legend(figure, handles=[*keys, *panel.get_legend_handles_labels()[0]])
    caption = (
        "A line is one point's time, as a multiple of its time at the start. Higher is slower."
    )
    if len(shown) < len(every):
        caption += f" The figure shows {len(shown)} of {len(every):,} points."
    return Chart("changes", caption, figure)


def _relative(points: pd.DataFrame, runs: list[str]) -> pd.DataFrame:
    """A long series starts from the median of a few runs, so that one stray does not shift it."""
    placed = points.assign(x=points["run"].map(runs.index))
    start = SHORTEST_LEVEL if len(runs) >= 2 * SHORTEST_LEVEL else 1
    by_point = placed.sort_values("x").groupby(POINT)["total_s"]
    first = by_point.transform(lambda own: own.head(start).median())
    return placed.assign(**{name: placed[name] / first.where(first > 0) for name in _SPANS})


def _finish(panel: Axes, dates: Mapping[str, str], most_ticks: int) -> None:
    """Runs are evenly spaced, so that several in one day do not hide each other."""
    names = list(dates.values())
    ticks = range(len(names) - 1, -1, -len(names) // most_ticks)
    panel.set_xticks(ticks, [names[tick] for tick in ticks])
    panel.axhline(1, color=GREY, linewidth=0.8, zorder=1)
    low, high = panel.get_ylim()
    panel.set_ylim(min(low, LEAST_SPAN[0]), max(high, LEAST_SPAN[1]))
    panel.set(xlim=(-0.4, len(names) - 0.6), xlabel="Run", ylabel="Relative time")
    panel.yaxis.set_major_formatter("{x:g}\N{MULTIPLICATION SIGN}")

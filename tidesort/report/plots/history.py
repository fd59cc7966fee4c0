"""Each point over a series of runs."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from tidesort.analysis.frame import CASE, POINT, SOURCE, rows
from tidesort.analysis.verdicts.levels import SHORTEST_LEVEL
from tidesort.analysis.verdicts.trend import Trend
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import Lines, fullest, legend, log_y, panels
from tidesort.report.plots.style import GREY, INK, TIME_COLOURS, house_style
from tidesort.schema.wording import plural, times

MOST_TICKS = 6
MOST_MARKERS = 20
LONGEST_NAME = 16
MOST_LINES = 200


@house_style()
def time_by_run(points: pd.DataFrame, runs: Sequence[str]) -> Chart:
    """A panel for each size, and a line for each backend across `runs`, in their order."""
    cases, note = fullest(points, [*CASE, "ranks"])
    lines = Lines(points)
    figure, axes = panels(len(cases))
    for panel, (first, case) in zip(axes, cases, strict=True):
        lines.draw(panel, case.assign(x=case["run"].map(runs.index)), "x", "total_s", spread=True)
        if len(runs) > MOST_MARKERS:
            for line in panel.lines:
                line.set(markersize=1.5, linewidth=0.8)
        _name_runs(panel, runs)
        log_y(panel, "Time (s)")
        panel.set_title(f"{plural(first.ranks, 'rank')}\n{labels.case(first)}")
    legend(figure)
    caption = f"Each point from run to run. A stroke spans a run's launches.{note}"
    return Chart("history", caption, figure)


@house_style()
def changes_by_run(points: pd.DataFrame, trend: Trend) -> Chart:
    """All points in one panel, each over its own first level, with the changes that were found."""
    runs = trend.runs
    placed = points.assign(x=points["run"].map(runs.index)).sort_values("x")
    first = placed.groupby(POINT)["total_s"].transform(lambda t: t.head(SHORTEST_LEVEL).median())
    ratios = placed.assign(ratio=placed["total_s"] / first).pivot_table("ratio", "x", POINT)
    figure, (panel,) = panels(1, height=2.6)
    shown = ratios.iloc[:, :: 1 + ratios.shape[1] // MOST_LINES]
    sources = "; ".join(
        sorted({labels.source(row) for row in rows(points.drop_duplicates(SOURCE))})
    )
    for line in panel.plot(shown.index, shown.to_numpy(), color=GREY, alpha=0.3, linewidth=0.6)[:1]:
        line.set_label(f"one point ({sources})")
    for change in trend.changes:
        colour = TIME_COLOURS["exchange_s"] if change.stands else INK
        place = runs.index(change.run) - 0.5
        kind = "a slowdown that stands" if change.stands else "another change"
        if change.gradual:
            end = runs.index(change.latest)
            panel.axvspan(place, end, color=colour, alpha=0.12, lw=0, label="a drift that stands")
            place = (place + end) / 2
        else:
            panel.axvline(place, color=colour, linestyle="--", label=kind)
        where = panel.get_xaxis_transform()
        panel.text(place, 1.01, times(change.ratio), color=colour, ha="center", transform=where)
    _name_runs(panel, runs)
    panel.yaxis.set_major_formatter("{x:.3g}\N{MULTIPLICATION SIGN}")
    panel.set_ylabel("Time over that of the first runs")
    legend(figure)
    caption = "Each sort's time over that of its first runs, and the changes that were found."
    if len(shown.columns) < len(ratios.columns):
        caption += f" Drawn are {len(shown.columns)} of {len(ratios.columns):,} points."
    return Chart("changes", caption, figure)


def _name_runs(panel: Axes, runs: Sequence[str]) -> None:
    ticks = range(len(runs) - 1, -1, -len(runs) // MOST_TICKS)
    names = [run if len(run) <= LONGEST_NAME else f"…{run[1 - LONGEST_NAME :]}" for run in runs]
    panel.set_xticks(ticks, [names[tick] for tick in ticks], rotation=30, ha="right")
    panel.set_xlim(-0.4, len(runs) - 0.6)

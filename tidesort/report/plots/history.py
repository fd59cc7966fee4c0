"""Each point over a series of runs."""

from collections.abc import Sequence

import pandas as pd

from tidesort.analysis.frame import CASE
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import Lines, fullest, legend, log_y, panels
from tidesort.report.plots.style import house_style
from tidesort.schema.wording import plural

MOST_TICKS = 6
LONGEST_NAME = 16


@house_style()
def time_by_run(points: pd.DataFrame, runs: Sequence[str]) -> Chart:
    """A panel for each size, and a line for each backend across `runs`, in their order."""
    cases, note = fullest(points, [*CASE, "ranks"])
    lines = Lines(points)
    ticks = range(len(runs) - 1, -1, -len(runs) // MOST_TICKS)
    names = [run if len(run) <= LONGEST_NAME else f"…{run[1 - LONGEST_NAME :]}" for run in runs]
    figure, axes = panels(len(cases))
    for panel, (first, case) in zip(axes, cases, strict=True):
        lines.draw(panel, case.assign(x=case["run"].map(runs.index)), "x", "total_s", spread=True)
        panel.set_xticks(ticks, [names[tick] for tick in ticks], rotation=30, ha="right")
        panel.set_xlim(-0.4, len(runs) - 0.6)
        log_y(panel, "Time (s)")
        size = f"{plural(first.ranks, 'rank')}, {labels.load(first)}"
        panel.set_title(f"{size}\n{labels.workload(first)}")
    legend(figure)
    caption = f"Each point from run to run. A stroke spans a run's launches.{note}"
    return Chart("history", caption, figure)

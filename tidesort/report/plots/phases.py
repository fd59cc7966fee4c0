"""Time by phase."""

import pandas as pd

from tidesort.analysis.frame import CASE, PHASE_COLUMNS, rows
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import fullest, legend, panels, spans_widely
from tidesort.report.plots.style import TIME_COLOURS, house_style
from tidesort.schema.wording import time_unit

MOST_BARS = 32
# Past this ratio between a panel's times, a short bar's phases could not be told apart.
WIDE_RANGE = 5


@house_style()
def time_by_phase(points: pd.DataFrame) -> Chart:
    """The points of one source as bars, split into phases, with the total beside each."""
    cases, note = fullest(points, CASE)
    longest = max(len(case) for _, case in cases)
    if longest > MOST_BARS:
        note += f" A panel shows the {MOST_BARS} points with the most ranks."
    figure, axes = panels(len(cases), height=0.9 + 0.18 * min(longest, MOST_BARS))
    for panel, (first, case) in zip(axes, cases, strict=True):
        shown = case.tail(MOST_BARS)
        scale, unit = time_unit(shown["total_s"].max())
        places = range(len(shown))
        times = shown[PHASE_COLUMNS].fillna(0) * scale
        quantity = f"Time ({unit})"
        if spans_widely(shown["total_s"], WIDE_RANGE):
            times = 100 * times.div(times.sum(axis=1), axis=0).fillna(0)
            quantity = "Share of the time (%)"
            panel.set_xticks([0, 50, 100])
        starts = times.cumsum(axis=1) - times
        for column in PHASE_COLUMNS:
            name = column.removesuffix("_s").replace("_", " ")
            colour = TIME_COLOURS[column]
            panel.barh(places, times[column], left=starts[column], color=colour, label=name)
        ends = times.sum(axis=1)
        for place, end, row in zip(places, ends, rows(shown), strict=True):
            panel.text(end, place, f" {labels.time(row)}", va="center", fontsize=6.5)
        panel.set_yticks(places, [f"{row.sorter} @ {row.ranks:,}" for row in rows(shown)])
        panel.set_ylim(min(longest, MOST_BARS) - 0.4, -0.6)
        panel.set_xlim(0, 1.5 * ends.max() or 1)
        panel.grid(visible=False, axis="y")
        panel.set(title=labels.case(first), xlabel=quantity)
    figure.supylabel("Backend @ ranks")
    legend(figure, labels.source(first))
    caption = f"Time by phase ({labels.source(first)}), with the total beside each bar.{note}"
    return Chart(f"phases-{labels.source_slug(first)}", caption, figure)

"""Weak scaling: time against ranks, with the items per rank held fixed."""

import pandas as pd

from tidesort.analysis.frame import CASE
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import Lines, fullest, legend, log_x, log_y, panels, plain
from tidesort.report.plots.style import house_style


@house_style()
def weak_scaling(
    points: pd.DataFrame, name: str = "weak-scaling", subject: str = "Weak scaling"
) -> Chart:
    """A panel for each case, and a line for each backend of each source."""
    cases, note = fullest(points, CASE)
    lines = Lines(points)
    figure, axes = panels(len(cases))
    for panel, (first, case) in zip(axes, cases, strict=True):
        lines.draw(panel, case, "ranks", "total_s", spread=True)
        log_x(panel, case["ranks"], plain)
        log_y(panel, "Time (s)")
        panel.set(title=labels.case(first), xlabel="Ranks")
    legend(figure)
    caption = f"{subject}: time against ranks, at a fixed load on each rank. Flat is ideal."
    if (points["slowest_s"] > points["fastest_s"]).any():
        caption += " A vertical line joins a point's fastest and slowest launch."
    return Chart(name, caption + note, figure)

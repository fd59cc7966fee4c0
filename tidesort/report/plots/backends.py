"""Time by backend."""

from typing import Any

import pandas as pd

from tidesort.analysis.frame import CASE, SORTER, split_by
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import fullest, legend, log_y, panels, spans_widely
from tidesort.report.plots.style import BACKEND_COLOURS, house_style
from tidesort.schema.wording import significant, time_unit

MOST_RANK_COUNTS = 7
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "oo")


@house_style()
def time_by_backend(points: pd.DataFrame) -> Chart:
    """The points of one source as bars, the backends side by side at each rank count."""
    cases, note = fullest(points, CASE)
    widest = max(case["ranks"].nunique() for _, case in cases)
    if widest > MOST_RANK_COUNTS:
        note += f" A panel shows its {MOST_RANK_COUNTS} largest rank counts."
    hatches = {
        sorter: _HATCHES[index % len(_HATCHES)]
        for _, backend in split_by(points, ["backend"])
        for index, sorter in enumerate(backend["sorter"].unique())
    }
    figure, axes = panels(len(cases), across=3 if widest <= 3 else 2 if widest == 4 else 1)
    for panel, (first, case) in zip(axes, cases, strict=True):
        ranks = sorted(case["ranks"].unique())[-MOST_RANK_COUNTS:]
        shown = case[case["ranks"].isin(ranks)]
        scale, unit = time_unit(shown["total_s"].max())
        sorters = list(split_by(shown, SORTER))
        width = 0.84 / len(sorters)
        for index, (row, own) in enumerate(sorters):
            times = own["total_s"] * scale
            places = own["ranks"].map(ranks.index) - 0.42 + (index + 0.5) * width
            look: dict[str, Any] = {
                "color": BACKEND_COLOURS[row.backend],
                "hatch": hatches[row.sorter],
            }
            bars = panel.bar(places, times, width, edgecolor="white", label=row.sorter, **look)
            panel.bar_label(bars, list(map(significant, times)), rotation=90, padding=2, size=6.5)
        panel.set_xticks(range(len(ranks)), [f"{number:,}" for number in ranks])
        panel.margins(y=0.25)
        if spans_widely(shown["total_s"]):
            log_y(panel, "")
        panel.grid(visible=False, axis="x")
        panel.set(title=labels.case(first), xlabel="Ranks", ylabel=f"Time ({unit})")
    legend(figure, labels.source(first))
    caption = f"Time by backend ({labels.source(first)}). Shorter is better.{note}"
    return Chart(f"backends-{labels.source_slug(first)}", caption, figure)

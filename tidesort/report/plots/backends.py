"""Time by backend."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from tidesort.analysis.frame import CASE, SORTER, rows, split_by
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import fullest, legend, panels, spans_widely
from tidesort.report.plots.style import BACKEND_COLOURS, house_style
from tidesort.schema.wording import time_unit

MOST_RANK_COUNTS = 7
# Past this ratio between a panel's rank counts' times, each count gets a scale of its own. A
# logarithmic axis would fit them too, but on it 500 times as long looks like twice as long.
WIDE_RANGE = 10
VANISHING = 0.02  # Of the tallest bar.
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
    across = 3 if widest <= 3 else 2 if widest == 4 else 1
    figure, axes = panels(len(cases), height=2.6, across=across)
    for panel, (first, case) in zip(axes, cases, strict=True):
        ranks = sorted(case["ranks"].unique())[-MOST_RANK_COUNTS:]
        shown = case[case["ranks"].isin(ranks)]
        scale, unit = time_unit(shown["total_s"].max())
        slowest = shown.groupby("ranks")["total_s"].transform("max")
        wide = spans_widely(slowest, WIDE_RANGE)
        heights = shown["total_s"] * (100 / slowest if wide else scale)
        shown = shown.assign(height=heights.fillna(0))
        bases = {row.ranks: row for row in rows(shown.sort_values("total_s"))}
        sorters = list(split_by(shown, SORTER))
        width = 0.84 / len(sorters)
        for index, (row, own) in enumerate(sorters):
            places = own["ranks"].map(ranks.index) - 0.42 + (index + 0.5) * width
            look: dict[str, Any] = {
                "color": BACKEND_COLOURS[row.backend],
                "hatch": hatches[row.sorter],
            }
            bars = panel.bar(
                places, own["height"], width, edgecolor="white", label=row.sorter, **look
            )
            _mark(panel, places[own["height"] < VANISHING * heights.max()], look["color"])
            texts = [_label(each, bases[each.ranks]) for each in rows(own)]
            panel.bar_label(bars, texts, rotation=90, padding=2, size=6.5)
        panel.set_xticks(range(len(ranks)), [f"{number:,}" for number in ranks])
        panel.margins(y=0.45)
        panel.set_ylim(bottom=0)
        if wide:
            panel.set_yticks([0, 50, 100])
        panel.grid(visible=False, axis="x")
        quantity = "Time (% of the slowest)" if wide else f"Time ({unit})"
        panel.set(title=labels.case(first), xlabel="Ranks", ylabel=quantity)
    legend(figure, labels.source(first))
    caption = (
        f"Time by backend ({labels.source(first)}). Shorter is better. A ratio compares a "
        f"backend with the slowest one on as many ranks.{note}"
    )
    return Chart(f"backends-{labels.source_slug(first)}", caption, figure)


def _mark(panel: Axes, places: pd.Series, colour: str) -> None:
    """A dot on the axis shows the colour of a bar that is too short to see."""
    panel.scatter(places, 0 * places, 9, colour, clip_on=False, in_layout=False, zorder=3)


def _label(row: Any, slowest: Any) -> str:
    """Only a short bar has room for a ratio."""
    much_faster = 0 < 3 * row.total_s <= slowest.total_s
    ratio = f", {labels.speedup(row, slowest)} as fast" if much_faster else ""
    return labels.time(row) + ratio

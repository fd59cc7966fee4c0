"""What a simulation shows against ranks: messages, extra memory and time."""

from typing import Any

import pandas as pd
from matplotlib.lines import Line2D

from tidesort.analysis.frame import SORTER, WORKLOAD, split_by
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import fullest, legend, log_x, log_y, panels, plain
from tidesort.report.plots.style import BACKEND_COLOURS, INK, house_style
from tidesort.schema.wording import count

_MEASURES = (
    ("messages", 1, "Messages sent by the busiest rank"),
    ("extra_bytes", 2**10, "Extra memory on a rank (KiB)"),
    ("total_s", 1, "Time (s)"),
)
_LOAD_MARKERS = "os^DvP<>Xh"
_PATTERNS = [(5, 1, 1, 1), (2, 2), (8, 2), (4, 1, 1, 1, 1, 1)]
# A backend's first setting is dashed, like every simulated line; the others vary the dash.
_DASHES: list[Any] = ["--", *((0, dash) for dash in _PATTERNS)]


@house_style()
def simulated_scaling(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Chart:
    """The points of one simulated machine. A line joins one backend at one load."""
    [(first, points)], note = fullest(points, WORKLOAD, 1)
    least = blue_waters["items_per_rank"].min()
    loads = sorted(points["items_per_rank"].unique(), reverse=True)
    marks: dict[int, dict[str, Any]] = {
        load: {"marker": _LOAD_MARKERS[index % len(_LOAD_MARKERS)]}
        | ({"markerfacecolor": "white"} if load < least else {})
        for index, load in enumerate(loads)
    }
    figure, axes = panels(len(_MEASURES), height=2.7)
    keys = []
    for _, backend in split_by(points, ["backend"]):
        for index, (row, own) in enumerate(split_by(backend, SORTER)):
            style = {"color": BACKEND_COLOURS[row.backend], "ls": _DASHES[index % len(_DASHES)]}
            keys.append(Line2D([], [], label=f"{row.sorter} ({labels.source(row)})", **style))
            for start, line in split_by(own, ["items_per_rank"]):
                for panel, (column, unit, _) in zip(axes, _MEASURES, strict=True):
                    values = line[column].where(line[column] > 0) / unit
                    panel.plot(line["ranks"], values, **style, **marks[start.items_per_rank])
    real = blue_waters[blue_waters["machine"] == first.machine]
    real = real[real["items_per_rank"] == least]
    for row, line in split_by(real, SORTER):
        label = f"{row.sorter}, {count(least)} ({labels.source(row)})"
        keys += axes[-1].plot(line["ranks"], line["total_s"], color=INK, marker=".", label=label)
    for load, mark in marks.items():
        paper = f" (paper: {count(least)})" if load < least else ""
        label = f"{count(load)} items per rank{paper}"
        keys.append(Line2D([], [], color=INK, linestyle="none", label=label, **mark))
    for panel, (column, _, label) in zip(axes, _MEASURES, strict=True):
        ranks = [*points["ranks"], *(real["ranks"] if column == "total_s" else [])]
        log_x(panel, ranks, plain, most=3)
        log_y(panel, label)
        panel.set_xlabel("Ranks")
    legend(figure, labels.workload(first), keys)
    caption = f"Messages, extra memory and time against ranks ({labels.source(first)})."
    if loads[-1] < least:
        caption += (
            f" Hollow points ran with fewer items per rank than the paper's {count(least)}, so "
            "their times and memory cannot be set against the paper's."
        )
    return Chart(f"scale-{labels.source_slug(first)}", caption + note, figure)

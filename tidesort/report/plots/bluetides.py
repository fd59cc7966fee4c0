"""The paper's Figure 3, and the same comparison on our own runs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tidesort.analysis.frame import WORKLOAD
from tidesort.analysis.published import OTHER_IO_S, projected_merge_s
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import Lines, fullest, legend, log_x, log_y, panels
from tidesort.report.plots.style import BACKEND_COLOURS, BACKEND_MARKERS, GREY, house_style
from tidesort.schema.wording import count, plural

_SORTERS = {"merge": ("Merge sort", "merge"), "mp-sort": ("MP-sort", "paper")}


@house_style()
def figure3(table: pd.DataFrame) -> Chart:
    """FOF I/O time as lines, the sorting time as points, and the merge sort's projection."""
    figure, (panel,) = panels(1, height=2.9)
    _published(panel, table)
    legend(figure, "BlueTides on Blue Waters (published)")
    caption = (
        "BlueTides before and after it changed to MP-sort (published). Lines are the whole FOF "
        f"I/O timer. Points are the same less {OTHER_IO_S:,} s, the paper's upper bound on the "
        "sorting. The dashed line is the paper's projection of the merge sort, not a measurement."
    )
    return Chart("figure3", caption, figure)


def halo_points(points: pd.DataFrame) -> pd.DataFrame:
    """The points that sort what BlueTides did: halo numbers as 128-bit keys."""
    return points[(points["input"] == "halos") & (points["key_bytes"] == 16)]


@house_style()
def bluetides_rerun(points: pd.DataFrame) -> Chart:
    """Time against the items in all, for `halo_points`. A panel fixes the ranks or the load,
    whichever takes fewer values."""
    by_ranks = points["ranks"].nunique() <= points["items_per_rank"].nunique()
    fixed = "ranks" if by_ranks else "items_per_rank"
    points = points.assign(items=points["ranks"] * points["items_per_rank"])
    cases, note = fullest(points.sort_values(fixed, kind="stable"), [*WORKLOAD, fixed], 6)
    lines = Lines(points)
    figure, axes = panels(len(cases), sharey=True)
    for panel, (first, case) in zip(axes, cases, strict=True):
        lines.draw(panel, case, "items", "total_s")
        log_x(panel, case["items"], count)
        span = f"{labels.load(first)}, {case['ranks'].min():,} to {case['ranks'].max():,} ranks"
        size = plural(first.ranks, "rank") if by_ranks else span
        panel.set(title=f"{size}\n{labels.workload(first)}", xlabel="Items sorted")
    for panel in axes:
        log_y(panel, "Time (s)")
    legend(figure)
    caption = f"The BlueTides comparison, run again on halo numbers as wide keys.{note}"
    return Chart("bluetides", caption, figure)


def _published(panel: Axes, table: pd.DataFrame) -> None:
    for sorter, (name, backend) in _SORTERS.items():
        own = table[table["sorter"] == sorter]
        colour, marker = BACKEND_COLOURS[backend], BACKEND_MARKERS[backend]
        billions = own["particles"] / 1e9
        panel.plot(billions, own["fof_io_s"], color=colour, linewidth=1.8, label=f"{name}: FOF I/O")
        panel.plot(billions, own["sorting_s"], marker, color=colour, label=f"{name}: sorting")
    span = np.geomspace(table["particles"].min(), table["particles"].max())
    panel.plot(span / 1e9, projected_merge_s(span), "--", color=GREY, label="Merge sort: projected")
    decades = np.arange(np.floor(np.log10(span[0])), np.log10(span[-1]) + 0.5, 0.5) - 9
    log_x(panel, [float(f"{10**power:.1g}") for power in decades], "{:g}".format, most=8)
    panel.set_xlabel("Particles sorted (billions)")
    log_y(panel, "Wall time (s)")

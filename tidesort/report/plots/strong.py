"""Strong scaling: time and parallel efficiency against ranks, for a fixed total of items."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from tidesort.analysis.frame import WORKLOAD
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import Lines, fullest, legend, log_x, log_y, panels, plain
from tidesort.report.plots.style import GREY, house_style
from tidesort.schema.wording import count

MOST_TOTALS = 3


@house_style()
def strong_scaling(series: pd.DataFrame) -> Chart:
    """Two panels for each total of `strong_series`."""
    cases, note = fullest(series, [*WORKLOAD, "total_items"], MOST_TOTALS)
    lines = Lines(series)
    figure, axes = panels(2 * len(cases), across=2)
    for time, efficiency, (first, case) in zip(axes[::2], axes[1::2], cases, strict=True):
        lines.draw(time, case, "ranks", "total_s")
        lines.draw(efficiency, case, "ranks", "efficiency")
        efficiency.axhline(1, color=GREY, linewidth=0.8, zorder=1, label="ideal")
        efficiency.set_ylim(0, 1.1 * max(1, case["efficiency"].max()))
        efficiency.set_ylabel("Parallel efficiency")
        efficiency.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        log_y(time, "Time (s)")
        for panel in (time, efficiency):
            log_x(panel, case["ranks"], plain, most=6)
            title = f"{count(first.total_items)} items in all\n{labels.workload(first)}"
            panel.set(title=title, xlabel="Ranks")
    legend(figure)
    caption = (
        "Strong scaling: a fixed total of items over more ranks. Parallel efficiency is a "
        f"backend's speedup over its own fewest ranks, divided by the growth in ranks.{note}"
    )
    return Chart("strong-scaling", caption, figure)

"""Every rank's phases over time, with waiting apart from working."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from tidesort.analysis.suspects import Suspect
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import WIDTH, legend
from tidesort.report.plots.style import INK, TIME_COLOURS, house_style
from tidesort.schema.records import PHASES, Phase
from tidesort.schema.traces import Timeline
from tidesort.schema.wording import time_unit

_MOST_ROWS = 128
_COLUMNS = 900
_MOST_NAMED = 5


def _colour(phase: Phase, working: bool) -> tuple[float, float, float]:
    red, green, blue = (
        1 - (1 - part) * (1 if working else 0.3) for part in to_rgb(TIME_COLOURS[f"{phase}_s"])
    )
    return red, green, blue


@house_style()
def timeline_chart(
    trace: Sequence[Timeline], found: Sequence[Suspect], name: str, about: str
) -> Chart:
    """On many ranks, a row shows the busiest rank of its band, so no slow one is averaged away."""
    band = -(-len(trace) // _MOST_ROWS)
    bands = [trace[first : first + band] for first in range(0, len(trace), band)]
    shown = [max(members, key=lambda each: each.worked) for members in bands]
    end = max(each.phases[-1][1] for each in trace if each.phases) or 1e-9
    image = np.ones((len(shown), _COLUMNS, 3))
    for row, timeline in zip(image, shown, strict=True):
        for phase, working, *times in timeline.spans():
            first, last = (round(time / end * _COLUMNS) for time in times)
            row[first:last] = _colour(phase, working)

    scale, unit = time_unit(end)
    figure = Figure(figsize=(WIDTH, 3.8 if len(trace) > 8 else 2.2), layout="constrained")
    lines, totals = figure.subplots(1, 2, sharey=True, width_ratios=(4, 1))
    extent = (0, end * scale, len(shown) * band - 0.5, -0.5)
    lines.imshow(image, aspect="auto", extent=extent, interpolation="nearest")
    lines.set(xlabel=f"Time ({unit})", ylabel="Rank", title=about, ylim=(len(trace) - 0.5, -0.5))
    lines.yaxis.set_major_locator(MaxNLocator(integer=True))
    lines.grid(visible=False)
    middles = [first * band + (band - 1) / 2 for first in range(len(shown))]
    totals.barh(middles, [each.worked * scale for each in shown], band, color="#999999")
    totals.set(xlabel=f"Working ({unit})")
    for suspect in found[:_MOST_NAMED]:
        lines.annotate(
            f"{suspect.name}: {suspect.factor:.1f}x slower",
            (end * scale, suspect.rank),
            (-14, 0),
            textcoords="offset points",
            ha="right",
            va="center",
            bbox={"facecolor": "white", "edgecolor": INK, "linewidth": 0.5, "pad": 2},
            arrowprops={"arrowstyle": "->", "color": INK},
        )
    used = {phase for phase, _ in trace[0].phases}
    keys = [
        Patch(color=_colour(phase, True), label=phase.replace("_", " "))
        for phase in PHASES
        if phase in used
    ]
    legend(figure, "Full colour is work. Pale is waiting, or moving data.", keys)
    caption = f"Each rank's phases in one sort: {about}."
    if band > 1:
        caption += f" A row shows the rank that worked longest among {band}."
    return Chart(name, caption, figure)

"""The paper's Figures 1 and 2: the total and the five phases, against ranks and against load."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tidesort.analysis.frame import SORTER, SOURCE, WORKLOAD, first_sorts, rows
from tidesort.analysis.published import PAPER_LABELS, like_the_paper
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import WIDTH, fullest, legend, log_x, log_y, plain
from tidesort.report.plots.style import ORIGIN_DASHES, TIME_COLOURS, TIME_MARKERS, house_style
from tidesort.schema.wording import count, plural

ACROSS = 3
MOST_PANELS = 6  # for one series, as in the paper's Figure 2
MOST_SERIES = 8

_AXES: dict[str, tuple[str, Callable[[float], str]]] = {
    "ranks": ("Ranks", plain),
    "items_per_rank": ("Items per rank", count),
}


def figure1(blue_waters: pd.DataFrame, own: pd.DataFrame | None = None) -> Chart:
    """A panel for each load. `own` is one of `comparable_series`, to draw above the paper's."""
    series = [blue_waters] if own is None else [own, blue_waters]
    blocks = [[part for _, part in fullest(s, ["items_per_rank"], MOST_PANELS)[0]] for s in series]
    caption = "Weak scaling: the total time and each phase against ranks, at a fixed load per rank"
    return _chart("figure1", caption, _draw(blocks, "ranks", labels.load), series)


def figure2(blue_waters: pd.DataFrame, own: pd.DataFrame | None = None) -> Chart:
    """A panel for each of the largest rank counts. `own` is as in `figure1`."""
    series = [blue_waters] if own is None else [own, blue_waters]
    blocks = [[part for _, part in s.groupby("ranks")][-MOST_PANELS:] for s in series]
    figure = _draw(blocks, "items_per_rank", lambda row: plural(row.ranks, "rank"))
    caption = "The total time and each phase against the load per rank, at a fixed rank count"
    return _chart("figure2", caption, figure, series)


def comparable_series(points: pd.DataFrame) -> list[pd.DataFrame]:
    """A user's first sorts, split so that each part has one source, backend and workload."""
    cold = first_sorts(like_the_paper(points))
    return [part for _, part in fullest(cold, [*SOURCE, *WORKLOAD, *SORTER], MOST_SERIES)[0]]


def _chart(name: str, caption: str, figure: Figure, series: list[pd.DataFrame]) -> Chart:
    firsts = [next(rows(points)) for points in series]
    about = [f"{row.sorter} ({labels.source(row)}; {labels.workload(row)})" for row in firsts]
    if len(series) == 1:
        return Chart(name, f"{caption}, for {about[0]}.", figure)
    own = firsts[0]
    name += f"-{labels.source_slug(own)}-{labels.slug(own.sorter)}"
    if (own.input, own.item_bytes) != (firsts[1].input, firsts[1].item_bytes):
        name += f"-{own.input}-{own.item_bytes}-{own.key_bytes}"
    return Chart(name, f"{caption}: the first sort of {about[0]}, above {about[1]}.", figure)


@house_style()
def _draw(blocks: list[list[pd.DataFrame]], x: str, title: Callable[[Any], str]) -> Figure:
    """Each block of panels starts on a new line, and has one time axis."""
    lines = [math.ceil(len(block) / ACROSS) for block in blocks]
    figure = Figure(figsize=(WIDTH, 2.35 * sum(lines) + 0.6), layout="constrained")
    for index, block in enumerate(blocks):
        axes: list[Axes] = []
        for place, points in enumerate(block, ACROSS * sum(lines[:index]) + 1):
            panel = figure.add_subplot(sum(lines), ACROSS, place, sharey=axes[0] if axes else None)
            first = next(rows(points))
            _phases(panel, points, x)
            log_x(panel, pd.concat(block)[x], _AXES[x][1])
            panel.set(xlabel=_AXES[x][0], title=title(first))
            if len(blocks) > 1:
                panel.set_title(
                    f"{title(first)}\n{first.sorter} ({labels.source(first)})", size=7.5
                )
            panel.tick_params(labelleft=len(axes) % ACROSS == 0)
            axes.append(panel)
        for panel in axes[::ACROSS]:
            log_y(panel, "Wall time (s)")
    legend(figure, f"{first.sorter} ({labels.source(first)})" if len(blocks) == 1 else None)
    return figure


def _phases(panel: Axes, points: pd.DataFrame, x: str) -> None:
    for column, phase in PAPER_LABELS.items():
        # A phase that a backend lacks takes no time, which has no place on a log axis.
        taken = points[points[column] > 0].sort_values(x)
        form = TIME_MARKERS[column] + ORIGIN_DASHES[points["origin"].iloc[0]]
        width = 1.8 if column == "total_s" else 1.1
        panel.plot(taken[x], taken[column], form, c=TIME_COLOURS[column], lw=width, label=phase)

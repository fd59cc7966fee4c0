"""The parts that figures share: a grid of panels, logarithmic axes, lines, and the legend."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from tidesort.analysis.frame import SORTER, SOURCE, split_by
from tidesort.report import labels
from tidesort.report.plots.style import BACKEND_COLOURS, BACKEND_MARKERS, INK, ORIGIN_DASHES

WIDTH = 7.2  # inches: two columns of a journal
MOST_PANELS = 12
_AXIS_INCHES = 0.9  # Of a panel's width, what its y axis and its margins take.
_LETTER_INCHES = 0.068
_SPARE_MARKERS = "vP*X<>hp"


def panels(
    number: int, *, height: float = 2.4, across: int = 3, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure of `number` panels, each `height` inches tall."""
    columns = 2 if number == 4 and across > 1 else min(number, across)
    lines = math.ceil(number / columns)
    figure = Figure(figsize=(WIDTH, lines * height + 0.7), layout="constrained")
    axes: list[Axes] = []
    for place in range(1, number + 1):
        shared = axes[0] if sharey and axes else None
        axes.append(figure.add_subplot(lines, columns, place, sharey=shared))
    return figure, axes


def fullest(
    points: pd.DataFrame, columns: Iterable[str], most: int = MOST_PANELS
) -> tuple[list[tuple[Any, pd.DataFrame]], str]:
    """The `most` cases with the most points, in order, and a sentence if some are left out."""
    found = list(split_by(points, columns))
    kept = sorted(sorted(range(len(found)), key=lambda index: -len(found[index][1]))[:most])
    note = f" Of {len(found):,} cases, the figure shows the {most} with the most points."
    return [found[index] for index in kept], note if len(found) > most else ""


def log_x(axes: Axes, values: Iterable[float], name: Callable[[float], str], most: int = 4) -> None:
    """A logarithmic x axis, with about `most` ticks among `values`, and none that crowd."""
    axes.set_xscale("log")
    places = sorted({value for value in values if value > 0}) or [1]
    span = math.log(places[-1] / places[0])
    grid = axes.get_gridspec()
    letters = (WIDTH / (grid.ncols if grid else 1) - _AXIS_INCHES) / _LETTER_INCHES

    def apart(left: float, right: float) -> bool:
        needed = ((len(name(left)) + len(name(right))) / 2 + 2) / letters
        return math.log(right / left) >= span * max(needed, 0.999 / most)

    ticks = places[:1]
    for place in places[1:]:
        if place == places[-1] or (apart(ticks[-1], place) and apart(place, places[-1])):
            ticks.append(place)
    axes.set_xticks(ticks, [name(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    margin = max(1.15, (places[-1] / places[0]) ** 0.07)
    axes.set_xlim(places[0] / margin, places[-1] * margin)


def log_y(axes: Axes, label: str) -> None:
    """A logarithmic y axis in plain numbers. Call it once the data is drawn."""
    axes.set_ylabel(label)
    if not axes.dataLim.y1 > 0:
        return
    axes.set_yscale("log", nonpositive="mask")
    low, high = axes.get_ylim()
    if high / low < 4:
        middle = math.sqrt(low * high)
        axes.set_ylim(middle / 2, middle * 2)
    multiples = (1, 2, 5) if high / low < 100 else (1,)
    axes.yaxis.set_major_locator(LogLocator(subs=multiples, numticks=12))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: plain(value)))
    axes.yaxis.set_minor_formatter(NullFormatter())


def spans_widely(times: pd.Series, ratio: float) -> bool:
    return bool(times.max() > ratio * times[times > 0].min())


def plain(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{Decimal(f'{value:g}'):f}"


class Lines:
    """Draws a line for each source and sorter, in the same style in every panel of a figure.

    The colour is the backend's, or black if published, and the dashes are the origin's. Lines that
    share a colour differ in marker.
    """

    def __init__(self, points: pd.DataFrame) -> None:
        self._styles: dict[tuple[str, str], dict[str, Any]] = {}
        for first, _ in split_by(points, [*SOURCE, *SORTER]):
            colour = INK if first.origin == "published" else BACKEND_COLOURS[first.backend]
            alike = sum(each["color"] == colour for each in self._styles.values())
            spare = _SPARE_MARKERS[(alike - 1) % len(_SPARE_MARKERS)]
            self._styles[labels.source(first), first.sorter] = {
                "color": colour,
                "marker": spare if alike else BACKEND_MARKERS[first.backend],
                "linestyle": ORIGIN_DASHES[first.origin],
                "label": f"{first.sorter} ({labels.source(first)})",
            }

    def draw(self, panel: Axes, points: pd.DataFrame, x: str, y: str, spread: bool = False) -> None:
        """With `spread`, a vertical line spans each point's launches."""
        for row, line in split_by(points, [*SOURCE, *SORTER]):
            own = self._styles[labels.source(row), row.sorter]
            panel.plot(line[x], line[y], **own)
            if spread:
                panel.vlines(line[x], line["fastest_s"], line["slowest_s"], color=own["color"])


def legend(figure: Figure, title: str | None = None, handles: Sequence[Any] = ()) -> None:
    """One legend under all panels: of `handles`, or else of each label in the figure, once."""
    drawn = [handle for axes in figure.axes for handle in axes.get_legend_handles_labels()[0]]
    entries = {str(handle.get_label()): handle for handle in handles or drawn}
    across = max(1, min(len(entries), 116 // (max(map(len, entries), default=0) + 8)))
    lines = math.ceil(len(entries) / across)
    figure.set_figheight(figure.get_figheight() + 0.17 * (lines if title else lines - 1))
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside lower center",
        ncols=math.ceil(len(entries) / lines),
        title=title,
        columnspacing=1.4,
    )

"""A soak's nodes against time, above its speed over time."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from statistics import median

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tidesort.analysis.verdicts.soak import Soak
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import WIDTH, legend
from tidesort.report.plots.style import FAULT, INK, house_style
from tidesort.report.verdicts.soak import utc
from tidesort.schema.hostlists import in_order
from tidesort.schema.runs import short_name
from tidesort.schema.soaks import Interval

_COLUMNS = 600
_MOST_ROWS = 250
_MOST_TICKS = 12
_MOST_NAMED = 10
_SHARES = (50, 110)  # The ends of the colour scale: wide, so that noise does not look like a fault.
_MARKERS = {"wrong result": "X", "crash": "o", "hang": "s", "dead node": "v"}


@house_style()
def soak_chart(soak: Soak) -> Chart:
    """On many nodes, a row shows the slowest of its band, so that none is averaged away."""
    hosts = in_order(soak.tested)
    rows = {short_name(host): row for row, host in enumerate(hosts)}
    rows |= {host: row for row, host in enumerate(hosts)}
    start, end = soak.span

    def since(time: datetime) -> float:
        return (time - start).total_seconds()

    span = max(since(end), 1e-3)
    scale, unit = (
        (3600, "Hours") if span >= 7200 else (60, "Minutes") if span >= 120 else (1, "Seconds")
    )

    def columns(interval: Interval) -> slice:
        first, last = ((since(interval.start) + s) / span * _COLUMNS for s in (0, interval.seconds))
        return slice(min(int(first), _COLUMNS - 1), int(last) + 1)

    def rows_of(names: tuple[str, ...]) -> list[int]:
        return [
            row for name in names if (row := rows.get(name, rows.get(short_name(name), -1))) >= 0
        ]

    band = -(-len(hosts) // _MOST_ROWS)
    tested, shares, rates = _images(soak, -(-len(hosts) // band) * band, rows_of, columns)
    height = min(3.8, 1.1 + 0.2 * len(hosts))
    figure = Figure(figsize=(WIDTH, height + 2.1), layout="constrained")
    nodes, speed = figure.subplots(2, sharex=True, height_ratios=(height, 1.3))
    extent = (0, span / scale, len(shares) - 0.5, -0.5)
    for image, colours, (low, high) in ((tested, "Greys", (0, 3)), (shares, "cividis", _SHARES)):
        banded = np.fmin.reduce(image.reshape(-1, band, _COLUMNS), axis=1)
        drawn = nodes.imshow(
            banded, colormaps[colours], vmin=low, vmax=high, aspect="auto", extent=extent,
            interpolation="nearest",
        )  # fmt: skip
    figure.colorbar(drawn, ax=nodes, label="% of the usual speed", extend="min", pad=0.01)
    ticks = range(0, len(hosts), -(-len(hosts) // _MOST_TICKS))
    nodes.set_yticks(ticks, [short_name(hosts[row])[-16:] for row in ticks])
    nodes.set(ylim=(len(hosts) - 0.5, -0.5), title=f"Soak of {len(hosts):,} nodes ({soak.origin})")
    nodes.grid(False)
    _failures(nodes, soak, len(hosts), rows_of, lambda time: since(time) / scale)
    _speed(speed, (np.arange(_COLUMNS) + 0.5) * span / scale / _COLUMNS, rates)
    speed.set(xlabel=f"{unit} since {utc(start)} UTC", xlim=(0, span / scale))
    legend(figure)
    caption = (
        f"Each node over the time of the soak ({soak.origin}). Dark is slow. White means that the "
        "node was not being tested, and light grey that no sort was timed. A hollow mark is a "
        "failure on an unknown host of that node set."
    )
    if band > 1:
        caption += f" A row shows the slowest of {band} nodes."
    return Chart("soak", caption, figure)


def _images(
    soak: Soak,
    height: int,
    rows_of: Callable[[tuple[str, ...]], list[int]],
    columns: Callable[[Interval], slice],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node and time: 1 if it was tested, its share of the usual speed, and its speed."""
    tested, shares, rates = np.full((3, height, _COLUMNS), np.nan)
    lines: dict[tuple[str, ...], np.ndarray] = defaultdict(lambda: np.full(_COLUMNS, np.nan))
    for interval in soak.intervals:
        lines[interval.names][columns(interval)] = 1
    for names, line in lines.items():
        tested[rows_of(names)] = np.fmin(tested[rows_of(names)], line)
    peers = defaultdict(list)
    for each in soak.node_sets:
        peers[each.work].append(each.usual)
    for each in soak.node_sets:
        line, own = np.full(_COLUMNS, np.nan), rows_of(each.hosts)
        # The slowest go last, so that they stay where several intervals share a column.
        for interval, rate in sorted(each.speeds, key=lambda speed: -speed.bytes_per_s):
            line[columns(interval)] = rate
        rates[own] = np.fmin(rates[own], line)
        shares[own] = np.fmin(shares[own], 100 * line / median(peers[each.work]))
    return tested, shares, rates


def _failures(
    panel: Axes,
    soak: Soak,
    nodes: int,
    rows_of: Callable[[tuple[str, ...]], list[int]],
    x_of: Callable[[datetime], float],
) -> None:
    marks: dict[tuple[str, bool], list[tuple[float, float]]] = defaultdict(list)
    named: dict[int, tuple[str, float]] = {}
    for each in soak.incidents:
        for host in each.hosts:
            for row in rows_of((host,)):
                marks[each.kind, True].append((x_of(each.time), row))
                if nodes > _MOST_TICKS and all(abs(row - other) > nodes / 25 for other in named):
                    named[row] = host, x_of(each.time)
        if not each.hosts and (members := rows_of(each.node_set)):
            marks[each.kind, False].append((x_of(each.time), median(members)))
    for (kind, known), places in marks.items():
        face, edge = (FAULT, "white") if known else ("white", FAULT)
        label = kind if known else f"{kind}, host unknown"
        panel.plot(
            *zip(*places, strict=True), _MARKERS[kind], ms=7, mew=0.8, clip_on=False, label=label,
            mfc=face, mec=edge,
        )  # fmt: skip
    for row, (host, x) in list(named.items())[:_MOST_NAMED]:
        left = x > panel.get_xlim()[1] / 6
        panel.annotate(
            short_name(host), (x, row), (-8 if left else 8, 0), textcoords="offset points",
            ha="right" if left else "left", va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )  # fmt: skip


def _speed(panel: Axes, times: np.ndarray, rates: np.ndarray) -> None:
    slowest = np.fmin.reduce(rates)
    usual, timed = slowest.copy(), np.isfinite(slowest)
    usual[timed] = np.nanmedian(rates[:, timed], axis=0)
    top = np.nan_to_num(usual).max()
    scale, unit = (1e9, "GB/s") if top >= 1e9 else (1e6, "MB/s")
    panel.plot(times, slowest / scale, c=FAULT, lw=0.9, label="slowest node")
    panel.plot(times, usual / scale, c=INK, label="median node")
    panel.set(ylabel=f"{unit} per node", ylim=(0, 1.15 * top / scale or 1))

"""The links of one machine: a matrix of bandwidth, one of latency, and each node's own rate."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tidesort.analysis.links import LinkMap
from tidesort.analysis.verdicts.links import SlowLink
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import WIDTH, legend
from tidesort.report.plots.style import FAULT, GREY, INK, house_style
from tidesort.schema.hostlists import fold
from tidesort.schema.wording import plural, significant

_MOST_TICKS = 8
_MOST_WRITTEN = 6  # Up to so many nodes, each cell shows its value.
_MOST_LABELS = 5


@house_style()
def links_chart(net: LinkMap, slow: Sequence[SlowLink]) -> Chart:
    figure = Figure(figsize=(WIDTH, 5.6), layout="constrained")
    axes = figure.subplot_mosaic("BL;NN", height_ratios=(3, 1.5))
    rates, latencies = (np.array(net.matrix("bandwidth")), np.array(net.matrix("latency_us")))
    # In both, dark is slow. The scales are wide, so that noise does not look like a fault.
    longest = max(np.nanmax(latencies), 4 * np.nanmedian(latencies))
    _matrix(axes["B"], net, rates, "cividis", np.nanmax(rates))
    _matrix(axes["L"], net, latencies, "cividis_r", longest)
    axes["B"].set_title("Bandwidth, MB/s")
    axes["L"].set_title("Latency, us")
    place = {host: number for number, host in enumerate(net.hosts)}
    pairs = [
        (place[receiver], place[sender])
        for link in slow
        if link.kind == "pair" and net.ranks_per_node == 1
        for (sender, receiver), rate in (
            (link.hosts + link.others, link.send),
            (link.others + link.hosts, link.receive),
        )
        if rate is not None
    ]
    if pairs and len(place) > _MOST_WRITTEN:
        axes["B"].plot(*zip(*pairs, strict=True), "o", c=FAULT, mfc="none", ms=9, label="slow pair")
    nodes = [
        replace(link, hosts=(host,))
        for link in slow
        if link.kind == "node"
        for rank, host in enumerate(net.hosts_of(link.hosts[0]))
        if link.local_rank in (None, rank)
    ]
    if net.band > 1:
        _slow_rows_and_columns(axes["B"], nodes, place)
    _own_rates(axes["N"], net, {link.hosts[0] for link in nodes})
    figure.suptitle(f"Links between {len(net.nodes):,} nodes ({labels.source(net)})")
    legend(figure)
    cell = "a pair" if net.band == 1 else f"the median between two bands of {net.band} nodes"
    caption = (
        f"The links probe ({labels.source(net)}). A cell is {cell}. Dark is slow, and white was "
        "not measured. The lower panel shows each node's best rate with any partner."
    )
    name = f"probe-links-{labels.source_slug(net)}"
    if net.ranks_per_node > 1:
        name += f"-{net.ranks_per_node}-ranks"
        caption += f" Each of a node's {net.ranks_per_node} ranks is drawn as a node, NODE/RANK."
    return Chart(name, caption, figure)


def _matrix(panel: Axes, net: LinkMap, values: np.ndarray, colours: str, top: float) -> None:
    """Its axes count nodes, whatever the size of a band."""
    nodes, edge = len(net.hosts), len(values) * net.band - 0.5
    image = panel.imshow(
        values, colours, vmin=0, vmax=top, extent=(-0.5, edge, edge, -0.5), interpolation="nearest"
    )
    panel.figure.colorbar(image, ax=panel, shrink=0.8)
    panel.set(xlabel="Receiver", ylabel="Sender")
    panel.set(xlim=(-0.5, nodes - 0.5), ylim=(nodes - 0.5, -0.5))
    panel.grid(False)
    panel.set_xticks(*_ticks(net), rotation=45, ha="right", rotation_mode="anchor")
    panel.set_yticks(*_ticks(net))
    for (row, column), value in np.ndenumerate(values):
        if nodes <= _MOST_WRITTEN and value > 0:
            ink = INK if sum(image.to_rgba(value)[:3]) > 1.5 else "white"
            text = significant(value)
            size = min(8, 190 / nodes / len(text))
            panel.text(column, row, text, c=ink, ha="center", va="center", size=size)


def _slow_rows_and_columns(panel: Axes, nodes: Sequence[SlowLink], place: dict[str, int]) -> None:
    """A band's median hides a slow node, so a line marks its row, its column or both."""
    rows = [place[link.hosts[0]] for link in nodes if link.send is not None]
    columns = [place[link.hosts[0]] for link in nodes if link.receive is not None]
    if nodes:
        panel.hlines(rows, -0.5, len(place), FAULT, lw=0.8, label="slow node's pairs")
        panel.vlines(columns, -0.5, len(place), FAULT, lw=0.8)


def _ticks(net: LinkMap) -> tuple[range, list[str]]:
    places = range(0, len(net.hosts), -(-len(net.hosts) // _MOST_TICKS))
    return places, [_brief(net.hosts[at]) for at in places]


def _brief(host: str) -> str:
    return host if host[0].isdigit() else re.sub(r"\.[^/]*", "", host)[-16:]


def _own_rates(panel: Axes, net: LinkMap, slow: set[str]) -> None:
    hosts, own = net.hosts, net.own
    sent, received = [own[h, "send"] for h in hosts], [own[h, "receive"] for h in hosts]
    panel.plot(sent, "^", c="#0072B2", mfc="none", label="sending")
    panel.plot(received, "v", c="#009E73", mfc="none", label="receiving")
    line = f"{net.slow_share:.0%} of the usual rate"
    panel.axhline(net.slow_share * net.usual, c=GREY, ls="--", lw=0.8, label=line)
    low = {at: min(sent[at], received[at]) for at, host in enumerate(hosts) if host in slow}
    if low:
        panel.plot(list(low), list(low.values()), "s", c=FAULT, mfc="none", ms=8, label="slow node")
    # Nodes whose names would overlap share a label.
    crowds: list[list[int]] = []
    for at in low:
        if not crowds or at - crowds[-1][0] >= len(hosts) / _MOST_LABELS:
            crowds.append([])
        crowds[-1].append(at)
    for crowd in crowds:
        names = fold(_brief(hosts[at]) for at in crowd)
        text = names if len(names) <= 18 else plural(len(crowd), "node")
        rate = min(low[at] for at in crowd)
        shift = (0, 7 if rate < net.usual / 4 else -13)
        panel.annotate(text, (crowd[0], rate), shift, textcoords="offset points", ha="center")
    panel.set(ylabel="Own rate, MB/s", ylim=(0, 1.15 * max(own.values())))
    panel.set_xticks(*_ticks(net))

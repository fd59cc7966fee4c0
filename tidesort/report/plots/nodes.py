"""Each node's rate in a screen's sort."""

from collections.abc import Sequence
from statistics import median

from tidesort.analysis.verdicts.nodes import NodeRow
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import legend, panels
from tidesort.report.plots.style import FAULT, GREY, house_style
from tidesort.schema.runs import short_name

_MOST_TICKS = 8
_MOST_NAMED = 5
_MOST_LARGE_DOTS = 200


@house_style()
def nodes_chart(rows: Sequence[NodeRow]) -> Chart:
    """`rows` are in the order of their hosts, so that a slow rack shows as a dip."""
    rates = {at: row.sort_bytes_per_s / 1e6 for at, row in enumerate(rows) if row.sort_bytes_per_s}
    slow = sorted((at for at in rates if rows[at].state == "slow"), key=rates.__getitem__)
    figure, (panel,) = panels(1, height=2.0)
    size = 4 if len(rows) <= _MOST_LARGE_DOTS else 1.5
    label = f"one node ({rows[min(rates)].origin})"
    panel.plot(list(rates), list(rates.values()), "o", c="#0072B2", ms=size, label=label)
    panel.axhline(median(rates.values()), c=GREY, ls="--", lw=0.8, label="median")
    if slow:
        panel.plot(slow, [rates[at] for at in slow], "s", c=FAULT, ms=6, label="slow node")
    named: list[int] = []
    for at in slow:
        if all(abs(at - other) >= len(rows) / _MOST_NAMED for other in named):
            named.append(at)
            name = short_name(rows[at].host)
            panel.annotate(name, (at, rates[at]), (0, -13), textcoords="offset points", ha="center")
    ticks = range(0, len(rows), -(-len(rows) // _MOST_TICKS))
    panel.set_xticks(ticks, [short_name(rows[at].host)[-12:] for at in ticks])
    panel.set(xlabel="Node", ylabel="Sorted per node (MB/s)", ylim=(0, 1.15 * max(rates.values())))
    legend(figure)
    return Chart("nodes", "How fast each node sorts. Higher is better.", figure)

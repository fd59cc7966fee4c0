"""Histograms of message sizes, with the Poisson law over them."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from tidesort.analysis.messages import Histogram
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import legend, panels
from tidesort.report.plots.style import BACKEND_COLOURS, INK, house_style


@house_style()
def message_sizes(histograms: Sequence[Histogram]) -> Chart:
    figure, axes = panels(len(histograms), height=2.1)
    for panel, histogram in zip(axes, histograms, strict=True):
        record, edges = histogram.record, histogram.edges - 0.5
        label = f"{record.backend} ({labels.source(record)})"
        colour = BACKEND_COLOURS[record.backend]
        panel.stairs(histogram.messages, edges, fill=True, color=colour, label=label)
        panel.stairs(histogram.predicted(), edges, color=INK, label="Poisson law (modelled)")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        title = f"{record.ranks} ranks, {labels.load(record)}\nmean {histogram.mean:g}"
        panel.set(title=title, xlabel="Items in a message", ylabel="Messages")
    legend(figure)
    caption = (
        "The items in each message of the exchange, counted over all pairs of ranks in real "
        "runs, against the Poisson law with the same mean. The law has no fitted parameter."
    )
    return Chart("message-sizes", caption, figure)

"""One probe on one machine, with the papers' values among its own."""

import pandas as pd

from tidesort.analysis.frame import rows, split_by
from tidesort.analysis.probes import published_values
from tidesort.report import labels
from tidesort.report.blocks import Chart
from tidesort.report.plots.canvas import fullest, legend, log_x, log_y, panels, plain
from tidesort.report.plots.style import BACKEND_COLOURS, GREY, INK, ORIGIN_DASHES, house_style
from tidesort.report.tables.probes import setting, size
from tidesort.schema.catalogue import PROBES

_MARKERS = {"send": "o", "put": "^", "get": "v", "collective": "s"}


@house_style()
def probe_chart(values: pd.DataFrame) -> Chart:
    first = next(rows(values))
    x = PROBES[first.probe].x_axis
    contended = x == "senders"
    found, note = fullest(values, ["where", "buffer", *([] if contended else ["senders"])], 8)
    figure, axes = panels(len(found), height=2.1, across=2, sharey=True)
    for panel, (row, own) in zip(axes, found, strict=True):
        for start, line in split_by(own, ["backend", "operation"]):
            form = _MARKERS.get(start.operation, "D") + ORIGIN_DASHES[start.origin]
            label = f"{start.backend} {start.operation} ({labels.source(start)})"
            panel.plot(line[x], line["value"], form, c=BACKEND_COLOURS[start.backend], label=label)
        theirs = published_values(first.probe)
        if row.buffer == "reused":
            theirs = theirs[(theirs["senders"] > 1) == (row.senders > 1 and not contended)]
            for value in rows(theirs):
                near = "" if value.where == "across nodes" else ", one node"
                panel.plot(
                    own[x].max() if pd.isna(getattr(value, x)) else getattr(value, x),
                    value.value,
                    color=GREY if near else INK,
                    marker=_MARKERS.get(value.operation, "D"),
                    markersize=6,
                    markerfacecolor="none",
                    linestyle="none",
                    label=f"{value.api} {value.operation} (published, {value.machine}{near})",
                )
        panel.set_title(row.where if contended else setting(row))
        panel.set_xlabel("Ranks contending" if contended else "Size")
        log_x(panel, own[x], plain if contended else size)
    for panel in axes:
        if first.unit == "%":
            panel.set(ylabel=first.unit, ylim=(-4, 104))
        else:
            log_y(panel, first.unit)
    figure.suptitle(PROBES[first.probe].title)
    legend(figure)
    caption = f"The {first.probe} probe ({labels.source(first)})."
    if published_values(first.probe)["bytes"].isna().any():
        caption += " A published peak is drawn at the largest size."
    return Chart(f"probe-{first.probe}-{labels.source_slug(first)}", caption + note, figure)

"""Modelled times against ranks, with their intervals."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from tidesort.analysis.frame import split_by
from tidesort.model.predictions import caveat_of
from tidesort.report import labels
from tidesort.report.blocks import Chart, Section
from tidesort.report.plots import style
from tidesort.report.plots.canvas import legend, log_x, log_y, panels, plain
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import Point, Record
from tidesort.schema.wording import count, plural

_MOST_LOADS = 6


def variant(record: Record) -> str:
    """What sets a prediction apart from Table 1, but for its size and backend."""
    words = []
    if record.item_bytes != 8:
        words.append(f"{record.item_bytes}/{record.key_bytes} bytes")
    if record.threads > 1:
        words.append(f"{record.threads} threads")
    if record.levels != "auto":
        words.append(plural(record.levels, "level"))
    if record.combine:
        words.append(f"combine {record.combine}")
    return ", ".join(words)


@style.house_style()
def predicted_scaling(records: Sequence[Record], blue_waters: pd.DataFrame) -> Chart:
    """The modelled records of one machine and variant: a panel per load, a line per backend."""
    first = records[0]
    if first.item_bytes != 8:
        blue_waters = blue_waters[:0]
    loads = sorted({record.items_per_rank for record in records})[:_MOST_LOADS]
    figure, axes = panels(len(loads), height=3, sharey=True)
    for panel, load in zip(axes, loads, strict=True):
        own = sorted((r for r in records if r.items_per_rank == load), key=lambda r: r.ranks)
        for backend in BACKENDS:
            if not (line := [record for record in own if record.backend == backend]):
                continue
            ranks, colour = [record.ranks for record in line], style.BACKEND_COLOURS[backend]
            low, high = zip(*(r.interval_s["total"] for r in line if r.interval_s), strict=True)
            panel.fill_between(ranks, low, high, color=colour, alpha=0.16, linewidth=0)
            panel.vlines(ranks, low, high, color=colour, alpha=0.3, linewidth=0.6)
            times, label = [r.total_s[0] for r in line], f"{backend} ({labels.source(line[0])})"
            form = style.BACKEND_MARKERS[backend] + style.ORIGIN_DASHES["modelled"]
            panel.plot(ranks, times, form, color=colour, label=label)
        for row, real in split_by(blue_waters[blue_waters["items_per_rank"] == load], ["sorter"]):
            label = f"{row.sorter} ({labels.source(row)})"
            panel.plot(real["ranks"], real["total_s"], color=style.INK, marker=".", label=label)
        panel.set(title=f"{count(load)} items per rank", xlabel="Ranks")
        log_x(panel, [record.ranks for record in own], plain, most=3)
    for panel in axes:
        log_y(panel, "Time (s)" if panel is axes[0] else "")
    other = variant(first)
    legend(figure, f"{first.input}, {other}" if other else labels.workload(first))
    caption = (
        f"Total time against ranks ({labels.source(first)}). The bands are the model's intervals. "
        f"{caveat_of(records)}"
    ).strip()
    name = f"predicted-{labels.source_slug(first)}" + (f"-{labels.slug(other)}" if other else "")
    return Chart(name, caption, figure)


def predicted(records: Sequence[Record], blue_waters: pd.DataFrame) -> Section:
    """A chart for each machine and variant. Of two predictions for a point, the later counts."""
    variants: defaultdict[tuple[str, str], dict[Point, Record]] = defaultdict(dict)
    for record in records:
        if record.origin == "modelled" and record.interval_s:
            variants[record.machine, variant(record)][record.point] = record
    drawn = [predicted_scaling(list(own.values()), blue_waters) for own in variants.values()]
    return Section("Predicted", drawn)

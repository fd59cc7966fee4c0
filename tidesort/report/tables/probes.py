"""Tables of one machine's probes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tidesort.analysis.frame import rows, split_by
from tidesort.analysis.probes import published_values
from tidesort.report import labels
from tidesort.report.blocks import Table
from tidesort.schema.catalogue import PROBES
from tidesort.schema.wording import ABSENT, plural, significant


def size(count: float) -> str:
    for unit, name in ((2**20, "MiB"), (2**10, "KiB")):
        if count >= unit:
            return f"{count / unit:g} {name}"
    return f"{count:g} B"


def setting(row: Any) -> str:
    first = ", first use" if row.buffer == "first" else ""
    return f"{plural(row.senders, 'sender')}, {row.where}{first}"


def value_tables(values: pd.DataFrame) -> Iterator[Table]:
    """Every value of one probe: a table for each setting, and a column for each operation."""
    for number, (first, own) in enumerate(split_by(values, ["where", "senders", "buffer"])):
        own = own.assign(column=own["backend"] + " " + own["operation"])
        grid = own.pivot_table("value", "bytes", "column", sort=False)
        title = PROBES[first.probe].title
        caption = f"{title}, in {first.unit}: {setting(first)} ({labels.source(first)})."
        cells = [[size(count), *map(significant, line)] for count, *line in grid.itertuples()]
        yield Table(f"probe-{first.probe}-{number}", caption, ["size", *grid.columns], cells, 0)


def beside_the_papers(values: pd.DataFrame) -> Table | None:
    """Each printed value, and ours for one pair in the most similar setting."""
    cells = []
    for first, own in split_by(values[values["buffer"] == "reused"], ["probe"]):
        for theirs in rows(published_values(first.probe)):
            alike = own[own["operation"] == theirs.operation]
            alike = alike[alike["senders"] == (alike["senders"].max() if theirs.senders > 1 else 1)]
            if (alike["where"] == theirs.where).any():
                alike = alike[alike["where"] == theirs.where]
            peak = pd.isna(theirs.bytes)
            alike = alike if peak else alike[alike["bytes"] == theirs.bytes]
            if alike.empty or (theirs.senders > 1) != (alike["senders"].max() > 1):
                continue
            best = alike.groupby("backend")["value"].max()
            what = f"{first.probe}, {theirs.operation}, {'peak' if peak else size(theirs.bytes)}"
            whose = f"{theirs.machine}, {theirs.api}, {theirs.where}"
            value = f"{theirs.bound} {significant(theirs.value)}".strip()
            ours = (
                significant(best[name]) if name in best else ABSENT for name in ("mpi", "shmem")
            )
            cells.append([what, whose, alike["where"].iloc[0], first.unit, value, *ours])
    if not cells:
        return None
    caption = (
        f"Our probes ({labels.source(first)}) beside the values published by Vishnu et al. and "
        "Shan et al. for Cray's Gemini network, on other machines and mostly other interfaces."
    )
    header = ["probe", "published for", "ours", "unit", "published", "mpi", "shmem"]
    return Table(f"probes-beside-{labels.source_slug(first)}", caption, header, cells, labels=4)

"""Tables of a summary's points."""

import pandas as pd

from tidesort.analysis import labels
from tidesort.analysis.frame import TIMES, rows
from tidesort.analysis.wording import count, significant, time_unit
from tidesort.document.blocks import Table


def points_table(points: pd.DataFrame) -> Table:
    """The time of each point of one source, by phase. What all rows share is in the caption."""
    scale, unit = time_unit(points["total_s"].median() / 10)
    words = {
        "run": list(points["run"]),
        "input": [labels.workload(row) for row in rows(points)],
        "backend": list(points["sorter"]),
    }
    shared = {name: words.pop(name)[0] for name in ("run", "input") if len(set(words[name])) == 1}
    numbers = {
        "ranks": [f"{ranks:,}" for ranks in points["ranks"]],
        "items/rank": [count(items) for items in points["items_per_rank"]],
    }
    if points["launches"].max() > 1:
        numbers["launches"] = [f"{launches:,}" for launches in points["launches"]]
    for column in (*TIMES, "first_s"):
        numbers[column.removesuffix("_s")] = [significant(time * scale) for time in points[column]]
    first = next(rows(points))
    about = "; ".join(filter(None, [labels.source(first), shared.get("input")]))
    caption = f"Median time in {unit} ({about})."
    columns = words | numbers
    cells = list(zip(*columns.values(), strict=True))
    return Table(f"points-{labels.source_slug(first)}", caption, list(columns), cells, len(words))

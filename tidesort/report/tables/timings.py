"""Tables of a summary's points."""

import math
from typing import Any

import pandas as pd

from tidesort.analysis.frame import (
    CASE,
    SORTER,
    SOURCE,
    TIMES,
    WORKLOAD,
    first_sorts,
    rows,
    split_by,
)
from tidesort.analysis.published import like_the_paper
from tidesort.report import labels
from tidesort.report.blocks import Table
from tidesort.schema.wording import ABSENT, count, duration, significant, time_unit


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


def table1(points: pd.DataFrame) -> Table:
    """The paper's Table 1, from one series: a row for each load, a column for each rank count."""
    first = next(rows(points))
    ranks, lines = _total_times(points, [])
    return Table(
        "table1",
        f"Total wall time in seconds, by items per rank and ranks ({labels.source(first)}).",
        [f"items per rank ({labels.source(first)})", *ranks],
        [[count(row.items_per_rank), *cells] for row, cells in lines],
    )


def table1_beside(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Table:
    """Table 1 for the first sorts of `points`, with the published rows among them."""
    both = pd.concat([first_sorts(like_the_paper(points)), blue_waters], ignore_index=True)
    both = both.sort_values("items_per_rank", kind="stable")
    ranks, lines = _total_times(both, [*SOURCE, *WORKLOAD, *SORTER])
    mixed = len(both.drop_duplicates(WORKLOAD)) > 1
    return Table(
        "table1-beside",
        "Total wall time in seconds of the first sort, by ranks, beside Blue Waters.",
        ["items per rank", "origin", "backend", *(["input"] if mixed else []), *ranks],
        [
            [count(row.items_per_rank), labels.source(row), row.sorter]
            + [labels.workload(row)] * mixed
            + cells
            for row, cells in lines
        ],
        labels=3 + mixed,
    )


def speedup_table(points: pd.DataFrame, baseline: str = "paper") -> Table | None:
    """The backends of one source side by side, each against `baseline` in the same run."""
    sorters = list(points["sorter"].unique())
    if baseline not in sorters or len(sorters) < 2:
        return None
    others = [sorter for sorter in sorters if sorter != baseline]
    cells = []
    for row, own in split_by(points, ["run", *CASE, "ranks"]):
        times = dict(zip(own["sorter"], own["total_s"], strict=True))
        if baseline in times and len(times) > 1:
            ratios = [times[baseline] / (times.get(sorter) or math.nan) for sorter in others]
            size = [labels.workload(row), count(row.items_per_rank), f"{row.ranks:,}"]
            cells.append([*size, duration(times[baseline]), *map(significant, ratios)])
    if not cells:
        return None
    caption = (
        f"The median time of the {baseline} backend, and how many times faster each other one "
        f"is in the same run ({labels.source(row)})."
    )
    header = ["input", "items per rank", "ranks", baseline, *others]
    return Table(f"speedups-{labels.source_slug(row)}", caption, header, cells)


def _total_times(
    points: pd.DataFrame, series: list[str]
) -> tuple[list[str], list[tuple[Any, list[str]]]]:
    """The rank counts, and each line's times to the paper's four significant digits."""
    ranks = sorted(points["ranks"].unique())
    lines = []
    for row, line in split_by(points, ["items_per_rank", *series]):
        times = dict(zip(line["ranks"], line["total_s"], strict=True))
        lines.append(
            (row, [f"{float(f'{times[p]:.4g}'):.10g}" if p in times else ABSENT for p in ranks])
        )
    return [str(number) for number in ranks], lines

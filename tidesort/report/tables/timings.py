"""Tables of a summary's points."""

from typing import Any

import pandas as pd

from tidesort.analysis import frame
from tidesort.analysis.frame import CASE, SORTER, SOURCE, WORKLOAD, rows, split_by
from tidesort.analysis.published import like_the_paper
from tidesort.report import labels
from tidesort.report.blocks import Table
from tidesort.schema.wording import ABSENT, count, phase_time, share, significant, time_unit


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
    for column in (*frame.TIMES, "first_s"):
        numbers[column.removesuffix("_s")] = [
            phase_time(getattr(row, column), row.total_s, row.noise_s, scale)
            for row in rows(points)
        ]
    first = next(rows(points))
    about = "; ".join(filter(None, [labels.source(first), shared.get("input")]))
    caption = f'Median time in {unit} ({about}). "First" is the cold sort.'
    if points["wire_s"].notna().any():
        ratios = points["total_s"] / points["wire_s"]
        numbers["over wire"] = [significant(ratio) for ratio in ratios]
        caption += (
            ' "Over wire" divides the total by the time that a node needs to send its items once.'
        )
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
    both = pd.concat([frame.first_sorts(like_the_paper(points)), blue_waters], ignore_index=True)
    both = both.sort_values("items_per_rank", kind="stable")
    ranks, lines = _total_times(both, [*SOURCE, *WORKLOAD, *SORTER])
    mixed = len(both.drop_duplicates(WORKLOAD)) > 1
    words = ["items per rank", "origin", "backend", "input"][: 3 + mixed]
    cells = []
    for row, times in lines:
        named = [count(row.items_per_rank), labels.source(row), row.sorter, labels.workload(row)]
        cells.append(named[: len(words)] + times)
    caption = "Total wall time in seconds of the first sort, by ranks, beside Blue Waters."
    return Table("table1-beside", caption, words + ranks, cells, labels=len(words))


def speedup_table(points: pd.DataFrame, baseline: str = "paper") -> Table | None:
    """The backends of one source side by side, each against `baseline` in the same run."""
    sorters = list(points["sorter"].unique())
    if baseline not in sorters or len(sorters) < 2:
        return None
    others = [sorter for sorter in sorters if sorter != baseline]
    cells = []
    for row, own in split_by(points, ["run", *CASE, "ranks"]):
        times = {each.sorter: each for each in rows(own)}
        if baseline in times and len(times) > 1:
            base = times[baseline]
            ratios = [labels.speedup(times[s], base) if s in times else ABSENT for s in others]
            size = [labels.workload(row), count(row.items_per_rank), f"{row.ranks:,}"]
            cells.append([*size, labels.time(base), *ratios])
    if not cells:
        return None
    caption = (
        f"The median time of the {baseline} backend, and how many times faster each other one "
        f"is in the same run ({labels.source(row)})."
    )
    header = ["input", "items per rank", "ranks", f"{baseline}'s time", *others]
    return Table(f"speedups-{labels.source_slug(row)}", caption, header, cells)


def _total_times(
    points: pd.DataFrame, series: list[str]
) -> tuple[list[str], list[tuple[Any, list[str]]]]:
    """The rank counts, and each line's times."""
    ranks = sorted(points["ranks"].unique())
    lines = []
    for row, line in split_by(points, ["items_per_rank", *series]):
        times = {each.ranks: _total_time(each) for each in rows(line)}
        lines.append((row, [times.get(number, ABSENT) for number in ranks]))
    return [str(number) for number in ranks], lines


def _total_time(row: Any) -> str:
    """A published time is quoted as the paper printed it."""
    if row.origin == "published":
        return f"{float(f'{row.total_s:.4g}'):.10g}"
    return significant(row.total_s, noise=row.noise_s)


# The one published run that the `bluewaters` machine is tuned on, as (ranks, items per rank).
TUNED_ON = (1024, 100_000)


def calibration_table(points: pd.DataFrame, blue_waters: pd.DataFrame) -> Table | None:
    """The error by phase at each published size that was also simulated."""
    simulated = points[(points["origin"] == "simulated") & (points["sorter"] == "paper")]
    pairs = simulated.merge(blue_waters, on=["machine", "ranks", *CASE], suffixes=("", "_real"))
    cells = []
    for row in rows(pairs):
        role = "tuned on" if (row.ranks, row.items_per_rank) == TUNED_ON else "predicted"
        run = f"{row.ranks:,} ranks, {count(row.items_per_rank)} items ({role})"
        for column in (*frame.PHASE_COLUMNS, "total_s"):
            ours, real = getattr(row, column), getattr(row, f"{column}_real")
            error = ABSENT
            if real > 0 and ours >= 0:
                error = ("+" if ours >= real else "") + share(ours / real - 1)
            phase = column.removesuffix("_s").replace("_", " ")
            cells.append([run, phase, significant(real), significant(ours), error])
    if not cells:
        return None
    caption = (
        "The paper backend on the simulated Blue Waters, against the published runs. "
        "Only a run that the machine was not tuned on tests the simulation."
    )
    header = ["run", "phase", "published (s)", "simulated (s)", "error"]
    return Table("calibration", caption, header, cells, labels=2)

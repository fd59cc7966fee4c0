"""The section on how each point moved from run to run."""

from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from tidesort.analysis.frame import CASE, POINT, in_order, rows, spanning, split_by
from tidesort.analysis.verdicts.environment import start_times
from tidesort.analysis.verdicts.trend import Trend
from tidesort.report import labels
from tidesort.report.blocks import MOST_ROWS, Block, Section, Table
from tidesort.report.plots.history import changes_by_run, time_by_run
from tidesort.schema.runs import Run
from tidesort.schema.wording import ABSENT, count

TITLE = "Over time"
MOST_RUNS = 5  # columns of the history table
LONGEST_NAME = 12


def over_time(points: pd.DataFrame, runs: Sequence[Run], trend: Trend) -> Section:
    """`points` is the summary of all `runs`."""
    repeated = in_order(spanning(points, POINT))
    if repeated.empty:
        return Section(TITLE)
    dates = _dates(runs)
    shown = list(dates)[-MOST_RUNS:]
    cells = []
    for row, line in split_by(repeated, POINT):
        times = {each.run: labels.time(each) for each in rows(line)}
        point = [labels.source(row), labels.workload(row), row.sorter]
        size = [f"{row.ranks:,}", count(row.items_per_rank)]
        cells.append([*point, *size, *(times.get(name, ABSENT) for name in shown)])
    header = [
        "origin",
        "input",
        "backend",
        "ranks",
        "items per rank",
        *map(dates.__getitem__, shown),
    ]
    table = Table("history", f"Median time in the last {len(shown)} runs.", header, cells, 3)
    blocks: list[Block] = [changes_by_run(repeated, trend, dates)] if trend.judged else []
    if not blocks or len(repeated.drop_duplicates([*CASE, "ranks"])) > 1:
        blocks.append(time_by_run(repeated, dates))
    return Section(TITLE, [*blocks, table.head(MOST_ROWS, "timings.csv has every record")])


def _dates(runs: Sequence[Run]) -> dict[str, str]:
    """Each run's day, with its time if two share a day. A run without a date goes by its name."""
    starts = {run.name: start for run in runs if (start := _start(run))}
    one_a_day = len({start.date() for start in starts.values()}) == len(starts)
    form = "%Y-%m-%d" if one_a_day else "%Y-%m-%d\n%H:%M UTC"
    dates = {}
    for name in (run.name for run in runs):
        short = name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
        dates[name] = starts[name].strftime(form) if name in starts else short
    return dates


def _start(run: Run) -> datetime | None:
    try:
        return datetime.fromisoformat(min(start_times(run.records), default="").removesuffix("Z"))
    except ValueError:
        return None

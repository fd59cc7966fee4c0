"""The section on how each point moved from run to run."""

from collections.abc import Sequence

import pandas as pd

from tidesort.analysis.frame import POINT, in_order, spanning, split_by
from tidesort.analysis.verdicts.trend import Trend
from tidesort.report import labels
from tidesort.report.blocks import MOST_ROWS, Section, Table
from tidesort.report.plots.history import changes_by_run, time_by_run
from tidesort.schema.runs import Run
from tidesort.schema.wording import ABSENT, count, duration

TITLE = "Over time"
MOST_RUNS = 8  # columns of the history table


def over_time(points: pd.DataFrame, runs: Sequence[Run], trend: Trend) -> Section:
    """`points` is the summary of all `runs`."""
    repeated = in_order(spanning(points, POINT))
    if repeated.empty:
        return Section(TITLE)
    names = [run.name for run in runs]
    shown = names[-MOST_RUNS:]
    cells = []
    for row, line in split_by(repeated, POINT):
        times = dict(zip(line["run"], map(duration, line["total_s"]), strict=True))
        point = [labels.source(row), labels.workload(row), row.sorter]
        size = [f"{row.ranks:,}", count(row.items_per_rank)]
        cells.append([*point, *size, *(times.get(name, ABSENT) for name in shown)])
    header = ["origin", "input", "backend", "ranks", "items per rank", *shown]
    table = Table("history", f"Median time in the last {len(shown)} runs.", header, cells, 3)
    rest = "timings.csv has every record"
    overview = [changes_by_run(repeated, trend)] if trend.judged else []
    return Section(TITLE, [*overview, time_by_run(repeated, names), table.head(MOST_ROWS, rest)])

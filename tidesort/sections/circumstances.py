"""What surrounds the timings: how they moved from run to run, what failed, and where they ran."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tidesort.analysis import labels
from tidesort.analysis.frame import POINT, groups, in_order, spanning
from tidesort.analysis.runs import Run
from tidesort.analysis.wording import ABSENT, count, duration
from tidesort.document.blocks import Block, Listing, Section, Table
from tidesort.plots.history import history

MOST_ROWS = 500
MOST_RUNS = 8  # columns of the history table
MOST_LOGS = 40
LOG_BYTES = 8000
MOST_VALUES = 6
LONGEST_VALUE = 300


def over_time(points: pd.DataFrame, runs: Sequence[Run]) -> Section:
    """`points` is the summary of all `runs`."""
    repeated = in_order(spanning(points, POINT))
    if repeated.empty:
        return Section("Over time")
    names = [run.name for run in runs]
    shown = names[-MOST_RUNS:]
    cells = []
    for row, line in groups(repeated, POINT):
        times = dict(zip(line["run"], map(duration, line["total_s"]), strict=True))
        point = [labels.source(row), labels.workload(row), row.sorter]
        size = [f"{row.ranks:,}", count(row.items_per_rank)]
        cells.append([*point, *size, *(times.get(name, ABSENT) for name in shown)])
    header = ["origin", "input", "backend", "ranks", "items a rank", *shown]
    table = Table("history", f"Median time in the last {len(shown)} runs.", header, cells, 3)
    rest = "timings.csv has every record"
    return Section("Over time", [history(repeated, names), table.head(MOST_ROWS, rest)])


def failures(runs: Sequence[Run]) -> Section:
    """Wrong, failed, missing and skipped points, the newest run first, and the logs' ends."""
    cells = []
    logs: dict[Path, str] = {}
    for run in reversed(runs):
        for record in (*run.with_status("wrong"), *run.with_status("failed")):
            point = f"{record.label()} ({labels.source(record)})"
            cells.append([run.name, record.status, point, record.reason or ""])
            if record.log and len(logs) < MOST_LOGS:
                logs.setdefault(run.folder / record.log, _log_end(run.folder, record.log))
        cells += [[run.name, "missing", point.label(), "no record"] for point in run.missing]
        cells += [
            [run.name, r.status, r.label(), r.reason or ""] for r in run.with_status("skipped")
        ]
    if not cells:
        return Section("Failures")
    header = ["run", "status", "point", "reason"]
    table = Table("failures", "Points without a good result.", header, cells, len(header))
    blocks: list[Block] = [table.head(MOST_ROWS, "records.jsonl has every record")]
    blocks += [Listing(f"{path.parent.name}/{path.name}", end) for path, end in logs.items()]
    return Section("Failures and skipped points", blocks)


def environment(runs: Sequence[Run], names: Sequence[str] | None = None) -> Section:
    """What the records say of each machine: all of it, or the settings in `names`."""
    found: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run in runs:
        for record in run.records:
            for name, value in record.environment.items():
                if names is None or name in names:
                    text = (
                        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                    )
                    found[labels.source(record), name][text[:LONGEST_VALUE]] = None
    cells = [[*key, _values(key[1], list(values))] for key, values in sorted(found.items())]
    table = Table(
        "environment", "Where the records come from.", ["origin", "setting", "value"], cells, 3
    )
    rest = "records.jsonl has every record"
    return Section("Environment", [table.head(MOST_ROWS, rest)] if cells else [])


def _values(name: str, values: list[str]) -> str:
    if name == "started" and len(values) > 1:
        return f"{min(values)} to {max(values)}"
    more = len(values) - MOST_VALUES
    return "; ".join(values[:MOST_VALUES]) + (f"; and {more:,} more" if more > 0 else "")


def _log_end(folder: Path, log: str) -> str:
    """A page gets passed around, so it takes in no file from outside the results folder."""
    try:
        file = (folder / log).resolve()
        if not file.is_relative_to(folder.resolve()) or not file.is_file():
            return "The results folder has no such log."
        with file.open("rb") as stream:
            skipped = stream.seek(max(0, file.stat().st_size - LOG_BYTES))
            text = stream.read(LOG_BYTES).decode(errors="replace")
    except (OSError, ValueError) as error:
        return f"The log cannot be read: {error}"
    return f"[the first {skipped:,} bytes are left out]\n{text}" if skipped else text

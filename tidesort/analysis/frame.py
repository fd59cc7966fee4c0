"""Records as data frames: one row for each record, and one row for each point."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from statistics import median
from typing import Any, get_args

import pandas as pd

from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.machines import BUILTIN, Machine, load_machine
from tidesort.schema.records import PHASES, Origin, Point, Record
from tidesort.schema.runs import Run
from tidesort.schema.wording import noise_of
from tidesort.schema.yamlfile import builtin_names

PHASE_COLUMNS = [f"{phase}_s" for phase in PHASES]
TIMES = ["total_s", *PHASE_COLUMNS]
FIRST_TIMES = ["first_s", *(f"first_{column}" for column in PHASE_COLUMNS)]
COUNTS = ["messages", "data_messages", "bytes_sent", "splitter_rounds", "extra_bytes"]

# Whose numbers these are. Nothing is ever pooled or joined across sources.
SOURCE = ["origin", "machine"]
# What is sorted.
WORKLOAD = ["input", "item_bytes", "key_bytes"]
CASE = ["items_per_rank", *WORKLOAD]
# How it is sorted: `sorter` is the backend with its settings, or another program's name.
SORTER = ["backend", "sorter"]
# One point. Seeds are pooled, since they draw the same kind of input.
POINT = [*SOURCE, *CASE, "ranks", *SORTER]

_SETTINGS = {*Point.model_fields, "inject"} - {*POINT, "seed"}
_WIRE = ["wire_s", "over_wire"]
_COLUMNS = [
    *("run", *SOURCE, "status", "timed", "sorter", *Point.model_fields),
    *("nodes", "oversubscribed", "launch", "started", "repeats"),
    *(*TIMES, *FIRST_TIMES, *COUNTS, "reason", "algorithm", *_WIRE, "noise_s"),
]
_COPIED = [name for name in _COLUMNS if name in Record.model_fields]


def timings(runs: Sequence[Run]) -> pd.DataFrame:
    """One row for each record but a soak's. A time is the median over the launch's repetitions."""
    rows = [_row(run.name, record) for run in runs for record in run.records if not record.soaked]
    types = dict.fromkeys([*TIMES, *FIRST_TIMES, *_WIRE, "noise_s"], "float64")
    types |= dict.fromkeys([*COUNTS, "nodes", "algorithm"], "Int64") | {"timed": "bool"}
    return pd.DataFrame(rows, columns=_COLUMNS).astype(types)


def summary(frame: pd.DataFrame) -> pd.DataFrame:
    """One row for each timed point of each run, with medians over its launches."""
    timed = frame[frame["timed"]].astype(dict.fromkeys([*COUNTS, "nodes"], "float64"))
    points = timed.groupby(["run", *POINT], sort=False)
    table = points[[*TIMES, *FIRST_TIMES, *COUNTS, "nodes", "wire_s"]].median()
    table["launches"] = points.size()
    table["fastest_s"] = points["total_s"].min()
    table["slowest_s"] = points["total_s"].max()
    between = points["total_s"].agg(lambda times: noise_of(list(times)))
    table["noise_s"] = between.where(table["launches"] > 1, points["noise_s"].max())
    return table.reset_index()


def latest(runs: Sequence[Run]) -> pd.DataFrame:
    """The summary to draw, straight from the runs."""
    return newest(summary(timings(runs)))


def newest(points: pd.DataFrame) -> pd.DataFrame:
    """Each point once, from the last run that timed it, in the order of tables."""
    return in_order(points.drop_duplicates(POINT, keep="last"))


def first_sorts(points: pd.DataFrame) -> pd.DataFrame:
    """The summary with the times of the first, cold sort, which is what the paper timed."""
    cold = {time: points[first] for time, first in zip(TIMES, FIRST_TIMES, strict=True)}
    timed = points.assign(**cold, fastest_s=points["first_s"], slowest_s=points["first_s"])
    return timed[timed["total_s"].notna()]


def in_order(points: pd.DataFrame) -> pd.DataFrame:
    """Sorted as tables show them: measured before the rest, small before large."""
    places = {"origin": get_args(Origin), "backend": tuple(BACKENDS)}

    def key(column: "pd.Series[Any]") -> "pd.Series[Any]":
        order = places.get(str(column.name))
        return column.map(order.index) if order else column

    columns = [*SOURCE, *WORKLOAD, "items_per_rank", "ranks", *SORTER]
    return points.sort_values(columns, key=key, kind="stable", ignore_index=True)


def spanning(points: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The points that share `columns` with another, and so can make a line."""
    return points[points.duplicated(columns, keep=False)]


def split_by(points: pd.DataFrame, columns: Iterable[str]) -> Iterator[tuple[Any, pd.DataFrame]]:
    """For each value of `columns`, in order of appearance: its first row, and all its rows."""
    for _, part in points.groupby(list(columns), sort=False):
        yield next(part.itertuples()), part


def rows(points: pd.DataFrame) -> Iterator[Any]:
    """The rows, with the columns as attributes."""
    return points.itertuples()


@cache
def _builtin(name: str) -> Machine | None:
    return load_machine(name) if name in builtin_names(BUILTIN) else None


def _with_wire(record: Record) -> Record:
    """A published or an older record lacks the wire's limit, but may name a built-in machine.

    A measured one names its site, which need not be the machine of that name.
    """
    if record.wire_s or record.origin == "measured" or not (machine := _builtin(record.machine)):
        return record
    per_node = math.ceil(record.ranks / record.nodes) if record.nodes else machine.cores.value
    return record.against_wire(1 / machine.bandwidth.value, per_node)


def _row(run: str, record: Record) -> dict[str, Any]:
    record = _with_wire(record)
    row = {name: getattr(record, name) for name in _COPIED}
    row |= {name: record.counts.get(name) for name in COUNTS}
    row |= {"run": run, "timed": record.is_timing, "sorter": _sorter(record)}
    row |= {"repeats": len(record.total_s), "total_s": _median(record.total_s)}
    row["noise_s"] = noise_of(record.total_s)
    row["started"] = record.environment.get("started")
    only_sort = record.total_s == [record.first_s]
    for phase in PHASES:
        time = row[f"{phase}_s"] = _median(record.phases_s.get(phase, []))
        row[f"first_{phase}_s"] = record.first_phases_s.get(phase, time if only_sort else None)
    return row


def _sorter(record: Record) -> str:
    changed = record.model_dump(include=_SETTINGS, exclude_defaults=True)
    program = record.environment.get("program", record.backend)
    return " ".join([str(program), *(f"{name}={value}" for name, value in changed.items())])


def _median(times: list[float]) -> float:
    return median(times) if times else math.nan

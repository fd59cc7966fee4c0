"""A verdict in words: a headline, tables with the worst row first, and cases for a CI system."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tidesort.verdicts.runs import Unjudged

Outcome = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Outcome
    message: str


@dataclass(frozen=True)
class Sheet:
    """All of it is plain text, which whoever shows it has to escape. No table is empty."""

    name: str
    headline: str
    tables: list[Table]
    cases: list[Case]


def unjudged_table(points: Iterable[Unjudged]) -> Table:
    ordered = sorted(points, key=lambda each: not each.fails)
    rows: list[tuple[str, ...]] = [(e.status, e.point.label(), e.reason) for e in ordered]
    return Table("Points without a verdict on time", ("status", "point", "reason"), rows)


def unjudged_case(point: Unjudged) -> Case:
    outcome: Outcome = "failed" if point.fails else "skipped"
    return Case(f"{point.point.label()} ({point.status})", outcome, point.reason)


def unjudged_tally(points: Iterable[Unjudged]) -> list[str]:
    counts = Counter(status for status, _ in dict.fromkeys((e.status, e.point) for e in points))
    words = {"once": "launched once"}
    return [f"{count} {words.get(status, status)}" for status, count in counts.items()]


def filled(tables: Iterable[Table]) -> list[Table]:
    return [table for table in tables if table.rows]


def some(values: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(values[:most]) + rest

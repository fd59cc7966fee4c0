"""A run as verdicts see it: for each point, one time a launch, and what went wrong."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Literal

from pydantic import BaseModel

from tidesort.records import Origin, Phase, Point, Record
from tidesort.results import SWEEP, expected_points, read_records
from tidesort.yamlfile import validate

# Ratios need positive times, and no clock here ticks faster than this.
SHORTEST_S = 1e-9


@dataclass(frozen=True)
class Launch:
    """The medians over one launch's repetitions, which are not independent of each other."""

    total_s: float
    phases_s: dict[Phase, float]
    hosts: tuple[str, ...]
    nodes: int


@dataclass(frozen=True)
class Series:
    """The timed launches of one point on one machine."""

    point: Point
    origin: Origin
    machine: str
    launches: list[Launch]

    @property
    def totals_s(self) -> list[float]:
        return [launch.total_s for launch in self.launches]

    @property
    def exact(self) -> bool:
        """Whether another launch would give the very same time."""
        return self.origin in ("simulated", "modelled")

    def phase_s(self, phase: Phase) -> list[float]:
        return [launch.phases_s[phase] for launch in self.launches if phase in launch.phases_s]


@dataclass(frozen=True)
class Unjudged:
    """A point, or a launch of one, that gave no time to judge."""

    point: Point
    status: Literal["wrong", "failed", "missing", "skipped", "untimed", "new", "once"]
    reason: str

    @property
    def fails(self) -> bool:
        return self.status in ("wrong", "failed", "missing")


@dataclass(frozen=True)
class Run:
    """A run's records, with the points, hosts and launches a point that it was meant to cover."""

    records: Sequence[Record]
    expected: Sequence[Point] = field(default_factory=list)
    hosts: Sequence[str] = field(default_factory=list)
    launches: int = 1
    once: Collection[Point] = field(default_factory=set)  # Meant to have one launch of the several.

    @cached_property
    def pointed(self) -> list[tuple[Point, Record]]:
        """Each record with its point, which costs more to make than all the statistics."""
        return [(record.point, record) for record in self.records]

    def series(self) -> list[Series]:
        """Every point that has timings. A launch that was written twice counts once."""
        launches: dict[tuple[Point, Origin, str], dict[str, Launch]] = defaultdict(dict)
        for point, record in self.pointed:
            if record.is_timing:
                key = (point, record.origin, record.machine)
                launches[key][record.launch] = _launch(record)
        return [Series(*key, list(found.values())) for key, found in launches.items()]

    def unjudged(self) -> list[Unjudged]:
        """One good launch does not excuse a wrong or failed launch of the same point."""
        timed = {point for point, record in self.pointed if record.is_timing}
        found = []
        for point, record in self.pointed:
            if record.is_timing:
                continue
            reason = record.reason or "no reason recorded"
            if record.status == "wrong" or record.status == "failed":
                where = f" (on {', '.join(hosts)})" if (hosts := hosts_of(record)[:4]) else ""
                log = f" (see {record.log})" if record.log else ""
                found.append(Unjudged(point, record.status, reason + where + log))
            elif point in timed:
                continue
            elif record.status == "skipped":
                found.append(Unjudged(point, "skipped", reason))
            else:
                why = "more ranks than cores" if record.oversubscribed else "no times recorded"
                found.append(Unjudged(point, "untimed", why))
        found += self.missing(self.expected, f"{SWEEP} expects it, and it has no record")
        return list(dict.fromkeys([*found, *self._cut_short()]))

    def _cut_short(self) -> list[Unjudged]:
        """Points with too few launches, and no record that says why."""
        done = Counter(point for point, _ in self.pointed)
        explained = {point for point, record in self.pointed if record.status != "verified"}
        return [
            Unjudged(point, "missing", f"only {done[point]} of {self.launches} launches ran")
            for point in self.expected
            if 0 < done[point] < self.launches and point not in explained and point not in self.once
        ]

    def missing(self, points: Iterable[Point], reason: str) -> list[Unjudged]:
        present = {point for point, _ in self.pointed}
        return [Unjudged(point, "missing", reason) for point in points if point not in present]


class _Sweep(BaseModel):
    launches: int = 1


class _Coverage(BaseModel):
    """The parts of `sweep.json` beside its points that say what a whole run is."""

    sweep: _Sweep = _Sweep()
    hosts: list[str] | None = None
    once: list[Point] = []


def read_run(path: Path) -> Run:
    """The run in a results folder, or in one file of records."""
    records, points, file = read_records(path), expected_points(path), path / SWEEP
    coverage = validate(
        json.loads(file.read_bytes()) if file.is_file() else {}, _Coverage, str(file)
    )
    return Run(records, points, coverage.hosts or [], coverage.sweep.launches, set(coverage.once))


def hosts_of(record: Record) -> tuple[str, ...]:
    hosts = record.environment.get("hosts")
    return tuple(sorted(map(str, hosts))) if isinstance(hosts, list) else ()


def _launch(record: Record) -> Launch:
    hosts = hosts_of(record)
    return Launch(
        total_s=max(median(record.total_s), SHORTEST_S),
        phases_s={phase: median(times) for phase, times in record.phases_s.items() if times},
        hosts=hosts,
        nodes=record.nodes or len(hosts),
    )

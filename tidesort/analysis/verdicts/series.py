"""A run as verdicts see it: one time per launch of each point, and the points with no time."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from tidesort.analysis.verdicts.curves import Curve, curves
from tidesort.schema.records import Origin, Phase, Point, Record, Sample
from tidesort.schema.runs import BAD, Run, State
from tidesort.schema.wording import some

# Ratios need positive times, and no clock here ticks faster than this.
SHORTEST_S = 1e-9


@dataclass(frozen=True)
class Launch:
    """The medians over one launch's repetitions, which are not independent of each other."""

    total_s: float
    phases_s: dict[Phase, float]
    hosts: tuple[str, ...]
    nodes: int
    algorithm: int
    samples: tuple[Sample, ...] = ()  # Of a probe's curve, whose mean cost is then `total_s`.

    @classmethod
    def of(cls, record: Record) -> "Launch":
        phases = {phase: median(times) for phase, times in record.phases_s.items() if times}
        total, hosts = max(median(record.total_s), SHORTEST_S), record.hosts
        return cls(total, phases, hosts, record.nodes or len(hosts), record.algorithm or 1)


@dataclass(frozen=True)
class Series:
    """The timed launches of one point on one machine; of a probe, those of one of its curves."""

    point: Point
    origin: Origin
    machine: str
    launches: list[Launch]
    curve: Curve | None = None

    @property
    def nodes(self) -> int:
        """0 if the records do not say."""
        return max(launch.nodes for launch in self.launches)

    @property
    def totals_s(self) -> list[float]:
        return [launch.total_s for launch in self.launches]

    @property
    def exact(self) -> bool:
        """Whether another launch would give the very same time."""
        return self.origin in ("simulated", "modelled")

    @property
    def algorithms(self) -> set[int]:
        """The versions of the sort that ran. Only totals can be compared across versions."""
        return {launch.algorithm for launch in self.launches}

    def where(self) -> dict[str, Any]:
        """Its fields as a limits file names them. A placement that was left open is `default`."""
        fields = {"origin": self.origin, "machine": self.machine, **self.point.model_dump()}
        fields |= {"nodes": self.nodes, "operation": self.curve and self.curve.operation}
        return {name: "default" if value is None else value for name, value in fields.items()}

    def phase_s(self, phase: Phase) -> list[float]:
        return [launch.phases_s[phase] for launch in self.launches if phase in launch.phases_s]


@dataclass(frozen=True)
class Unjudged:
    """A point, or a launch of one, that gave no time to judge."""

    point: Point
    status: State | Literal["untimed", "new", "once", "unpaired"]
    reason: str

    @property
    def fails(self) -> bool:
        return self.status in BAD


def label(point: Point, curve: Curve | None) -> str:
    return point.label() + (f" ({curve.operation}, {curve.where})" if curve else "")


def series_of(run: Run) -> list[Series]:
    """Of the sorts."""
    launches: dict[tuple[Point, Origin, str], list[Launch]] = defaultdict(list)
    for point, records in run.by_point.items():
        for record in records:
            if record.is_timing:
                launches[point, record.origin, record.machine].append(Launch.of(record))
    return [Series(*key, found) for key, found in launches.items()]


def probe_series_of(run: Run) -> list[Series]:
    launches: dict[tuple[Point, Origin, str, Curve], list[Launch]] = defaultdict(list)
    for point, records in run.by_point.items():
        for record in records:
            for curve, samples in curves(record).items():
                nodes = record.nodes or len(record.hosts)
                launch = Launch(curve.mean_cost(samples), {}, record.hosts, nodes, 1, samples)
                launches[point, record.origin, record.machine, curve].append(launch)
    return [Series(*key[:3], found, key[3]) for key, found in launches.items()]


def untimed_of(run: Run) -> list[Series]:
    """The points that ran and gave no time, each with one launch that tells its nodes."""
    return [
        Series(result.point, last.origin, last.machine, [Launch(0, {}, (), last.nodes or 0, 1)])
        for result in run.in_state("verified", "unchecked")
        if (last := result.record) and not last.checked
        if not any(record.is_timing or record.is_probed for record in result.records)
    ]


def unjudged_of(run: Run) -> list[Unjudged]:
    """Each wrong or failed launch, and each point that lacks launches or has no time."""
    found = []
    for result in run.results:
        if broken := [record for record in result.records if record.status in BAD]:
            found += [Unjudged(result.point, each.status, _cause(each)) for each in broken]
        elif result.reason or result.state == "skipped":
            state: State = "missing" if result.state == "missing" else "skipped"
            found.append(Unjudged(result.point, state, result.reason))
        elif not any(record.is_timing or curves(record) for record in result.records):
            shared = any(record.oversubscribed for record in result.records)
            why = "more ranks than cores" if shared else "no times recorded"
            why = "it is a soak, which tidesort accept judges" if result.point.soak else why
            found.append(Unjudged(result.point, "untimed", why))
    return list(dict.fromkeys(found))


def _cause(record: Record) -> str:
    where = f" (on {some(record.hosts, 4)})" if record.hosts else ""
    log = f" (see {record.log})" if record.log else ""
    return (record.reason or "no reason recorded") + where + log

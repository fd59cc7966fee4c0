"""A soak: how much it verified, how often it failed, and how steady its speed was."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from statistics import median
from typing import Literal, NamedTuple

from scipy.special import gammaincinv

from tidesort.analysis.verdicts.blame import Blame, Hosts
from tidesort.analysis.verdicts.rules import RunCheck
from tidesort.schema.limits import SoakLimits
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import Run
from tidesort.schema.soaks import FailureKind, Interval

CONFIDENCE = 0.95
_MOST_PERIODS = 12
_ROUNDING_S = 0.5  # A node that lacks no more than this has had its duration.


@dataclass(frozen=True)
class Incident:
    """A launch that was lost, or the wrong sorts of one interval."""

    time: datetime
    kind: FailureKind | Literal["wrong result"]
    count: int
    hosts: Hosts  # Those at fault, as far as they are known.
    node_set: Hosts
    reason: str


@dataclass(frozen=True)
class Mtbf:
    """The mean time between failures anywhere among the soak's nodes, in seconds."""

    estimate: float | None  # None without a failure, and so is `high`.
    low: float
    high: float | None

    @classmethod
    def of(cls, seconds: float, failures: int) -> "Mtbf":
        """The exact interval of a Poisson process that is watched for a fixed time."""
        if not failures:
            return cls(None, seconds / float(gammaincinv(1, CONFIDENCE)), None)
        tail = (1 - CONFIDENCE) / 2
        most, fewest = gammaincinv(failures + 1, 1 - tail), gammaincinv(failures, tail)
        return cls(seconds / failures, seconds / float(most), seconds / float(fewest))


class Speed(NamedTuple):
    """The bytes that each node of a set sorted and checked per second, in one interval."""

    interval: Interval
    bytes_per_s: float


class NodeSet(NamedTuple):
    hosts: Hosts
    work: Hashable  # Equal for the sets whose speeds can be compared.
    speeds: list[Speed]

    @property
    def usual(self) -> float:
        return median(speed.bytes_per_s for speed in self.speeds)

    @property
    def variation(self) -> float:
        """The fastest interval is the measure, since a node may throttle for most of a soak."""
        rates = [speed.bytes_per_s for speed in self.speeds]
        return 1 - min(rates) / max(rates)


@dataclass(frozen=True)
class Period:
    """The speeds of the intervals that started from `start` on, until the next period."""

    start: datetime
    median_bytes_per_s: float
    least_bytes_per_s: float
    slowest: Hosts


@dataclass(frozen=True)
class Soak:
    origin: str
    duration: float | None  # The seconds for which each node was to be tested, if that is known.
    intervals: list[Interval]
    tested: dict[str, float]  # Each node's seconds, of the nodes that never ran too.
    incidents: list[Incident]  # In order of time.
    node_sets: list[NodeSet]  # Those with speeds. An oversubscribed launch has none.
    limits: SoakLimits

    @property
    def node_hours(self) -> float:
        return sum(self.tested.values()) / 3600

    @property
    def seconds(self) -> float:
        """The mean over the nodes, which is how long the machine as a whole was tested."""
        return sum(self.tested.values()) / max(len(self.tested), 1)

    @property
    def span(self) -> list[datetime]:
        """Its start and its end in UTC, or nothing if it has no interval."""
        times = [e.start + timedelta(seconds=s) for e in self.intervals for s in (0, e.seconds)]
        times += (incident.time for incident in self.incidents)
        return [end(times).astimezone(timezone.utc) for end in (min, max) if times]

    @property
    def sorts(self) -> int:
        return sum(interval.sorts for interval in self.intervals)

    @property
    def bytes_verified(self) -> int:
        return sum(interval.bytes_verified for interval in self.intervals)

    @property
    def failures(self) -> Counter[str]:
        counts = Counter[str]()
        for incident in self.incidents:
            counts[incident.kind] += incident.count
        return counts

    @property
    def mtbf(self) -> Mtbf:
        return Mtbf.of(self.seconds, self.failures.total())

    @property
    def dead_nodes(self) -> set[str]:
        return {host for each in self.incidents if each.kind == "dead node" for host in each.hosts}

    @property
    def short(self) -> list[str]:
        """The nodes that were tested for less than the duration."""
        least = (self.duration or 0) - _ROUNDING_S
        return sorted(host for host, seconds in self.tested.items() if seconds < least)

    @property
    def complete(self) -> bool:
        """A dead node cannot have its time. Whether that is allowed is for the limits to say."""
        return bool(self.bytes_verified) and self.dead_nodes.issuperset(self.short)

    @property
    def checks(self) -> list[RunCheck]:
        limits, wrong = self.limits, self.failures["wrong result"]
        lost, steadiness = self.failures.total() - wrong, self.least_steady
        most = limits.max_failures if limits.min_mtbf else limits.max_failures or 0
        bounds = (
            ("max_failures", most, lost),
            # A soak without a failure shows no more than it would with one at its very end.
            ("min_mtbf", limits.min_mtbf, self.seconds / max(self.failures.total(), 1)),
            ("max_variation", limits.max_variation, steadiness.variation if steadiness else None),
        )
        return [RunCheck(name, limit, value) for name, limit, value in bounds if limit is not None]

    @property
    def right_and_complete(self) -> bool:
        return self.complete and not self.failures["wrong result"]

    @property
    def least_steady(self) -> NodeSet | None:
        repeated = (each for each in self.node_sets if len(each.speeds) > 1)
        return max(repeated, key=lambda each: each.variation, default=None)

    @property
    def unsteady(self) -> list[NodeSet]:
        """The node sets that vary by more than the limit, the worst first."""
        most = 1 if self.limits.max_variation is None else self.limits.max_variation
        found = (each for each in self.node_sets if each.variation > most)
        return sorted(found, key=lambda each: -each.variation)

    def periods(self) -> Iterator[Period]:
        """The soak's time in equal parts, but for those in which no interval started."""
        speeds = [speed for each in self.node_sets for speed in each.speeds]
        if not speeds:
            return
        first = min(speed.interval.start for speed in speeds)
        span = max(speed.interval.start for speed in speeds) - first
        length = max(span / _MOST_PERIODS, timedelta(seconds=1))
        parts = defaultdict(list)
        for speed in speeds:
            parts[min((speed.interval.start - first) // length, _MOST_PERIODS - 1)].append(speed)
        for _, own in sorted(parts.items()):
            slowest = min(own, key=lambda speed: speed.bytes_per_s)
            start = min(speed.interval.start for speed in own).astimezone(timezone.utc)
            usual = median(speed.bytes_per_s for speed in own)
            yield Period(start, usual, slowest.bytes_per_s, slowest.interval.names)


def soak_of(run: Run, blame: Blame, limits: SoakLimits) -> Soak | None:
    """None unless the run is a soak, even one that has no record yet."""
    soaked = [(r, r.soaked) for r in (*run.records, *run.lost_attempts) if r.soaked]
    if not soaked and not any(point.soak for point in run.expected):
        return None
    speeds: dict[tuple[Hosts, Hashable], list[Speed]] = defaultdict(list)
    for record, interval in soaked:
        size = record.ranks * record.items_per_rank * record.item_bytes / len(interval.names)
        if size and interval.sort_s and interval.sort_s.median and not record.oversubscribed:
            speed = Speed(interval, size / interval.sort_s.median)
            speeds[interval.names, _work(record)].append(speed)
    incidents = (each for pair in soaked for each in _incidents(*pair, blame))
    return Soak(
        origin=" and ".join(sorted({record.origin for record, _ in soaked})),
        duration=run.duration,
        intervals=[interval for _, interval in soaked],
        tested=run.tested_s(record for record, _ in soaked),
        incidents=sorted(incidents, key=lambda each: each.time),
        node_sets=[NodeSet(hosts, work, own) for (hosts, work), own in speeds.items()],
        limits=limits,
    )


def _work(record: Record) -> Hashable:
    fields = (name for name in Point.model_fields if name != "seed")
    return record.origin, record.machine, *(getattr(record, name) for name in fields)


def _incidents(record: Record, interval: Interval, blame: Blame) -> Iterator[Incident]:
    about = (interval.names, record.reason or "")
    if interval.wrong_sorts or record.status == "wrong" or record.corruption:
        events = record.corruption.events if record.corruption else ()
        time = min((event.time for event in events), default=interval.start).astimezone(
            timezone.utc
        )
        yield Incident(
            time, "wrong result", interval.wrong_sorts or 1, blame.behind(record), *about
        )
    if failure := interval.failure:
        hosts = failure.hosts or record.failed_nodes or ()
        yield Incident(
            failure.time.astimezone(timezone.utc), failure.kind, 1, tuple(sorted(hosts)), *about
        )
    elif record.status == "failed":
        yield Incident(interval.start.astimezone(timezone.utc), "crash", 1, (), *about)

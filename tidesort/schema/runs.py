"""A run: the records of one results folder, and the one rule for the state of each point."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from tidesort.library.errors import InputError
from tidesort.schema.imports.files import read_timings
from tidesort.schema.manifest import Coverage, Cut
from tidesort.schema.records import Point, Record
from tidesort.schema.results import SWEEP, read_records
from tidesort.schema.wording import format_duration, plural, some

State = Literal["wrong", "failed", "missing", "verified", "unchecked", "skipped"]
STATES: tuple[State, ...] = get_args(State)
BAD: tuple[State, ...] = ("wrong", "failed", "missing")
_ROUNDING_S = 0.01  # A soak that lacks no more than this has had its duration.


@dataclass(frozen=True)
class PointResult:
    """A verified point has a `reason` only if some of its launches were skipped."""

    point: Point
    state: State
    reason: str
    records: list[Record]

    @property
    def record(self) -> Record | None:
        """The last launch that has this state."""
        return next((r for r in reversed(self.records) if r.status == self.state), None)


@dataclass
class Run:
    """The records, and what the sweep asked for: points, launches, and a screen's hosts."""

    records: Sequence[Record]
    expected: Sequence[Point] = ()
    hosts: Sequence[str] = ()
    launches: int = 1
    once: Collection[Point] = ()  # These points get one launch, whatever `launches` says.
    unfinished: Mapping[Point, str] = field(default_factory=dict)  # As `tidesort run` left them.
    name: str = "run"
    folder: Path = Path()
    cuts: Sequence[Cut] = ()
    duration: float | None = None  # Of a soak: the seconds for which each host is to be tested.

    def __post_init__(self) -> None:
        """A record that appears twice counts once. Of copies that differ, a bad one stands.

        Two good copies with different results are refused, since either may be the false one.
        """
        distinct: dict[tuple[Point, str, str, str, int | None], Record] = {}
        # A checked rerun only says where a wrong point's data changed. It is no launch of a point.
        self.reruns = list({r.identity: r for r in self.records if r.rerun_of}.values())
        for record in (record for record in self.records if not record.rerun_of):
            key = record.identity
            known = distinct.setdefault(key, record)
            if known is not record and _conflict(known, record):
                raise InputError(
                    f"{self.name} has launch {record.launch} of {record.label()} twice, with "
                    "different results. Remove the false record, or give it a launch of its own."
                )
            distinct[key] = min(record, known, key=_precedence)
        # These say nothing of the sort, so their points are run again.
        self.lost_attempts = [r for r in distinct.values() if r.failed_nodes is not None]
        self.records = [r for r in distinct.values() if r.failed_nodes is None]
        self.by_point: dict[Point, list[Record]] = {point: [] for point in self.expected}
        for (point, *_), record in distinct.items():
            planned = record.planned_point if record.planned_ranks else point
            launches = self.by_point.setdefault(planned, [])
            if record.failed_nodes is None:
                launches.append(record)

    @classmethod
    def of(cls, asked: Coverage, records: Sequence[Record], **place: Any) -> "Run":
        launches, once = asked.sweep.launches, set(asked.once or ())
        unfinished = {each.point: each.reason for each in asked.missing or ()}
        place["duration"] = asked.sweep.duration
        place["cuts"] = asked.cuts or ()
        return cls(records, asked.points, asked.hosts or (), launches, once, unfinished, **place)

    def launches_of(self, point: Point) -> int:
        return 1 if point in self.once else self.launches

    @cached_property
    def results(self) -> list[PointResult]:
        """Every point that is expected or has a record."""
        expected = set(self.expected)
        return [
            PointResult(point, *self._state(point, records, point in expected), records)
            for point, records in self.by_point.items()
        ]

    def in_state(self, *states: State) -> list[PointResult]:
        return [result for result in self.results if result.state in states]

    def _state(self, point: Point, records: list[Record], expected: bool) -> tuple[State, str]:
        latest = {record.status: record for record in records}
        for bad in ("wrong", "failed"):
            if record := latest.get(bad):
                return bad, record.reason or ""
        good = [record for record in records if record.status != "skipped"]
        state: State = "unchecked" if "unchecked" in latest else "verified"
        lack = self._lack(point, good) if expected or not good else ""
        if good and not lack:
            return state, ""
        # A soak that was cut short has not shown what it was asked to, whatever the cause.
        if point in self.unfinished or "skipped" not in latest or (point.soak and good):
            return "missing", self.unfinished.get(point, lack)
        reason = latest["skipped"].reason or ""
        return (state, f"{lack}: {reason}") if good else ("skipped", reason)

    def _lack(self, point: Point, good: list[Record]) -> str:
        """Which launches are lacking, if any. A screen needs them on every host."""
        wanted = self.launches_of(point)
        if not good:
            return "no launch ran"
        if point.soak and self.duration:
            owed = self.owed_s(point)
            lack = f"up to {format_duration(max(1, *owed.values(), 0))} of the soak is left"
            return f"{lack} on {some(list(owed))}" if owed else ""
        # A launch on another machine, or a simulated one, does not stand in for a lacking one.
        (source, _), *_ = Counter((r.origin, r.machine) for r in good).most_common()
        good = [record for record in good if (record.origin, record.machine) == source]
        if not self.hosts:
            return f"only {len(good)} of {wanted} launches ran" if len(good) < wanted else ""
        ran = self.launches_by_host(good)
        short = [host for host in self.hosts if ran[host] < wanted]
        return f"too few launches ran on {some(short)}" if short else ""

    def tested_s(self, records: Iterable[Record]) -> dict[str, float]:
        """The time for which these records of a soak tested each of `hosts`, or else of theirs."""
        by_set: dict[tuple[str, ...], float] = defaultdict(float)
        for record in records:
            if record.soaked:
                by_set[record.hosts] += record.soaked.seconds
        tested = dict.fromkeys(self.hosts, 0.0)
        for hosts, seconds in by_set.items():
            for host in map(self.listed_name, hosts):
                if host in tested or not self.hosts:
                    tested[host] = tested.get(host, 0) + seconds
        return tested

    def owed_s(self, point: Point) -> dict[str, float]:
        """The hosts that a soak's point has yet to test. Its points share the duration equally."""
        share = (self.duration or 0) / max(1, sum(bool(each.soak) for each in self.expected))
        tested = self.tested_s(self.by_point[point])
        return {host: share - had for host, had in tested.items() if share - had > _ROUNDING_S}

    def launches_by_host(self, records: Iterable[Record]) -> Counter[str]:
        return Counter(self.listed_name(host) for record in records for host in record.hosts)

    def listed_name(self, host: str) -> str:
        """Its name in `hosts`: a scheduler often knows `n01.cluster` as `n01`."""
        return self._listed.get(host) or self._listed.get(short_name(host), host)

    @cached_property
    def _listed(self) -> dict[str, str]:
        return {short_name(host): host for host in self.hosts} | {h: h for h in self.hosts}

    def tally(self) -> str:
        """The points in each state, and the launches too where those counts differ."""
        points = Counter[str](result.state for result in self.results)
        launches = Counter[str](r.status for r in self.records if r.status != "skipped")
        states = [state for state in STATES if points[state]]
        if all(points[status] == count for status, count in launches.items()):
            return ", ".join(f"{points[state]:,} {state}" for state in states)
        by_point = ", ".join(f"{plural(points[state], 'point')} {state}" for state in states)
        by_launch = ", ".join(f"{launches[s]:,} {s}" for s in STATES if launches[s])
        return f"{by_point} ({'intervals' if self.duration else 'launches'}: {by_launch})"


def _precedence(record: Record) -> tuple[int, bool]:
    return STATES.index(record.status), record.failed_nodes is not None


def _conflict(one: Record, other: Record) -> bool:
    results = ["total_s", "samples", "links", "soaked", "hosts", "nodes", "oversubscribed"]
    # An import of a table keeps less than the record that the table was made from.
    compared = {"verified": [*results, "first_s", "phases_s"], "unchecked": ["total_s"]}
    names = compared.get(one.status, []) if one.status == other.status else []
    return any(getattr(one, name) != getattr(other, name) for name in names)


def short_name(host: str) -> str:
    """The name without its domain. An address is kept whole."""
    name = host.partition(".")[0]
    return host if name.isdigit() else name.lower()


def read_run(path: Path, name: str | None = None) -> Run:
    """A results folder, or one file of records, or a CSV of timings."""
    read = read_timings if path.suffix.lower() == ".csv" and path.is_file() else read_records
    records = read(path)
    asked = Coverage.read(path) if (path / SWEEP).is_file() else Coverage(points=[])
    folder = path if path.is_dir() else path.parent
    return Run.of(asked, records, name=name or path.resolve().name, folder=folder)


def read_runs(paths: Sequence[Path]) -> list[Run]:
    """Each path once, in the order given, under the shortest names that tell them apart."""
    distinct = {path.resolve(): path for path in paths}
    short = len({path.name for path in distinct}) == len(distinct)
    return [read_run(path, None if short else str(path)) for path in distinct.values()]

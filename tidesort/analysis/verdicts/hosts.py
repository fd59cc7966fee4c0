"""Which nodes are slower than their peers or go wrong alone, and which were never tested."""

from collections import defaultdict
from dataclasses import dataclass
from math import exp, log
from statistics import NormalDist, median

from tidesort.analysis.verdicts.curves import Curve
from tidesort.analysis.verdicts.noise import LEAST_NOISE, MAD
from tidesort.analysis.verdicts.series import Launch, Series, probe_series_of, series_of
from tidesort.schema.limits import HOST_TOLERANCE
from tidesort.schema.records import PHASES, Phase, Point, Record, Status
from tidesort.schema.runs import Run

# The chance of naming any healthy node, however many there are, if their times are log-normal.
FALSE_NAMES = 0.001
# Of two that differ, either may be the odd one.
FEWEST_PEERS = 3

Peers = dict[tuple[str, ...], list[Launch]]


@dataclass(frozen=True)
class Outlier:
    """A node, or a set of nodes, against the median of those that ran the same point."""

    hosts: tuple[str, ...]
    point: Point
    ratio: float
    score: float  # in robust standard deviations
    peers: int
    phase: Phase | None
    curve: Curve | None = None


@dataclass(frozen=True)
class Faulty:
    """A node that was wrong or failed on its own, at a point that `peers` others got right."""

    host: str
    point: Point
    status: Status
    peers: int


@dataclass(frozen=True)
class Screen:
    outliers: list[Outlier]  # single nodes first, the slowest first
    untested: list[str]
    expected: int  # how many nodes the sweep meant to test
    compared: int  # how many nodes had enough peers to be judged
    faulty: list[Faulty]


def screen(run: Run, tolerance: float = HOST_TOLERANCE) -> Screen:
    """Name what is both `tolerance` slower than the median, and beyond the spread of the rest."""
    measured = [s for s in (*series_of(run), *probe_series_of(run)) if s.origin == "measured"]
    # The links probe has a verdict of its own, which can name a node in a set.
    compared = [(s, peers) for s in measured if s.point.probe != "links" for peers in _peers(s)]
    tests = sum(len(peers) for _, peers in compared)
    least_score = -NormalDist().inv_cdf(FALSE_NAMES / max(tests, 1))
    outliers = [each for pair in compared for each in _outliers(*pair, least_score, tolerance)]
    real = [record for record in run.records if record.origin == "measured"]
    tested = run.launches_by_host(
        r for r in real if r.is_timing or r.is_probed or r.status == "wrong"
    )
    tested.update(host for host, seconds in run.tested_s(real).items() if seconds)
    faulty = _faulty(run, real)
    tested.update(each.host for each in faulty)
    return Screen(
        outliers=sorted(outliers, key=lambda each: (len(each.hosts), -each.ratio)),
        untested=sorted({host for host in run.hosts if not tested[host]}),
        expected=len(set(run.hosts)),
        compared=len({host for _, peers in compared for hosts in peers for host in hosts}),
        faulty=faulty,
    )


def _faulty(run: Run, records: list[Record]) -> list[Faulty]:
    """Where no peer got the point right, the software is the suspect, and no node is named."""
    alone: dict[tuple[Point, str], dict[str, set[Status]]] = defaultdict(lambda: defaultdict(set))
    for record in records:
        if len(record.hosts) == 1 and record.status != "skipped" and not record.soaked:
            (host,) = run.launches_by_host([record])
            alone[record.point, record.machine][host].add(record.status)
    found = []
    for (point, _), by_host in alone.items():
        if sound := sum(statuses == {"verified"} for statuses in by_host.values()):
            found += [
                Faulty(host, point, "wrong" if "wrong" in statuses else "failed", sound)
                for host, statuses in sorted(by_host.items())
                if statuses & {"wrong", "failed"}
            ]
    return found


def _peers(series: Series) -> list[Peers]:
    """Sets of hosts are peers when they ran one point on equally many nodes."""
    by_size: dict[int, Peers] = defaultdict(lambda: defaultdict(list))
    for launch in series.launches:
        if launch.hosts:
            by_size[launch.nodes][launch.hosts].append(launch)
    return [peers for peers in by_size.values() if len(peers) >= FEWEST_PEERS]


def _outliers(series: Series, peers: Peers, least_score: float, tolerance: float) -> list[Outlier]:
    logs = {hosts: log(median(one.total_s for one in own)) for hosts, own in peers.items()}
    centre = median(logs.values())
    spread = max(median(abs(value - centre) for value in logs.values()) / MAD, LEAST_NOISE)
    limit = centre + max(least_score * spread, log(1 + tolerance))
    usual = _phases([launch for own in peers.values() for launch in own])
    found = []
    for hosts, value in logs.items():
        if value > limit:
            gains = {name: time - usual[name] for name, time in _phases(peers[hosts]).items()}
            phase = max(gains, key=gains.__getitem__, default=None)
            excess = value - centre
            figures = (exp(excess), excess / spread, len(peers))
            found.append(Outlier(hosts, series.point, *figures, phase, series.curve))
    return found


def _phases(launches: list[Launch]) -> dict[Phase, float]:
    return {
        phase: median(times)
        for phase in PHASES
        if (times := [launch.phases_s[phase] for launch in launches if phase in launch.phases_s])
    }

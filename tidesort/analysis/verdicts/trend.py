"""A series of runs: when times changed, by how much, in which phase, and what else changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from tidesort.analysis.verdicts.changepoints import PointChange, SharedChange, shared_changes
from tidesort.analysis.verdicts.comparison import TOLERANCE, moved_phase
from tidesort.analysis.verdicts.curves import Curve
from tidesort.analysis.verdicts.environment import Difference, differences, start_times
from tidesort.analysis.verdicts.levels import FEWEST_RUNS, SHORTEST_LEVEL, History, levels_of
from tidesort.analysis.verdicts.links import StandingLink, standing_links
from tidesort.analysis.verdicts.series import (
    Series,
    Unjudged,
    probe_series_of,
    series_of,
    unjudged_of,
)
from tidesort.schema.records import Origin, Phase, Point, Record
from tidesort.schema.runs import Run

# One point's series in each run that timed it, with that run's index.
_Track = list[tuple[int, Series]]


@dataclass(frozen=True)
class Moved:
    """One point's change. `ratio` is the time after over the time before."""

    point: Point
    curve: Curve | None
    origin: Origin
    machine: str
    ratio: float
    phase: Phase | None = None
    stands: bool = False


@dataclass(frozen=True)
class Change:
    """One finding. `run` is the first at the new level, or else one from `earliest` to `latest`."""

    run: str
    ratio: float  # The median over its points.
    phase: Phase | None  # The one that moved most, at most of its points.
    stands: bool
    earliest: str
    latest: str
    environment: list[Difference]
    points: list[Moved]  # The largest change first.
    gradual: bool  # If so, it is a drift, which took all the runs from `earliest` to `latest`.


@dataclass(frozen=True)
class Trend:
    runs: list[str]
    changes: list[Change]
    judged: int  # How many points, or curves of a probe, enough runs have timed.
    too_short: int  # How many others there are.
    slow_in_last_run: list[Moved]  # Too recent to tell a change from a stray.
    unjudged: list[Unjudged]  # Of the last run.
    tolerance: float
    slow_links: list[StandingLink]
    in_doubt: list[Moved]  # Slowdowns that the runs neither show nor rule out.
    untimed_runs: list[str]
    last_run_judged: bool  # Whether it timed any of the points that are judged.

    @property
    def exit_status(self) -> int:
        """1 while a slowdown stands, or if the last run is not whole and right."""
        stands = self.slow_links or any(change.stands for change in self.changes)
        if stands or any(each.fails for each in self.unjudged):
            return 1
        return 0 if self.last_run_judged and not self.in_doubt else 3


def oldest_first(runs: Sequence[Run]) -> list[Run]:
    """By when they started. One that does not say, such as a lost night, keeps its place."""
    names = [run.name for run in runs]
    if names == sorted(names) and len({re.sub(r"\d+", "", name) for name in names}) == 1:
        # This is a shell's order, which has `night10` before `night2`.
        runs = sorted(runs, key=lambda run: [*map(int, re.findall(r"\d+", run.name))])
    starts = [min(start_times(run.records), default="") for run in runs]
    dated = iter(sorted((i for i, start in enumerate(starts) if start), key=starts.__getitem__))
    return [runs[next(dated)] if start else run for run, start in zip(runs, starts, strict=True)]


def trend(runs: Sequence[Run], tolerance: float = TOLERANCE) -> Trend:
    """`runs` are oldest first. A change counts when it is past `tolerance`, a fraction."""
    found: dict[object, _Track] = defaultdict(list)
    for index, run in enumerate(runs):
        for each in (*series_of(run), *probe_series_of(run)):
            found[each.point, each.curve, each.origin, each.machine].append((index, each))
    tracks = [track for track in found.values() if len(track) >= FEWEST_RUNS]
    timed = {index for track in found.values() for index, _ in track}
    latest = sorted(timed)[-SHORTEST_LEVEL:]
    histories = [
        History(
            [index for index, _ in track],
            [median(each.totals_s) for _, each in track],
            current=_is_current(track, runs, latest),
        )
        for track in tracks
    ]
    levels = levels_of(histories, tolerance)
    slow = [
        _moved(track[-1][1], each.latest_ratio)
        for track, each in zip(tracks, levels, strict=True)
        if each.latest_ratio and track[-1][0] == len(runs) - 1
    ]
    doubts = [_moved(t[-1][1], e.doubt) for t, e in zip(tracks, levels, strict=True) if e.doubt]
    return Trend(
        runs=[run.name for run in runs],
        changes=[_change(each, tracks, runs) for each in shared_changes(levels, tolerance)],
        judged=len(tracks),
        too_short=len(found) - len(tracks),
        slow_in_last_run=sorted(slow, key=lambda each: -each.ratio),
        unjudged=unjudged_of(runs[-1]),
        tolerance=tolerance,
        slow_links=standing_links(runs),
        in_doubt=sorted(doubts, key=lambda each: -each.ratio),
        untimed_runs=[run.name for index, run in enumerate(runs) if index not in timed],
        last_run_judged=any(track[-1][0] == len(runs) - 1 for track in tracks),
    )


def _is_current(track: _Track, runs: Sequence[Run], latest: list[int]) -> bool:
    """A point has left the sweep if the `latest` runs that timed anything did not ask for it."""
    last, series = track[-1]
    results = (result for index in latest for result in runs[index].results)
    # One that is asked for and gives no time, as when it is skipped, has not become fast again.
    return last in latest or any(
        each.point == series.point and not any(r.is_timing or r.is_probed for r in each.records)
        for each in results
    )


def _moved(series: Series, ratio: float) -> Moved:
    return Moved(series.point, series.curve, series.origin, series.machine, ratio)


def _change(shared: SharedChange, tracks: list[_Track], runs: Sequence[Run]) -> Change:
    points = [_point(each, tracks[each.index]) for each in shared.points]
    phases = Counter(each.phase for each in points if each.phase)
    # The environments on either side of all the runs at which the change may lie.
    before: list[Record] = []
    after: list[Record] = []
    for track in (tracks[each.index] for each in shared.points):
        earlier = [each for each in track if each[0] < shared.earliest][-1:]
        later = [each for each in track if each[0] >= shared.latest][:1]
        for side, nearest in ((before, earlier), (after, later)):
            side += (r for index, series in nearest for r in runs[index].by_point[series.point])
    return Change(
        run=runs[shared.run].name,
        ratio=median(each.ratio for each in points),
        phase=max(phases, key=phases.__getitem__, default=None),
        stands=shared.stands,
        earliest=runs[shared.earliest].name,
        latest=runs[shared.latest].name,
        environment=differences(before, after),
        points=sorted(points, key=lambda each: -max(each.ratio, 1 / each.ratio)),
        gradual=shared.gradual,
    )


def _point(change: PointChange, track: _Track) -> Moved:
    by_run = dict(track)
    series = by_run[change.after[0]]
    before, after = (
        replace(series, launches=[launch for run in side for launch in by_run[run].launches])
        for side in (change.before, change.after)
    )
    phase = moved_phase(before, after, slower=change.ratio > 1)
    return replace(_moved(series, change.ratio), phase=phase, stands=change.stands)

"""A series of runs: when times changed, by how much, in which phase, and what else changed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from tidesort.analysis.verdicts.changepoints import (
    FEWEST_RUNS,
    History,
    PointChange,
    SharedChange,
    levels_of,
    shared_changes,
)
from tidesort.analysis.verdicts.comparison import TOLERANCE, moved_phase
from tidesort.analysis.verdicts.curves import Curve
from tidesort.analysis.verdicts.environment import Difference, differences, start_times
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

    @property
    def exit_status(self) -> int:
        """1 while a slowdown stands, or if the last run is not whole and right; 3 for too few."""
        stands = self.slow_links or any(change.stands for change in self.changes)
        if stands or any(each.fails for each in self.unjudged):
            return 1
        return 0 if self.judged else 3


def oldest_first(runs: Sequence[Run]) -> list[Run]:
    """By when they started, if they all say: a shell lists `night10` before `night2`."""
    starts = [min(start_times(run.records), default="") for run in runs]
    order = sorted(range(len(runs)), key=starts.__getitem__) if all(starts) else range(len(runs))
    return [runs[index] for index in order]


def trend(runs: Sequence[Run], tolerance: float = TOLERANCE) -> Trend:
    """`runs` are oldest first. A change counts when it is past `tolerance`, a fraction."""
    found: dict[object, _Track] = defaultdict(list)
    for index, run in enumerate(runs):
        for each in (*series_of(run), *probe_series_of(run)):
            found[each.point, each.curve, each.origin, each.machine].append((index, each))
    tracks = [track for track in found.values() if len(track) >= FEWEST_RUNS]
    histories = [
        History([index for index, _ in track], [median(each.totals_s) for _, each in track])
        for track in tracks
    ]
    levels = levels_of(histories, tolerance)
    slow = [
        _moved(track[-1][1], each.latest_ratio)
        for track, each in zip(tracks, levels, strict=True)
        if each.latest_ratio and track[-1][0] == len(runs) - 1
    ]
    return Trend(
        runs=[run.name for run in runs],
        changes=[_change(each, tracks, runs) for each in shared_changes(levels, tolerance)],
        judged=len(tracks),
        too_short=len(found) - len(tracks),
        slow_in_last_run=sorted(slow, key=lambda each: -each.ratio),
        unjudged=unjudged_of(runs[-1]),
        tolerance=tolerance,
        slow_links=standing_links(runs),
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
        stands=any(each.stands for each in points),
        earliest=runs[shared.earliest].name,
        latest=runs[shared.latest].name,
        environment=differences(before, after),
        points=sorted(points, key=lambda each: -max(each.ratio, 1 / each.ratio)),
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

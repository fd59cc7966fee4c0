"""Which points changed their level in the same run, and whether each slowdown stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, log
from statistics import median_low

import numpy as np

from tidesort.analysis.verdicts.levels import FALSE_CHANGES, SHORTEST_LEVEL, Levels
from tidesort.analysis.verdicts.ramps import Values

# In variances, for a typical point: a run that fits a change this much worse may still be its run.
_PLAUSIBLE = 6
# In variances: the most that one value tells of a change's run, in a history with strays.
_ONE_VALUE = 8


@dataclass(frozen=True)
class PointChange:
    """A change of history `index`: the runs at the levels before and after it."""

    index: int
    before: list[int]
    after: list[int]
    ratio: float
    stands: bool  # It is a slowdown, and the point is still slower than tolerated.


@dataclass(frozen=True)
class SharedChange:
    """Changes in one direction, in one run. It may really be any from `earliest` to `latest`."""

    run: int
    earliest: int
    latest: int
    points: list[PointChange]
    gradual: bool = False  # If so, it took all the runs from `earliest` to `latest`.

    @property
    def stands(self) -> bool:
        return any(each.stands for each in self.points)


@dataclass(frozen=True)
class _Candidate:
    """One point's change, and for each run how much worse it would fit there, in variances."""

    index: int
    start: int
    stop: int
    run: int
    misfit: Values


def shared_changes(levels: Sequence[Levels], tolerance: float) -> list[SharedChange]:
    """Noise moves each point's change by a run or two, so those that fit one run are joined."""
    runs = 1 + max((int(each.runs[-1]) for each in levels), default=0)
    by_direction: dict[bool, list[_Candidate]] = defaultdict(list)
    for index, each in enumerate(levels):
        for start, at, stop in zip(each.bounds, each.bounds[1:], each.bounds[2:], strict=False):
            misfit = _misfit(each, start, stop, runs)
            slower = each.mean(at, stop) > each.mean(start, at)
            by_direction[slower].append(_Candidate(index, start, stop, each.runs[at], misfit))
    faster = list(_joined(by_direction[False]))
    recoveries = [run for run, _ in faster]
    changes = []
    for run, members in (*faster, *_joined(by_direction[True])):
        typical = np.median([each.misfit for each in members], axis=0)
        plausible = [run, *np.flatnonzero(typical <= typical[run] + _PLAUSIBLE).tolist()]
        points = [_change(levels[e.index], e, run, recoveries, tolerance) for e in members]
        changes.append(SharedChange(run, min(plausible), max(plausible), points))
    if drift := _drift(levels):
        # Strays may make a few points seem to drift, where nearly all others changed at once.
        within = [e for e in changes if drift.earliest <= e.run <= drift.latest and e.stands]
        if sudden := [each for each in within if len(each.points) > 3 * len(drift.points)]:
            sudden[0].points.extend(drift.points)
        else:
            changes.append(drift)
    return sorted(changes, key=lambda change: change.run)


def _drift(levels: Sequence[Levels]) -> SharedChange | None:
    """All points that drift are one finding, since the ends of a drift are poorly known."""
    points, firsts, lasts = [], [], []
    for index, each in enumerate(levels):
        if drift := each.drift:
            runs = each.runs[each.bounds[-2] :].tolist()
            third = len(runs) // 3
            points.append(PointChange(index, runs[:third], runs[-third:], drift.ratio, True))
            firsts.append(drift.first)
            lasts.append(drift.last)
    if not points:
        return None
    start = median_low(firsts) + 1
    return SharedChange(start, start, median_low(lasts), points, gradual=True)


def _misfit(levels: Levels, start: int, stop: int, runs: int) -> Values:
    centred = levels.values[start:stop] - levels.mean(start, stop)
    before = np.arange(1, len(centred))
    gains = np.cumsum(centred)[:-1] ** 2 * (1 / before + 1 / before[::-1]) / levels.noise**2
    by_position = np.full(len(levels.values) + 1, np.inf)
    if levels.has_strays:
        # A value beside the change may be a stray of either level, so it cannot pin the run down.
        gains = np.cumsum(np.diff(gains, prepend=0).clip(-_ONE_VALUE, _ONE_VALUE))
    by_position[start + 1 : stop] = gains.max() - gains
    return by_position[np.searchsorted(levels.runs, np.arange(runs))]


def _joined(candidates: list[_Candidate]) -> Iterator[tuple[int, list[_Candidate]]]:
    """The run that most changes fit takes them, and so on with the rest."""
    # Noise alone passes this misfit, at any of the points, about as rarely as it makes a change.
    most = _PLAUSIBLE + 2 * log(max(len(candidates), 1) / FALSE_CHANGES)
    while candidates:
        misfits = np.array([each.misfit for each in candidates])
        totals = np.minimum(misfits, most).sum(axis=0)
        run = int(min(sorted({each.run for each in candidates}), key=totals.__getitem__))
        fitting = [(each, each.misfit[run] <= most or each.run == run) for each in candidates]
        yield run, [each for each, fits in fitting if fits]
        candidates = [each for each, fits in fitting if not fits]


def _change(
    levels: Levels, change: _Candidate, run: int, recoveries: list[int], tolerance: float
) -> PointChange:
    at, count = levels.position(run), len(levels.values)
    before, after = levels.mean(change.start, at), levels.mean(at, change.stop)
    # Other points may show a recovery that is too recent for this one to show alone.
    starts = (levels.position(each) for each in recoveries)
    since = max([levels.bounds[-2], *(s for s in starts if s <= count - SHORTEST_LEVEL)])
    still_slow = levels.mean(since, count) - before > log(1 + tolerance)
    stands = bool(after > before and levels.current and still_slow)
    sides = levels.runs[change.start : at].tolist(), levels.runs[at : change.stop].tolist()
    return PointChange(change.index, *sides, exp(after - before), stands)

"""The statistics of a history: where times changed, and which changes came in the same run.

Everything is done on logarithms, one value per run. PELT (Killick et al., 2012), from the ruptures
library, proposes the changes, and a t-test decides which of them stand.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, log, sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from ruptures import KernelCPD

from tidesort.analysis.verdicts.noise import LEAST_NOISE, MAD, quantile

Values = NDArray[np.float64]

# The chance of any change in a steady history. It is small, since a history is judged every night.
FALSE_CHANGES = 0.002
# A level must last this many runs. One or two slow runs are strays, such as a busy night.
SHORTEST_LEVEL = 3
FEWEST_RUNS = 2 * SHORTEST_LEVEL
# In standard deviations: how far out a stray is, and how clear a change that PELT proposes.
_STRAY = 4
_PROPOSED = 3.5
# In variances, for a typical point: a run that fits a change this much worse may still be its run.
_PLAUSIBLE = 6


@dataclass(frozen=True)
class History:
    """One point's time in each of the `runs` that timed it, which are indices in rising order."""

    runs: Sequence[int]
    times: Sequence[float]


@dataclass(frozen=True)
class Levels:
    """A history without its strays, cut at the positions `bounds` into stretches of one level."""

    runs: NDArray[np.int64]
    values: Values
    bounds: list[int]
    noise: float
    latest_ratio: float | None  # Of the last run over its level, if it is a slow stray.

    def position(self, run: int) -> int:
        return int(np.searchsorted(self.runs, run))

    def mean(self, start: int, stop: int) -> float:
        return float(self.values[start:stop].mean())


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


def levels_of(histories: Sequence[History], tolerance: float) -> list[Levels]:
    """Each history needs `FEWEST_RUNS`. `FALSE_CHANGES` is shared among all points and runs."""
    places = sum(len(each.runs) - FEWEST_RUNS + 1 for each in histories)
    return [_levels(each, tolerance, FALSE_CHANGES / (2 * places)) for each in histories]


def _levels(history: History, tolerance: float, tail: float) -> Levels:
    raw, least = np.log(history.times), log(1 + tolerance)
    # Differences between neighbours show the noise, whatever changes there are.
    rough = max(float(np.median(np.abs(np.diff(raw)))) / MAD / sqrt(2), LEAST_NOISE)
    windows = sliding_window_view(raw, 2 * SHORTEST_LEVEL - 1)
    usual = np.pad(np.median(windows, axis=1), SHORTEST_LEVEL - 1, mode="edge")
    kept = np.abs(raw - usual) <= max(_STRAY * rough, least)
    if kept.sum() < FEWEST_RUNS:
        kept[:] = True
    values = raw[kept]
    search = KernelCPD(kernel="linear", min_size=SHORTEST_LEVEL).fit(values - values.mean())
    bounds = [0, *map(int, search.predict(pen=(_PROPOSED * rough) ** 2))]
    while True:
        parts = np.split(values, bounds[1:-1])
        freedom = len(values) - len(parts)
        noise = max(sqrt(sum(part.var() * len(part) for part in parts) / freedom), LEAST_NOISE)
        sizes, counts = np.abs(np.diff([part.mean() for part in parts])), np.diff(bounds)
        scores = sizes / (noise * np.sqrt(1 / counts[:-1] + 1 / counts[1:]))
        weak = np.flatnonzero((scores < quantile(tail, freedom)) | (sizes <= least))
        if not len(weak):
            break
        del bounds[1 + weak[scores[weak].argmin()]]
    excess = float(raw[-1] - parts[-1].mean())
    latest = exp(excess) if excess > max(quantile(tail, freedom) * noise, least) else None
    return Levels(np.array(history.runs)[kept], values, bounds, noise, latest)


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
        points = [_change(levels[e.index], e, run, recoveries, runs, tolerance) for e in members]
        changes.append(SharedChange(run, min(plausible), max(plausible), points))
    return sorted(changes, key=lambda change: change.run)


def _misfit(levels: Levels, start: int, stop: int, runs: int) -> Values:
    centred = levels.values[start:stop] - levels.mean(start, stop)
    before = np.arange(1, len(centred))
    gains = np.cumsum(centred)[:-1] ** 2 * (1 / before + 1 / before[::-1]) / levels.noise**2
    by_position = np.full(len(levels.values) + 1, np.inf)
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
    levels: Levels, change: _Candidate, run: int, recoveries: list[int], runs: int, tolerance: float
) -> PointChange:
    at, count = levels.position(run), len(levels.values)
    before, after = levels.mean(change.start, at), levels.mean(at, change.stop)
    # Other points may show a recovery that is too recent for this one to show alone.
    starts = (levels.position(each) for each in recoveries)
    since = max([levels.bounds[-2], *(s for s in starts if s <= count - SHORTEST_LEVEL)])
    still_timed = levels.runs[-1] >= runs - SHORTEST_LEVEL
    still_slow = levels.mean(since, count) - before > log(1 + tolerance)
    stands = bool(after > before and still_timed and still_slow)
    sides = levels.runs[change.start : at].tolist(), levels.runs[at : change.stop].tolist()
    return PointChange(change.index, *sides, exp(after - before), stands)

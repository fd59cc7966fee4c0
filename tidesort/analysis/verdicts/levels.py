"""One point's history as levels, strays and drift. Everything is done on logarithms of times.

PELT (Killick et al., 2012), from the ruptures library, proposes where the level changes. A change
stays if neither the noise (a t-test) nor a streak of strays (Fisher's exact test) explains it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import comb, exp, log, sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from ruptures import KernelCPD
from scipy.special import stdtr

from tidesort.analysis.verdicts.noise import LEAST_NOISE, quantile, serious
from tidesort.analysis.verdicts.ramps import Ramp, Values, best_ramp

# The chance of any change in a steady history. It is small, since a history is judged every night.
FALSE_CHANGES = 0.002
# A slowdown with a chance between the two is in doubt.
FALSE_DOUBTS = 0.02
# A level must last this many runs. One or two slow runs are strays, such as a busy night.
SHORTEST_LEVEL = 3
FEWEST_RUNS = 2 * SHORTEST_LEVEL
# In standard deviations: how far out a stray is, and how clear a change that PELT proposes.
_STRAY = 4
_PROPOSED = 3.5
# A level lies around this quantile. It is under the median, since a second mode is usually slower.
_LEVEL = 0.4
# In variances: how much better a drift must fit than the changes whose place it takes.
_SMOOTHER = 8


@dataclass(frozen=True)
class History:
    """One point's time in each of the `runs` that timed it, which are indices in rising order."""

    runs: Sequence[int]
    times: Sequence[float]
    current: bool = True  # Whether the sweep still has the point.


@dataclass(frozen=True)
class Drift:
    """A slowdown that built up from the run `first` to the run `last`, and stands."""

    first: int
    last: int
    ratio: float


@dataclass(frozen=True)
class Levels:
    """A history without its strays, cut at the positions `bounds` into stretches of one level."""

    runs: NDArray[np.int64]
    values: Values
    bounds: list[int]
    noise: float
    has_strays: bool
    current: bool
    drift: Drift | None
    latest_ratio: float | None  # Of the last run over its level, if it is a slow stray.
    doubt: float | None  # The ratio of a slowdown that is neither shown nor ruled out.

    def position(self, run: int) -> int:
        return int(np.searchsorted(self.runs, run))

    def mean(self, start: int, stop: int) -> float:
        return float(self.values[start:stop].mean())


@dataclass(frozen=True)
class _Terms:
    """What the histories of one sweep share: the chance of a false alarm, and their strays."""

    least: float  # The logarithm of the largest ratio that is tolerated.
    points: int
    places: int  # Where a change could lie, over all points.
    strays: Values  # How far each lies from its level.
    values: int  # Among how many those were found.


def levels_of(histories: Sequence[History], tolerance: float) -> list[Levels]:
    """Each history needs `FEWEST_RUNS`."""
    places = sum(len(each.runs) - FEWEST_RUNS + 1 for each in histories)
    terms = _Terms(log(1 + tolerance), len(histories), places, np.empty(0), 0)
    fits = [_Fit(np.log(each.times), terms.least) for each in histories]
    for fit in fits:
        fit.keep_changes(terms, FALSE_DOUBTS)
    # A short history may hide its second mode, so the strays of the others count too.
    strays = np.concatenate([terms.strays, *(fit.past_strays() for fit in fits)])
    terms = replace(terms, strays=strays, values=sum(len(each.runs) for each in histories))
    return [_judged(history, fit, terms) for history, fit in zip(histories, fits, strict=True)]


class _Fit:
    """Levels between the positions `bounds`. `kept` marks the values that are no strays."""

    def __init__(self, raw: Values, least: float) -> None:
        rough = _rough_noise(raw, least)
        self.raw, self.reach = raw, max(_STRAY * rough, least)
        self._centres: dict[tuple[int, int], float] = {}
        windows = sliding_window_view(raw, 2 * SHORTEST_LEVEL - 1)
        usual = np.pad(np.median(windows, axis=1), SHORTEST_LEVEL - 1, mode="edge")
        calm = np.where(np.abs(raw - usual) <= self.reach, raw, usual)
        search = KernelCPD(kernel="linear", min_size=SHORTEST_LEVEL).fit(calm - calm.mean())
        self._cut([0, *map(int, search.predict(pen=(_PROPOSED * rough) ** 2))])
        self._settle(range(len(self.bounds)))

    def _cut(self, bounds: list[int]) -> None:
        self.bounds = bounds
        self.centres = [self._centre(start, stop) for start, stop in pairwise(bounds)]
        self.residuals = self.raw - np.repeat(self.centres, np.diff(bounds))
        self.kept = np.abs(self.residuals) <= self.reach
        self.counts = np.add.reduceat(self.kept, bounds[:-1], dtype=int)
        self.freedom = max(int(self.kept.sum()) - len(self.centres), 1)
        self.squares = float(np.sum(self.residuals[self.kept] ** 2))
        self.noise = max(sqrt(self.squares / self.freedom), LEAST_NOISE)

    def _centre(self, start: int, stop: int) -> float:
        if (start, stop) not in self._centres:
            values = np.sort(self.raw[start:stop])
            centre = values[int(_LEVEL * len(values))]
            for _ in range(2):
                centre = values[np.abs(values - centre) <= self.reach].mean()
            self._centres[start, stop] = float(centre)
        return self._centres[start, stop]

    def keep_changes(self, terms: _Terms, most: float) -> None:
        """Joins levels, the most alike first, until each change has a chance under `most`."""
        while len(self.bounds) > 2:
            gaps = np.diff(self.centres)
            chances = [self._chance(index, gap, terms) for index, gap in enumerate(gaps)]
            weak = np.flatnonzero((np.array(chances) > most) | (np.abs(gaps) <= terms.least))
            if not len(weak):
                return
            index = 1 + int(max(weak, key=chances.__getitem__))
            self._cut(self.bounds[:index] + self.bounds[index + 1 :])
            self._settle([index - 1, index])

    def _settle(self, indices: Sequence[int]) -> None:
        """Moves these bounds to where they fit best."""
        bounds = list(self.bounds)
        for at in (index for index in indices if 0 < index < len(bounds) - 1):
            values = self.raw[bounds[at - 1] : bounds[at + 1], np.newaxis]
            losses = np.minimum(np.abs(values - self.centres[at - 1 : at + 1]), self.reach) ** 2
            totals = np.cumsum(losses[:, 0] - losses[:, 1])[SHORTEST_LEVEL - 1 : -SHORTEST_LEVEL]
            bounds[at] = bounds[at - 1] + SHORTEST_LEVEL + int(totals.argmin())
        self._cut(bounds)

    def _chance(self, index: int, gap: float, terms: _Terms) -> float:
        """That a steady sweep shows a change as clear as that after level `index`, anywhere."""
        start, at, stop = self.bounds[index : index + 3]
        error = self.noise * sqrt(np.sum(1 / self.counts[index : index + 2]))
        by_noise = 2 * terms.places * float(stdtr(self.freedom, -abs(gap) / error))
        if not gap:
            return by_noise
        # The shorter level may be a streak of strays from the longer one.
        if stop - at <= at - start:
            start, rise, home = at, gap, self.centres[index]
        else:
            stop, rise, home = at, -gap, self.centres[index + 1]
        streak = self.raw[start:stop] - home
        if np.sum(streak / rise > 0.5) < SHORTEST_LEVEL:
            return max(by_noise, 1)
        seen = int(_like(streak, rise).sum()), len(streak)
        chance = 0.0
        if _like(np.abs(self.residuals[~self.kept]), abs(rise)).any():
            others = np.delete(self.residuals, slice(start, stop))
            chance = _fisher(*seen, int(_like(others, rise).sum()), len(others))
        if shared := int(_like(terms.strays, rise).sum()):
            chance = max(chance, _fisher(*seen, shared, terms.values))
        places = 1 if start == 0 or stop == len(self.raw) else len(self.raw)
        return max(by_noise, chance * terms.points * places)

    def past_strays(self) -> Values:
        """Without the latest, which may yet turn out to be a level."""
        stop = np.flatnonzero(self.kept)[-1]
        return np.extract(~self.kept[:stop], self.residuals[:stop])


def _rough_noise(raw: Values, least: float) -> float:
    """From neighbours' differences, smallest first, so that changes and strays stay out of it."""
    gaps = np.sort(np.abs(np.diff(raw)))
    spreads = np.sqrt(np.cumsum(gaps**2) / np.arange(1, len(gaps) + 1))
    apart = gaps[1:] > np.maximum(_PROPOSED * spreads[:-1], least)
    apart[: max(len(gaps) // 4, 2)] = False
    return max(float(spreads[apart.argmax() if apart.any() else -1]) / sqrt(2), LEAST_NOISE)


def _like(distances: Values, rise: float) -> NDArray[np.bool_]:
    """Which distances from a level are of the size of `rise`, within a factor of two."""
    return (distances / rise > 0.5) & (distances / rise < 2)


def _fisher(inside: int, length: int, outside: int, others: int) -> float:
    """The chance that `inside` or more of all the marked values fall into a streak of `length`."""
    marked, unmarked = inside + outside, length + others - inside - outside
    ways = (comb(marked, n) * comb(unmarked, length - n) for n in range(inside, length + 1))
    return sum(ways) / comb(length + others, length)


def _judged(history: History, fit: _Fit, terms: _Terms) -> Levels:
    fit.keep_changes(terms, FALSE_DOUBTS)
    doubts = [fit.centres[-1] - centre for centre in fit.centres[-2:-1]]
    fit.keep_changes(terms, FALSE_CHANGES)
    runs, bounds, kept = np.array(history.runs), fit.bounds, fit.kept.copy()
    present, noise, drift = fit.centres[-1], fit.noise, None
    # A drift starts after the last change that made it faster.
    first = max(np.flatnonzero(np.diff(fit.centres) < 0) + 1, default=0)
    start = bounds[first]
    ramp = _ramp(fit, start, terms) if history.current else None
    chance = terms.places * float(stdtr(ramp.freedom, -ramp.rise / ramp.error)) if ramp else 1
    if ramp and chance <= FALSE_CHANGES:
        drift = Drift(int(runs[start + ramp.first]), int(runs[start + ramp.last]), exp(ramp.rise))
        bounds, kept[start:] = [*bounds[: first + 1], len(runs)], ramp.kept
        present, noise = ramp.base + ramp.rise, ramp.noise
    elif ramp and chance <= FALSE_DOUBTS:
        doubts.append(ramp.rise)
    doubts.append(_not_ruled_out(fit, terms.least))
    shown = drift or first < len(fit.centres) - 1
    doubts = [each for each in doubts if each > terms.least and history.current and not shown]
    doubt = exp(doubts[0]) if doubts else None
    excess = float(fit.raw[-1] - present)
    far = quantile(FALSE_CHANGES / (2 * terms.places), fit.freedom) * noise
    latest = exp(excess) if excess > max(far, terms.least) else None
    among_kept = [int(kept[:bound].sum()) for bound in bounds]
    return Levels(
        runs[kept],
        fit.raw[kept],
        among_kept,
        noise,
        not kept.all(),
        history.current,
        drift,
        latest,
        doubt,
    )


def _ramp(fit: _Fit, start: int, terms: _Terms) -> Ramp | None:
    """A gradual rise past the tolerance from position `start` on, if it fits better than levels."""
    raw = fit.raw[start:]
    ramp = best_ramp(raw, fit.kept[start:], fit.reach)
    if not ramp or ramp.last - ramp.first < FEWEST_RUNS - 1:
        return None
    # The largest of many estimates is too large, so each gives up what that may have added.
    shown = ramp.rise - quantile(0.5 / terms.points, ramp.freedom) * ramp.error > terms.least
    lasts = np.median(raw[-SHORTEST_LEVEL:]) - ramp.base > terms.least / 2
    squares = np.sum(np.minimum(np.abs(fit.residuals[start:]), fit.reach) ** 2)
    # A ramp must fit clearly better than one change. Each further change fits some noise too.
    changes = sum(bound > start for bound in fit.bounds[:-1])
    margin = _SMOOTHER - _PROPOSED**2 * (changes - 1)
    smoother = not changes or squares - ramp.squares > margin * ramp.noise**2
    return ramp if shown and lasts and smoother else None


def _not_ruled_out(fit: _Fit, least: float) -> float:
    """The slowdown that the noise leaves room for in the last third, if it is serious; else 0."""
    values = fit.raw[fit.kept]
    values = values[-fit.counts[-1] :] if fit.counts[-1] >= FEWEST_RUNS else fit.residuals[fit.kept]
    late = max(len(values) // 3, min(SHORTEST_LEVEL, len(values) // 2))
    if not late:
        return float(np.ptp(fit.raw))
    error = fit.noise * sqrt(1 / late + 1 / (len(values) - late))
    most = values[-late:].mean() - values[:-late].mean() + quantile(0.025, fit.freedom) * error
    return float(most) if exp(most) >= serious(exp(least) - 1) else 0.0

"""A run against a baseline: each point is the same, faster, slower, or too noisy to tell."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import exp
from typing import Literal

from tidesort.analysis.verdicts.curves import Curve
from tidesort.analysis.verdicts.environment import Difference, differences
from tidesort.analysis.verdicts.links import SlowLink, standing_links
from tidesort.analysis.verdicts.modes import launches_against_modes
from tidesort.analysis.verdicts.noise import (
    FALSE_ALARMS,
    FEWEST_LAUNCHES,
    LEAST_NOISE,
    LogTimes,
    Shift,
    confirmed,
    serious,
    trimmed_mean,
)
from tidesort.analysis.verdicts.series import (
    Series,
    Unjudged,
    probe_series_of,
    series_of,
    unjudged_of,
)
from tidesort.schema.records import PHASES, Origin, Phase, Point
from tidesort.schema.runs import Run

TimingVerdict = Literal["same", "faster", "slower", "too noisy"]

TOLERANCE = 0.05
MOST_LAUNCHES = 1000
# `tidesort probe` makes one launch. A busy moment or another placement can double a curve's cost,
# but this factor, over all its sizes and between every two launches, needs no statistics.
PLAIN_FACTOR = 4


@dataclass(frozen=True)
class Compared:
    """One point in both runs. `ratio` is new over base, so above 1 is slower."""

    point: Point
    origin: Origin
    machine: str
    verdict: TimingVerdict
    base_s: float
    new_s: float
    ratio: float
    interval: tuple[float, float] | None  # 95%; None with one launch on each side
    launches: tuple[int, int]  # base, new
    phase: Phase | None  # the one that moved most, where the total did
    launches_needed: int | None  # if too noisy: on each side, up to MOST_LAUNCHES
    curve: Curve | None = None  # Of a probe. `base_s` and `new_s` are then its mean costs.

    @property
    def more_launches(self) -> tuple[int, int]:
        """How many more launches the baseline and the new run need."""
        needed = self.launches_needed or 0
        return max(0, needed - self.launches[0]), max(0, needed - self.launches[1])


@dataclass(frozen=True)
class Comparison:
    points: list[Compared]
    unjudged: list[Unjudged]
    environment: list[Difference]
    tolerance: float
    links: list[SlowLink] = field(default_factory=list)  # Slow ones that the baseline found sound.

    @property
    def regressed(self) -> bool:
        return bool(self.links) or any(point.verdict == "slower" for point in self.points)

    @property
    def exit_status(self) -> int:
        """1 for a regression, a wrong or missing point, or nothing to compare; 3 for too noisy."""
        verdicts = {point.verdict for point in self.points}
        if not verdicts or self.regressed or any(point.fails for point in self.unjudged):
            return 1
        return 3 if "too noisy" in verdicts else 0


def compare(base: Run, new: Run, tolerance: float = TOLERANCE) -> Comparison:
    """Judge `new`. A change counts when it is shown to be past `tolerance`, a fraction."""
    pairs, unjudged = _match(base, new)
    points = judge_pairs(pairs, tolerance)
    links = [each.link for each in standing_links([base, new]) if not each.from_the_start]
    return Comparison(points, unjudged, differences(base.records, new.records), tolerance, links)


def judge_pairs(pairs: Sequence[tuple[Series, Series]], tolerance: float) -> list[Compared]:
    """Each pair is a baseline's series and a new one. They share the chance of a false alarm."""
    evidence = [_Evidence.of(before, after, tolerance) for before, after in pairs]
    changed = confirmed([each.p_value() for each in evidence])
    wanted = launches_against_modes([(a.totals_s, b.totals_s) for a, b in pairs], changed)
    return [
        _judge(before, after, each, holds and not least, len(pairs), least)
        for (before, after), each, holds, least in zip(
            pairs, evidence, changed, wanted, strict=True
        )
    ]


def _match(base: Run, new: Run) -> tuple[list[tuple[Series, Series]], list[Unjudged]]:
    """Pair equal points of equal origin. The machine's name decides only among several."""
    before, after = ([*series_of(run), *probe_series_of(run)] for run in (base, new))
    machines = [Counter((s.point, s.origin, s.curve) for s in run) for run in (before, after)]

    def key(series: Series) -> tuple[Point, Origin, Curve | None, str | None]:
        several = any(count[series.point, series.origin, series.curve] > 1 for count in machines)
        return series.point, series.origin, series.curve, series.machine if several else None

    left = {key(series): series for series in before}
    pairs, unjudged = [], unjudged_of(new)
    explained = {each.point for each in unjudged}
    for series in after:
        if not (partner := left.pop(key(series), None)):
            reason = f"the baseline has no {series.origin} timing of {_part(series)}"
            unjudged.append(Unjudged(series.point, "new", reason))
        elif _launched_once(series, new) and not _plainly_apart(partner, series, 0):
            # More launches of the sweep would never settle it, so it is not called too noisy.
            ratio = _Evidence.of(partner, series, 0).ratio
            reason = f"the sweep launches it once, too few to judge its ratio of {ratio:.2f}"
            unjudged.append(Unjudged(series.point, "once", reason))
        else:
            pairs.append((partner, series))
    gone = {
        series.point: f"the baseline has {_part(series)}, {series.origin} on {series.machine}"
        for series in left.values()
    }
    for point, records in base.by_point.items():
        if point not in new.by_point and any(each.status == "verified" for each in records):
            gone.setdefault(point, "the baseline has it")
    unjudged += [Unjudged(p, "missing", why) for p, why in gone.items() if p not in explained]
    return pairs, unjudged


def _part(series: Series) -> str:
    return f"its {series.curve.operation} {series.curve.where}" if series.curve else "it"


def _launched_once(series: Series, run: Run) -> bool:
    return series.point in run.once and len(series.launches) == 1 and not series.exact


def _plainly_apart(base: Series, new: Series, tolerance: float) -> bool:
    faster, slower = sorted((base.totals_s, new.totals_s), key=min)
    return bool(new.curve) and min(slower) >= PLAIN_FACTOR * (1 + tolerance) * max(faster)


@dataclass(frozen=True)
class _Evidence:
    """What the launches of one point show."""

    base: LogTimes
    new: LogTimes
    fewest: int
    exact: bool
    tolerance: float

    @classmethod
    def of(cls, base: Series, new: Series, tolerance: float) -> "_Evidence":
        fewest = min(len(base.launches), len(new.launches))
        return cls(
            LogTimes.of(base.totals_s), LogTimes.of(new.totals_s), fewest, new.exact, tolerance
        )

    @property
    def ratio(self) -> float:
        return exp(self.new.centre - self.base.centre)

    @property
    def tolerable(self) -> bool:
        return max(self.ratio, 1 / self.ratio) <= 1 + self.tolerance + 1e-12

    @property
    def serious(self) -> float:
        return serious(self.tolerance)

    def interval(self) -> tuple[float, float] | None:
        shift = Shift.between(self.base, self.new)
        if self.exact and not self._varies():
            return self.ratio, self.ratio
        return shift.interval() if shift else None

    def p_value(self) -> float:
        if self.exact and not self._varies():
            return float(self.tolerable)
        shift = Shift.between(self.base, self.new)
        return shift.p_value(self.tolerance) if shift and self.fewest >= FEWEST_LAUNCHES else 1.0

    def launches_needed(self, points: int) -> int:
        """The fewest launches per side that would settle it, if the ratio and the noise stay."""
        noise = self.base.noise or self.new.noise
        if noise is None:
            return FEWEST_LAUNCHES
        base, new = (replace(side, noise=side.noise or noise) for side in (self.base, self.new))

        def settled(launches: int) -> bool:
            shift = Shift.between(base.grown(launches), new.grown(launches))
            assert shift is not None
            low, high = shift.interval()
            # A narrow interval leaves room for the ratio to move as launches are added.
            cleared = high < self.serious and high / low < self.serious
            return cleared or shift.p_value(self.tolerance) <= FALSE_ALARMS / points

        counts = range(min(max(FEWEST_LAUNCHES, self.fewest + 1), MOST_LAUNCHES), MOST_LAUNCHES)
        return counts.start + bisect_left(counts, True, key=settled)

    def _varies(self) -> bool:
        return max(self.base.noise or 0, self.new.noise or 0) > LEAST_NOISE


def _judge(
    base: Series, new: Series, evidence: _Evidence, changed: bool, points: int, least_launches: int
) -> Compared:
    ratio, interval = evidence.ratio, evidence.interval()
    verdict: TimingVerdict
    if changed or _plainly_apart(base, new, evidence.tolerance):
        verdict = "slower" if ratio > 1 else "faster"
    else:
        verdict = "same" if interval and interval[1] < evidence.serious else "too noisy"
    needed = (
        max(evidence.launches_needed(points), least_launches) if verdict == "too noisy" else None
    )
    return Compared(
        point=new.point,
        origin=new.origin,
        machine=new.machine,
        verdict=verdict,
        base_s=exp(evidence.base.centre),
        new_s=exp(evidence.new.centre),
        ratio=ratio,
        interval=interval,
        launches=(len(base.launches), len(new.launches)),
        phase=None if evidence.tolerable else moved_phase(base, new, slower=ratio > 1),
        launches_needed=needed,
        curve=new.curve,
    )


def moved_phase(base: Series, new: Series, slower: bool) -> Phase | None:
    """The phase that accounts for most seconds of the change: a tiny one's ratio is no guide."""
    if len(base.algorithms | new.algorithms) > 1:
        return None
    gains: dict[Phase, float] = {}
    for phase in PHASES:
        before, after = base.phase_s(phase), new.phase_s(phase)
        if before and after:
            gain = (trimmed_mean(after) - trimmed_mean(before)) * (1 if slower else -1)
            if gain > 0:
                gains[phase] = gain
    return max(gains, key=gains.__getitem__, default=None)

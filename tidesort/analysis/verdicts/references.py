"""A baseline as ReFrame references: the most that one more launch should take."""

from collections import defaultdict
from math import exp, sqrt
from statistics import fmean, stdev

from tidesort.analysis.verdicts import noise
from tidesort.analysis.verdicts.comparison import TOLERANCE
from tidesort.analysis.verdicts.noise import FEWEST_LAUNCHES, LogTimes, trimmed_mean
from tidesort.analysis.verdicts.series import Series, series_of
from tidesort.schema.records import PHASES, Origin, Point
from tidesort.schema.runs import Run

# ReFrame's own form: the value, the lower and upper thresholds as fractions of it, and the unit.
Reference = tuple[float, None, float | None, str]

# A threshold is a fraction of the value, so a phase that took no time needs a value above zero.
LEAST_REFERENCE_S = 1e-6


def references(
    baseline: Run,
    origin: Origin = "measured",
    tolerance: float = TOLERANCE,
    algorithm: int | None = None,
) -> dict[Point, dict[str, Reference]]:
    """For each point, the references of `total` and of each phase.

    The upper threshold is the tolerance plus a prediction bound for one launch, with the chance
    of a false alarm shared among the points. Being faster never fails. A measured point with
    fewer than three launches has unknown noise, and gets values with no threshold. A point that ran
    another version of the sort than `algorithm`, by default the baseline's, gets only `total`.
    """
    series = [each for each in series_of(baseline) if each.origin == origin]
    known = [each for each in series if len(each.launches) >= FEWEST_LAUNCHES]
    noises = {each.point: _noises(each) for each in known}
    # Three launches say little about a point's own noise, so it is taken as at least the sweep's.
    squares = defaultdict(list)
    for own in noises.values():
        for name, own_noise in own.items():
            squares[name].append(own_noise**2)
    typical = {name: sqrt(fmean(values)) for name, values in squares.items()}
    freedom = sum(LogTimes.of(each.totals_s).kept - 1 for each in known)
    bound = (
        noise.quantile(noise.FALSE_ALARMS / sum(map(len, squares.values())), freedom)
        if known
        else 0.0
    )

    found = {}
    for each in series:
        total = exp(LogTimes.of(each.totals_s).centre)
        values = {"total": total}
        if len(each.algorithms | {algorithm or max(each.algorithms)}) == 1:
            values |= {name: trimmed_mean(s) for name in PHASES if (s := each.phase_s(name))}
        thresholds: dict[str, Reference] = {}
        for name, value in values.items():
            value = max(value, LEAST_REFERENCE_S)
            # The slack is a share of the total, so a tiny phase raises no false alarm.
            slack: float | None = tolerance if each.exact else None
            if not each.exact and name in noises.get(each.point, {}):
                own_noise = max(noises[each.point][name], typical[name])
                slack = tolerance + bound * own_noise * sqrt(1 + 1 / len(each.launches))
            thresholds[name] = (value, None, None if slack is None else slack * total / value, "s")
        found[each.point] = thresholds
    return found


def _noises(series: Series) -> dict[str, float]:
    """Standard deviations as shares of the total. Untrimmed: the next launch is not trimmed."""
    total = trimmed_mean(series.totals_s)
    times = {"total": series.totals_s} | {str(phase): series.phase_s(phase) for phase in PHASES}
    return {
        name: stdev(values) / total
        for name, values in times.items()
        if len(values) >= FEWEST_LAUNCHES
    }

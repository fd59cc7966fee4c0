"""The statistics of two sets of launch times: their ratio, and how well it is known.

Noise scales with the time, so everything is done on logarithms. The test is Yuen's (1974):
Welch's, on trimmed means, so that one stray launch neither raises an alarm nor hides one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, fsum, log, sqrt
from statistics import NormalDist

from scipy.special import stdtr, stdtrit

# The chance that a sweep with no change past the tolerance is called a regression.
FALSE_ALARMS = 0.01
# Two launches that both met a busy moment agree as well as two on a slower machine do. Where one
# launch in 20 is slow, that befalls one sweep of 20 points in 20; with three launches, one in 400.
FEWEST_LAUNCHES = 3
# A few launches can agree by luck, more closely than any machine repeats itself.
LEAST_NOISE = 0.005
# "The same" and "no regression" promise that a slowdown of this size is ruled out.
SERIOUS = 0.2
# The median absolute deviation of a normal distribution, in standard deviations.
MAD = NormalDist().inv_cdf(0.75)


def serious(tolerance: float) -> float:
    """The ratio that a pass must rule out."""
    return 1 + max(SERIOUS, 2 * tolerance)


def trimmed(count: int) -> int:
    """How many values to leave out at each end: none below 8, where each is needed; then to 20%."""
    return max(0, (count - 3) // 5)


def trimmed_mean(values: Sequence[float]) -> float:
    cut = trimmed(len(values))
    kept = sorted(values)[cut : len(values) - cut]
    return fsum(kept) / len(kept)


def quantile(tail: float, freedom: float) -> float:
    """The value that Student's t exceeds with probability `tail`."""
    return -float(stdtrit(freedom, tail))


@dataclass(frozen=True)
class LogTimes:
    """Logarithms of times: their trimmed mean is `centre`, give or take `noise / sqrt(kept)`."""

    centre: float
    noise: float | None
    kept: int

    @classmethod
    def of(cls, times: Sequence[float]) -> "LogTimes":
        logs = sorted(map(log, times))
        cut = trimmed(len(logs))
        kept = len(logs) - 2 * cut
        if kept < 2:
            return cls(logs[0], None, kept)
        clipped = [min(max(value, logs[cut]), logs[-1 - cut]) for value in logs]
        mean = fsum(clipped) / len(clipped)
        noise = sqrt(fsum((value - mean) ** 2 for value in clipped) / (kept - 1))
        return cls(trimmed_mean(logs), max(noise, LEAST_NOISE), kept)

    def grown(self, launches: int) -> "LogTimes":
        """What to expect from this many launches, if they are like those so far."""
        return LogTimes(self.centre, self.noise, max(self.kept, launches - 2 * trimmed(launches)))


@dataclass(frozen=True)
class Shift:
    """The logarithm of a ratio, with its standard error and degrees of freedom."""

    size: float
    error: float
    freedom: float

    @classmethod
    def between(cls, base: LogTimes, new: LogTimes) -> "Shift | None":
        """None where neither side has two launches. A lone launch borrows the other's noise."""
        size = new.centre - base.centre
        if base.noise and new.noise:
            a, b = base.noise**2 / base.kept, new.noise**2 / new.kept
            freedom = (a + b) ** 2 / (a**2 / (base.kept - 1) + b**2 / (new.kept - 1))
            return cls(size, sqrt(a + b), freedom)
        if noise := base.noise or new.noise:
            error = noise * sqrt(1 / base.kept + 1 / new.kept)
            return cls(size, error, (base if base.noise else new).kept - 1)
        return None

    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the ratio."""
        half = quantile(0.025, self.freedom) * self.error
        return exp(self.size - half), exp(min(self.size + half, 700))

    def p_value(self, tolerance: float) -> float:
        """The chance of a shift this far in its direction, were the true one just tolerable."""
        return float(stdtr(self.freedom, (log(1 + tolerance) - abs(self.size)) / self.error))


def confirmed(p_values: Sequence[float]) -> list[bool]:
    """Holm's procedure: which tests hold, with `FALSE_ALARMS` shared among them all."""
    holds = [False] * len(p_values)
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[index] > FALSE_ALARMS / (len(p_values) - place):
            break
        holds[index] = True
    return holds

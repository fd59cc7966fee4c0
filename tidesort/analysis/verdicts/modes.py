"""Whether a second mode of the launches explains a change between two runs.

Where a quarter of all launches are slow by chance, one point in 150 has three fast launches in one
run and three slow ones in the next. Only the other points of the sweep show that it is chance.
"""

from collections.abc import Sequence
from math import ceil, log
from statistics import median_low

import numpy as np
from scipy.special import bdtrc

from tidesort.analysis.verdicts.noise import FALSE_ALARMS, LogTimes

# A launch is in the mode if its distance from the others is that of the change, within this factor.
_ALIKE = 1.4

Pair = tuple[Sequence[float], Sequence[float]]


def launches_against_modes(pairs: Sequence[Pair], changed: Sequence[bool]) -> list[int]:
    """For each pair of times that `changed`, the launches that would rule out a mode; or else 0."""
    if not any(changed):
        return [0] * len(pairs)
    sides = [np.abs(np.log(np.divide(side, median_low(side)))) for pair in pairs for side in pair]
    distances = np.concatenate(sides)
    owners = np.repeat(np.arange(len(sides)) // 2, [len(side) for side in sides])
    # Many points that changed at once bear each other out, as in Benjamini and Hochberg's rule.
    most = FALSE_ALARMS * sum(changed) / len(pairs)
    wanted = [0] * len(pairs)
    for index in np.flatnonzero(changed).tolist():
        fast, slow = sorted(pairs[index], key=lambda side: LogTimes.of(side).centre)
        home = LogTimes.of(fast).centre
        gap = LogTimes.of(slow).centre - home
        alike = (distances > gap / _ALIKE) & (distances < gap * _ALIKE)
        if len(set(owners[alike])) < 2:  # One noisy point says nothing of the others.
            continue
        share, away = float(alike.mean()), int(np.sum(np.log(slow) - home > gap / 2))
        if bdtrc(away - 1, len(slow), share) > most:
            wanted[index] = max(ceil(log(most) / log(share)), len(slow) + 1)
    return wanted

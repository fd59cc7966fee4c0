"""The ramp that fits a series best: flat, then rising evenly, then flat again.

A sudden change and a straight line are both ramps, so a small change is not taken for a line that
rises further.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from tidesort.analysis.verdicts.noise import LEAST_NOISE

Values = NDArray[np.float64]

_MOST_CORNERS = 60  # The positions that are tried for a ramp's start and for its end.
_FITTED = 4  # Its base, its rise and its two corners.


@dataclass(frozen=True)
class Ramp:
    """It goes from `base` at position `first` to `base + rise` at `last`, give or take `error`."""

    first: int
    last: int
    base: float
    rise: float
    error: float
    noise: float
    freedom: int
    kept: NDArray[np.bool_]  # The values that are no strays.
    squares: float  # Of all residuals, with those of the strays cut short.


def best_ramp(values: Values, kept: NDArray[np.bool_], reach: float) -> Ramp | None:
    """Fits the `kept` values, and then those within `reach` of that fit. None if none rises."""
    corners, shapes, squared = _shapes(len(values))
    for _ in range(3):
        if (count := int(kept.sum())) <= _FITTED:
            return None
        weights, mean = kept.astype(float), values[kept].mean()
        sums = shapes @ weights
        spreads = np.maximum(squared @ weights - sums**2 / count, 1e-9)
        products = shapes @ (weights * (values - mean))
        best = int(np.argmax(products / np.sqrt(spreads)))
        rise = float(products[best] / spreads[best])
        base = float(mean - rise * sums[best] / count)
        distances = np.abs(values - base - rise * shapes[best])
        noise = max(sqrt(np.sum(distances[kept] ** 2) / (count - _FITTED)), LEAST_NOISE)
        if np.array_equal(kept, near := distances <= reach):
            break
        kept = near
    if rise <= 0 or kept.sum() <= _FITTED:
        return None
    first, last = corners[best].tolist()
    error, squares = noise / sqrt(spreads[best]), float(np.sum(np.minimum(distances, reach) ** 2))
    return Ramp(first, last, base, rise, error, noise, count - _FITTED, kept, squares)


@lru_cache(maxsize=4)
def _shapes(length: int) -> tuple[NDArray[np.int64], Values, Values]:
    """Each pair of corners, its ramp from 0 to 1, and that ramp's square."""
    positions = np.unique(np.linspace(0, length - 1, _MOST_CORNERS).round().astype(int))
    corners = positions[np.column_stack(np.triu_indices(len(positions), 1))]
    shapes = ((np.arange(length) - corners[:, :1]) / np.diff(corners)).clip(0, 1)
    return corners, shapes, shapes**2

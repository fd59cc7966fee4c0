"""Fitting a machine's costs to the phases of its runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import approx_fprime, least_squares

from tidesort.model.backends import forecast
from tidesort.model.network import Costs
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import Phase, Point, Record

_ALWAYS = ("message", "byte", "comparison", "vector_sort", "merge", "copy")
FITTED = (*_ALWAYS, "alltoall_setup", "congestion")

_LEAST_S = 1e-7  # Below the clocks' resolution.
_PRIOR = 0.01  # Just enough to leave a cost where it was when no run depends on it.
_TYPICAL_ERROR = 0.1  # Larger ones count less and less, so one congested run cannot steer the fit.
_MOST_CONGESTION = 1e-3  # So that runs on a few nodes cannot claim to have seen any.
_INFORMED = 0.1  # A cost is fitted if some phase, by its weight, depends on it this much.


@dataclass(frozen=True)
class Observation:
    point: Point
    ranks_per_node: int
    phases: dict[Phase, float]
    by_phase: (
        bool  # The first version of the tuned sort had other phases, so only its total counts.
    )

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Observation":
        """From the launches of one point."""
        first = records[0]
        phases = {
            phase: median(median(record.phases_s[phase]) for record in records)
            for phase in first.phases_s
            if all(record.phases_s.get(phase) for record in records)
        }
        point, tuned = first.point, BACKENDS[first.backend].tuned
        if tuned and "levels" in first.counts:
            # The run chose these by the costs that it was given, and not by those being fitted.
            combine = "on" if first.counts.get("combined_levels") else "off"
            point = point.model_copy(update={"levels": first.counts["levels"], "combine": combine})
        by_phase = not tuned or all(record.algorithm for record in records)
        return cls(point, -(-first.ranks // (first.nodes or 1)), phases, by_phase)

    @property
    def total(self) -> float:
        return sum(self.phases.values())

    def pairs(self, costs: Costs) -> list[tuple[float, float]]:
        """The times to fit, each with the model's."""
        modelled = self.modelled(costs)
        if not self.by_phase:
            return [(self.total, sum(modelled.values()))]
        return [(seconds, modelled.get(phase, 0)) for phase, seconds in self.phases.items()]

    def modelled(self, costs: Costs) -> dict[Phase, float]:
        return forecast(self.point, replace(costs, ranks_per_node=self.ranks_per_node)).phases


def fit(start: Costs, seen: Sequence[Observation]) -> tuple[Costs, set[str]]:
    """The costs that fit best, and the names of those that the runs constrain.

    It minimises the logarithms of the phases' errors. A phase weighs as the root of its share of
    the total: the total matters most, but a cost that only a short phase shows must be found too.
    """
    # The fit works on logarithms, so these two costs cannot start at zero.
    layouts = [each.phases.get("layout", 0) for each in seen if each.point.backend == "paper"]
    seeds = [max(min(layouts, default=0) / 2, _LEAST_S), _MOST_CONGESTION / 10]
    origin = np.log([*(getattr(start, name) for name in _ALWAYS), *seeds])
    highest = [np.log(_MOST_CONGESTION) if name == "congestion" else np.inf for name in FITTED]

    def costs_at(logs: NDArray[Any], names: Sequence[str] = FITTED) -> Costs:
        values: dict[str, Any] = dict(zip(FITTED, map(float, np.exp(logs)), strict=True))
        return replace(start, **{name: values[name] for name in names})

    def residuals(logs: NDArray[Any]) -> NDArray[Any]:
        costs = costs_at(logs)
        errors = [
            np.sqrt(seconds / each.total) * np.log((modelled + _LEAST_S) / (seconds + _LEAST_S))
            for each in seen
            for seconds, modelled in each.pairs(costs)
        ]
        return np.concatenate([errors, _PRIOR * (logs - origin)])

    # Messages or bytes limit an exchange, never both, so a start on either side is tried.
    slower = np.array([np.log(30) if name == "byte" else 0 for name in FITTED])
    solve = partial(least_squares, residuals, loss="soft_l1", f_scale=_TYPICAL_ERROR, ftol=1e-4)
    tries = (solve(first, bounds=(-np.inf, highest)) for first in (origin, origin + slower))
    best = min(tries, key=lambda result: result.cost)
    slopes = np.abs(approx_fprime(best.x, residuals, 1e-4)[: -len(FITTED)]).max(axis=0)
    informed = [name for name, slope in zip(FITTED, slopes, strict=True) if slope > _INFORMED]
    return costs_at(best.x, informed), set(informed)

"""How wrong the model is, on runs that it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from tidesort.model.calibration import observations
from tidesort.model.fit import Observation, fit
from tidesort.model.network import Costs
from tidesort.schema.machines import Machine
from tidesort.schema.records import Point, Record

FITTED_UP_TO = 16_384


@dataclass(frozen=True)
class Residual:
    point: Point
    real: float
    modelled: float

    @property
    def error(self) -> float:
        return abs(self.modelled / self.real - 1)


def _residual(seen: Observation, costs: Costs) -> Residual:
    return Residual(seen.point, seen.total, sum(seen.modelled(costs).values()))


def left_out(published: Sequence[Record], start: Machine) -> list[Residual]:
    """Each run, from a fit to all the others. `start` only seeds the search."""
    seen = observations(published)
    others = ([other for other in seen if other is not one] for one in seen)
    return [
        _residual(one, fit(Costs.of(start), rest)[0])
        for one, rest in zip(seen, others, strict=True)
    ]


def extrapolated(published: Sequence[Record], start: Machine) -> list[Residual]:
    """The largest runs, from a fit to those of up to FITTED_UP_TO ranks."""
    seen = observations(published)
    costs, _ = fit(Costs.of(start), [each for each in seen if each.point.ranks <= FITTED_UP_TO])
    return [_residual(each, costs) for each in seen if each.point.ranks > FITTED_UP_TO]


def unfitted(records: Sequence[Record], machine: Machine) -> list[Residual]:
    """Runs on a machine, from its file as it stands."""
    return [
        _residual(each, Costs.for_job(machine, each.point.ranks, each.ranks_per_node))
        for each in observations(records)
    ]


def median_error(residuals: Sequence[Residual]) -> float:
    return median(residual.error for residual in residuals)

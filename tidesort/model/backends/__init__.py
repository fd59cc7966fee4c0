"""One module for each algorithm. `tidesort.schema.backends` says which one a backend has."""

from functools import cache
from importlib import import_module
from typing import Protocol, cast

from tidesort.model.forecasts import Forecast, SimulationEffort
from tidesort.model.network import Costs
from tidesort.schema.backends import BACKENDS
from tidesort.schema.records import PHASES, Point


class BackendModel(Protocol):
    def add_work(self, out: Forecast) -> None:
        """Adds the busiest rank's messages and each phase's time, for evenly spread keys."""

    def simulation(self, point: Point, items: float) -> SimulationEffort:
        """`items` counts those of all ranks, in units of up to 16 bytes."""


@cache
def _module(name: str) -> BackendModel:
    return cast(BackendModel, import_module(f"{__name__}.{name}"))


def model_of(point: Point) -> BackendModel:
    return _module(BACKENDS[point.backend].model)


def forecast(point: Point, costs: Costs) -> Forecast:
    out = Forecast(point, costs)
    model_of(point).add_work(out)
    out.phases = {phase: out.phases[phase] for phase in PHASES if phase in out.phases}
    return out

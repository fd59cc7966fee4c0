"""One module for each algorithm. `tidesort.schema.catalogue` says which one a backend has."""

from collections import defaultdict
from dataclasses import dataclass, field
from importlib import import_module
from math import ceil, log2
from typing import NamedTuple, Protocol, cast

from tidesort.model.network import Costs, doublings
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import PHASES, Phase, Point

# The bytes of the two reductions in which the ranks agree on their arguments and their memory.
_AGREEMENT_BYTES = (900, 260)


class SimulationEffort(NamedTuple):
    """What simulating a sort costs this computer, rounded up from runs of SimGrid 3.32."""

    messages: float
    local_s: float
    bytes_per_pair: int = 0  # Memory for each pair of ranks.
    bytes_per_rank: float = 0  # Memory beyond a rank's input, output and scratch.


@dataclass
class Forecast:
    point: Point
    costs: Costs
    phases: dict[Phase, float] = field(default_factory=lambda: defaultdict(float))
    messages: float = 0
    bytes_sent: float = 0
    levels: int = 1
    combined_levels: int = 0
    rounds: int = 0
    waves: int = 0  # In all levels.
    bytes_between_nodes: float = 0  # Of all ranks. It is complete only for the tuned sort.

    @property
    def total(self) -> float:
        return sum(self.phases.values())

    def send(self, messages: float, size: float) -> None:
        self.messages += messages
        self.bytes_sent += size

    def cross(self, ranks: float, size: float) -> None:
        """Every rank spreads `size` bytes evenly over its range of so many ranks."""
        leaving = max(1 - self.costs.ranks_per_node / ranks, 0)
        self.bytes_between_nodes += self.point.ranks * leaving * size

    def tree(self, phase: Phase, ranks: float, size: float, times: int = 1) -> None:
        """Up and down the sort's own tree, in which a rank serves two children in turn."""
        neighbours = min(3, ceil(ranks) // 2)
        self.send(times * neighbours, times * neighbours * size)
        edges = (self.costs.nodes(ranks) - 1) * self.point.ranks / ranks
        self.bytes_between_nodes += times * 2 * edges * size
        # Between groups both children wait for the link, each way, at every level but the lowest.
        depth = doublings(self.costs.groups(ranks))
        between = self.costs.group_latency * (depth - 2 if depth else 0)
        self.phases[phase] += times * (3 * self.costs.descent(ranks, size) + between)

    def agree(self) -> None:
        for size in _AGREEMENT_BYTES:
            self.tree("local_sort", self.point.ranks, size)


def sort_units(items: float) -> float:
    return items * log2(items + 1)


class BackendModel(Protocol):
    def add_work(self, out: Forecast) -> None:
        """Adds the busiest rank's messages and each phase's time, for evenly spread keys."""

    def simulation(self, point: Point, items: float) -> SimulationEffort:
        """`items` counts those of all ranks, in units of up to 16 bytes."""


def model_of(point: Point) -> BackendModel:
    return cast(BackendModel, import_module(f"{__name__}.{BACKENDS[point.backend].model}"))


def forecast(point: Point, costs: Costs) -> Forecast:
    out = Forecast(point, costs)
    model_of(point).add_work(out)
    out.phases = {phase: out.phases[phase] for phase in PHASES if phase in out.phases}
    return out

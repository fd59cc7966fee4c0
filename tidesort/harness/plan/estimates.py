"""How long a job will take, for time limits and budgets."""

from tidesort.model.backends import forecast, model_of
from tidesort.model.network import Costs
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.machines import BUILTIN, Machine
from tidesort.schema.plans import Placement
from tidesort.schema.records import Point
from tidesort.schema.yamlfile import builtin_names


class ModelEstimator:
    """The model's forecast on a machine, and the driver's own work around each sort."""

    CHECK_ITEM_S = 0.1e-6  # To make one item of up to 16 bytes, and to verify it.

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.basis = f"modelled, not measured: tidesort predict on the machine {machine.name}"
        if machine.name in builtin_names(BUILTIN):
            self.basis += ". For your own, run tidesort calibrate, and name its file in the site"

    def sort_s(self, point: Point, placement: Placement) -> float:
        """One repetition, including the time to make its input and to verify its output."""
        costs = Costs.for_job(self._machine, placement.ranks, placement.ranks_per_node)
        checking = point.items_per_rank * max(1, point.item_bytes / 16) * self.CHECK_ITEM_S
        return forecast(point, costs).total + checking

    def start_s(self, placement: Placement) -> float:
        """Starting and ending the ranks.

        MVAPICH2 publishes 22 s for MPI_Init on 229,376 ranks. This allows three times as long.
        """
        return 2 if placement.nodes == 1 else 10 + placement.ranks / 4000


_MESSAGE_S = 100e-6


class WallEstimator:
    basis = "modelled: the wall time of simulating, at 0.1 ms per message and the sorts' real work"

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def sort_s(self, point: Point, placement: Placement) -> float:
        items = point.ranks * point.items_per_rank * max(1, point.item_bytes / 16)
        effort = model_of(point).simulation(point, items)
        costs = Costs.for_job(self._machine, placement.ranks, placement.ranks_per_node)
        # On this machine, `auto` may take fewer levels than usual, and so send more messages.
        sent = point.ranks * forecast(point, costs).messages if BACKENDS[point.backend].tuned else 0
        return max(effort.messages, sent) * _MESSAGE_S + effort.local_s

    def start_s(self, placement: Placement) -> float:
        return 2 + placement.ranks * 20 * _MESSAGE_S

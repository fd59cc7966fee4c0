"""What a simulation costs the computer that runs it."""

from tidesort.harness.plan import memory
from tidesort.model.backends import model_of
from tidesort.schema import host
from tidesort.schema.plans import Placement
from tidesort.schema.records import Point
from tidesort.schema.wording import format_size

# Rounded up from measured runs of SimGrid 3.32.
_RANK_BYTES = 120 * 1024  # A rank's stack, its tables, and SimGrid's own state.
_HUGE_PAGE = 2 * 2**20
_MESSAGE_S = 100e-6


def memory_bytes(point: Point) -> int:
    peer = model_of(point).simulation(point, 0).bytes_per_pair
    arrays = memory.array_bytes(point)
    slack = _HUGE_PAGE if arrays >= 2 * _HUGE_PAGE else 0
    return point.ranks * (_RANK_BYTES + arrays + slack + peer * point.ranks)


def refusal(point: Point) -> str | None:
    if point.transport == "shmem":
        return "cannot be simulated: SimGrid has MPI, and no OpenSHMEM"
    if point.threads > 1:
        return "cannot be simulated: a simulated rank has one thread"
    needed, usable = memory_bytes(point), host.memory() * memory.USABLE_MEMORY
    if needed > usable:
        return (
            f"needs {format_size(needed)} of this computer's memory to simulate; "
            f"{format_size(usable)} is usable. Use fewer items or ranks"
        )
    return None


class WallEstimator:
    basis = "modelled: the wall time of simulating, at 0.1 ms per message and the sorts' real work"

    def sort_s(self, point: Point, placement: Placement) -> float:
        items = point.ranks * point.items_per_rank * max(1, point.item_bytes / 16)
        effort = model_of(point).simulation(point, items)
        return effort.messages * _MESSAGE_S + effort.local_s

    def start_s(self, placement: Placement) -> float:
        return 2 + placement.ranks * 20 * _MESSAGE_S

"""What a simulation costs the computer that runs it."""

from math import log2

from tidesort.harness import host, limits
from tidesort.harness.jobs import Placement
from tidesort.harness.units import format_size
from tidesort.records import Point

# Rounded up from measured runs of SimGrid 3.32.
_RANK_BYTES = 120 * 1024  # A rank's stack, its tables, and SimGrid's own state.
_PEER_BYTES = 200  # For each pair of ranks, in `paper`...
_ONE_LEVEL_PEER_BYTES = 600  # ...and in the tuned sort with one level.
_HUGE_PAGE = 2 * 2**20
_MESSAGE_S = 100e-6
_USABLE_MEMORY = 0.9


def memory_bytes(point: Point) -> int:
    peer = _PEER_BYTES if point.backend == "paper" else _ONE_LEVEL_PEER_BYTES * (point.levels == 1)
    arrays = limits.array_bytes(point)
    slack = _HUGE_PAGE if arrays >= 2 * _HUGE_PAGE else 0
    return point.ranks * (_RANK_BYTES + arrays + slack + peer * point.ranks)


def refusal(point: Point) -> str | None:
    if point.backend == "shmem":
        return "cannot be simulated: SimGrid has MPI, and no OpenSHMEM"
    if point.threads > 1:
        return "cannot be simulated: a simulated rank has one thread"
    needed, usable = memory_bytes(point), host.memory() * _USABLE_MEMORY
    if needed > usable:
        return (
            f"needs {format_size(needed)} of this computer's memory to simulate; "
            f"{format_size(usable)} is usable. Use fewer items or ranks"
        )
    return None


class WallEstimator:
    basis = "modelled: the wall time of simulating, at 0.1 ms a message and the sorts' real work"

    def sort_s(self, point: Point, placement: Placement) -> float:
        ranks, depth = point.ranks, log2(point.ranks + 1)
        items = ranks * point.items_per_rank * max(1, point.item_bytes / 16)
        if point.backend == "paper":
            rounds = 8 * point.key_bytes
            # Each rank searches for every splitter in every round.
            searching = ranks * rounds * ranks * 0.2e-6
            return ranks * (ranks + 6 * rounds) * _MESSAGE_S + searching + items * 0.6e-6
        if point.backend == "merge":
            return ranks * depth * 2 * _MESSAGE_S + items * (0.3e-6 + depth * 0.04e-6)
        peers = 2 * ranks if point.levels == 1 else 15 * depth
        return ranks * peers * _MESSAGE_S + items * 0.15e-6

    def start_s(self, placement: Placement) -> float:
        return 2 + placement.ranks * 20 * _MESSAGE_S

"""How long a job will take, for time limits and budgets."""

from math import ceil
from typing import Protocol

from tidesort.harness.jobs import Placement
from tidesort.records import Point


class Estimator(Protocol):
    basis: str  # One sentence for `plan`, which says where the figures come from.

    def sort_s(self, point: Point, placement: Placement) -> float:
        """One repetition, with making its input and verifying its output."""

    def start_s(self, placement: Placement) -> float:
        """Starting and ending the ranks."""


class CautiousEstimator:
    """Errs on the slow side, as a first run on an unknown machine should."""

    basis = (
        "modelled, not measured: the published Blue Waters costs for `paper` (1.8 us an item, "
        "2.5 ms a peer off the node); 0.2 us an item and the same cost a peer for `mpi` and "
        "`shmem`; and for `merge`, every item through one rank at 0.2 us"
    )

    PAPER_ITEM_S = 1.8e-6
    ITEM_S = 0.2e-6
    PEER_S = 2.5e-3
    CHECK_ITEM_S = 0.1e-6

    def sort_s(self, point: Point, placement: Placement) -> float:
        # Moving a wide item costs more than comparing its key.
        items = point.items_per_rank * max(1, point.item_bytes / 32)
        peers = point.ranks - placement.ranks_per_node
        if point.backend == "paper":
            seconds = items * self.PAPER_ITEM_S + peers * self.PEER_S
        elif point.backend == "merge":
            seconds = items * (self.PAPER_ITEM_S / 2 + point.ranks * self.ITEM_S)
        else:
            # What `auto` chooses is no slower than two levels, wherever peers matter.
            levels = min(2, placement.nodes) if point.levels == "auto" else point.levels
            peers = min(peers, ceil(point.ranks ** (1 / levels)))
            seconds = levels * (items * self.ITEM_S + peers * self.PEER_S)
        return seconds + items * self.CHECK_ITEM_S

    def start_s(self, placement: Placement) -> float:
        return 2 if placement.nodes == 1 else 10 + placement.ranks / 2000

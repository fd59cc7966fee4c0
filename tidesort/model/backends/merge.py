"""The costs of the merge sort that BlueTides began with."""

from math import ceil, log2

from tidesort.model.backends import Forecast, SimulationEffort, sort_units
from tidesort.model.network import doublings
from tidesort.model.tuning import TUNING
from tidesort.schema.records import Point


def add_work(out: Forecast) -> None:
    point, costs, ranks = out.point, out.costs, out.point.ranks
    items, size = point.items_per_rank, point.items_per_rank * point.item_bytes
    chunks = ceil(size / TUNING["MergeChunkBytes"])
    out.agree()
    out.phases["local_sort"] += sort_units(items) * costs.comparison
    out.phases["exchange"] += size * costs.copy
    for level in range(1, doublings(ranks) + 1):
        members = min(2**level, ranks)
        out.send((members - 1) * chunks, (members - 1) * size)
        # Rank 0 takes each chunk in and sends one back, one after the other.
        near = min(members, costs.ranks_per_node)
        close = min(members, costs.ranks_per_node * costs.group_nodes)
        tiers = ((near - 1, 1.0), (close - near, float(near)), (members - close, close))
        moving = sum(count * costs.hop(away, size / max(chunks, 1)) for count, away in tiers)
        moving += near * size / max(chunks, 1) * costs.slow_byte if members > near else 0
        out.phases["exchange"] += members * items * costs.comparison + 2 * chunks * moving


def simulation(point: Point, items: float) -> SimulationEffort:
    depth = log2(point.ranks + 1)
    return SimulationEffort(point.ranks * depth * 2, items * (0.3e-6 + depth * 0.04e-6))

"""The costs of the MP-sort paper's algorithm."""

from tidesort.model.backends import Forecast, SimulationEffort, sort_units
from tidesort.model.network import doublings
from tidesort.schema.records import Phase, Point


def add_work(out: Forecast) -> None:
    point, costs, ranks = out.point, out.costs, out.point.ranks
    items, depth = point.items_per_rank, doublings(ranks)
    out.agree()
    out.phases["local_sort"] += sort_units(items) * costs.comparison
    out.phases["finish"] += sort_units(items) * costs.comparison
    # In each round of an all-to-all, all but one of the ranks that send out of a node wait.
    waiting = sum(min(2**turn, costs.ranks_per_node) - 1 for turn in range(depth))

    def short_alltoall(phase: Phase, block: int) -> None:
        """Bruck's algorithm, though the driver counts any all-to-all as one message per peer."""
        out.send(ranks - 1, (ranks - 1) * block)
        half = block * ranks / 2
        queued = max(costs.message, half * costs.byte) if ranks > costs.ranks_per_node else 0
        out.phases[phase] += costs.descent(ranks, half) + waiting * queued

    # Bisection takes a round for each bit of the key's range: 56 in the leading word.
    out.rounds = 8 * point.key_bytes - 8 if items else 1
    out.send((1 + 3 * out.rounds) * depth, (8 * ranks + out.rounds * (16 * ranks + 4)) * depth)
    out.tree("splitters", ranks, 520)
    one_round = 4 * costs.descent(ranks, 8 * ranks) + 2 * costs.descent(ranks, 4)
    searches = 2 * ranks * items.bit_length()
    out.phases["splitters"] += out.rounds * (one_round + searches * costs.comparison)
    short_alltoall("layout", 16)
    short_alltoall("layout", 8)
    out.phases["layout"] += costs.alltoall_setup
    short_alltoall("exchange", 4)
    leaving = items * point.item_bytes * (ranks - 1) / ranks
    out.send(ranks - 1, leaving)
    out.phases["exchange"] += costs.all_to_all(ranks, ranks - 1, leaving, 1)
    out.phases["exchange"] += items * point.item_bytes * costs.copy


def simulation(point: Point, items: float) -> SimulationEffort:
    ranks, rounds = point.ranks, 8 * point.key_bytes
    # Each rank searches for every splitter in every round.
    searching = ranks * rounds * ranks * 0.2e-6
    return SimulationEffort(ranks * (ranks + 6 * rounds), searching + items * 0.6e-6, 200)

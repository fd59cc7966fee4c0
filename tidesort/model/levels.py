"""The levels that the tuned sort will use. `backends/sort/levels.cpp` is the original."""

from collections.abc import Iterator
from itertools import count
from math import ceil

from tidesort.library.structures import MAX_LEVELS
from tidesort.model.network import Costs
from tidesort.model.tuning import TUNING
from tidesort.schema.records import Point


def fan_out(units: int, levels: int) -> int:
    return next(k for k in count(max(1, int(units ** (1 / levels)) - 1)) if k**levels >= units)


def schedule(point: Point, costs: Costs) -> Iterator[tuple[float, int]]:
    """For each level, the ranks in its range, and the parts that it cuts them into."""
    ranks, groups = point.ranks, costs.groups(point.ranks)
    nodes = ceil(costs.nodes(ranks) / groups)
    on_node = min(ranks, costs.ranks_per_node)
    first = int(1 < groups < ranks)
    members = min(ranks, nodes * on_node) if first else ranks
    levels = point.levels
    if levels == "auto":
        most = max(
            TUNING["FanOut"], point.items_per_rank * point.item_bytes // TUNING["LongMessageBytes"]
        )
        one_node = (nodes if first else costs.nodes(ranks)) == 1
        levels = first + next(n for n in count(1) if one_node or fan_out(members, n) <= most)
    levels = max(1, min(levels, (ranks - 1).bit_length(), MAX_LEVELS))

    stages = [(groups, 1)] if first and levels > 1 else []
    left = levels - len(stages)
    if left > 1 and nodes > 1 and on_node > 1:
        across = min(
            range(left - 1, 0, -1),
            key=lambda n: n * fan_out(nodes, n) + (left - n) * fan_out(on_node, left - n),
        )
        stages += [(nodes, across), (on_node, left - across)]
    else:
        stages.append((members if stages else ranks, left))
    size = float(ranks)
    for units, steps in stages:
        for step in range(steps, 0, -1):
            cut = fan_out(units, step)
            yield size, cut
            size, units = max(1.0, size / cut), ceil(units / cut)

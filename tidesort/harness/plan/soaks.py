"""The shape of a soak: the size of its sorts, its node sets and its intervals."""

from collections.abc import Callable, Collection, Iterator
from math import ceil, inf

from tidesort.harness.plan import memory, steps
from tidesort.harness.plan.jobs import place
from tidesort.schema.records import Point
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import SubSweep

# A set spans a few switches, and a crash still interrupts only a small part of a machine.
_SET_NODES = 16
# A bad transfer has two ends, so a host is named only through two partners.
_FEWEST_NODES = 3
_ITEMS = "35%"  # Of a node's memory. The sort's scratch takes as much again.
_FEWEST_SORTS = 200
_FEWEST_SORTS_IN_A_JOB = 30
_FEWEST_ITEMS = 10_000


def interval_s(duration: float) -> float:
    """Short enough to show the speed over time, and long enough to keep the records few."""
    return min(max(duration / 48, 5), 900)


def with_defaults(sub: SubSweep, usable: int) -> SubSweep:
    """A huge job gets larger sets, since its script starts a launcher for each."""
    size = min(usable, max(_SET_NODES, ceil(usable / steps.MOST_NODES)))
    asked = [min(each, usable) if isinstance(each, int) else each for each in sub.nodes]
    nodes = {} if sub.ranks else {"nodes": asked or [size]}
    items = {} if sub.items or sub.total_items else {"items": [_ITEMS]}
    return sub.model_copy(update=nodes | items)


def sized(point: Point, site: Site, duration: float, sort_s: Callable[[Point], float]) -> Point:
    """With as many of its items as fit the memory and leave time for many sorts."""
    most_s = min(duration / _FEWEST_SORTS, (site.max_time or inf) / _FEWEST_SORTS_IN_A_JOB)
    placement, most_bytes = place(point, site), site.memory_per_node * memory.USABLE_MEMORY
    while point.items_per_rank > _FEWEST_ITEMS and (
        sort_s(point) > most_s or memory.node_bytes(point, placement) > most_bytes
    ):
        fewer = int(float(f"{point.items_per_rank * 0.8:.2g}"))
        point = point.model_copy(update={"items_per_rank": fewer})
    return point


def on_nodes(point: Point, nodes: int, site: Site) -> Point:
    """The point for a set of up to its own number of nodes."""
    ranks = min(point.ranks, nodes * place(point, site).ranks_per_node)
    return point.model_copy(update={"ranks": ranks})


def fitted(point: Point, hosts: int, usable: int, site: Site) -> list[Point]:
    """The point at the size of its largest set. Pairs get a second, with other partners."""
    size = min(place(point, site).nodes, hosts, usable)
    size = max(ceil(hosts / ceil(hosts / size)), min(size, _FEWEST_NODES))
    point = on_nodes(point, size, site)
    if size == 2 < hosts:
        return [point, point.model_copy(update={"seed": point.seed + 1})]
    return [point]


def node_sets(usable: list[str], waiting: Collection[str], size: int) -> Iterator[list[str]]:
    """The waiting nodes in even sets of up to `size`. Other nodes fill a set that is too small.

    A screen's last set overlaps the one before it. Here that would double the time of the run.
    """
    ready = [host for host in usable if host in waiting]
    count = ceil(len(ready) / size)
    for number in range(count):
        chosen = ready[number * len(ready) // count : (number + 1) * len(ready) // count]
        if (lacking := min(size, _FEWEST_NODES) - len(chosen)) > 0:
            others = [host for host in usable if host not in chosen]
            chosen += sorted(others, key=lambda host: host in waiting)[:lacking]
        yield chosen

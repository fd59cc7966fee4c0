"""The points that a sweep stands for on a site. `usable` is the most nodes that a job may take."""

from collections.abc import Callable, Iterator
from itertools import product
from math import ceil

from tidesort.harness.plan import soaks
from tidesort.harness.plan.jobs import place
from tidesort.library.errors import InputError
from tidesort.schema.catalogue import BACKENDS, PROBES
from tidesort.schema.counts import parse_percentage
from tidesort.schema.records import Point
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import SubSweep, Sweep, parse_shape

MAX_LAUNCHED_POINTS = 50_000


def launches_by_point(
    sweep: Sweep, site: Site, usable: int, sort_s: Callable[[Point], float]
) -> dict[Point, int]:
    """Each point in order, with its launches. One that is in two sub-sweeps gets the most.

    `sort_s` estimates one sort, for a soak that has no size of its own.
    """

    def points_of(sub: SubSweep) -> Iterator[Point]:
        if sub.probes or not sweep.duration:
            yield from (_probe_points if sub.probes else _sort_points)(sub, site, usable)
            return
        for plain in _sort_points(soaks.with_defaults(sub, usable), site, usable):
            point = plain.model_copy(update={"checked": True, "soak": True})
            has_size = sub.items or sub.total_items
            yield point if has_size else soaks.sized(point, site, sweep.duration, sort_s)

    every = (
        (point, 1 if sub.once else sweep.launches)
        for sub in sweep.subsweeps()
        for point in points_of(sub)
    )
    found: dict[Point, int] = {}
    for number, (point, launches) in enumerate(every, 1):
        if number * sweep.launches > MAX_LAUNCHED_POINTS:
            raise InputError(
                f"sweep {sweep.name!r} has over {MAX_LAUNCHED_POINTS:,} points, launches counted. "
                "Shorten its lists, or split it"
            )
        found[point] = max(launches, found.get(point, 1))
    if not found:
        raise InputError(
            f"links needs 2 nodes or more, and {site.name} allows {usable:,}. "
            "Ask for more nodes, or give --site or --simulate"
        )
    return found


def _probe_points(sub: SubSweep, site: Site, usable: int) -> Iterator[Point]:
    """`auto` is two full nodes, or the one that there is.

    A probe with one rank per node takes the nodes of the probes that are listed with it. Alone, its
    ranks count nodes, and `auto` is the most that a job may take.
    """
    unset = (None,)
    scales = sub.nodes or sub.ranks
    lists = product(sub.backends, sub.ranks_per_node or unset, sub.binding or unset, scales)
    for backend, per_node, binding, scale in lists:
        node = per_node or site.cores_per_node
        if scale == "auto":
            ranks = node * min(2, usable)
        else:
            ranks = _count(scale, site, usable) * (node if sub.nodes else 1)
        placed = {"ranks": max(2, ranks), "ranks_per_node": per_node, "binding": binding}
        for probe in sub.probes:
            # A backend that lacks the probe is left out. Alone, it stays, and the driver says why.
            if BACKENDS[backend].transport in PROBES[probe].transports or len(sub.backends) == 1:
                fields = {"backend": backend, "items_per_rank": 0, "probe": probe}
                point = Point.model_validate(fields | placed)
                if not point.per_node:
                    yield point
                elif len(sub.probes) == 1:
                    nodes = usable if scale == "auto" else _count(scale, site, usable)
                    yield from _links_points(point, nodes, sub)
                else:
                    yield from _links_points(point, place(point, site).nodes, sub)


def _links_points(point: Point, nodes: int, sub: SubSweep) -> Iterator[Point]:
    """A lone node has no links, and so no point."""
    placed = {"ranks": nodes * sub.link_ranks, "ranks_per_node": sub.link_ranks}
    for seed in sub.seeds if nodes > 1 else ():
        yield point.model_copy(update=placed | {"seed": seed})


def fitted_to_screen(point: Point, hosts: int, usable: int) -> Point:
    """A probe with one rank per node takes fewer nodes than it asks for, if it must.

    Above four hosts it spares at least a tenth of them, so that it still runs when some are down.
    It then takes a power of two, so that screens of slightly different nodes have the same points.
    """
    spared = hosts if hosts <= 4 else 1 << (hosts * 9 // 10).bit_length() - 1
    most = max(2, min(usable, spared)) * (point.ranks_per_node or 1)
    return point.model_copy(update={"ranks": min(point.ranks, most)}) if point.per_node else point


def _sort_points(sub: SubSweep, site: Site, usable: int) -> Iterator[Point]:
    sizes = sub.items or sub.total_items
    unset = (None,)
    placements = product(sub.threads, sub.ranks_per_node or unset, sub.binding or unset)
    for backend, (threads, per_node, binding) in (
        (backend, placement) for placement in placements for backend in sub.backends
    ):
        # The baselines have one level and one thread, and combine no messages.
        baseline = not BACKENDS[backend].tuned
        threads = 1 if baseline else threads
        node = per_node or max(1, site.cores_per_node // threads)
        counts = _rank_counts(sub, site, usable, node)
        choices = [("auto", "auto")] if baseline else product(sub.levels, sub.combine)
        lists = product(counts, sizes, sub.shapes, sub.inputs, choices, sub.seeds)
        for ranks, size, shape, input_, (level, combine), seed in lists:
            item_bytes, key_bytes = parse_shape(shape)
            point = Point(
                backend=backend,
                levels=level,
                threads=threads,
                ranks=ranks,
                items_per_rank=0,
                item_bytes=item_bytes,
                key_bytes=key_bytes,
                input=input_,
                seed=seed,
                ranks_per_node=per_node,
                binding=binding,
                combine=None if combine == "auto" else combine,
                balance=sub.balance or None,
                checked=sub.checked or None,
            )
            if isinstance(size, str):
                rank_memory = site.memory_per_node // place(point, site).ranks_per_node
                size = parse_percentage(size) * rank_memory // item_bytes
            yield point.model_copy(update={"items_per_rank": size if sub.items else size // ranks})


def _count(scale: int | str, site: Site, usable: int) -> int:
    """A share of the machine rounds up, since a contract states the least that it accepts."""
    if isinstance(scale, int):
        return scale
    if scale == "max":
        return usable
    return ceil(parse_percentage(scale) * (site.total_nodes or site.max_nodes))


def _rank_counts(sub: SubSweep, site: Site, usable: int, per_node: int) -> list[int]:
    """`auto` is the powers of two that the site holds; for nodes, the whole site too."""
    unit = per_node if sub.nodes else 1
    most = usable * per_node // unit
    auto = [2**power for power in range(most.bit_length())] + ([most] if sub.nodes else [])
    scales = sub.nodes or sub.ranks
    lists = (auto if scale == "auto" else [_count(scale, site, usable)] for scale in scales)
    return [unit * count for counts in lists for count in counts]

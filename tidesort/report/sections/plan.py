"""A plan as `tidesort plan` shows it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from tidesort.report.blocks import Block, Table, Text
from tidesort.schema.counts import format_count
from tidesort.schema.plans import PlanListing, PlannedJob, SetAside
from tidesort.schema.records import Point
from tidesort.schema.wording import format_duration, format_size, plural, significant

_HEADER = ("nodes", "ranks", "jobs", "points", "items per rank", "repeats")
_COSTS = ("memory per node", "time limit", "node-hours")


def plan_blocks(plan: PlanListing, site: str) -> list[Block]:
    """The largest job, the points and the cost; then a row for each size of job."""
    notes = [*_set_aside(plan), *plan.adjustments, *budget_warnings(plan)]
    if any(job.points[0].transport == "shmem" for job in plan.jobs):
        notes.append(
            "The shmem points are skipped if the site has no OpenSHMEM: check with doctor."
        )
    table = [_table(plan.jobs)] if plan.jobs else []
    return [*map(Text, _opening(plan, site)), *table, *map(Text, [*notes, f"Basis: {plan.basis}."])]


def _opening(plan: PlanListing, site: str) -> Iterator[str]:
    if plan.jobs:
        # A job of one rank per node says nothing of how large a sort the budget reaches.
        full = [job for job in plan.jobs if not job.points[0].per_node] or plan.jobs
        largest = max(full, key=lambda j: (j.nodes, j.ranks, j.reserved_node_hours or 0))
        reserve = largest.reserved_node_hours
        held = f", with {significant(reserve)} node-hours reserved for it" if reserve else ""
        size = f"{plural(largest.nodes, 'node')}, {plural(largest.ranks, 'rank')}"
        further = ""
        if (far := plan.out_of_reach) and far.nodes > largest.nodes:
            further = f" Sorts on {far.nodes:,} nodes need --budget {far.budget:.0f}."
        opening = f"Largest job on {site}:"
        if (widest := max(job.nodes for job in plan.jobs)) > largest.nodes:
            opening += f" {widest:,} nodes, for the links alone. Largest of the others:"
        yield f"{opening} {size}{held}.{further}"
    if plan.duration_s and (hosts := {host for job in plan.jobs for host in job.hosts}):
        yield f"Soak: {plural(len(hosts), 'node')}, for {format_duration(plan.duration_s)} each."
    planned, aside = _points(plan.jobs), {_bare(point) for point in plan.set_aside}
    short = f"; {len(both):,} of them with fewer launches" if (both := planned & aside) else ""
    jobs = plural(len(plan.jobs), "job")
    yield f"Points covered: {len(planned):,} of {len(planned | aside):,}, in {jobs}{short}."
    budget = f" The budget is {plan.budget:,g}." if plan.budget else ""
    yield (
        f"Cost: about {significant(plan.node_hours)} node-hours, or "
        f"{significant(_at_time_limits(plan.jobs))} if every job ran to its time limit.{budget}"
    )


def _table(jobs: list[PlannedJob]) -> Table:
    alike = defaultdict(list)
    ordered = sorted(jobs, key=lambda job: (job.nodes, job.ranks))
    fullest = {job.nodes: job.ranks for job in ordered}
    for job in ordered:
        # A job with one rank per node shares the row of the full jobs on as many nodes.
        ranks = fullest[job.nodes] if job.points[0].per_node else job.ranks
        alike[job.nodes, ranks, "/".join(filter(None, [job.partition, job.qos]))].append(job)
    rows = [
        (
            f"{nodes:,}",
            f"{ranks:,}",
            f"{len(same):,}",
            f"{len(_points(same)):,}",
            _items([point for job in same for point in job.points]),
            _span(point.repeats for job in same for point in job.points),
            format_size(max(job.memory_bytes_per_node for job in same)),
            format_duration(max(job.time_limit_s for job in same)),
            significant(sum(job.node_hours for job in same)),
            queue,
        )
        for (nodes, ranks, queue), same in alike.items()
    ]
    return Table("plan", "", (*_HEADER, *_COSTS, "partition"), rows, labels=0).filled()


def _set_aside(plan: PlanListing) -> Iterator[str]:
    planned = _points(plan.jobs)
    by_cause: dict[tuple[bool, str], list[SetAside]] = defaultdict(list)
    for point in plan.set_aside:
        by_cause[_bare(point) in planned, point.cause].append(point)
    for (in_part, cause), points in sorted(by_cause.items()):
        what = ("some launches of " if in_part else "") + plural(len(points), "point")
        ranks = _span((point.ranks for point in points), "{:,}".format)
        sizes = _items(points) + ("" if all(point.probe for point in points) else " items per rank")
        why = points[0].reason if len({point.reason for point in points}) == 1 else cause
        yield f"Set aside {what} ({ranks} ranks, {sizes}): {why}."


def budget_warnings(plan: PlanListing) -> Iterator[str]:
    """The listed jobs that a run may shorten or skip."""
    if risky := [job for job in plan.jobs if job.at_risk]:
        nodes = _span((job.nodes for job in risky), "{:,}".format)
        reserved = any(job.reserved_node_hours for job in risky)
        kept = ". The largest job keeps its reserve" if reserved else ""
        yield (
            f"Warning: the budget does not cover the time limits of {len(risky):,} of the "
            f"{plural(len(plan.jobs), 'job')} (nodes: {nodes}). "
            f"If the earlier jobs leave too little, run shortens those or skips them{kept}."
        )


def _at_time_limits(jobs: Sequence[PlannedJob]) -> float:
    return sum(job.node_hours_for(job.time_limit_s) for job in jobs)


def _points(jobs: Sequence[PlannedJob]) -> set[tuple[object, ...]]:
    return {_bare(point) for job in jobs for point in job.points}


def _bare(point: Point) -> tuple[object, ...]:
    return tuple(getattr(point, name) for name in Point.model_fields)


def _items(points: Sequence[Point]) -> str:
    sizes = [point.items_per_rank for point in points if not point.probe]
    return _span(sizes) if sizes else "probes"


def _short(count: int) -> str:
    return f"{count:,}" if count % 1000 else format_count(count)


def _span(counts: Iterable[int], write: Callable[[int], str] = _short) -> str:
    least, *others = sorted(set(counts))
    return "-".join(map(write, [least, *others[-1:]]))

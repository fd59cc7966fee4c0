"""What a budget of node-hours covers. `unit_s` is the unit of a scheduler's time limits."""

from collections.abc import Sequence
from functools import partial
from math import ceil

from tidesort.harness.plan.jobs import Job
from tidesort.schema.plans import OutOfReach


def covered(jobs: Sequence[Job], left: float) -> list[Job]:
    """The first jobs that stay within the budget even if all run to their time limits."""
    spare = left - sum(job.reserve for job in jobs)
    for number, job in enumerate(jobs):
        spare -= job.node_hours(job.time_limit_s) - job.reserve
        if spare < 0:
            return list(jobs[:number])
    return list(jobs)


def affordable(jobs: Sequence[Job], left: float, unit_s: int) -> list[Job]:
    """The jobs to submit now: those that are covered, or else the first that can be shortened."""
    if whole := covered(jobs, left):
        return whole
    spare = left - sum(job.reserve for job in jobs)
    for job in jobs:
        limit = min(job.time_limit_s, longest_limit(job, spare + job.reserve, unit_s))
        shorter = job.model_copy(update={"time_limit_s": limit})
        while shorter.trials and shorter.estimate_s > limit:
            shorter = shorter.with_trials(shorter.trials[:-1])
        if shorter.trials:
            return [shorter]
    return []


def longest_limit(job: Job, node_hours: float, unit_s: int) -> int:
    """The longest time limit that so many node-hours pay for."""
    # Rounding must not cost a whole unit where the node-hours are exactly enough.
    return int(node_hours / job.node_hours(unit_s) + 1e-9) * unit_s


def least_cost(job: Job, unit_s: int) -> float:
    """The node-hours of the shortest time limit that holds the job's estimate."""
    return job.node_hours(min(ceil(job.estimate_s / unit_s) * unit_s, job.time_limit_s))


def reserve_for_largest(jobs: Sequence[Job], budget: float, unit_s: int) -> None:
    """Sets the `reserve` of the largest job that leaves room for the smallest.

    Of the jobs on the most nodes, that is the one with the most data that half of the budget
    covers, or else the quickest. The reserve pays for its time limit, cut towards that half.
    """
    least = partial(least_cost, unit_s=unit_s)

    def size(job: Job) -> tuple[int, int, float]:
        point = job.trials[0].point
        data = point.ranks * point.items_per_rank * point.item_bytes
        return job.placement.nodes, data if least(job) <= budget / 2 else 0, -job.estimate_s

    room = budget - min(map(least, jobs), default=0)
    if largest := max((job for job in jobs if least(job) <= room), key=size, default=None):
        limit = min(largest.time_limit_s, longest_limit(largest, budget / 2, unit_s))
        largest.reserve = max(least(largest), largest.node_hours(limit))


def out_of_reach(jobs: Sequence[Job], unit_s: int) -> OutOfReach | None:
    """Where the reserve is not for one of the largest jobs, a budget with which it would be."""
    nodes = max((job.placement.nodes for job in jobs), default=0)
    largest = [job for job in jobs if job.placement.nodes == nodes]
    if not largest or any(job.reserve for job in largest):
        return None
    return OutOfReach(nodes=nodes, budget=ceil(2 * min(least_cost(j, unit_s) for j in largest)))

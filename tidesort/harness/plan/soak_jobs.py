"""The jobs of a soak. Each is a round: as much of its nodes' time as one time limit holds."""

from collections.abc import Collection, Iterator
from functools import cache
from math import ceil, inf

from tidesort.harness.plan import refusals, soaks
from tidesort.harness.plan.backlog import Backlog, straddling
from tidesort.harness.plan.budget import longest_limit
from tidesort.harness.plan.jobs import Job, Trial, place
from tidesort.harness.plan.planner import GRACE_S, SLACK, Plan, Planner, usable_nodes
from tidesort.schema.records import Point

# The nodes of a step that crashed stay idle until their job ends.
_LONGEST_ROUND_S = 2 * 3600
_LEAST_GRACE_S = 15  # A short time limit shortens the time-out, so that a hang is still recorded.


def whole(planner: Planner, backlog: Backlog) -> Plan:
    """All the rounds, if nothing fails."""
    plan = Plan()
    for job in planner.side_by_side(list(_launches(planner, backlog, (), plan))):
        first, rounds = _first_round(planner, job)
        plan.jobs += [first.model_copy(update={"launch_index": index}) for index in range(rounds)]
    return plan


def next_round(
    planner: Planner,
    backlog: Backlog,
    unavailable: Collection[str] = (),
    busy: Collection[str] = (),
    left: float | None = None,
    interval: int = 0,
) -> Plan:
    """The jobs for the nodes that are not `busy`, which share what is `left` of the budget equally.

    `interval` is the first number that no job has had. The driver makes new data from each.
    """
    plan, taken, free = Plan(), set(busy), []
    for launch in _launches(planner, backlog, unavailable, plan):
        if taken.isdisjoint(launch.hosts):
            taken.update(launch.hosts)
            free.append(launch)
    jobs = planner.side_by_side(free)
    nodes = sum(job.placement.nodes for job in jobs)
    for job in jobs:
        most_s = inf
        if left is not None:
            most_s = longest_limit(job, left * job.placement.nodes / nodes, planner.time_unit_s)
        one_sort = planner.single(planner.trial(job.trials[0].point, 1))
        if most_s < SLACK * one_sort.estimate_s:
            plan.set_aside[job.trials[0].planned] = refusals.NO_TIME_LEFT
        else:
            plan.jobs.append(_first_round(planner, job, most_s, interval)[0])
    return plan


def _launches(
    planner: Planner, backlog: Backlog, unavailable: Collection[str], plan: Plan
) -> Iterator[Job]:
    """One for each node set, with all the time that it is owed in a single trial."""
    site, usable = planner.site, [host for host in backlog.hosts if host not in unavailable]

    @cache
    def sort_on(point: Point, nodes: int) -> Trial:
        trial = planner.trial(soaks.on_nodes(point, nodes, site), 1)
        trial.planned_ranks = point.ranks if trial.point != point else None
        return trial

    for point, owed in backlog.owed_s.items():
        size = min(place(point, site).nodes, usable_nodes(site, planner.allocation))
        if refusal := planner.refusal(sort_on(point, size)):
            plan.set_aside[point] = refusal
            continue
        for hosts in soaks.node_sets(straddling(usable, size, point.seed), owed, size):
            seconds = max(owed.get(host, 0) for host in hosts)
            launch = planner.single(_lasting(sort_on(point, len(hosts)), seconds, 0))
            launch.hosts = hosts
            yield launch


def _lasting(trial: Trial, seconds: float, grace_s: float, interval: int = 0) -> Trial:
    times = {"soak_s": seconds, "estimate_s": seconds, "timeout_s": ceil(seconds + grace_s)}
    return trial.model_copy(update=times | {"interval": interval})


def _first_round(
    planner: Planner, job: Job, most_s: float = inf, interval: int = 0
) -> tuple[Job, int]:
    """The job cut to a time limit and into intervals, and the number of such rounds in it."""
    assert planner.sweep.duration
    launches, sort = job.steps or [job], planner.trial(job.trials[0].point, 1)
    start_s = planner.estimator.start_s(launches[0].placement)
    limit = min(most_s, planner.site.within(job.partition).max_time or inf)
    grace_s = planner.sweep.timeout or min(
        sort.timeout_s, max(limit / 4, _LEAST_GRACE_S, SLACK * sort.estimate_s)
    )
    spare_s = min(grace_s + GRACE_S + SLACK * start_s, limit * 3 / 8)
    owed = max(launch.trials[0].estimate_s for launch in launches)
    rounds = ceil(owed / min(limit - spare_s, _LONGEST_ROUND_S))
    needed = ceil((owed / rounds + spare_s) / planner.time_unit_s) * planner.time_unit_s
    for launch in launches:
        (whole,) = launch.trials
        seconds = min(whole.estimate_s, owed / rounds)
        count = max(1, round(seconds / soaks.interval_s(planner.sweep.duration)))
        numbers = range(interval, interval + count)
        launch.trials = [_lasting(whole, seconds / count, grace_s, number) for number in numbers]
        launch.estimate_s, launch.time_limit_s = start_s + seconds, min(limit, needed)
    longest = max(launches, key=lambda launch: launch.estimate_s)
    job.trials, job.estimate_s = longest.trials, longest.estimate_s
    job.time_limit_s = longest.time_limit_s
    return job, rounds

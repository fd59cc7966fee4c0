"""A plan: points packed into jobs, and the points set aside with their reasons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from math import ceil, inf
from typing import Any
from zlib import crc32

from tidesort.harness.plan import injection, memory
from tidesort.harness.plan.backlog import Backlog, PendingLaunch
from tidesort.harness.plan.estimates import ModelEstimator, WallEstimator
from tidesort.harness.plan.jobs import Job, Trial, place
from tidesort.harness.plan.memory import USABLE_MEMORY
from tidesort.harness.plan.points import launches_by_point
from tidesort.schema import host
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.faults import Fault
from tidesort.schema.machines import load_machine
from tidesort.schema.plans import Placement, PlanListing, PlannedJob, PlannedPoint, SetAside
from tidesort.schema.records import Point
from tidesort.schema.sites import MAX_OVERSUBSCRIBED_RANKS, Site
from tidesort.schema.sweeps import Sweep
from tidesort.schema.wording import format_duration, format_size

PROBE_BATCH_S = 2
POINT_S = 120  # Repetitions are cut to fit this.
# A point times out at its estimate times SLACK, plus GRACE_S.
SLACK = 3
GRACE_S = 60
PLANTED_HANG_S = 3  # A planted hang never ends, so waiting longer proves nothing more.


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    set_aside: dict[Point, str] = field(default_factory=dict)

    @property
    def node_hours(self) -> float:
        return sum(job.node_hours(job.estimate_s) for job in self.jobs)


def usable_nodes(site: Site, allocation: Sequence[str]) -> int:
    """The most nodes that one job may take."""
    return min(site.max_nodes, len(allocation or site.hosts()) or site.max_nodes)


def node_bytes(point: Point, placement: Placement) -> int:
    if placement.simulated:
        return memory.simulation_bytes(point)
    return memory.rank_bytes(point) * placement.ranks_per_node


def _simulation_refusal(point: Point) -> str | None:
    if point.transport == "shmem":
        return "cannot be simulated: SimGrid has MPI, and no OpenSHMEM"
    if point.threads > 1:
        return "cannot be simulated: a simulated rank has one thread"
    needed, usable = memory.simulation_bytes(point), host.memory() * USABLE_MEMORY
    if needed > usable:
        return (
            f"needs {format_size(needed)} of this computer's memory to simulate; "
            f"{format_size(usable)} is usable. Use fewer items or ranks"
        )
    return None


@dataclass
class Planner:
    sweep: Sweep
    site: Site
    allocation: Sequence[str] = ()  # The nodes of the job that we are inside, if any.
    fault: Fault | None = None
    fault_free: set[Point] = field(default_factory=set)  # The fault could not change these.

    @cached_property
    def estimator(self) -> ModelEstimator | WallEstimator:
        if self.site.simulate:
            return WallEstimator()
        # Blue Waters is slow, which is safe to assume of a machine that the site does not name.
        return ModelEstimator(load_machine(self.site.machine or "bluewaters"))

    @cached_property
    def _network_costs(self) -> dict[str, Any]:
        """Without these, the driver takes those of the simulation, or else its defaults."""
        if not self.site.machine:
            return {}
        machine = load_machine(self.site.machine)
        return {
            "message_cost_s": machine.message_cost.value,
            "byte_cost_s": 1 / machine.bandwidth.value,
        }

    @cached_property
    def _launches(self) -> dict[Point, int]:
        return launches_by_point(self.sweep, self.site, usable_nodes(self.site, self.allocation))

    def points(self) -> list[Point]:
        return list(self._launches)

    def launches_of(self, point: Point) -> int:
        return self._launches.get(point, self.sweep.launches)

    def backlog(self, points: list[Point], hosts: Sequence[str] = ()) -> Backlog:
        """Every launch of these points. `hosts` are the nodes that a screen is to test."""
        return Backlog({point: self.launches_of(point) for point in points}, self.site, hosts)

    def takes_fault(self, point: Point) -> bool:
        if self.fault is None or point in self.fault_free:
            return False
        return not injection.obstacle(self.fault, point)

    def trial(self, point: Point, repeats: int | None = None) -> Trial:
        """Without `repeats`, a large point gets fewer than the sweep asks for."""
        placement = place(point, self.site)
        tasks_per_core = placement.ranks_per_node * point.threads / self.site.cores_per_node
        once = PROBE_BATCH_S if point.probe else self.estimator.sort_s(point, placement)
        once *= max(1, tasks_per_core)
        # A second simulated sort would take exactly the same time.
        asked = 1 if placement.simulated else self.sweep.repeats
        repeats = repeats or max(1, min(asked, int(POINT_S / max(once, 1e-6))))
        repeats = max(repeats, 2 if point.balance else 1)  # The first sort measures the speeds.
        traced = self.sweep.trace and not point.probe
        fault = self.fault if self.takes_fault(point) else None
        # Ranks that share a core spin while they wait, in some MPIs for seconds per sort.
        grace = GRACE_S + (placement.ranks * repeats * 2 if placement.oversubscribed else 0)
        timeout = grace + SLACK * (fault.slowdown if fault else 1) * once * repeats
        return Trial(
            point=point,
            repeats=repeats,
            timeout_s=self.sweep.timeout or (PLANTED_HANG_S if fault == "hang" else ceil(timeout)),
            estimate_s=once * repeats,
            inject=fault,
            **self._network_costs,
            message_sizes=self.sweep.message_sizes and BACKENDS[point.backend].counts_message_sizes,
            trace=f"trace-{crc32(point.label().encode()):08x}.jsonl" if traced else None,
        )

    def refusal(self, trial: Trial) -> str | None:
        """Why the site cannot run this, whatever the budget."""
        site, placement = self.site, place(trial.point, self.site)
        cores = placement.ranks_per_node * placement.threads
        if placement.nodes > (most := usable_nodes(site, self.allocation)):
            return f"needs {placement.nodes:,} nodes, and the site allows {most:,}"
        may_oversubscribe = site.oversubscribes and placement.ranks <= MAX_OVERSUBSCRIBED_RANKS
        if placement.oversubscribed and not may_oversubscribe:
            return f"needs {cores:,} cores on a node that has {site.cores_per_node:,}"
        if placement.simulated:
            return _simulation_refusal(trial.point)
        needed, usable = node_bytes(trial.point, placement), site.memory_per_node * USABLE_MEMORY
        if needed > usable:
            return (
                f"needs {format_size(needed)} of memory per node; {format_size(usable)} is usable"
            )
        seconds = self.estimator.start_s(placement) + trial.estimate_s
        if site.max_time and seconds > site.max_time:
            needs, allowed = format_duration(seconds), format_duration(site.max_time)
            return f"needs about {needs}, and the site's max_time is {allowed}"
        if (cost := placement.node_hours_for(seconds)) > site.max_point_node_hours:
            return (
                f"needs about {cost:,.0f} node-hours, and the site's max_point_node_hours is "
                f"{site.max_point_node_hours:,g}"
            )
        return None

    def plan(self, pending: Iterable[PendingLaunch], budget: float | None = None) -> Plan:
        """The budget goes first to one launch of every point, and to cheap points go first."""
        plan = Plan()
        wanted = []
        assess = cache(self._assess)  # A screen asks for one point thousands of times.
        for point, index, hosts in pending:
            trial, placement, reason = assess(point)
            if 0 < len(hosts) < placement.nodes:
                reason = f"needs {placement.nodes:,} nodes, and the screen has {len(hosts):,}"
            if reason:
                plan.set_aside[point] = reason
            else:
                wanted.append((index, placement.nodes * trial.estimate_s, trial, placement, hosts))
        left = inf if budget is None else budget
        filling: dict[tuple[int, str, Placement, tuple[str, ...]], Job] = {}
        for index, _, trial, placement, hosts in sorted(wanted, key=lambda each: each[:2]):
            key = (index, trial.point.backend, placement, hosts)
            job = filling.get(key)
            # A job is full once its estimate times SLACK would pass the site's max_time.
            if job and SLACK * (job.estimate_s + trial.estimate_s) > (self.site.max_time or inf):
                job = None
            seconds = trial.estimate_s + (0 if job else self.estimator.start_s(placement))
            if (cost := placement.node_hours_for(seconds)) > left:
                reason = f"over the budget: needs about {cost:,.3g} node-hours"
                plan.set_aside.setdefault(trial.point, reason + (" per launch" if index else ""))
                continue
            left -= cost
            if not job:
                job = filling[key] = self._empty_job(placement, index)
                job.hosts = list(hosts)
                plan.jobs.append(job)
            job.trials.append(trial)
            job.estimate_s += seconds
        # One launch of every job comes before any job's next, which spreads them over the run.
        plan.jobs.sort(key=lambda job: (job.launch_index, job.placement.ranks))
        self._finish(plan.jobs)
        return plan

    def listing(self, plan: Plan) -> PlanListing:
        jobs = [
            PlannedJob(
                **dict(job.placement),
                hosts=job.hosts,
                memory_bytes_per_node=max(node_bytes(t.point, job.placement) for t in job.trials),
                time_limit_s=job.time_limit_s,
                node_hours=job.node_hours(job.estimate_s),
                points=[PlannedPoint(**dict(t.point), repeats=t.repeats) for t in job.trials],
            )
            for job in plan.jobs
        ]
        aside = [SetAside(**dict(point), reason=why) for point, why in plan.set_aside.items()]
        return PlanListing(
            basis=self.estimator.basis, node_hours=plan.node_hours, jobs=jobs, set_aside=aside
        )

    def _assess(self, point: Point) -> tuple[Trial, Placement, str | None]:
        trial = self.trial(point)
        return trial, place(point, self.site), self.refusal(trial)

    def single(self, trial: Trial) -> Job:
        job = self._empty_job(place(trial.point, self.site), 0)
        job.trials.append(trial)
        self._finish([job])
        return job

    def _empty_job(self, placement: Placement, index: int) -> Job:
        return Job(trials=[], placement=placement, machine=self.site.name, launch_index=index)

    def _finish(self, jobs: list[Job]) -> None:
        for job in jobs:
            job.time_limit_s = self._time_limit(job)

    def _time_limit(self, job: Job) -> float:
        start = GRACE_S + SLACK * self.estimator.start_s(job.placement)
        seconds = start + sum(trial.timeout_s for trial in job.trials)
        if self.site.queues(self.allocation) and not self.fault:
            # A hang ends the job, so only one point can use all its time. Short jobs start sooner.
            spare = max(trial.timeout_s - SLACK * trial.estimate_s for trial in job.trials)
            seconds = start + spare + sum(SLACK * trial.estimate_s + 1 for trial in job.trials)
        return min(ceil(seconds / 60) * 60, self.site.max_time or inf)

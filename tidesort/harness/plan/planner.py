"""A plan: points packed into jobs, and the points set aside with their reasons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import ceil, inf
from typing import Any
from zlib import crc32

from tidesort.harness.plan import injection, refusals, soaks, steps
from tidesort.harness.plan.adjustments import adjustments
from tidesort.harness.plan.backlog import Backlog, PendingLaunch
from tidesort.harness.plan.budget import affordable, covered, out_of_reach, reserve_for_largest
from tidesort.harness.plan.estimates import ModelEstimator, WallEstimator
from tidesort.harness.plan.jobs import Job, Trial, place
from tidesort.harness.plan.memory import node_bytes
from tidesort.harness.plan.points import fitted_to_screen, launches_by_point
from tidesort.harness.plan.refusals import Refusal
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.faults import Fault
from tidesort.schema.machines import load_machine
from tidesort.schema.plans import OutOfReach, PlanListing, PlannedJob, PlannedPoint, SetAside
from tidesort.schema.records import Point
from tidesort.schema.sites import Partition, Site
from tidesort.schema.sweeps import Sweep

PROBE_BATCH_S = 2
SIMULATED_PROBE_RANK_S = 0.02  # Simulated ranks run one after another.
CHECKED_SLOWDOWN = 2  # The most that the checks at each hand-over add to a sort.
POINT_S = 120  # Repetitions are cut to fit this.
# A point times out at its estimate times SLACK, plus GRACE_S.
SLACK = 3
GRACE_S = 60
# SimGrid itself ends a simulation whose ranks wait for each other in vain. A healthy one can take
# many times its estimate, on a busy computer or where many messages share slow links.
SIMULATED_GRACE_S = 7 * 24 * 3600
PLANTED_HANG_S = 3  # A planted hang never ends, so waiting longer proves nothing more.


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    set_aside: dict[Point, Refusal] = field(default_factory=dict)
    out_of_reach: OutOfReach | None = None

    @property
    def node_hours(self) -> float:
        return sum(job.node_hours(job.estimate_s) for job in self.jobs)


def usable_nodes(site: Site, allocation: Sequence[str]) -> int:
    """The most nodes that one job may take."""
    most = max(site.within(each).max_nodes for each in _partitions(site, allocation))
    return min(most, len(allocation or site.hosts()) or most)


def _partitions(site: Site, allocation: Sequence[str]) -> Sequence[Partition | None]:
    return site.partitions if site.partitions and site.queues(allocation) else [None]


@dataclass
class Planner:
    sweep: Sweep
    site: Site
    allocation: Sequence[str] = ()  # The nodes of the job that we are inside, if any.
    fault: Fault | None = None
    fault_free: set[Point] = field(default_factory=set)  # The fault could not change these.
    # The nodes of the site's nodelist that each of its partitions holds, where Slurm has said.
    partition_hosts: dict[Partition, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # How the site was fitted to its nodes.

    @cached_property
    def estimator(self) -> ModelEstimator | WallEstimator:
        if self.site.simulate:
            return WallEstimator(self.site.simulate)
        # Blue Waters is slow, which is safe to assume of a machine that the site does not name.
        return ModelEstimator(load_machine(self.site.machine or "bluewaters"))

    @cached_property
    def _network_costs(self) -> dict[str, Any]:
        """Without these, the driver takes its defaults."""
        machine = load_machine(self.site.machine) if self.site.machine else self.site.simulate
        if not machine:
            return {}
        return {
            "message_cost_s": machine.message_cost.value,
            "byte_cost_s": 1 / machine.bandwidth.value,
        }

    @cached_property
    def _launches(self) -> dict[Point, int]:
        usable = usable_nodes(self.site, self.allocation)
        return launches_by_point(
            self.sweep, self.site, usable, lambda p: self.trial(p, 1).estimate_s
        )

    @cached_property
    def _queues(self) -> list[Partition]:
        return [each for each in _partitions(self.site, self.allocation) if each]

    def points(self) -> list[Point]:
        return list(self._launches)

    def fitted_to_screen(self, points: list[Point], hosts: int, resumed: bool) -> list[Point]:
        """A resumed screen keeps each point that still fits, and so the launches that it has."""
        usable = usable_nodes(self.site, self.allocation)
        # A sweep may ask for more than a job of steps has, but not for a size that no queue takes.
        most = steps.job_size(usable, self._queues)
        most = usable if most == steps.MOST_NODES else most
        fitted: list[Point] = []
        for point in points:
            if resumed and (point.soak or place(point, self.site).nodes <= min(hosts, usable)):
                fitted.append(point)
            elif point.soak:
                fitted += soaks.fitted(point, hosts, usable, self.site)
            else:
                fitted.append(fitted_to_screen(point, hosts, most))
        return list(dict.fromkeys(fitted))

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
        probing = PROBE_BATCH_S + (
            SIMULATED_PROBE_RANK_S * point.ranks if placement.simulated else 0
        )
        once = probing if point.probe else self.estimator.sort_s(point, placement)
        once *= max(1, tasks_per_core) * (CHECKED_SLOWDOWN if point.checked else 1)
        # A second simulated sort would take exactly the same time.
        asked = 1 if placement.simulated else self.sweep.repeats
        repeats = repeats or max(1, min(asked, int(POINT_S / max(once, 1e-6))))
        repeats = max(repeats, 2 if point.balance else 1)  # The first sort measures the speeds.
        traced = self.sweep.trace and not point.probe
        fault = self.fault if self.takes_fault(point) else None
        # Ranks that share a core spin while they wait, in some MPIs for seconds per sort.
        grace = GRACE_S + (placement.ranks * repeats * 2 if placement.oversubscribed else 0)
        grace = SIMULATED_GRACE_S if placement.simulated else grace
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

    def refusal(self, trial: Trial) -> Refusal | None:
        """Why the site cannot run this, whatever the budget."""
        return self._refusal(self._alone(trial))

    def _refusal(self, job: Job) -> Refusal | None:
        placement = job.placement
        if placement.nodes > (most := usable_nodes(self.site, self.allocation)):
            return refusals.too_few_nodes(placement, "the site allows", most)
        # A screen's launches are joined into jobs that a partition takes.
        if job.partition and not job.partition.takes(placement.nodes) and not self.sweep.screen:
            return refusals.no_partition(placement)
        site = self.site.within(job.partition)
        return refusals.on_site(job, site)

    def plan(self, pending: Iterable[PendingLaunch], budget: float | None = None) -> Plan:
        """The budget goes to any reserve, then to one launch of each point, the cheapest first."""
        plan = Plan()
        wanted = []
        assess = cache(self._assess)  # A screen asks for one point thousands of times.
        for point, index, hosts in pending:
            alone, reason = assess(point)
            if 0 < len(hosts) < alone.placement.nodes:
                reason = refusals.too_few_nodes(alone.placement, "this run tests", len(hosts))
            if reason:
                plan.set_aside[point] = reason
            else:
                wanted.append(alone.model_copy(update={"launch_index": index, "hosts": [*hosts]}))
        if budget is not None and self.sweep.reserve_largest:
            # A job of one rank per node is cheap at any size, and is not what the reserve is for.
            firsts = [j for j in wanted if not j.launch_index and not j.trials[0].point.per_node]
            reserve_for_largest(firsts, budget, self.time_unit_s)
            plan.out_of_reach = out_of_reach(firsts, self.time_unit_s)
        wanted.sort(
            key=lambda job: (
                -job.reserve,
                job.launch_index,
                # Nothing else covers all the links, and the sorts could use up any budget.
                not (job.trials[0].point.per_node and job.launch_index == 0),
                job.placement.nodes * job.trials[0].estimate_s,
            )
        )
        self._pack(wanted, inf if budget is None else budget, plan)
        # One launch of every job comes before any job's next, which spreads them over the run.
        plan.jobs.sort(key=lambda job: (job.launch_index, job.placement.nodes, job.placement.ranks))
        self._finish(plan.jobs)
        return plan

    def _pack(self, wanted: list[Job], left: float, plan: Plan) -> None:
        """Joins jobs of one point each into the plan's jobs, while the budget lasts."""
        filling: dict[tuple[object, ...], Job] = {}
        for alone in wanted:
            (trial,), index = alone.trials, alone.launch_index
            key = (index, trial.point.backend, alone.placement, alone.partition, *alone.hosts)
            job = filling.get(key)
            # A job is full once its estimate times SLACK would pass max_time.
            if job and SLACK * (job.estimate_s + trial.estimate_s) > self._max_time(job.partition):
                job = None
            cost = alone.reserve or alone.node_hours(trial.estimate_s if job else alone.estimate_s)
            if cost > left:
                plan.set_aside.setdefault(trial.point, refusals.over_budget(cost, index))
                continue
            left -= cost
            if job:
                job.trials.append(trial)
                job.estimate_s += trial.estimate_s
                job.reserve += cost if job.reserve else 0
            else:
                filling[key] = alone.with_trials([trial])
                plan.jobs.append(filling[key])

    def next_round(
        self, listed: Plan, pending: list[PendingLaunch], left: float | None, may_wait: bool = False
    ) -> Plan:
        """The jobs to submit now, all within `left`. With none, every pending point is set aside.

        `listed` is the plan of the whole run. Its jobs go first, so that only what they leave of
        the budget pays for the points that it set aside. While other jobs may yet save some of
        their time, the run `may_wait` for that, and cuts no job short.
        """
        if left is None:
            return self.plan(pending)
        if may_wait:
            return Plan(covered(self._still_to_run(listed, pending), left))
        if jobs := affordable(self._still_to_run(listed, pending), left, self.time_unit_s):
            return Plan(jobs)
        rest = replace(self, sweep=self.sweep.model_copy(update={"reserve_largest": False}))
        plan = rest.plan(pending, left)
        if jobs := affordable(plan.jobs, left, self.time_unit_s):
            return Plan(jobs)
        points = (trial.point for job in plan.jobs for trial in job.trials)
        return Plan([], plan.set_aside | dict.fromkeys(points, refusals.NO_TIME_LEFT))

    def side_by_side(self, jobs: list[Job]) -> list[Job]:
        """A screen's launches as the steps of a few large jobs. Other sweeps' jobs stay apart."""
        if not self.sweep.screen:
            return jobs
        joined = steps.join(jobs, usable_nodes(self.site, self.allocation), self._queues)
        for job in (job for job in joined if job.steps):
            self._in_a_partition(job)
            job.time_limit_s = min(job.time_limit_s, *(step.time_limit_s for step in job.steps))
        return joined

    def _still_to_run(self, listed: Plan, pending: list[PendingLaunch]) -> list[Job]:
        waiting, trial_of, jobs = set(pending), cache(self.trial), []
        for job in listed.jobs:
            hosts = tuple(job.hosts) if self.sweep.screen else ()
            points = [t.point for t in job.trials if (t.point, job.launch_index, hosts) in waiting]
            if points:
                jobs.append(rest := job.with_trials([trial_of(point) for point in points]))
                rest.hosts = list(hosts)
                rest.reserve = job.reserve if points[0] == job.trials[0].point else 0
        self._finish(jobs)
        return jobs

    def listing(self, plan: Plan) -> PlanListing:
        budget = self.sweep.budget
        safe = len(covered(plan.jobs, budget or inf))
        jobs = [
            PlannedJob(
                **dict(job.placement),
                hosts=job.hosts,
                partition=self.site.within(job.partition).partition,
                qos=self.site.within(job.partition).qos,
                memory_bytes_per_node=max(node_bytes(t.point, job.placement) for t in job.trials),
                time_limit_s=job.time_limit_s,
                node_hours=job.node_hours(job.estimate_s),
                reserved_node_hours=job.reserve or None,
                at_risk=number >= safe,
                points=[
                    PlannedPoint(**dict(point), repeats=repeats)
                    for point, repeats in {t.planned: t.repeats for t in job.trials}.items()
                ],
            )
            for number, job in enumerate(plan.jobs)
        ]
        aside = [
            SetAside(**dict(point), reason=why, cause=why.cause)
            for point, why in plan.set_aside.items()
        ]
        changes = adjustments(self.sweep, self.site, self.site.queues(self.allocation), plan.jobs)
        return PlanListing(
            basis=self.estimator.basis,
            budget=budget,
            duration_s=self.sweep.duration,
            node_hours=plan.node_hours,
            jobs=jobs,
            set_aside=aside,
            adjustments=[*self.notes, *changes],
            out_of_reach=plan.out_of_reach,
        )

    def _assess(self, point: Point) -> tuple[Job, Refusal | None]:
        job = self._alone(self.trial(point))
        return job, self._refusal(job)

    def single(self, trial: Trial) -> Job:
        job = self._alone(trial)
        self._finish([job])
        return job

    def _alone(self, trial: Trial) -> Job:
        placement = place(trial.point, self.site)
        seconds = self.estimator.start_s(placement) + trial.estimate_s
        job = Job(trials=[trial], placement=placement, machine=self.site.name, estimate_s=seconds)
        return self._in_a_partition(job)

    def _in_a_partition(self, job: Job) -> Job:
        """The first that takes its nodes and its time limit, or else the longest."""
        needed = self._time_needed(job)
        job.partition = max(
            _partitions(self.site, self.allocation),
            key=lambda each: (
                not each or each.takes(job.placement.nodes),
                min(needed, self._max_time(each)),
            ),
        )
        job.time_limit_s = self._time_limit(job)
        return job

    def _max_time(self, partition: Partition | None) -> float:
        return self.site.within(partition).max_time or inf

    @property
    def time_unit_s(self) -> int:
        """A scheduler takes time limits in whole minutes."""
        return 60 if self.site.queues(self.allocation) else 1

    def _finish(self, jobs: list[Job]) -> None:
        for job in jobs:
            job.time_limit_s = self._time_limit(job)

    def _time_limit(self, job: Job) -> float:
        return min(self._time_needed(job), self._max_time(job.partition))

    def _time_needed(self, job: Job) -> float:
        start = GRACE_S + SLACK * self.estimator.start_s(job.placement)
        seconds = start + sum(trial.timeout_s for trial in job.trials)
        if self.site.queues(self.allocation) and not self.fault:
            # A hang ends the job, so only one point can use all its time. Short jobs start sooner.
            spare = max(trial.timeout_s - SLACK * trial.estimate_s for trial in job.trials)
            seconds = start + spare + sum(SLACK * trial.estimate_s + 1 for trial in job.trials)
        return ceil(seconds / 60) * 60

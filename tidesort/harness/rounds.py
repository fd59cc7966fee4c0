"""Which jobs a run submits next: planned anew, with the places, budget and nodes that are left."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import takewhile

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch import nodes, reframe_process
from tidesort.harness.losses import Losses
from tidesort.harness.plan import hosts, soak_jobs
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.jobs import Job
from tidesort.harness.plan.planner import Plan, Planner
from tidesort.harness.plan.reruns import Reruns
from tidesort.library.errors import InputError
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Point
from tidesort.schema.runs import Run
from tidesort.schema.sites import Partition

_MOST_JOBS = 500  # For one ReFrame, which sets up all its checks before it starts any.


@dataclass
class Rounds:
    planner: Planner
    manifest: Manifest
    losses: Losses
    stopped: bool = False  # At a wrong result. Only its checked rerun is left to run.
    _unavailable: dict[str, str] = field(default_factory=dict)  # Of a screen's nodes, and why.

    @cached_property
    def _listed(self) -> Plan:
        """What `tidesort plan` lists. Only a run with a budget needs it."""
        if (budget := self.manifest.sweep.budget) is None:
            return Plan()
        backlog = self.planner.backlog(self.manifest.points, self.manifest.hosts or [])
        return self.planner.plan(backlog.pending(), budget)

    def _backlog(self, run: Run) -> Backlog:
        backlog = Backlog.of(run, self.manifest.site)
        self.losses.take_from(backlog)
        return backlog

    def missing(self, run: Run) -> dict[Point, str]:
        return self._backlog(run).missing(self._unavailable | self.losses.nodes)

    def next(self, run: Run, outputs: Sequence[JobOutput]) -> Plan:
        """Points are set aside last, since jobs that beat their estimates free budget."""
        site, budget, screened = self.manifest.site, self.manifest.sweep.budget, self.manifest.hosts
        active = [output for output in outputs if not output.ending]
        if active and not nodes.queues(site):
            return Plan()
        backlog = self._backlog(run)
        reruns = Reruns(run, names_nodes=site.scheduler == "slurm" and nodes.queues(site))
        for point, on, _ in self.losses.launches:
            reruns.settle(point, on)
        for launch in (launch for output in active for launch in output.launches):
            for point in {trial.planned for trial in launch.unfinished}:
                backlog.settle(point, launch.job.hosts)
                reruns.settle(point, launch.job.hosts)
        found = nodes.unavailable(site) if screened or site.nodelist or reruns else None
        if found and screened:
            self._unavailable = found.down | found.reserved | nodes.outside(screened, site)
        unusable = self._unavailable | self.losses.nodes
        pending = [] if self.stopped else backlog.pending(unusable)
        pending += reruns.pending(unusable | (found.down if found else {}))
        left = None if budget is None else budget - sum(map(_charge, outputs))
        plan = self.planner.next_round(self._listed, pending, left, may_wait=bool(active))
        reruns.mark(plan.jobs)
        queued = [output.job for output in active]
        joined = self.planner.side_by_side(self._in_turn(plan.jobs, queued))
        if backlog.owed_s and not plan.jobs and not self.stopped:
            busy = {host for job in queued for host in job.hosts}
            used = max((output.job.trials[-1].interval or 0 for output in outputs), default=0)
            soak = soak_jobs.next_round(self.planner, backlog, unusable, busy, left, used + 1)
            joined, plan.set_aside = soak.jobs, plan.set_aside | soak.set_aside
        if not joined and not active:
            for point in backlog.owed_s.keys() & plan.set_aside.keys():
                self.losses.give_up(point, list(backlog.owed_s[point]), plan.set_aside[point])
            return plan
        jobs = self._with_places(joined, queued)
        self._choose_nodes(jobs, queued, found.blocked if found else [])
        return Plan(jobs)

    def _in_turn(self, jobs: list[Job], queued: list[Job]) -> list[Job]:
        """A wrong result must stop a run before its larger jobs. A screen tries nodes alone first,
        so that one that never starts holds up no node set."""
        if not jobs or not (self.manifest.sweep.stop_at_wrong or self.manifest.sweep.screen):
            return jobs
        ranks = (queued or jobs)[0].trials[0].point.ranks
        return list(takewhile(lambda job: job.placement.ranks == ranks, jobs))

    def _with_places(self, jobs: list[Job], queued: list[Job]) -> list[Job]:
        """Each partition has a limit of its own."""
        site = self.manifest.site
        if not nodes.queues(site):
            return jobs[:_MOST_JOBS]
        taken, chosen = Counter(job.partition for job in queued), []
        for job in jobs:
            if taken[job.partition] < reframe_process.max_jobs(site.within(job.partition)):
                taken[job.partition] += 1
                chosen.append(job)
        return chosen[:_MOST_JOBS]

    def _choose_nodes(self, jobs: list[Job], queued: list[Job], blocked: list[str]) -> None:
        failed, allocation = self.losses.nodes, self.planner.allocation
        # Inside an allocation the launcher chooses, until a node fails.
        offered = [] if allocation and not failed else allocation or self.manifest.site.hosts()
        taken = {host for job in queued for host in job.hosts}
        free_first = sorted(offered, key=lambda host: host in taken)
        # If a job cannot do without, a node that failed and is back beats one that is down.
        back = [host for host in failed if host not in blocked]
        hosts.assign(jobs, free_first, [*back, *blocked], self.planner.partition_hosts)
        on_offer = cache(self._on_offer)  # One query for each partition.
        for job in (job for job in jobs if failed and not job.hosts):
            every = on_offer(job.partition)
            if every and len(every - failed.keys()) < job.placement.nodes:
                # Slurm refuses a job that excludes a node it needs, but lets it wait for one.
                self.losses.awaited[job.launch] = sorted(every & failed.keys())
            else:
                job.avoid = sorted(failed)

    def _on_offer(self, partition: Partition | None) -> set[str]:
        with suppress(InputError):
            return set(nodes.to_screen(self.manifest.site.within(partition)))
        return set()


def _charge(output: JobOutput) -> float:
    """A job that has not ended may yet run to its time limit."""
    return output.node_hours if output.ending else output.job.node_hours(output.job.time_limit_s)

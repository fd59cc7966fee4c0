"""The checks' cases: one job each, under a name that stays the same from night to night."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tidesort.harness.launch import reframe_sites
from tidesort.harness.launch.nodes import allocation
from tidesort.harness.launch.reframe_process import Batch
from tidesort.harness.launch.reframe_sites import in_the_users_folder
from tidesort.harness.plan.jobs import Job, place
from tidesort.harness.preparation import load_site, manifest_for, planner_for, whole_plan
from tidesort.library.errors import InputError
from tidesort.schema.manifest import Manifest
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep, load_sweep
from tidesort.schema.wording import count, plural

ANY = "*"
_AUTO_NODES = 2  # What `auto` goes up to in a partition that does not state its max_nodes.


@dataclass
class Target:
    """The jobs for one partition, or for `ANY`, by the names of their cases."""

    site: Site
    jobs: dict[str, Job]
    environments: list[str] = field(default_factory=lambda: [ANY])
    manifest: Manifest | None = None


def targets(batch: Batch | None) -> dict[str, Target]:
    """By ReFrame's names for the partitions. Raises `TidesortError`."""
    if batch:
        return {ANY: Target(batch.site, {each.name: Job.read(each) for each in batch.folders})}
    sweep, site = os.environ.get("TIDESORT_SWEEP"), os.environ.get("TIDESORT_SITE")
    system = reframe_sites.system()
    with in_the_users_folder():
        if site or system.name in ("tidesort", "generic"):
            found = _of_site_file(load_sweep(sweep or "local"), load_site(site or "local"))
        else:
            found = dict(_of_partitions(load_sweep(sweep or "suite")))
    if not found:
        raise InputError(
            f"no partition of {system.name} can run the sort. One needs a parallel launcher, a "
            "processor section, and an environment with the feature mpi"
        )
    if not any(target.jobs for target in found.values()):
        raise InputError("every point of the sweep was set aside")
    return found


def _of_site_file(sweep: Sweep, site: Site) -> dict[str, Target]:
    target = _planned(sweep, site)
    if site.reframe:
        target.environments = [site.reframe.environment]
        return {site.reframe.system: target}
    queued = [p.fullname for p in reframe_sites.system().partitions if not p.scheduler.is_local]
    return dict.fromkeys(queued if queued and site.scheduler != "local" else [ANY], target)


def _of_partitions(sweep: Sweep) -> Iterator[tuple[str, Target]]:
    for partition in filter(reframe_sites.is_for_computing, reframe_sites.system().partitions):
        try:
            if not (environments := reframe_sites.mpi_environments(partition)):
                raise InputError("no environment has MPI. Give one the feature mpi")
            site = reframe_sites.site_of(partition, environments[0], _AUTO_NODES)
            points = planner_for(sweep, site).points()
            most = max(_AUTO_NODES, *(place(point, site).nodes for point in points))
            target = _planned(sweep, reframe_sites.site_of(partition, environments[0], most))
        except InputError as error:
            print(f"tidesort leaves out {partition.fullname}: {error}", file=sys.stderr)
        else:
            target.environments = environments
            yield partition.fullname, target


def _planned(sweep: Sweep, site: Site) -> Target:
    if sweep.duration:
        raise InputError("a soak plans its jobs as it goes. Start it with tidesort run")
    planner = planner_for(sweep, site)
    plan = whole_plan(planner, manifest := manifest_for(planner))
    for point, reason in plan.set_aside.items():
        print(f"Set aside {point.label()} on {site.name}: {reason}", file=sys.stderr)
    jobs, seen = {}, Counter[str]()
    for job in (part for whole in plan.jobs for part in _by_size(whole)):
        launch = f"_launch_{job.launch_index + 1}" if job.launch_index else ""
        name = "_".join(tags(job, site)) + launch
        seen[name] += 1
        jobs[f"{name}_part_{seen[name]}" if seen[name] > 1 else name] = job
    return Target(site, jobs, manifest=manifest)


def _by_size(job: Job) -> list[Job]:
    sizes = defaultdict(list)
    for trial in job.trials:
        sizes[0 if job.steps else trial.point.items_per_rank].append(trial)
    return [job.with_trials(trials) for trials in sizes.values()]


def on_node(job: Job, site: Site, node: str) -> Job | None:
    """The copy that `--distribute` pins to a node. None if the site may not use that node."""
    if job.steps or (job.hosts and not site.hosts()):
        raise InputError("a screen or a soak already runs on every node. Leave out --distribute")
    offered = allocation(site) or site.hosts()
    if node not in site.without_excluded(offered or [node]):
        return None
    hosts = [node, *(host for host in offered if host != node)][: job.placement.nodes]
    # Where the scheduler chooses the others, ReFrame asks it for this one.
    return job.model_copy(update={"hosts": hosts if len(hosts) == job.placement.nodes else []})


def tags(job: Job, site: Site) -> tuple[str, str, str]:
    """Its backend, scale and size."""
    point = job.trials[0].point
    at = place(point, site)
    is_full = at.ranks * at.threads == at.nodes * site.cores_per_node and not site.oversubscribes
    scale = [plural(at.nodes, "node") if is_full else plural(at.ranks, "rank")]
    scale += [f"{point.ranks_per_node} per node"] if point.ranks_per_node and not is_full else []
    scale += [f"{point.threads} threads"] if point.threads > 1 else []
    scale += [f"binding {point.binding}"] if point.binding else []
    size = "probes" if point.probe else count(point.items_per_rank)
    return point.backend, "_".join(scale).replace(" ", "_").replace(",", ""), size.replace(",", "")

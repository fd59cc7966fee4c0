"""From a site's name and a sweep to a plan, with the nodes that `launch` finds on offer."""

from collections.abc import Sequence
from pathlib import Path

from tidesort.harness.launch import nodes, smpi
from tidesort.harness.launch.nodes import allocation
from tidesort.harness.launch.schedulers.interface import SchedulerError
from tidesort.harness.plan import hosts, injection, soak_jobs
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.planner import Plan, Planner
from tidesort.schema.faults import Fault
from tidesort.schema.machines import load_machine
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Point
from tidesort.schema.runs import Run
from tidesort.schema.sites import Site, read_site
from tidesort.schema.sweeps import Sweep
from tidesort.schema.wording import plural, some

SIMULATED = "sim-"  # Before a machine's name or file, it names the site that simulates it.


def load_site(name: str) -> Site:
    if name.lower().startswith(SIMULATED) and not Path(name).is_file():
        return smpi.simulated_site(load_machine(name[len(SIMULATED) :]))
    return read_site(name)


def planner_for(sweep: Sweep, site: Site, fault: Fault | None = None) -> Planner:
    names_nodes = (sweep.screen or site.nodelist) and site.scheduler == "slurm"
    if not (site.partitions and names_nodes and nodes.queues(site)):
        return Planner(sweep, site, allocation(site), fault)
    try:
        held = nodes.by_partition(site, whole=sweep.screen)
    except SchedulerError as error:
        note = f"The nodelist may not fit the partitions, since their nodes are unknown: {error}."
        return Planner(sweep, site, fault=fault, notes=[note])
    notes = []
    if unused := len(site.partitions) - len(held):
        notes.append(f"The plan leaves out {plural(unused, 'partition')}, for lack of the nodes.")
    usable = {host for names in held.values() for host in names}
    if outside := [host for host in site.hosts() if host not in usable]:
        notes.append(f"The plan leaves out {some(outside)}, which no usable partition holds.")
    site = site.model_copy(update={"partitions": tuple(held)})
    return Planner(sweep, site, fault=fault, partition_hosts=held, notes=notes)


def manifest_for(
    planner: Planner, points: list[Point] | None = None, screened: list[str] | None = None
) -> Manifest:
    """By default, of all the sweep's points. A resumed screen passes the nodes that it had."""
    sweep, site, points = planner.sweep, planner.site, points or planner.points()
    injection.require_a_target(planner.fault, points)
    once = [point for point in points if planner.launches_of(point) < sweep.launches]
    names = (
        (site.without_excluded(screened or []) or nodes.to_screen(site)) if sweep.screen else None
    )
    if names:
        points, once = (
            planner.fitted_to_screen(each, len(names), bool(screened)) for each in (points, once)
        )
    return Manifest(
        sweep=sweep, site=site, inject=planner.fault, points=points, once=once or None, hosts=names
    )


def whole_plan(planner: Planner, manifest: Manifest, blocked: Sequence[str] = ()) -> Plan:
    """The jobs of a run that starts from nothing."""
    backlog = Backlog.of(Run.of(manifest, []), planner.site)
    plan = planner.plan(backlog.pending(), planner.sweep.budget)
    plan.jobs = planner.side_by_side(plan.jobs)
    soak = soak_jobs.whole(planner, backlog)
    plan.jobs += soak.jobs
    plan.set_aside |= soak.set_aside
    offered = [] if planner.allocation else planner.site.hosts()
    hosts.assign(plan.jobs, offered, blocked, planner.partition_hosts)
    return plan

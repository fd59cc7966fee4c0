"""Joins the launches of a screen into jobs that run them side by side, as steps."""

from collections.abc import Iterable

from tidesort.harness.plan.jobs import Job

# One job's script starts a launcher for each step, and must get all these nodes at once.
MOST_NODES = 256


def join(launches: Iterable[Job], most_nodes: int) -> list[Job]:
    """Launches of the same points share a job while it has room, if they share no node."""
    most = min(most_nodes, MOST_NODES)
    groups: list[tuple[list[Job], set[str]]] = []
    filling: dict[object, tuple[list[Job], set[str]]] = {}
    for launch in launches:
        kind = (launch.launch_index, *(trial.point for trial in launch.trials))
        group = filling.get(kind)
        if not group or len(group[1]) + len(launch.hosts) > most or group[1] & {*launch.hosts}:
            groups.append(group := ([], set()))
            filling[kind] = group
        group[0].append(launch)
        group[1].update(launch.hosts)
    return [_job_of(steps) if len(steps) > 1 else steps[0] for steps, _ in groups]


def _job_of(steps: list[Job]) -> Job:
    first, hosts = steps[0], [host for step in steps for host in step.hosts]
    ranks = len(hosts) * first.placement.ranks_per_node
    placement = first.placement.model_copy(update={"nodes": len(hosts), "ranks": ranks})
    job = first.with_trials(first.trials)
    return job.model_copy(update={"placement": placement, "hosts": hosts, "steps": steps})

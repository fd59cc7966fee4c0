"""Joins the launches of a screen into jobs that run them side by side, as steps."""

from collections.abc import Iterable, Sequence

from tidesort.harness.plan.jobs import Job
from tidesort.schema.sites import Partition

# One job's script starts a launcher for each step, and must get all these nodes at once.
MOST_NODES = 256


def job_size(usable: int, partitions: Sequence[Partition], nodes: int = MOST_NODES) -> int:
    """The most nodes for a screen's job: up to `nodes`, unless no partition takes so few."""
    most = min(usable, nodes)
    taken = [min(most, each.max_nodes or most) for each in partitions if each.min_nodes <= most]
    return max(taken, default=min(usable, _padded(most, partitions)))


def _padded(nodes: int, partitions: Sequence[Partition]) -> int:
    """The fewest nodes, from `nodes` on, that a partition takes."""
    sizes = ((max(nodes, each.min_nodes), each) for each in partitions)
    return min((size for size, each in sizes if each.takes(size)), default=nodes)


def join(launches: Iterable[Job], usable: int, partitions: Sequence[Partition] = ()) -> list[Job]:
    """Launches of the same points share a job while it has room, if they share no node.

    A job that is too small for every partition asks for further nodes, which stay idle.
    """
    groups: list[tuple[list[Job], set[str]]] = []
    filling: dict[object, tuple[list[Job], set[str]]] = {}
    for launch in launches:
        # A soak tests all its nodes at once if it can, so only the number of its steps is bounded.
        nodes = MOST_NODES * (len(launch.hosts) if launch.trials[0].point.soak else 1)
        most = job_size(usable, partitions, nodes)
        kind = (launch.launch_index, *(trial.planned for trial in launch.trials))
        group = filling.get(kind)
        if not group or len(group[1]) + len(launch.hosts) > most or group[1] & {*launch.hosts}:
            groups.append(group := ([], set()))
            filling[kind] = group
        group[0].append(launch)
        group[1].update(launch.hosts)
    return [_job_of(steps, _padded(len(hosts), partitions)) for steps, hosts in groups]


def _job_of(steps: list[Job], nodes: int) -> Job:
    first, hosts = steps[0], [host for step in steps for host in step.hosts]
    if len(steps) == 1 and nodes == len(hosts):
        return first
    ranks = nodes * first.placement.ranks_per_node
    placement = first.placement.model_copy(update={"nodes": nodes, "ranks": ranks})
    job = first.with_trials(first.trials)
    return job.model_copy(update={"placement": placement, "hosts": hosts, "steps": steps})

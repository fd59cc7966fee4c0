"""The nodes that jobs ask for, where the scheduler cannot be left to choose."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import cycle, islice

from tidesort.harness.plan.jobs import Job
from tidesort.schema.sites import Partition


def assign(
    jobs: Iterable[Job],
    offered: Sequence[str],
    blocked: Sequence[str],
    partition_hosts: Mapping[Partition, Collection[str]],
) -> None:
    """Before Slurm 23.02 a job gets every node that it lists, so jobs take the nodes in turn.

    Only a job that cannot do without them gets `blocked` nodes, from the first on.
    """
    ours, passed_over = set(offered), set(blocked)
    ready = [host for host in offered if host not in passed_over]
    every = ready + [host for host in blocked if host in ours]
    turn = cycle(ready)
    for job in jobs:
        if job.hosts:
            continue
        held = ours.intersection(
            partition_hosts.get(job.partition, ours) if job.partition else ours
        )
        source = turn if job.placement.nodes <= len(held - passed_over) else every
        job.hosts = list(islice((host for host in source if host in held), job.placement.nodes))

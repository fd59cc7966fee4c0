"""The nodes that jobs ask for, where the scheduler cannot be left to choose."""

from collections.abc import Collection, Iterable, Sequence
from itertools import cycle, islice

from tidesort.harness.plan.jobs import Job


def assign(jobs: Iterable[Job], offered: Sequence[str], blocked: Sequence[str] = ()) -> None:
    """Before Slurm 23.02 a job gets every node that it lists, so jobs take the nodes in turn.

    Only a job that cannot do without them gets `blocked` nodes, from the first on.
    """
    ours, passed_over = set(offered), set(blocked)
    ready = [host for host in offered if host not in passed_over]
    every = ready + [host for host in blocked if host in ours]
    turn = cycle(ready)
    for job in jobs:
        size = job.placement.nodes
        job.hosts = job.hosts or list(islice(turn if size <= len(ready) else every, size))


def avoid(jobs: Iterable[Job], failed: Collection[str]) -> None:
    for job in jobs:
        job.avoid = [] if job.hosts else sorted(failed)

"""The scheduler's job that this process is already inside, if any."""

import os
from pathlib import Path

from tidesort.schema import hostlists
from tidesort.schema.sites import Site


def allocation(site: Site) -> list[str]:
    """Its nodes; none on a login node."""
    if site.scheduler == "slurm" and (nodes := os.environ.get("SLURM_JOB_NODELIST")):
        return hostlists.expand(nodes)
    if site.scheduler in ("pbs", "torque") and (file := os.environ.get("PBS_NODEFILE")):
        return list(dict.fromkeys(Path(file).read_text("utf-8").split()))
    return []


def queues(site: Site) -> bool:
    return site.queues(allocation(site))

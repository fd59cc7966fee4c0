"""A site's nodes: those of our allocation, those to screen, and those that are down."""

import os
import re
import socket
import subprocess
from pathlib import Path
from typing import NamedTuple

from tidesort.harness.plan.jobs import Job
from tidesort.library.errors import InputError
from tidesort.schema import hostlists
from tidesort.schema.constraints import satisfies
from tidesort.schema.sites import Site

# States in which Slurm starts no job on a node. A star marks one that does not respond.
_DOWN = re.compile(r"^(down|drain|fail|future|inval|unknown)|\*$")
_ANSWER_S = 120


class _Node(NamedTuple):
    name: str
    partition: str  # The default one ends in a star.
    state: str
    features: str


def to_screen(site: Site) -> list[str]:
    """The nodes of the allocation, or else of the site's nodelist, or else of its partition."""
    if site.scheduler == "local":
        if not site.oversubscribes:
            raise InputError("a screen needs real nodes with names. Give a site with a scheduler")
        return [socket.gethostname()]
    if queues(site) and site.scheduler != "slurm":
        raise InputError(
            f"under {site.scheduler}, a screen runs inside an allocation. "
            "Start it from a job that holds the nodes"
        )
    listed = site.hosts()
    names = site.without_excluded(allocation(site) or listed or _offered(site))
    if listed:
        allowed = set(listed)
        names = [name for name in names if name in allowed]
    if not names:
        raise InputError(
            f"{site.name} has no node to screen. "
            "Check its partition, reservation, constraint, nodelist and exclude"
        )
    return names


def unavailable(names: list[str], site: Site) -> dict[str, str]:
    """Those of the nodes that cannot take a job now, each with the reason."""
    ours = set(to_screen(site))
    reasons = {name: "outside this site or allocation" for name in names if name not in ours}
    if queues(site):
        down = (node for node in _sinfo() if _DOWN.search(node.state))
        reasons |= {node.name: f"Slurm has it as {node.state}" for node in down}
    return reasons


def pinned(job: Job, site: Site) -> Site:
    """The site, with launcher options that pin the ranks to the job's nodes."""
    names = ",".join(job.hosts)
    slots = ",".join(f"{host}:{job.placement.ranks_per_node}" for host in job.hosts)
    own = {"srun": f"--nodelist={names}", "aprun": f"-L {names}", "pals": f"--hosts {names}"}
    option = own.get(site.launcher_for(job.transport), f"-host {slots}")
    return site.model_copy(update={"launcher_options": (*site.launcher_options, *option.split())})


def _offered(site: Site) -> list[str]:
    nodes = _sinfo()
    if site.reservation:
        found = re.search(
            r"\bNodes=([\w.,\[\]-]+)", _ask("scontrol", "show", "res", site.reservation)
        )
        reserved = set(hostlists.expand(found[1])) if found else set()
        nodes = [node for node in nodes if node.name in reserved]
    named = [site.within(each).partition for each in site.partitions or [None]]
    listed = {name for names in named if names for name in names.split(",")}
    nodes = [
        node
        for node in nodes
        if node.partition.rstrip("*") in listed
        or (None in named and (site.reservation or node.partition.endswith("*")))
    ]
    if site.constraint:
        nodes = [n for n in nodes if satisfies(n.features.split(","), site.constraint)]
    return list(dict.fromkeys(node.name for node in nodes))


def _sinfo() -> list[_Node]:
    lines = _ask("sinfo", "--noheader", "--Node", "--all", "--format=%N|%P|%T|%f").splitlines()
    return [_Node(*line.split("|")) for line in lines if line.count("|") == 3]


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=_ANSWER_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if not done.returncode:
            return done.stdout
        cause = (done.stderr or done.stdout).strip()
    raise InputError(
        f"cannot ask Slurm for its nodes: {cause}. Run this on the site's login node; "
        "to plan elsewhere, give a nodelist in the site file"
    )


def allocation(site: Site) -> list[str]:
    """Its nodes; none on a login node."""
    if site.scheduler == "slurm" and (nodes := os.environ.get("SLURM_JOB_NODELIST")):
        return hostlists.expand(nodes)
    if site.scheduler in ("pbs", "torque") and (file := os.environ.get("PBS_NODEFILE")):
        return list(dict.fromkeys(Path(file).read_text("utf-8").split()))
    return []


def queues(site: Site) -> bool:
    return site.queues(allocation(site))

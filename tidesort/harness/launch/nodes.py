"""A site's nodes: those of our allocation, those to screen, and those that are down."""

import os
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tidesort.harness.launch.access import as_slurm_sees, partition_setting, sbatch_value
from tidesort.harness.launch.schedulers import pbs, slurm
from tidesort.harness.launch.schedulers.interface import SchedulerError, ask
from tidesort.library.errors import InputError
from tidesort.schema import hostlists
from tidesort.schema.constraints import satisfies
from tidesort.schema.runs import short_name
from tidesort.schema.sites import Partition, Site


class _Node(NamedTuple):
    name: str
    partition: str  # The default one ends in a star.
    state: str
    features: str


def to_screen(site: Site) -> list[str]:
    """The nodes of the allocation, or else of the site's nodelist, or else of its partition."""
    if site.scheduler == "local":
        if not site.oversubscribes:
            raise InputError(
                "a screen or a soak needs real nodes, and this site has none. "
                "Give --site with a scheduler, or --site local"
            )
        return [socket.gethostname()]
    if queues(site) and site.scheduler != "slurm":
        raise InputError(
            f"under {site.scheduler}, a screen or a soak runs inside an allocation. "
            "Start it from a job that holds the nodes"
        )
    if queues(site) and sbatch_value("nodelist", site.scheduler_options):
        raise InputError(
            "a screen or a soak chooses each job's nodes itself. Move --nodelist from "
            "scheduler_options to the site's nodelist"
        )
    if queues(site) and (own := site.reframe) and partition_setting(own, "access") is None:
        raise InputError(
            f"ReFrame finds no {own.system} in {own.config}. Correct the site's reframe"
        )
    listed = site.hosts()
    try:
        names = site.without_excluded(allocation(site) or listed or _offered(site))
    except SchedulerError as error:
        raise InputError(
            f"cannot ask Slurm for its nodes: {error}. Run this on the site's login node; "
            "to plan elsewhere, give a nodelist in the site file"
        ) from error
    if listed:
        allowed = set(listed)
        names = [name for name in names if name in allowed]
    if not names:
        raise InputError(
            f"{site.name} has no node to test. "
            "Check its partition, reservation, constraint, nodelist and exclude"
        )
    return names


class Unavailable(NamedTuple):
    """The nodes that cannot take a job now, each with the reason."""

    down: dict[str, str]
    reserved: dict[str, str]  # For others.
    back_soon: dict[str, str]
    busy: dict[str, str]

    @property
    def blocked(self) -> list[str]:
        """From the node that is likely to be back first."""
        return list(self.back_soon | self.reserved | self.down)


def unavailable(site: Site) -> Unavailable:
    """Without an answer from Slurm it finds nothing, and jobs wait for their nodes in the queue."""
    found = Unavailable({}, {}, {}, {})
    if site.scheduler != "slurm" or not queues(site):
        return found
    with suppress(SchedulerError):
        kinds = found._asdict() | {"silent": found.down}
        if as_slurm_sees(site).reservation:
            del kinds["reserved"]
        for name, _, state, _ in _sinfo(site):
            if (kind := slurm.node_state(state)) in kinds:
                kinds[kind][name] = f"Slurm has it as {state}"
    return found


def by_partition(site: Site, whole: bool) -> dict[Partition, list[str]]:
    """The partitions that can run jobs on the site's nodes, with those of them that each holds.

    A screen needs partitions that hold the `whole` of them, since its jobs name any of its nodes.
    Otherwise a partition's `max_nodes` is cut to the nodes that it has. Raises `SchedulerError`.
    """
    every = site.hosts() or _offered(site)
    held = {}
    for each in site.partitions or ():
        offered = set(_offered(site.within(each)))
        names = [name for name in every if name in offered]
        if whole and names == every:
            held[each] = names
        elif not whole and len(names) >= each.min_nodes:
            most = min(each.max_nodes or len(names), len(names))
            held[each.model_copy(update={"max_nodes": most})] = names
    if held:
        return held
    if whole:
        raise InputError(
            f"no partition of {site.name} holds all its nodes, and a job cannot span partitions. "
            "Screen one at a time, with a nodelist or a site file for each"
        )
    raise InputError(
        f"no partition of {site.name} holds enough of the nodes in its nodelist. "
        "Compare nodelist and partitions with what sinfo lists"
    )


def outside(names: Sequence[str], site: Site) -> dict[str, str]:
    """Those of a resumed screen's nodes that this site or allocation does not hold."""
    with suppress(InputError):
        ours = set(to_screen(site))
        return {name: "outside this site or allocation" for name in names if name not in ours}
    return {}


def failed_among(names: Sequence[str], site: Site, clusters: str = "") -> list[str]:
    """Those that the scheduler has lost touch with. Raises `SchedulerError`."""
    if site.scheduler == "local" or not names:
        return []
    if site.scheduler == "slurm":
        silent = [n.name for n in _sinfo(site, clusters) if slurm.node_state(n.state) == "silent"]
    else:
        silent = pbs.silent_nodes()
    known = set(map(short_name, silent))
    return [name for name in names if short_name(name) in known]


def _offered(site: Site) -> list[str]:
    """The nodes that the site's jobs may get."""
    nodes = _sinfo(site)
    named = [as_slurm_sees(site.within(each)).partition for each in site.partitions or [None]]
    site = as_slurm_sees(site)
    if site.reservation:
        found = re.search(
            r"\bNodes=([\w.,\[\]-]+)",
            ask("scontrol", *_clusters(site), "show", "res", site.reservation),
        )
        reserved = set(hostlists.expand(found[1])) if found else set()
        nodes = [node for node in nodes if node.name in reserved]
    listed = {name for names in named if names for name in names.split(",")}
    nodes = [
        node
        for node in nodes
        if node.partition.rstrip("*") in listed
        or (None in named and (site.reservation or node.partition.endswith("*")))
    ]
    if site.constraint:
        nodes = [n for n in nodes if satisfies(n.features.split(","), site.constraint)]
    names = list(dict.fromkeys(node.name for node in nodes))
    allowed = set(site.hosts() or site.without_excluded(names))
    return [name for name in names if name in allowed]


def _clusters(site: Site) -> list[str]:
    return slurm.on_clusters(slurm.clusters_in(as_slurm_sees(site).scheduler_options))


def _sinfo(site: Site, clusters: str = "") -> list[_Node]:
    where = slurm.on_clusters(clusters) or _clusters(site)
    text = ask("sinfo", "--noheader", "--Node", "--all", *where, "--format=%N|%P|%T|%f")
    return [_Node(*line.split("|")) for line in text.splitlines() if line.count("|") == 3]


def allocation(site: Site) -> list[str]:
    """Its nodes; none on a login node."""
    if site.scheduler == "slurm" and (nodes := os.environ.get("SLURM_JOB_NODELIST")):
        return hostlists.expand(nodes)
    if site.scheduler in ("pbs", "torque") and (file := os.environ.get("PBS_NODEFILE")):
        return list(dict.fromkeys(Path(file).read_text("utf-8").split()))
    return []


def queues(site: Site) -> bool:
    return site.queues(allocation(site))

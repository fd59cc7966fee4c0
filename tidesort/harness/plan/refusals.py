"""Why a point is set aside."""

from tidesort.harness.plan import memory
from tidesort.harness.plan.jobs import Job
from tidesort.harness.plan.memory import USABLE_MEMORY
from tidesort.schema import host
from tidesort.schema.plans import Placement
from tidesort.schema.records import Point
from tidesort.schema.sites import MAX_OVERSUBSCRIBED_RANKS, Site
from tidesort.schema.wording import format_duration, format_size, plural


class Refusal(str):
    """The reason, with this point's figures. `cause` is the same for all points of its kind."""

    cause: str
    fix: str  # What a command for one point adds to the reason.

    def __new__(cls, cause: str, reason: str = "", fix: str = "") -> "Refusal":
        self = super().__new__(cls, reason or cause)
        self.cause, self.fix = cause, fix and f". {fix}"
        return self


def over_budget(node_hours: float, launch_index: int) -> Refusal:
    reason = f"over the budget: needs about {node_hours:,.3g} node-hours"
    return Refusal("over the budget", reason + (" per launch" if launch_index else ""))


NO_TIME_LEFT = Refusal(
    "over the budget", "over the budget: what is left does not cover the job's shortest time limit"
)


def too_few_nodes(placement: Placement, holder: str, most: int) -> Refusal:
    reason = f"needs {placement.nodes:,} nodes, and {holder} {most:,}"
    return Refusal(f"more nodes than {holder} ({most:,})", reason, "Use fewer ranks or nodes")


def no_partition(placement: Placement) -> Refusal:
    reason = f"needs {plural(placement.nodes, 'node')}, and no partition takes a job of that size"
    return Refusal("no partition takes a job of that size", reason)


def on_site(job: Job, site: Site) -> Refusal | None:
    """Why a job of one point cannot run, where the site has the nodes for it."""
    point, placement, seconds = job.trials[0].point, job.placement, job.estimate_s
    cores = placement.ranks_per_node * placement.threads
    may_oversubscribe = site.oversubscribes and placement.ranks <= MAX_OVERSUBSCRIBED_RANKS
    if placement.oversubscribed and not may_oversubscribe:
        reason = f"needs {cores:,} cores on a node that has {site.cores_per_node:,}"
        fix = "Use fewer ranks or threads, or add --simulate MACHINE"
        return Refusal(f"more cores than a node has ({site.cores_per_node:,})", reason, fix)
    if placement.simulated:
        return _in_simulation(point)
    needed, usable = memory.node_bytes(point, placement), site.memory_per_node * USABLE_MEMORY
    if needed > usable:
        return Refusal(
            f"more memory than a node can give ({format_size(usable)}), scratch included",
            f"needs {format_size(needed)} of memory per node, scratch included; "
            f"{format_size(usable)} is usable",
            "Use fewer items per rank",
        )
    if site.max_time and seconds > site.max_time:
        needs, allowed = format_duration(seconds), format_duration(site.max_time)
        reason = f"needs about {needs}, and the site's max_time is {allowed}"
        return Refusal(f"longer than max_time ({allowed})", reason)
    # Not the job's start, which its points share. On the largest machines it alone nears the bound.
    cost, most = job.node_hours(job.trials[0].estimate_s), site.max_point_node_hours
    if cost > most and not point.soak:
        return Refusal(
            f"more node-hours than max_point_node_hours ({most:,g})",
            f"needs about {cost:,.0f} node-hours, and the site's max_point_node_hours is {most:,g}"
            ". Raise that, or name a machine for a closer estimate",
        )
    return None


def _in_simulation(point: Point) -> Refusal | None:
    if point.transport == "shmem":
        return Refusal("cannot be simulated: SimGrid has MPI, and no OpenSHMEM")
    if point.threads > 1:
        return Refusal("cannot be simulated: a simulated rank has one thread")
    needed, usable = memory.simulation_bytes(point), host.memory() * USABLE_MEMORY
    if needed > usable:
        return Refusal(
            f"more memory to simulate than this computer can give ({format_size(usable)})",
            f"needs {format_size(needed)} of this computer's memory to simulate; "
            f"{format_size(usable)} is usable. Use fewer items or ranks",
        )
    return None

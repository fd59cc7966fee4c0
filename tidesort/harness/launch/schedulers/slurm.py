"""Slurm. The states are those in the manuals of squeue and sacct."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from tidesort.harness.launch.schedulers.interface import GONE, Handle, JobState, SchedulerError, ask
from tidesort.harness.plan.jobs import Job
from tidesort.schema.sites import Site

REFUSED_FOR_NOW = (
    "(Max|Grp)Submit|temporarily|connect failure|standby mode|submissions disabled"
    "|partition not available"
)
UNANSWERED = "timed out|Zero Bytes|Connection reset|(send|receive) failure|Unexpected mess"

_HELD = ("REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT")
_STATES = {
    **{name: JobState("queued", name) for name in (*_HELD, "CONFIGURING", "SUSPENDED", "STOPPED")},
    **{name: JobState("running") for name in ("RUNNING", "RESIZING", "SIGNALING")},
    **{name: JobState("running", name, releasing=True) for name in ("COMPLETING", "STAGE_OUT")},
    "REVOKED": JobState("running", "on another cluster of the federation"),
    "COMPLETED": JobState("ended", "it completed", "exit"),
    "FAILED": JobState("ended", "it failed", "exit"),
    "OUT_OF_MEMORY": JobState("ended", "it ran out of memory", "exit"),
    "CANCELLED": JobState("ended", "it was cancelled", "stopped"),
    "PREEMPTED": JobState("ended", "it was pre-empted", "stopped"),
    "TIMEOUT": JobState("ended", "it reached its time limit", "stopped"),
    "DEADLINE": JobState("ended", "it could not meet its deadline", "stopped"),
    "NODE_FAIL": JobState("ended", "a node failed", "node failure"),
    "BOOT_FAIL": JobState("ended", "a node failed to boot", "node failure"),
}
# A node's states and their marks, as sinfo's manual defines them. The first match counts. Slurm
# starts a job on a free node, if need be after it has powered the node up.
_NODE_STATES = {
    "silent": r"^down|\*|not_responding",
    "down": r"^(drain|fail|future|inval)",
    "reserved": r"^(maint|reserved)|\$",  # Open only to the jobs of its reservation.
    "back_soon": r"^(reboot|perfctrs|npc|blocked|unknown)|[@^]",
    "free": r"^(idle|power)",
}


def node_state(said: str) -> str:
    """A key of `_NODE_STATES`, or else `busy`."""
    return next((kind for kind, sign in _NODE_STATES.items() if re.search(sign, said)), "busy")


def options(job: Job, site: Site) -> list[str]:
    # ReFrame would round the nodes down. A requeued job would write its output twice.
    flags = [f"--nodes={job.placement.nodes}", "--no-requeue"]
    flags += ["--exclusive"] if site.exclusive else []
    flags += ["--no-kill"] if job.steps else []  # A node that fails ends only its own step.
    named = {
        "--account=": site.account,
        "--partition=": site.partition,
        "--qos=": site.qos,
        "--reservation=": site.reservation,
        "--constraint=": site.constraint,
        "--nodelist=": ",".join(job.hosts),
        "--exclude=": ",".join(filter(None, [site.exclude, *job.avoid])),
    }
    return flags + [f"{flag}{value}" for flag, value in named.items() if value]


def clusters_in(sbatch_options: Iterable[str]) -> str:
    """The clusters that these options send a job to; none for this cluster."""
    named = re.findall(
        r"""(?:^|\s)(?:--clusters?[= ]|-M)\s*["']?([\w.,-]+)""", " ".join(sbatch_options)
    )
    return named[-1] if named else os.environ.get("SLURM_CLUSTERS", "")


def on_clusters(clusters: str) -> list[str]:
    return [f"--clusters={clusters}"] if clusters else []


def _squeue(job: Handle, *options: str) -> list[str]:
    """Naming the user spares the controller from sending everyone's jobs."""
    scope = on_clusters(job.clusters) + ([f"--user={job.user}"] if job.user else [])
    command = ["squeue", "--noheader", "--all", *scope, "--states=all", *options]
    return ask(*command, unless="Invalid job id").splitlines()


def _rows(job: Handle, *selection: str) -> list[list[str]]:
    lines = _squeue(job, *selection, "--format=%i|%T|%j|%r")
    return [line.split("|", 3) for line in lines if line.count("|") >= 3]


def _ids(jobs: Iterable[Handle]) -> str:
    return f"--jobs={','.join(job.id for job in jobs)}"


def _state(name: str, reason: str = "") -> JobState:
    if name == "PENDING":
        lacks_nodes = "ReqNodeNotAvail" in reason or "DOWN" in reason
        return JobState("queued", "" if reason == "None" else reason, lacks_nodes=lacks_nodes)
    return _STATES.get(name, JobState("unknown", f"Slurm has it as {name}"))


def states(jobs: Sequence[Handle]) -> list[JobState]:
    rows = _rows(jobs[0], _ids(jobs))
    if any(state == "REVOKED" for _, state, *_ in rows):
        # A sibling cluster has started the job under the same id, and its row is the true one.
        rows += _rows(jobs[0].model_copy(update={"clusters": ""}), _ids(jobs), "--federation")
        rows.sort(key=lambda row: row[1] != "REVOKED")
    listed = {(id_, name): _state(state, reason) for id_, state, name, reason in rows}
    found = {job.id: state for job in jobs if (state := listed.get((job.id, job.name)))}
    names = {id_: name for id_, name in listed if id_ not in found}
    for id_ in _renamed([job for job in jobs if job.id in names]):
        found[id_] = replace(listed[id_, names[id_]], new_name=names[id_])
    failed = [job for job in jobs if found.get(job.id) == _STATES["FAILED"]]
    found |= dict.fromkeys(_preempted(failed), _STATES["PREEMPTED"])
    found |= _accounted([job for job in jobs if job.id not in found])
    return [found.get(job.id, GONE) for job in jobs]


def _renamed(jobs: Sequence[Handle]) -> list[str]:
    """Of jobs whose ids have other names, those that are ours all the same."""
    lines = set(_squeue(jobs[0], _ids(jobs), "--format=%i|%Z")) if jobs else ()
    return [job.id for job in jobs if f"{job.id}|{job.submitted_from}" in lines]


def _preempted(jobs: Sequence[Handle]) -> list[str]:
    """With a grace time, only a job's steps are signalled. Its script then ends as a failure."""
    lines = _squeue(jobs[0], _ids(jobs), "--Format=JobID:20,PreemptTime:30") if jobs else ()
    return [
        found[1] for line in lines if (found := re.match(r"(\d+) +(?!N/A|None|Unknown)\S", line))
    ]


def _accounted(jobs: Sequence[Handle]) -> dict[str, JobState]:
    """How jobs ended that squeue has forgotten. Not every cluster keeps accounts."""
    found = []
    if jobs:
        which = [*on_clusters(jobs[0].clusters), _ids(jobs)]
        with suppress(SchedulerError):
            text = ask("sacct", "--noheader", "--parsable2", "-X", *which, "--format=JobID,State")
            found = [(id_, _state(name)) for id_, name in re.findall(r"(?m)^(\d+)\|(\w+)", text)]
    return {id_: state for id_, state in found if state.state == "ended"}


def find(job: Handle) -> str | None:
    rows = _rows(job, f"--name={job.name}")
    return next((id_ for id_, _, name, _ in rows if name == job.name), None)


def cancel(job: Handle) -> None:
    for cluster in job.clusters.split(","):
        command = ["scancel", *on_clusters(cluster), f"--name={job.name}", job.id]
        ask(*command, unless="Invalid job id|already complet")

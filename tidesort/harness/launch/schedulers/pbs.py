"""PBS Pro, OpenPBS and Torque. The states and exit statuses are those in their manuals, and in
what OpenPBS 23.06 prints."""

import os
import pwd
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tidesort.harness.launch.access import reframe_options
from tidesort.harness.launch.schedulers.interface import (
    GONE,
    Cause,
    Handle,
    JobState,
    SchedulerError,
    ask,
    failure,
    run,
)
from tidesort.harness.plan import memory
from tidesort.harness.plan.jobs import Job
from tidesort.schema.sites import Site

REFUSED_FOR_NOW = (
    "would exceed|Maximum number of jobs|cannot connect to|Connection refused|Queue is not enabled"
)
UNANSWERED = "timed out|End of File|Premature end|Communication failure|Connection reset"

_LEFT = "Unknown Job Id|has finished"
_WAITING = {"Q": "", "H": "held", "W": "waiting", "T": "in transit", "M": "moved to another server"}
_WAITING |= {"S": "suspended", "U": "suspended"}
# A negative exit status is the server's own, and the two families number them differently.
_ENDINGS: dict[tuple[bool, int], tuple[str, Cause]] = {
    (False, -14): ("a node failed", "node failure"),
    (False, -20): ("its first node failed", "node failure"),
    (False, -30): ("a node failed to join it", "node failure"),
    (False, -24): ("it used more CPUs than it asked for", "stopped"),
    (False, -25): ("it used more CPUs than it asked for", "stopped"),
    (False, -28): ("it reached its limit of CPU time", "stopped"),
    (False, -26): ("it ran out of memory", "exit"),
    (False, -27): ("it ran out of memory", "exit"),
    (False, -29): ("it reached its time limit", "stopped"),
    (True, -10): ("it ran out of memory", "exit"),
    (True, -11): ("it reached its time limit", "stopped"),
}
_SIGNALLED = 256  # Plus the signal, if the server killed the script.
_DELETED = "91"  # The substate. A job that is deleted while it runs may have any exit status.
_NEVER_RUNS = "Can Never Run|too many failed attempts to run"
_KILLED = re.compile(r"PBS: job killed: (.*)")
_OWN_ERRORS = "rfm_job.err"  # PBS delivers it to the folder from which the job was submitted.
_MPI_BYTES = 256 * 2**20  # For each rank. On a fast network, MPI takes more than the plan counts.


def options(job: Job, site: Site) -> list[str]:
    named: dict[str, str | None] = {"-A ": site.account}
    if site.scheduler == "pbs":
        flags = ["-r n", "-l place=scatter:excl" if site.exclusive else "-l place=scatter"]
        flags += _memory(job, site)
        named["-q "] = site.reservation or site.partition
    else:
        flags = ["-r n"]
        named |= {"-q ": site.partition, "-l qos=": site.qos, "-l advres=": site.reservation}
    named[""] = site.constraint  # ReFrame appends what has no dash to the request for nodes.
    return flags + [f"{flag}{value}" for flag, value in named.items() if value]


def _memory(job: Job, site: Site) -> list[str]:
    """For each chunk, unless the site asks for an amount. A queue's default may be tiny."""
    requests = [site.constraint or "", *reframe_options(site)]
    if any(re.search(r"(^|:)mem=", request) for request in requests):
        return []
    needed = max(memory.node_bytes(trial.point, job.placement) for trial in job.trials)
    ample = needed * 1.25 + _MPI_BYTES * job.placement.ranks_per_node
    return [f"mem={int(min(ample, site.memory_per_node * memory.USABLE_MEMORY)) // 2**20}mb"]


def _number(id_: str) -> str:
    """The server's name after it is spelled in several ways."""
    return id_.partition(".")[0]


def _attributes(text: str) -> dict[str, dict[str, str]]:
    """Of each job in the output of `qstat -f`, which folds long lines."""
    _, *parts = re.split(r"(?m)^Job Id: *(\S+)", text.replace("\n\t", ""))
    return {
        _number(id_): {name.lower(): value for name, value in re.findall(r"(\S+) = (.*)", block)}
        for id_, block in zip(parts[::2], parts[1::2], strict=True)
    }


def states(jobs: Sequence[Handle]) -> list[JobState]:
    # qstat fails if any one of the jobs has ended, and still lists the others.
    done = run("qstat", "-f", *(job.id for job in jobs))
    listed = _attributes(done.stdout)
    said = " ".join(line for line in done.stderr.splitlines() if re.search(_LEFT, line))
    left = {_number(word) for word in said.split()} & {_number(job.id) for job in jobs}
    if left and jobs[0].scheduler != "torque":
        with suppress(SchedulerError):  # Not every server keeps a history.
            ids = [job.id for job in jobs if _number(job.id) in left]
            listed |= _attributes(run("qstat", "-x", "-f", *ids).stdout)
    unknown = JobState("unknown", str(failure(done)))
    return [
        _state(job, listed[number]) if number in listed else GONE if number in left else unknown
        for job, number in ((job, _number(job.id)) for job in jobs)
    ]


def _state(job: Handle, attributes: dict[str, str]) -> JobState:
    letter = attributes.get("job_state", "")
    # The jobs of the first release got only the start of their names.
    named = job.name.startswith(attributes.get("job_name", ""))
    if (
        not named
        and f"PBS_O_WORKDIR={job.submitted_from}," not in f"{attributes.get('variable_list')},"
    ):
        return GONE
    if letter in _WAITING:
        reason = ": ".join(filter(None, [_WAITING[letter], attributes.get("comment")]))
        return JobState("queued", reason, never_runs=bool(re.search(_NEVER_RUNS, reason)))
    if letter in ("R", "E"):
        return JobState("running", "exiting" if letter == "E" else "", releasing=letter == "E")
    if letter not in ("F", "C"):
        return JobState("unknown", f"qstat has it as {letter!r}")
    if "exit_status" not in attributes or attributes.get("substate") == _DELETED:
        return JobState("ended", "it was deleted", "stopped")
    status = int(attributes["exit_status"])
    if known := _ENDINGS.get((job.scheduler == "torque", status)):
        return JobState("ended", *known)
    cause: Cause = "exit" if 0 <= status < _SIGNALLED else "stopped"
    return JobState("ended", f"it ended with exit status {status}", cause)


def killed(job: Handle, log: str) -> JobState | None:
    """Why PBS ended a job, from the notice that it leaves. By default it keeps no history."""
    with suppress(OSError):
        log += (Path(job.submitted_from) / _OWN_ERRORS).read_text("utf-8", "replace")
    if not (notice := _KILLED.search(log)):
        return None
    what = "it reached its time limit" if "walltime" in notice[1] else "PBS killed it"
    return JobState("ended", f"{what} ({notice[1].strip()})", "stopped")


def is_too_large(job: Handle) -> bool:
    """Whether qsub refused the job for a limit on a resource, against which no other job counts.

    Its message is the same when the limit is only taken up for now.
    """
    if not (limit := re.search(r"exceed (.*)limit on resource \S+ in (queue (\S+))?", job.error)):
        return False
    selection = ["-q", limit[3]] if limit[3] else []
    if "user" in limit[1]:
        selection += ["-u", pwd.getpwuid(os.getuid()).pw_name]
    with suppress(SchedulerError):
        return not ask("qselect", *selection).strip()
    return False


def find(job: Handle) -> str | None:
    return next(iter(ask("qselect", "-N", job.name).split()), None)


def cancel(job: Handle) -> None:
    # qdel cannot check the name, so the job is looked up first.
    (state,) = states([job])
    if state.state == "unknown":
        raise SchedulerError(state.reason)
    if state.state != "ended" and not state.releasing:
        ask("qdel", job.id, unless=_LEFT)


def silent_nodes() -> list[str]:
    """The nodes that the server cannot reach. One that is only offline was drained."""
    return re.findall(r"(?m)^(\S+) +\S*(?:down|unknown)", ask("pbsnodes", "-l"))

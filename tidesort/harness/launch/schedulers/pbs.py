"""PBS Pro, OpenPBS and Torque. The states and exit statuses are those in their manuals."""

import re
from collections.abc import Sequence
from contextlib import suppress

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
    (False, -26): ("it ran out of memory", "exit"),
    (False, -27): ("it ran out of memory", "exit"),
    (False, -29): ("it reached its time limit", "stopped"),
    (True, -10): ("it ran out of memory", "exit"),
    (True, -11): ("it reached its time limit", "stopped"),
}
_SIGNALLED = 256  # Plus the signal, if the server killed the script.


def options(job: Job, site: Site) -> list[str]:
    named: dict[str, str | None] = {"-A ": site.account}
    if site.scheduler == "pbs":
        flags = ["-r n", "-l place=scatter:excl" if site.exclusive else "-l place=scatter"]
        named["-q "] = site.reservation or site.partition
    else:
        flags = ["-r n"]
        named |= {"-q ": site.partition, "-l qos=": site.qos, "-l advres=": site.reservation}
    named[""] = site.constraint  # ReFrame appends what has no dash to the request for nodes.
    return flags + [f"{flag}{value}" for flag, value in named.items() if value]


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
        reasons = filter(None, [_WAITING[letter], attributes.get("comment")])
        return JobState("queued", ": ".join(reasons))
    if letter in ("R", "E"):
        return JobState("running", "exiting" if letter == "E" else "", releasing=letter == "E")
    if letter not in ("F", "C"):
        return JobState("unknown", f"qstat has it as {letter!r}")
    if "exit_status" not in attributes:
        return JobState("ended", "it was deleted", "stopped")
    status = int(attributes["exit_status"])
    if known := _ENDINGS.get((job.scheduler == "torque", status)):
        return JobState("ended", *known)
    cause: Cause = "exit" if 0 <= status < _SIGNALLED else "stopped"
    return JobState("ended", f"it ended with exit status {status}", cause)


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

"""The one account of a job's state. Each scheduler is a module here, as `Scheduler` describes."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tidesort.harness.launch.schedulers import local, pbs, slurm
from tidesort.harness.launch.schedulers.interface import (
    Cause,
    Handle,
    JobState,
    Scheduler,
    SchedulerError,
)
from tidesort.harness.plan.jobs import Job
from tidesort.schema.sites import Site

# By ReFrame's names for them.
SCHEDULERS: dict[str, Scheduler] = {
    "local": local,
    "slurm": slurm,
    "squeue": slurm,
    "pbs": pbs,
    "pbspro": pbs,
    "torque": pbs,
}


def options(job: Job, site: Site, workdir: str) -> list[str]:
    """What a queued job asks for beyond ReFrame's own lines."""
    own = SCHEDULERS[site.scheduler].options
    # Slurm reads the whole path of its own output files as a pattern. The script has others.
    patterned = site.scheduler == "slurm" and {"%", "\\"} & {*workdir}
    quiet = ["--output=/dev/null", "--error=/dev/null"] if patterned else []
    return [*own(job, site.within(job.partition)), *quiet, *site.scheduler_options]


def refusal(name: str, said: str) -> Cause | None:
    """What a failed submission's message means: refused for now, for good, or not known."""
    if re.search(SCHEDULERS[name].UNANSWERED, said):
        return None
    return "withdrawn" if re.search(SCHEDULERS[name].REFUSED_FOR_NOW, said) else "stopped"


def states(jobs: Sequence[Handle]) -> list[JobState]:
    """In order, with one query for all that share a queue. No answer means unknown."""
    queues = defaultdict(list)
    for index, job in enumerate(jobs):
        queues[job.scheduler, job.user, job.clusters].append(index)
    found: dict[int, JobState] = {}
    for (name, *_), indices in queues.items():
        try:
            answers = SCHEDULERS[name].states([jobs[index] for index in indices])
        except SchedulerError as error:
            answers = [JobState("unknown", str(error))] * len(indices)
        found.update(zip(indices, answers, strict=True))
    return [found[index] for index in range(len(jobs))]

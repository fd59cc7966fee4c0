"""What a scheduler is asked about a job, and what it may answer."""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from tidesort.harness.plan.jobs import HANDLE, Job
from tidesort.library.errors import TidesortError
from tidesort.schema.host import Process
from tidesort.schema.leases import unless_missing
from tidesort.schema.sites import Site
from tidesort.schema.status import JobStateName

ANSWER_S = 30
# A user's defaults for these commands would hide jobs and nodes, or make them ask questions.
_USERS_DEFAULTS = re.compile("(SQUEUE|SACCT|SINFO|SCANCEL)_")

# How a job ended. After `exit`, its script's status tells the rest. A job that is `gone` has left
# the queue, and the scheduler no longer knows how. The last two are tidesort's own doing: a job
# was `stalled` past a point's time-out, or `withdrawn` to be planned again.
Cause = Literal["exit", "gone", "stopped", "node failure", "stalled", "withdrawn"]


class SchedulerError(TidesortError):
    """A scheduler's command failed or hung. The message names the command."""


@dataclass(frozen=True)
class JobState:
    state: JobStateName
    reason: str = ""
    cause: Cause = "gone"
    releasing: bool = False  # It is running only while the scheduler takes its nodes back.
    new_name: str = ""  # If a user's option, or the site, has renamed the job.
    lacks_nodes: bool = False  # It is queued because some nodes are out of service.
    never_runs: bool = False  # It is queued, and the scheduler says that it cannot ever start.
    stray: bool = False  # Its submission got no answer, so it may yet reach the queue.


GONE = JobState("ended", "it has left the queue")


class Handle(BaseModel):
    """How any process finds a job again. It is stored before the job is submitted."""

    scheduler: str  # As ReFrame names it.
    name: str  # Ids are reused, so the name must match too.
    submitted_from: str = ""  # The folder. It is the job's own, so it tells a renamed job.
    id: str = ""
    user: str = ""
    clusters: str = ""  # Slurm's --clusters.
    process: Process | None = None  # Of a job that no scheduler runs.
    submitted: float = 0
    time_limit_s: float = 0
    error: str = ""  # What the command that submits said, if it failed.
    refusal: Cause | None = None  # How that ends the job. Without one, it may be in the queue.
    cancelled: JobState | None = None  # Why tidesort cancels the job, if it does.

    @classmethod
    def read(cls, folder: Path) -> "Handle | None":
        with unless_missing(), suppress(ValueError):
            return cls.model_validate_json((folder / HANDLE).read_bytes())
        return None


class Scheduler(Protocol):
    """A module for one scheduler. Its functions raise `SchedulerError`."""

    # Patterns for a failed submission: one that was refused for now, and one that got no answer.
    REFUSED_FOR_NOW: str
    UNANSWERED: str

    def options(self, job: Job, site: Site) -> list[str]:
        """The lines of a job script's header that ReFrame does not write."""

    def states(self, jobs: Sequence[Handle]) -> list[JobState]:
        """In order. The jobs have ids, and the same scheduler, user and clusters."""

    def find(self, job: Handle) -> str | None:
        """The id of the job with this name, if it is in the queue."""

    def cancel(self, job: Handle) -> None: ...


def run(*command: str) -> subprocess.CompletedProcess[str]:
    """Raises only if the command gives no answer."""
    variables = {name: text for name, text in os.environ.items() if not _USERS_DEFAULTS.match(name)}
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=variables,
            timeout=ANSWER_S,
        )
    except subprocess.TimeoutExpired as error:
        raise SchedulerError(f"{command[0]} gave no answer within {ANSWER_S} s") from error
    except OSError as error:
        raise SchedulerError(f"{command[0]} cannot be run: {error.strerror}") from error


def failure(done: subprocess.CompletedProcess[str]) -> SchedulerError:
    said = " ".join((done.stderr or done.stdout).split())[:300]
    return SchedulerError(f"{done.args[0]} failed: {said or f'exit status {done.returncode}'}")


def ask(*command: str, unless: str = "(?!)") -> str:
    """The command's output. It raises for a failure, `unless` that pattern is in its message."""
    done = run(*command)
    if done.returncode and not re.search(unless, done.stderr):
        raise failure(done)
    return done.stdout

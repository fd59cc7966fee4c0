"""A job that no scheduler runs: a process on a plain computer, or inside an allocation."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from tidesort.harness.launch.schedulers.interface import Handle, JobState, SchedulerError
from tidesort.harness.plan.jobs import Job
from tidesort.schema.sites import Site

REFUSED_FOR_NOW = UNANSWERED = "(?!)"


def options(job: Job, site: Site) -> list[str]:
    return []


def states(jobs: Sequence[Handle]) -> list[JobState]:
    return [_state(job) for job in jobs]


def _state(job: Handle) -> JobState:
    alive = job.process and job.process.is_alive()
    if job.process and alive is None and time.time() < job.submitted + job.time_limit_s:
        return JobState("unknown", f"it is a process on {job.process.host}")
    return JobState("running") if alive else JobState("ended", "its process ended", "exit")


def find(job: Handle) -> str | None:
    return None


def cancel(job: Handle) -> None:
    state = _state(job)
    if state.state == "unknown":
        raise SchedulerError(f"{state.reason}, so cancel it there")
    if state.state == "running":
        with suppress(ProcessLookupError):
            os.killpg(int(job.id), signal.SIGTERM)

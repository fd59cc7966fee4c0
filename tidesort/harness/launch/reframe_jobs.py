"""A job of ReFrame's, made one that any process can follow."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from reframe.core.exceptions import JobSchedulerError, SpawnedProcessError, SpawnedProcessTimeout

from tidesort.harness.launch.schedulers import SCHEDULERS, refusal, slurm
from tidesort.harness.launch.schedulers.interface import Handle
from tidesort.harness.plan.jobs import HANDLE, SCRIPT, Job
from tidesort.library.errors import InputError
from tidesort.schema.folders import store
from tidesort.schema.host import Process


def _handle(job: Any, time_limit_s: float) -> Handle:
    scheduler = job.scheduler.registered_name
    if scheduler not in SCHEDULERS:
        raise InputError(f"tidesort cannot follow {scheduler} jobs. Use {', '.join(SCHEDULERS)}")
    return Handle(
        scheduler=scheduler,
        name=job.name,
        submitted_from=str(Path(job.workdir).resolve()),
        user=str(os.getuid()),  # A name from the environment may be another user's.
        clusters=slurm.clusters_in([*job.sched_access, *job.options, *job.cli_options]),
        submitted=time.time(),
        time_limit_s=time_limit_s,
    )


def submit(job: Any, planned: Job, folder: Path, start: Callable[[], None]) -> str:
    """`start` has ReFrame write the script and submit it. Returns the error, if any."""
    handle = _handle(job, planned.time_limit_s)
    store(folder / HANDLE, handle)
    command = "sbatch" if SCHEDULERS[handle.scheduler] is slurm else "qsub"
    try:
        start()
    except SpawnedProcessTimeout as error:
        handle.error = f"{command} timed out after {error.timeout} s"
    except SpawnedProcessError as error:
        # A site's notices may come first, and the scheduler's own answer is last.
        last_lines = (error.stderr or error.stdout).strip().splitlines()[-3:]
        handle.error = f"{command} failed: {' '.join(' '.join(last_lines).split())[-600:]}"
        handle.refusal = refusal(handle.scheduler, handle.error)
    except JobSchedulerError:
        handle.error = f"{command} printed no job id"
    except Exception as error:
        handle.error, handle.refusal = f"ReFrame could not submit it: {error}", "stopped"
    else:
        handle.id = job.jobid
        handle.process = Process.of(int(handle.id)) if handle.scheduler == "local" else None
    store(folder / HANDLE, handle)
    keep_script(job, folder)
    return handle.error


def keep_script(job: Any, folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copy(Path(job.workdir) / job.script_filename, folder / SCRIPT)

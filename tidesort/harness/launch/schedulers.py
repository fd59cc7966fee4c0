"""What a job asks of its scheduler beyond ReFrame's own lines, and cancelling a job."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from tidesort.harness.launch.nodes import queues
from tidesort.harness.plan.jobs import HANDLE, Job
from tidesort.schema.sites import Site


def reframe_name(site: Site) -> str:
    """The ReFrame scheduler that serves the site."""
    if not queues(site):
        return "local"
    if site.scheduler == "slurm" and shutil.which("sacct"):
        # ReFrame's `slurm` polls the accounting database, which not every cluster has.
        asked = subprocess.run(["sacct", "--noheader", "--jobs=1"], capture_output=True)
        return "squeue" if asked.returncode else "slurm"
    return site.scheduler


def options(job: Job, site: Site) -> list[str]:
    if not queues(site):
        return []
    site = site.within(job.partition)
    named: dict[str, object]
    if site.scheduler == "slurm":
        # ReFrame would round the nodes down. A requeued job would write its output twice.
        flags = [f"--nodes={job.placement.nodes}", "--no-requeue"]
        flags += ["--exclusive"] * site.exclusive
        named = {
            "--account=": site.account,
            "--partition=": site.partition,
            "--qos=": site.qos,
            "--reservation=": site.reservation,
            "--constraint=": site.constraint,
            "--nodelist=": ",".join(job.hosts),
            "--exclude=": site.exclude,
        }
    elif site.scheduler == "pbs":
        flags = ["-r n", "-l place=scatter" + ":excl" * site.exclusive]
        # ReFrame appends what has no dash to the request for nodes.
        named = {"-A ": site.account, "-q ": site.reservation or site.partition}
        named[""] = site.constraint
    else:
        flags = ["-r n"]
        named = {
            "-A ": site.account,
            "-q ": site.partition,
            "-l qos=": site.qos,
            "-l advres=": site.reservation,
            "": site.constraint,
        }
    given = [f"{flag}{value}" for flag, value in named.items() if value]
    return [*flags, *given, *site.scheduler_options]


class Handle(BaseModel):
    """How to find a submitted job again, after the process that submitted it has gone."""

    scheduler: str
    id: str
    name: str
    workdir: str


def cancel(folder: Path) -> bool:
    """Cancels the job of this folder if it still exists, and says whether it did.

    Ids are reused, so the job's name or working folder must match too.
    """
    try:
        job = Handle.model_validate_json((folder / HANDLE).read_bytes())
    except (OSError, ValueError):
        return False
    with suppress(OSError):
        if job.scheduler == "local":
            if Path(f"/proc/{job.id}/cwd").samefile(job.workdir):
                os.killpg(int(job.id), signal.SIGTERM)
                return True
        elif job.scheduler in ("slurm", "squeue"):
            if job.name in _output("squeue", "--noheader", f"--jobs={job.id}", "--format=%j"):
                _output("scancel", job.id)
                return True
        elif job.workdir in _output("qstat", "-f", job.id).replace("\n\t", ""):
            _output("qdel", job.id)
            return True
    return False


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout


def stop_on_signals() -> None:
    """Makes a `kill` or a lost terminal end our jobs as Ctrl-C does. `nohup` still holds."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)

"""Running one job from this process, with no scheduler and no ReFrame."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tidesort.builds import build
from tidesort.errors import InputError, TidesortError
from tidesort.harness import images, scripts, spack
from tidesort.harness.jobs import OUTPUT, Job, Trial
from tidesort.harness.outputs import JobOutput, skip_line
from tidesort.harness.plans import Planner
from tidesort.harness.sites import Site, Transport
from tidesort.harness.terminal import stop_on_signals
from tidesort.records import Record


def built(site: Site, transport: Transport) -> Path:
    """The prefix of the site's driver, after any build that it needs."""
    if site.image.file:
        return images.PREFIX
    if site.builder == "spack":
        return spack.install(site)
    return build(site.software(transport).variant())


def launch_one(planner: Planner, trial: Trial) -> Record:
    """Raises `InputError` where the site cannot run it at once."""
    site = planner.site
    if site.queues or site.reframe:
        raise InputError("this launches at once: use it inside an allocation, or use tidesort run")
    if refusal := planner.refusal(trial):
        raise InputError(f"{trial.point.label()} {refusal}")
    stop_on_signals()
    # Ranks on other nodes never read this folder, but rank 0 may be on one.
    with TemporaryDirectory(prefix=".tidesort-", dir="." if site.allocation() else None) as folder:
        (record,) = launch(planner.single(trial), site, Path(folder).absolute())
    return record


def launch(job: Job, site: Site, folder: Path) -> list[Record]:
    prefix = built(site, job.transport)
    job.write(folder)
    output = JobOutput(job, folder)
    if skip := images.skip_line(job, site) if site.image.file else skip_line(job, prefix):
        (folder / OUTPUT).write_text(skip)
    else:
        _run(scripts.whole(job, site, folder, prefix), output)
    records = output.new_records()
    if output.interrupted:
        point = output.unfinished[0].point
        raise TidesortError(f"{point.label()}: the launch did not finish{output.last_words()}")
    return records


def _run(script: str, output: JobOutput) -> None:
    shell = subprocess.Popen(
        ["bash", "-c", script], stdin=subprocess.DEVNULL, start_new_session=True
    )
    deadline = time.monotonic() + output.job.time_limit_s
    try:
        while shell.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                shell.wait(1)
            for line in output.new_progress():
                print(line, file=sys.stderr, flush=True)
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGTERM)
            shell.wait()

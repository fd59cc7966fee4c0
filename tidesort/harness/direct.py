"""Running one job from this process, with no scheduler and no ReFrame."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch import images, scripts, spack
from tidesort.harness.launch.nodes import queues
from tidesort.harness.launch.software import build_with_cmake
from tidesort.harness.plan.jobs import OUTPUT, Trial
from tidesort.harness.plan.planner import Planner
from tidesort.harness.processes import stop_on_signals
from tidesort.library.errors import InputError, TidesortError
from tidesort.schema.catalogue import Transport
from tidesort.schema.records import Record
from tidesort.schema.sites import Site


def built(site: Site, transport: Transport) -> Path:
    """The prefix of the site's driver, after any build that it needs."""
    if site.image.file:
        return images.PREFIX
    if site.builder == "spack":
        return spack.install(site)
    return build_with_cmake(site.software(transport))


def launch_one(planner: Planner, trial: Trial, on_progress: Callable[[str], None]) -> Record:
    """Raises `InputError` where the site cannot run it at once."""
    site = planner.site
    if queues(site) or site.reframe:
        raise InputError("this launches at once: use it inside an allocation, or use tidesort run")
    if refusal := planner.refusal(trial):
        raise InputError(f"{trial.point.label()} {refusal}")
    stop_on_signals()
    job, prefix = planner.single(trial), built(site, trial.point.transport)
    # Rank 0 reads this folder, and in an allocation it may be on a node that lacks our /tmp.
    with TemporaryDirectory(prefix=".tidesort-", dir="." if planner.allocation else None) as name:
        job.write(folder := Path(name).absolute())
        output = JobOutput(job, folder)
        if skip := scripts.skip_line(job, site, prefix):
            (folder / OUTPUT).write_text(skip, encoding="utf-8")
        else:
            _run(scripts.whole(job, site, folder, prefix), output, on_progress)
        output.close(output.end("exit", "its script ended"))
        if records := output.new_records():
            return records[0]
        if output.died_at_start:
            why = output.why_unfinished()
            return output.failure_to_start(f"{why}\n{images.advice(site, [why])}".strip())
        cause = output.marks.log_excerpt()
        raise TidesortError(f"{trial.point.label()}: the launch did not finish{cause}")


def _run(script: str, output: JobOutput, on_progress: Callable[[str], None]) -> None:
    shell = subprocess.Popen(
        ["bash", "-c", script], stdin=subprocess.DEVNULL, start_new_session=True
    )
    deadline = time.monotonic() + output.job.time_limit_s
    try:
        while shell.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                shell.wait(1)
            output.refresh()
            for line in output.new_progress():
                on_progress(line)
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGTERM)
            shell.wait()

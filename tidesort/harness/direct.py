"""Running one job from this process, with no scheduler and no ReFrame."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tidesort.harness.collect.outputs import Ending, JobOutput
from tidesort.harness.launch import images, scripts, spack
from tidesort.harness.launch.nodes import queues
from tidesort.harness.launch.software import build_with_cmake
from tidesort.harness.plan.jobs import OUTPUT, SCRIPT, Trial
from tidesort.harness.plan.planner import Planner
from tidesort.harness.processes import stop_on_signals
from tidesort.library.errors import InputError, TidesortError
from tidesort.schema.catalogue import Transport
from tidesort.schema.records import Record
from tidesort.schema.sites import Site

_STOP_S = 2.5


def built(site: Site, transport: Transport) -> Path:
    """The prefix of the site's driver, after any build that it needs."""
    if site.image.file:
        return images.PREFIX
    if site.builder == "spack":
        return spack.install(site)
    return build_with_cmake(site.software(transport))


def scratch_folder(planner: Planner) -> TemporaryDirectory[str]:
    """Rank 0 reads a job's folder, and in an allocation it may be on a node that lacks our /tmp."""
    try:
        return TemporaryDirectory(prefix=".tidesort-", dir="." if planner.allocation else None)
    except OSError as error:
        raise InputError(
            f"cannot make {error.filename}: {error.strerror}. "
            "Start from a folder that all the nodes can write"
        ) from error


def launch_one(planner: Planner, trial: Trial, on_progress: Callable[[str], None]) -> Record:
    """Raises `InputError` where the site cannot run it at once."""
    site = planner.site
    if queues(site) or site.reframe:
        raise InputError(
            f"this command does not queue a job, and {site.name} needs one. "
            "Run it inside an allocation, or use tidesort run"
        )
    if refusal := planner.refusal(trial):
        raise InputError(f"{trial.point.label()} {refusal}{refusal.fix}")
    stop_on_signals()
    job, prefix = planner.single(trial), built(site, trial.point.transport)
    with scratch_folder(planner) as name:
        job.write(folder := Path(name).absolute())
        output = JobOutput(job, folder)
        output.close(launch(output, site, prefix, on_progress))
        if records := output.new_records():
            return records[0]
        if output.died_at_start:
            why = output.why_unfinished()
            return output.failure_to_start(f"{why}\n{images.advice(site, [why])}".strip())
        cause = output.marks.log_excerpt()
        raise TidesortError(f"{trial.point.label()}: the launch did not finish{cause}")


def launch(
    output: JobOutput, site: Site, prefix: Path, on_progress: Callable[[str], None]
) -> Ending:
    """Runs the job in its folder, up to its time limit."""
    if skip := scripts.skip_line(output.job, site, prefix):
        (output.folder / OUTPUT).write_text(skip, encoding="utf-8")
        return output.end("exit", "it was skipped")
    deadline = time.monotonic() + output.job.time_limit_s
    script = output.folder / SCRIPT  # That of many steps is too long for an argument.
    script.write_text(scripts.whole(output.job, site, output.folder, prefix), encoding="utf-8")
    shell = subprocess.Popen(["bash", script], stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        while shell.poll() is None:
            if (left := deadline - time.monotonic()) <= 0:
                return output.end("stalled", "its launcher hung")
            with suppress(subprocess.TimeoutExpired):
                shell.wait(min(1, left))
            output.refresh()
            for line in output.new_progress():
                on_progress(line)
    finally:
        if shell.poll() is None:
            _stop(shell)
    return output.end("exit", "its script ended")


def _stop(shell: subprocess.Popen[bytes]) -> None:
    """The launcher gets a moment to end its ranks."""
    with suppress(ProcessLookupError):
        os.killpg(shell.pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_S
        while time.monotonic() < deadline:
            time.sleep(0.05)
            shell.poll()
            os.killpg(shell.pid, 0)
        os.killpg(shell.pid, signal.SIGKILL)
    shell.wait()

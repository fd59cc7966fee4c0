"""Running one job from this process, with no scheduler and no ReFrame."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tidesort.builds import build
from tidesort.errors import TidesortError
from tidesort.harness import scripts
from tidesort.harness.jobs import OUTPUT, Job
from tidesort.harness.outputs import JobOutput, skip_line
from tidesort.harness.sites import Site
from tidesort.records import Record


def launch(job: Job, site: Site, folder: Path) -> list[Record]:
    prefix = build(site.software(job.transport).variant())
    job.write(folder)
    if skip := skip_line(job, prefix):
        (folder / OUTPUT).write_text(skip)
    else:
        _run(scripts.whole(job, site, folder, prefix), job.time_limit_s)
    output = JobOutput(job, folder)
    records = output.new_records()
    if output.interrupted:
        point = output.unfinished[0].point
        raise TidesortError(f"{point.label()}: the launch did not finish{output.last_words()}")
    return records


def _run(script: str, seconds: float) -> None:
    shell = subprocess.Popen(
        ["bash", "-c", script], stdin=subprocess.DEVNULL, start_new_session=True
    )
    try:
        with suppress(subprocess.TimeoutExpired):
            shell.wait(seconds)
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGTERM)
            shell.wait()

"""One ReFrame process that builds, writes the scripts of some jobs, and submits them.

It leaves queued jobs to the controller. Jobs that no scheduler runs, it runs one by one.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from pydantic import BaseModel

from tidesort.harness.launch.access import partition_setting
from tidesort.harness.launch.nodes import queues
from tidesort.library import resources
from tidesort.schema.sites import Site

BATCH_VARIABLE = "TIDESORT_ORDER"
_BATCH = "order.json"
_REPORT = "report.json"
_CONSOLE = "console.log"


class Batch(BaseModel):
    """What `tidesort run` hands to the checks: the jobs in these folders, on this site."""

    site: Site
    folders: list[Path]
    detached: bool = False

    @classmethod
    def from_environment(cls) -> "Batch | None":
        file = os.environ.get(BATCH_VARIABLE)
        return cls.model_validate_json(Path(file).read_bytes()) if file else None


def configuration(site: Site) -> dict[str, Any]:
    """ReFrame's configuration for a site. It holds no user's text, as ReFrame expands `$`."""
    partition = {
        "name": "default",
        # ReFrame's `slurm` needs an accounting database, which not every cluster has.
        "scheduler": site.scheduler.replace("slurm", "squeue") if queues(site) else "local",
        "sched_options": {"slurm_job_cancel_reasons": []},
        "launcher": "local",  # The checks put the site's launcher in its place.
        "environs": ["site"],
        "max_jobs": site.max_jobs if queues(site) else 1,
        "processor": {"num_cpus": site.cores_per_node * site.cpus_per_core},
    }
    system = {"name": "tidesort", "hostnames": [".*"], "partitions": [partition]}
    polling = {"poll_rate_max": 1} if queues(site) else {"poll_rate_min": 2}
    return {
        "systems": [system | {"max_local_jobs": 1}],
        "environments": [{"name": "site", "cxx": ""}],
        "general": [polling],
        "logging": [{"handlers": [{"type": "file", "name": "reframe.log", "level": "debug"}]}],
    }


def max_jobs(site: Site) -> int:
    """The jobs that may be in the queue at once."""
    if not site.reframe:
        return site.max_jobs
    # If the configuration is wrong, the first job says so.
    return partition_setting(site.reframe, "max_jobs") or 1


class ReframeProcess:
    """Starts ReFrame in `folder`. It ends when we do, even by a kill."""

    def __init__(self, batch: Batch, folder: Path, dry_run: bool = False) -> None:
        self.folder = folder
        self._job_folders = batch.folders
        site = batch.site
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _BATCH).write_text(batch.model_dump_json(exclude_none=True), encoding="utf-8")
        if site.reframe:
            own = site.reframe
            where = ["-C", own.config, "--system", own.system, "-p", f"^{own.environment}$"]
        else:
            (folder / "config.yaml").write_text(yaml.safe_dump(configuration(site)), "utf-8")
            where = ["-C", "config.yaml", "--system", "tidesort"]
        # ReFrame expands `$` in the paths that it is given, so they are plain and relative.
        files = ["-s", "stage", "-o", "output"]
        action = ["--dry-run" if dry_run else "--run", "--exec-policy", "serial", "--nocolor"]
        keep = ["--keep-stage-files", "--report-file", _REPORT]
        # A user's RFM_ variables are meant for their own configuration.
        inherited = {k: v for k, v in os.environ.items() if site.reframe or k[:4] != "RFM_"}
        with (folder / _CONSOLE).open("wb") as console:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, *where, *files, *action, *keep],
                cwd=folder,
                env=inherited | {BATCH_VARIABLE: str(folder.absolute() / _BATCH)},
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended."""
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def stop(self) -> None:
        """Closes its standard input, which ends it."""
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()

    def remove_if_unused(self) -> None:
        """Removes its folder, once it has ended and none of its jobs' folders is left."""
        if self.wait(0) and not any(folder.exists() for folder in self._job_folders):
            shutil.rmtree(self.folder, ignore_errors=True)

    def failures(self) -> dict[str, str]:
        """ReFrame's reason for each check that failed, by the name of the job's folder."""
        try:
            cases = json.loads((self.folder / _REPORT).read_bytes())["runs"][0]["testcases"]
        except (OSError, ValueError, LookupError):
            return {}
        failed = (case for case in cases if case.get("fail_reason"))
        return {case["descr"]: " ".join(case["fail_reason"].split()) for case in failed}

    def why_no_job(self) -> str:
        """Why no job started: the build's own message, or else ReFrame's errors."""
        for errors in self.folder.glob("stage/*/*/*/Build*/rfm_build.err"):
            text = errors.read_text("utf-8", "replace")
            if (start := text.find("tidesort: ")) >= 0:
                return text[start:].removeprefix("tidesort: ").strip()
            if (start := text.find("==> Error")) >= 0:
                return "\n".join([f"Spack failed. From {errors}:", *text[start:].splitlines()[:15]])
        console = self.folder / _CONSOLE
        lines = console.read_text("utf-8", "replace").strip().splitlines()
        reasons = [line for line in lines if re.search("ERROR|WARNING|Reason:", line)] or lines[-5:]
        return "\n".join([f"ReFrame started no job. From {console}:", *reasons[:5]])


def _stop_with_parent(plain: str) -> None:
    os.read(0, 1)
    shutil.rmtree(plain, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from reframe.frontend.cli import main

    # ReFrame makes these two paths absolute before it expands `$` in one and `%` in the other.
    with TemporaryDirectory(prefix="tidesort-", ignore_cleanup_errors=True) as plain:
        sys.argv += ["-c", shutil.copy(resources.CHECKS / "sort.py", plain), "--perflogdir", plain]
        threading.Thread(target=_stop_with_parent, args=[plain], daemon=True).start()
        main()

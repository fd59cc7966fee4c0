"""One ReFrame process that builds, submits and waits for a list of jobs."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

from tidesort import resources
from tidesort.harness import schedulers
from tidesort.harness.sites import Site

ORDER_VARIABLE = "TIDESORT_ORDER"
_ORDER = "order.json"
_REPORT = "report.json"
_CONSOLE = "console.log"


class Order(BaseModel):
    """What the command line asks of the checks: the jobs in these folders, on this site."""

    site: Site
    folders: list[Path]

    @classmethod
    def from_environment(cls) -> "Order | None":
        file = os.environ.get(ORDER_VARIABLE)
        return cls.model_validate_json(Path(file).read_bytes()) if file else None


def configuration(site: Site, scheduler: str | None = None) -> dict[str, Any]:
    """ReFrame's configuration for a site. No text of the user's is in it: ReFrame expands `$`."""
    partition = {
        "name": "default",
        "scheduler": scheduler or schedulers.reframe_name(site),
        "launcher": "local",  # The checks put the site's launcher in its place.
        "environs": ["site"],
        "max_jobs": site.max_jobs if site.queues else 1,
        "processor": {"num_cpus": site.cores_per_node * site.cpus_per_core},
    }
    system = {"name": "tidesort", "hostnames": [".*"], "partitions": [partition]}
    polling = {"poll_rate_max": 1} if site.queues else {"poll_rate_min": 2}
    return {
        "systems": [system | {"max_local_jobs": 1}],
        "environments": [{"name": "site", "cxx": ""}],
        "general": [polling],
        "logging": [{"handlers": [{"type": "file", "name": "reframe.log", "level": "debug"}]}],
    }


class Session:
    """Starts ReFrame in `folder`. It cancels its jobs when we end, even by a kill."""

    def __init__(
        self, order: Order, folder: Path, lock: IO[bytes] | None = None, dry_run: bool = False
    ) -> None:
        self.folder = folder
        site = order.site
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _ORDER).write_text(order.model_dump_json(exclude_none=True))
        if site.reframe:
            own = site.reframe
            where = ["-C", own.config, "--system", own.system, "-p", f"^{own.environment}$"]
        else:
            # A dry run asks the scheduler nothing.
            scheduler = site.scheduler if dry_run and site.queues else None
            settings = f"site_configuration = {configuration(site, scheduler)!r}\n"
            (folder / "config.py").write_text(settings)
            where = ["-C", "config.py", "--system", "tidesort"]
        # ReFrame runs `$(...)` in the paths that it is given, so they are all relative.
        (folder / "checks.py").write_bytes((resources.CHECKS / "sort.py").read_bytes())
        files = ["-c", "checks.py", "-s", "stage", "-o", "output", "--perflogdir", "perflogs"]
        policy = "async" if site.queues else "serial"
        action = ["--dry-run" if dry_run else "--run", "--exec-policy", policy, "--nocolor"]
        keep = ["--keep-stage-files", "--report-file", _REPORT]
        inherited = {k: v for k, v in os.environ.items() if site.reframe or k[:4] != "RFM_"}
        with (folder / _CONSOLE).open("w") as console:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, *where, *files, *action, *keep],
                cwd=folder,
                env=inherited | {ORDER_VARIABLE: str(folder.absolute() / _ORDER)},
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=console,
                pass_fds=[lock.fileno()] if lock else [],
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
        """Closes its standard input, and waits while it cancels its jobs."""
        self._process.communicate()

    def failures(self) -> dict[str, str]:
        """ReFrame's reason for each check that failed, by the name of the job's folder."""
        try:
            cases = json.loads((self.folder / _REPORT).read_bytes())["runs"][0]["testcases"]
        except (OSError, ValueError, LookupError):
            return {}
        return {
            case["descr"]: " ".join(case["fail_reason"].split())
            for case in cases
            if case.get("fail_reason")
        }

    def trouble(self) -> str:
        """Why no job started: the build's own message, or else ReFrame's last words."""
        for errors in self.folder.glob("stage/*/*/*/Build*/rfm_build.err"):
            text = errors.read_text(errors="replace")
            if (start := text.find("tidesort: ")) >= 0:
                return text[start:].removeprefix("tidesort: ").strip()
            if (start := text.find("==> Error")) >= 0:
                return "\n".join([f"Spack failed. From {errors}:", *text[start:].splitlines()[:15]])
        console = self.folder / _CONSOLE
        lines = console.read_text(errors="replace").strip().splitlines()
        telling = [line for line in lines if re.search("ERROR|WARNING|Reason:", line)] or lines[-5:]
        return "\n".join([f"ReFrame started no job. From {console}:", *telling[:5]])


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from reframe.frontend.cli import main

    threading.Thread(target=_stop_with_parent, daemon=True).start()
    main()

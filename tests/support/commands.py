"""Driving the `tidesort` command as a user does."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import yaml

from tidesort.schema.results import read_records

COMMAND = [sys.executable, "-m", "tidesort"]
UV = Path(sys.executable).with_name("uv")


def call(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def tidesort(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)


def run(sweep, out, *flags, **options):
    return tidesort(
        "run", *([sweep] if sweep else []), "--out", out, "--no-report", *flags, **options
    )


def saved(path, **fields):
    path.write_text(yaml.safe_dump(fields))
    return path


def script(path, text):
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return str(path)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.1)


def statuses(out):
    return Counter(record.status for record in read_records(out))


class HeldRun:
    """A real run, whose output is held back at its first job's second point until `release`."""

    def __init__(self, folder, launcher, site, environment=None, out=None, points=3):
        self.out = out or folder / "out"
        self.environment = environment
        self.points = 2 * points
        self.hold = folder / "hold"
        self.hold.touch()
        holding = script(
            folder / "launcher",
            f"""set -o pipefail
            {launcher} "$@" | while read -r line; do
                echo "$line"
                while [ "$line" = "tidesort-start 1" ] && [ -e {self.hold} ]; do sleep 0.1; done
            done""",
        )
        site = saved(folder / "site.yaml", **site, launcher_program=holding, max_jobs=1)
        sweep = saved(folder / "sweep.yaml", ranks=[1, 2], items=list(range(1, points + 1)))
        command = [*COMMAND, "run", sweep, "--site", site, "--out", self.out, "--no-report"]
        # A shell starts background work, such as these tests, with Ctrl-C ignored.
        heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        self.process = subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True, preexec_fn=heeding
        )
        records = self.out / "records.jsonl"
        wait_until(lambda: records.exists() and records.read_text().endswith("\n"), 600)
        self.first = records.read_text()

    def handle(self):
        (file,) = self.out.glob("jobs/0001-*/job.id")
        return json.loads(file.read_text())

    def release(self):
        self.hold.unlink(missing_ok=True)

    def finish(self):
        """Its exit status, and what it said."""
        said = self.process.communicate(timeout=120)[1]
        assert "Traceback" not in said
        return self.process.returncode, said

    def assert_resumes(self):
        """Every point ends with exactly one record, and the first one is the same."""
        self.release()
        done = run(None, self.out, "--resume", env=self.environment)
        assert done.returncode == 0, done.stderr
        assert (self.out / "records.jsonl").read_text().startswith(self.first)
        assert statuses(self.out) == {"verified": self.points}
        assert len({record.point for record in read_records(self.out)}) == self.points


OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "MPIEXEC_TIMEOUT": "900",
}


def mpirun(ranks, *program, **variables):
    command = ["mpirun", "-n", str(ranks), *map(str, program)]
    environment = os.environ | OPEN_MPI | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True)

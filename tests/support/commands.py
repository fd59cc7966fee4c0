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


def tidesort(*arguments, before=(), **options):
    command = [*before, *COMMAND, *map(str, arguments)]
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


def wait_until(condition, seconds=60, pause=0.1):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(pause)


def statuses(out):
    return Counter(record.status for record in read_records(out))


def status(out, before=(), **options):
    done = tidesort("status", out, "--json", before=before, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class HeldRun:
    """A real run, whose first job waits inside its second point until `release`.

    That point saves its input, and rank 0's file is a pipe that nobody reads yet.
    """

    def __init__(self, folder, site, slurm=None, out=None, flags=(), **sweep):
        self.out = out or folder / "out"
        self.options = {"env": slurm.environment} if slurm else {}
        self.on_login = slurm.on() if slurm else []
        sweep = {"ranks": [1, 2], "items": [1, 2, 3000], "timeout": "5m"} | sweep
        self.points = len(sweep["ranks"]) * len(sweep["items"])
        self.pipe = folder / "input-0.bin"
        os.mkfifo(self.pipe)
        holding = script(
            folder / "launcher",
            f"""points=${{@: -1}}
            [[ $points != */jobs/0001-* ]] ||
                sed -i 's|"items_per_rank": 2,|& "save_data": "{folder}",|' "$points"
            exec {"srun" if slurm else "mpirun"} "$@" """,
        )
        site = saved(folder / "site.yaml", **{"max_jobs": 1} | site, launcher_program=holding)
        sweep = saved(folder / "sweep.yaml", **sweep)
        command = ["run", sweep, "--site", site, "--out", self.out, "--no-report", *flags]
        # A shell starts background work, such as these tests, with Ctrl-C ignored.
        heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        self.process = subprocess.Popen(
            [*self.on_login, *COMMAND, *command],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=heeding,
            **self.options,
        )
        records = self.out / "records.jsonl"
        wait_until(lambda: records.exists() and records.read_text().endswith("\n"), 600)
        self.first = records.read_text()

    def handle(self):
        (file,) = self.out.glob("jobs/0001-*/job.id")
        return json.loads(file.read_text())

    def status(self):
        return status(self.out, self.on_login, **self.options)

    def release(self):
        if self.pipe.exists():
            reader = os.open(self.pipe, os.O_RDONLY | os.O_NONBLOCK)
            time.sleep(0.5)
            self.pipe.unlink()
            self._reader = os.fdopen(reader)

    def finish(self):
        """Its exit status, and what it said."""
        said = self.process.communicate(timeout=300)[1]
        assert "Traceback" not in said
        return self.process.returncode, said

    def assert_resumes(self, on=None):
        """Every point ends with exactly one record, and the first one is the same."""
        self.release()
        done = run(None, self.out, "--resume", before=on or self.on_login, **self.options)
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

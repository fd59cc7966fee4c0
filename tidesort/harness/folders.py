"""Writing a results folder: one writer at a time, and no finished record ever lost."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, field_serializer

from tidesort import results, yamlfile
from tidesort.errors import InputError, TidesortError
from tidesort.harness import faults, nodes
from tidesort.harness.jobs import LOG, SPEC, Job
from tidesort.harness.ledgers import Ledger
from tidesort.harness.outputs import JobOutput
from tidesort.harness.sites import Site
from tidesort.harness.sweeps import Sweep
from tidesort.records import Point, Record

LOCK = ".lock"
_LOCK_WAIT_S = 5  # The ReFrame of a killed run holds the lock while it cancels its jobs.


class Manifest(BaseModel):
    """`sweep.json`: the points expected, and all that `--resume` needs to go on."""

    format: Literal[1] = 1
    sweep: Sweep
    site: Site
    inject: str | None = None
    points: list[Point]
    once: list[Point] | None = None  # Those of the points that get one launch of the several.
    hosts: list[str] | None = None  # The nodes that a screen is to test.

    @field_serializer("sweep")
    def _as_written(self, sweep: Sweep) -> object:
        return sweep.model_dump(mode="json", exclude_unset=True)

    def ledger(self) -> Ledger:
        """An empty one."""
        launches = self.sweep.launches_of(self.points, self.site)
        return Ledger(launches, self.site, self.hosts or [])

    def require_a_point_for_the_fault(self) -> None:
        obstacles = [self.inject and faults.obstacle(self.inject, point) for point in self.points]
        if all(obstacles):
            raise InputError(f"--inject {self.inject} can change no point: {obstacles[0]}")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        file = folder / results.SWEEP
        try:
            return yamlfile.validate(json.loads(file.read_bytes()), cls, str(file))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot resume from {file}: {error}. Start a new run") from error


class ResultsFolder:
    def __init__(self, path: Path, lock: BinaryIO) -> None:
        self.path = path
        self.lock = lock
        self.records: list[Record] = []
        self._file = path / results.RECORDS
        if self._file.exists():
            self._mend_last_line()
            self.records = results.read_records(self._file)
        self._known = {(record.launch, record.point) for record in self.records}
        self._jobs = len(list(path.glob("jobs/*")))

    def _mend_last_line(self) -> None:
        """Drops half a line. Its job's output still holds the record, which is read again."""
        with self._file.open("rb+") as file:
            content = file.read()
            whole = content.rfind(b"\n") + 1
            try:
                json.loads(content[whole:])
            except ValueError:
                file.truncate(whole)
            else:
                file.write(b"\n")

    def require_empty(self) -> None:
        if self.records or (self.path / results.SWEEP).exists():
            raise InputError(f"{self.path} already holds a run. Change --out, or use run --resume")

    def completed(self, manifest: Manifest) -> Manifest:
        """With `once` and `hosts`. A resumed screen keeps its nodes, but for the excluded."""
        sweep, site = manifest.sweep, manifest.site
        launches = sweep.launches_of(manifest.points, site)
        once = [point for point in manifest.points if launches[point] < sweep.launches]
        hosts = None
        if sweep.screen:
            stored = Manifest.read(self.path).hosts if (self.path / results.SWEEP).exists() else []
            hosts = nodes.without_excluded(stored or [], site) or nodes.to_screen(site)
        return manifest.model_copy(update={"once": once or None, "hosts": hosts})

    def write_manifest(self, manifest: Manifest) -> None:
        draft = self.path / f"{results.SWEEP}.part"
        draft.write_text(manifest.model_dump_json(exclude_none=True))
        draft.replace(self.path / results.SWEEP)
        self._file.touch()

    def append(self, records: list[Record]) -> list[Record]:
        """Stores the records that it does not hold yet, and returns them."""
        new = [record for record in records if (record.launch, record.point) not in self._known]
        if new:
            self._file.touch()
            size = self._file.stat().st_size
            try:
                with self._file.open("a", encoding="utf-8") as file:
                    file.writelines(record.line() + "\n" for record in new)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                os.truncate(self._file, size)  # No later record may follow half a line.
                raise
            self.records += new
            self._known |= {(record.launch, record.point) for record in new}
        return new

    def add_job(self, job: Job) -> JobOutput:
        self._jobs += 1
        folder = self.path / "jobs" / f"{self._jobs:04}-{job.name}-{job.launch[:6]}"
        job.write(folder)
        return self._output(job, folder)

    def earlier_jobs(self) -> list[JobOutput]:
        folders = sorted(spec.parent for spec in self.path.glob(f"jobs/*/{SPEC}"))
        try:
            return [self._output(Job.read(folder), folder) for folder in folders]
        except ValueError as error:
            raise InputError(f"a {SPEC} under {self.path} is damaged. Remove it") from error

    def _output(self, job: Job, folder: Path) -> JobOutput:
        return JobOutput(job, folder, log=str(folder.relative_to(self.path) / LOG))


@contextmanager
def writing(path: Path) -> Iterator[ResultsFolder]:
    """Holds the folder against other runs. The kernel frees the lock however the run ends."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = (path / LOCK).open("wb")
    except OSError as error:
        raise InputError(f"cannot write in {path}: {error.strerror}. Change --out") from error
    with lock:
        _acquire(lock, path)
        try:
            yield ResultsFolder(path.absolute(), lock)
        except OSError as error:
            raise TidesortError(
                f"cannot write {error.filename or path}: {error.strerror}. Finished points are "
                "kept: mend that, then run again with --resume"
            ) from error


def _acquire(lock: BinaryIO, path: Path) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_S
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise InputError(f"another run is writing {path}. Wait, or change --out") from None
            time.sleep(0.1)
        except OSError as error:
            raise InputError(
                f"the file system of {path} has no locks ({error.strerror}). Change --out"
            ) from error

"""Writing a results folder: one writer at a time, and no finished record ever lost."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tidesort.library.errors import InputError, TidesortError
from tidesort.schema import results
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record

LOCK = ".lock"
_LOCK_WAIT_S = 5  # The ReFrame of a killed run holds the lock while it cancels its jobs.


class ResultsFolder:
    def __init__(self, path: Path, lock: BinaryIO) -> None:
        self.path = path
        self.lock = lock
        self.records: list[Record] = []
        self._file = path / results.RECORDS
        if self._file.exists():
            self._repair_last_line()
            self.records = results.read_records(self._file)
        self._known = {(record.launch, record.point) for record in self.records}

    def _repair_last_line(self) -> None:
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

    def write_manifest(self, manifest: Manifest) -> None:
        draft = self.path / f"{results.SWEEP}.part"
        draft.write_text(manifest.model_dump_json(exclude_none=True), encoding="utf-8")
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


@contextmanager
def writing(path: Path) -> Iterator[ResultsFolder]:
    """Holds the folder against other runs. The kernel frees the lock however the run ends."""
    if "\N{REPLACEMENT CHARACTER}" in os.fsencode(path.absolute()).decode(errors="replace"):
        raise InputError(f"the path {path.absolute()} is not UTF-8. Change --out")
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
                "kept: fix that, then run again with --resume"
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

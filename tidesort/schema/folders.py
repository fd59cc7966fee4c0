"""Writing a results folder: one writer at a time, and no finished record ever lost."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import BaseModel

from tidesort.library.errors import InputError, TidesortError
from tidesort.schema import results
from tidesort.schema.files import replacing
from tidesort.schema.leases import Lease, leased
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record

CANCEL = ".cancel"  # A signal does not reach a controller on another host, so this file asks it.
_WAIT_S = 3  # For a writer that is about to end.


def store(file: Path, model: BaseModel) -> None:
    """Replaces the file at once, so that no reader finds half of it."""
    with replacing(file) as draft:
        draft.write_text(model.model_dump_json(exclude_none=True), encoding="utf-8")


class ResultsFolder:
    def __init__(self, path: Path, lease: Lease) -> None:
        self.path = path
        self.lease = lease
        self.records: list[Record] = []
        self._file = path / results.RECORDS
        if self._file.exists():
            self._repair_last_line()
            self.records = results.read_records(self._file)
        self._known = {record.identity for record in self.records}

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
            raise InputError(
                f"{self.path} already holds a run. For a new run, give --out another folder. "
                "To finish that one, use tidesort run --resume with this --out"
            )

    def write_manifest(self, manifest: Manifest) -> None:
        self.lease.check()
        store(self.path / results.SWEEP, manifest)
        self._file.touch()

    def append(self, records: list[Record]) -> list[Record]:
        """Stores the records that it does not hold yet, and returns them."""
        distinct = {record.identity: record for record in records}
        new = [record for identity, record in distinct.items() if identity not in self._known]
        if new:
            self.lease.check()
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
            self._known |= {record.identity for record in new}
        return new


@contextmanager
def writing(path: Path, wait_s: float = _WAIT_S) -> Iterator[ResultsFolder]:
    """Holds the folder against other runs, on this host or another."""
    if "\N{REPLACEMENT CHARACTER}" in os.fsencode(path.absolute()).decode(errors="replace"):
        raise InputError(f"the path {path.absolute()} is not UTF-8. Change --out")
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            lease = stack.enter_context(leased(path, wait_s))
            (path / CANCEL).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot write in {path}: {error.strerror}. Change --out") from error
        try:
            yield ResultsFolder(path.absolute(), lease)
        except OSError as error:
            raise TidesortError(
                f"cannot write {error.filename or path}: {error.strerror}. Finished points are "
                "kept: fix that, then run again with --resume"
            ) from error

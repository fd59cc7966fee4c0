"""Storing a run in `data/reference`: its records alone, without the names of its hosts."""

import gzip
from pathlib import Path

from tidesort.library.errors import InputError
from tidesort.schema.records import Record
from tidesort.schema.results import read_records, write_records

_NO_TIMES: dict[str, object] = {
    "first_s": None,
    "total_s": [],
    "phases_s": {},
    "first_phases_s": {},
}


def store(results: Path, folder: Path, *, times: bool = True) -> Path:
    """Replace the folder's records. Without `times`, only what was counted is kept."""
    records = [record for record in read_records(results) if record.status != "skipped"]
    if not records or any(record.status != "verified" for record in records):
        raise InputError(f"{results} is not a run of verified sorts alone, so it is not stored.")
    folder.mkdir(parents=True, exist_ok=True)
    for record in records:
        if record.trace:
            packed = gzip.compress((results / record.trace).read_bytes(), mtime=0)
            (folder / _trace_name(record)).write_bytes(packed)
    return write_records(folder, (_stored(record, times) for record in records))


def _trace_name(record: Record) -> str:
    return f"{Path(record.trace or '').name}.gz"


def _stored(record: Record, times: bool) -> Record:
    environment = {name: value for name, value in record.environment.items() if name != "hosts"}
    changes = {"environment": environment, "trace": record.trace and _trace_name(record)}
    return record.model_copy(update=changes | ({} if times else _NO_TIMES))

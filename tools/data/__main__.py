"""Stores runs in `data/reference`, for `make reference`, `simulated` and `experiments`."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer

from tidesort.cli import run_app
from tidesort.library.errors import InputError
from tidesort.schema.records import Record
from tidesort.schema.results import read_records, write_records
from tools.data.experiments import EXPERIMENTS

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


_NO_TIMES: dict[str, Any] = {"first_s": None, "total_s": [], "phases_s": {}, "first_phases_s": {}}


@app.command("reference")
def store(results: Path, folder: Path, times: bool = True) -> None:
    """Replace the folder's records, without hosts' names. --no-times keeps only the counts."""
    records = [record for record in read_records(results) if record.status != "skipped"]
    if not records or any(record.status != "verified" for record in records):
        raise InputError(f"{results} is not a run of verified sorts alone, so it is not stored.")
    folder.mkdir(parents=True, exist_ok=True)
    for record in records:
        if record.trace:
            packed = gzip.compress((results / record.trace).read_bytes(), mtime=0)
            (folder / _trace_name(record)).write_bytes(packed)
    print(f"Wrote {write_records(folder, (_stored(record, times) for record in records))}")


def _trace_name(record: Record) -> str:
    return f"{Path(record.trace or '').name}.gz"


def _stored(record: Record, times: bool) -> Record:
    environment = {name: value for name, value in record.environment.items() if name != "hosts"}
    changes = {"environment": environment, "trace": record.trace and _trace_name(record)}
    return record.model_copy(update=changes | ({} if times else _NO_TIMES))


@app.command()
def experiments(names: list[str], data: Path = Path("data/reference")) -> None:
    """Run experiments on slow ranks and links, and store their records."""
    if unknown := set(names) - set(EXPERIMENTS):
        raise InputError(f"no experiment {min(unknown)!r}. Choose from {', '.join(EXPERIMENTS)}")
    for name in names:
        with TemporaryDirectory() as folder:
            write_records(Path(folder), EXPERIMENTS[name](Path(folder)))
            store(Path(folder), data / name)


if __name__ == "__main__":
    run_app(app)

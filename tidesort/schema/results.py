"""The file of records in a results folder: one JSON record per line."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from tidesort.library.errors import InputError
from tidesort.schema.files import replacing
from tidesort.schema.plausibility import impossible
from tidesort.schema.records import Record

RECORDS = "records.jsonl"
SWEEP = "sweep.json"


def first_problem(error: ValidationError) -> str:
    """The field of a record that is wrong, and why."""
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'record'}: {first['msg']}"


def read_records(path: Path) -> list[Record]:
    """The records of a results folder, or of one JSON Lines file, in the order written."""
    file = path / RECORDS if path.is_dir() else path
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(
            f"cannot read {file}: {cause}. Name a results folder, as made by tidesort run"
        ) from error
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            records.append(Record.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            if not records and line.lstrip().startswith("["):
                raise InputError(
                    f"{file} is a JSON array. Write one record per line, as jq -c '.[]' does"
                ) from error
            if number == len(lines) and first["type"] == "json_invalid":
                warnings.warn(f"{file} ends in half a line, which is left out", stacklevel=1)
                continue
            raise InputError(
                f"{file}, line {number}: {first_problem(error)}. Fix or remove the line."
            ) from error
        if problem := impossible(records[-1]):
            raise InputError(f"{file}, line {number}: {problem}. Fix or remove the line.")
    return records


def write_records(folder: Path, records: Iterable[Record]) -> Path:
    """Replaces the folder's records. To add to them safely, use `folders.writing`."""
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / RECORDS) as draft:
        draft.write_text("".join(r.line() + "\n" for r in records), encoding="utf-8")
    return folder / RECORDS

"""Reading a results folder: the records that it holds, and the points that it expects."""

import json
import warnings
from pathlib import Path

from pydantic import ValidationError

from tidesort.errors import InputError
from tidesort.records import Point, Record

RECORDS = "records.jsonl"
SWEEP = "sweep.json"


def read_records(path: Path) -> list[Record]:
    """The records of a results folder, or of one JSON Lines file, in the order written."""
    file = path / RECORDS if path.is_dir() else path
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {file}: {error}. Name a results folder.") from error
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
                    f"{file} is a JSON array. Write one record a line, as jq -c '.[]' does"
                ) from error
            if number == len(lines) and first["type"] == "json_invalid":
                warnings.warn(f"{file} ends in half a line, which is left out", stacklevel=1)
                continue
            field = ".".join(map(str, first["loc"])) or "record"
            raise InputError(
                f"{file}, line {number}: {field}: {first['msg']}. Mend or remove the line."
            ) from error
    return records


def expected_points(folder: Path) -> list[Point]:
    """The points that the folder's sweep asked for; none where it has no `sweep.json`."""
    file = folder / SWEEP
    if not file.is_file():
        return []
    try:
        return [Point(**point) for point in json.loads(file.read_bytes())["points"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged: {error}. Restore or remove it.") from error

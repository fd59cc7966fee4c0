"""`tidesort import`: MP-sort's logs and CSVs of timings, as records."""

from enum import Enum
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from tidesort.cli.output import say
from tidesort.library.errors import InputError
from tidesort.schema.folders import writing
from tidesort.schema.imports.files import read_timings
from tidesort.schema.records import Origin, Record
from tidesort.schema.results import RECORDS
from tidesort.schema.runs import Run
from tidesort.schema.wording import plural

Origins = Enum("Origins", {name: name for name in get_args(Origin)})  # type: ignore[misc]


def command(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="Logs, CSVs, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder to add to.")],
    machine: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The machine that they ran on.",
            show_default="a CSV's column, or imported",
        ),
    ] = None,
    origin: Annotated[
        Origins | None,
        Option(
            case_sensitive=False,
            metavar="|".join(get_args(Origin)),
            help="How the times were obtained.",
            show_default="a CSV's column, or measured",
        ),
    ] = None,
) -> None:
    """Turn MP-sort's logs, or timings in CSV, into a results folder."""
    given = {"machine": machine, "origin": origin.value if origin else None}
    overrides = {name: value for name, value in given.items() if value}
    files = [file for path in logs for file in _files(path)]
    found: list[Record] = []
    refused = 0
    for file in files:
        try:
            records = read_timings(file, say)
        except InputError as error:
            say(f"tidesort: {error}")
            refused += 1
            continue
        found += (record.model_copy(update=overrides) for record in records)
    if found:
        with writing(out) as folder:
            Run([*folder.records, *found], name="the import")  # It refuses conflicting copies.
            added = len(folder.append(list({(r.launch, r.point): r for r in found}.values())))
        known = f"{len(found) - added:,} known already"
        print(f"Added {plural(added, 'record')} to {out / RECORDS}; {known}.")
    if refused:
        raise InputError(
            f"{refused:,} of {plural(len(files), 'file')} could not be imported. "
            "Correct those named above, or leave them out"
        )


def _files(path: Path) -> list[Path]:
    """A folder's visible files. Any other path stands for itself, and its reader judges it."""
    inside = sorted(file for file in path.glob("[!.]*") if file.is_file())
    return inside or [path]

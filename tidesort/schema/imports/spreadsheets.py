"""Timings in CSV: the published ones, a `timings.csv` of ours, or a user's own spreadsheet.

Users export these from any spreadsheet, so the reader takes commas, semicolons, tabs or bars, and
passes over titles above the header, empty rows and `#` comments. The seven timer columns of the
published CSV serve in place of our phases.
"""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import Any

from tidesort.schema.imports.numbers import decimal_mark, read_count, read_seconds
from tidesort.schema.imports.timers import PROGRAM, TIMERS, imported_record
from tidesort.schema.records import PHASES, Phase, Record

REQUIRED = ("ranks", "items_per_rank", "total_s")
MOST_TITLE_LINES = 100

_FIRST_PHASES = {f"first_{phase}_s": phase for phase in PHASES}
_TIMES = {"total_s", "first_s", *_FIRST_PHASES}
_TIMES |= {f"{phase}_s" for phase in PHASES} | {timer.column for timer in TIMERS}
_COUNTS = {"ranks", "items_per_rank", "nodes", "item_bytes", "key_bytes", "threads", "seed"}
_COUNTS |= {"ranks_per_node", "algorithm"}
_WORDS = {"backend", "origin", "status", "input", "levels", "binding", "combine", "oversubscribed"}
_TEXTS = {"machine", "launch", "reason", "sorter"}
_KNOWN = _TIMES | _COUNTS | _WORDS | _TEXTS
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_SUMMARY = re.compile(r"(?:.{1,80} )?(?:(?:sub)?totals?|sum|average|mean)(?: .{1,80})?:?", re.I)


def is_csv(text: str) -> bool:
    return _header(text) is not None


def read_csv(text: str) -> tuple[list[Record], list[int]]:
    """A record for each row, and the lines of the rows that only sum up others.

    Raises `ValueError`, whose text names the line and the cause.
    """
    rows = dict(_rows(text))
    timings = {number: row for number, row in rows.items() if row is not None}
    if not timings:
        raise ValueError("it has a header and no timings")
    mark = decimal_mark(row[name] for row in timings.values() for name in row if name in _TIMES)
    records = {}
    for number, row in timings.items():
        try:
            records[number] = _record(row, mark)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from error
    if _ends_in_sums(list(records.values())):
        records.popitem()
    return list(records.values()), [number for number in rows if number not in records]


def _ends_in_sums(records: list[Record]) -> bool:
    """This knows a row of totals that has no label, or one in another language."""
    *above, last = [(each.ranks, each.items_per_rank, sum(each.total_s)) for each in records]
    return len(above) > 1 and all(
        math.isclose(sum(column), total, rel_tol=0.01)  # A sheet may show its times rounded.
        for *column, total in zip(*above, last, strict=True)
    )


def _column(cell: str) -> str:
    """`Total (s)`, `total s` and `TotalS` are all `total_s`."""
    letters = re.sub(r"[\W_]+", "", cell.lower())
    return next((name for name in _KNOWN if name.replace("_", "") == letters), cell.strip())


def _header(text: str) -> tuple[int, str] | None:
    """The index of the first line that names a required column and another, and its separator."""
    for index, line in enumerate(io.StringIO(text, newline="")):
        if index > MOST_TITLE_LINES:
            break
        for separator in ",;\t|":
            names = {_column(cell) for cell in line[:4000].split(separator)}
            if names & set(REQUIRED) and len(names & _KNOWN) > 1:
                return index, separator
    return None


def _rows(text: str) -> Iterator[tuple[int, dict[str, str] | None]]:
    """Each row's line number, and its filled cells that we know; None if it is labelled a total."""
    skipped, separator = _header(text) or (0, ",")
    lines = io.StringIO(text, newline="").readlines()[skipped:]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        names = [_column(cell) for cell in next(reader)]
        _check_columns(names)
        needed = max(place for place, name in enumerate(names, 1) if name in _KNOWN)
        named = max(place for place, name in enumerate(names, 1) if name)
        first_label = None
        for raw in reader:
            # An apostrophe is how spreadsheets, and our own CSV, mark a cell as text.
            cells = [cell.strip().removeprefix("'") for cell in raw]
            if not any(cells) or raw[0].startswith("#") or _is_header(cells):
                continue
            number = skipped + reader.line_num
            label = next(filter(None, cells))
            # The first row sums up nothing, so its label is a name, whatever it says.
            first_label = first_label or label
            if label != first_label and _SUMMARY.fullmatch(label):
                yield number, None
                continue
            if len(cells) < needed:
                raise ValueError(f"line {number} is cut off: it has no {names[needed - 1]}")
            if any(cells[named:]):
                raise ValueError(
                    f"line {number} has more cells than the header. Quote any that hold "
                    f"{separator!r}"
                )
            filled = zip(names, cells, strict=False)
            yield number, {name: cell for name, cell in filled if _is_filled(name, cell)}
    except csv.Error as error:
        raise ValueError(f"line {skipped + reader.line_num}: {error}") from error


def _is_header(cells: list[str]) -> bool:
    return any(cell.lower() == "ranks" for cell in cells)


def _is_filled(name: str, cell: str) -> bool:
    if name in _TEXTS or name in _WORDS:
        return bool(cell)
    return name in _KNOWN and cell.lower() not in _BLANKS


def _check_columns(names: list[str]) -> None:
    if lacking := [name for name in REQUIRED if name not in names]:
        raise ValueError(f"it has no column {lacking[0]}. It needs {', '.join(REQUIRED)}")
    if twice := sorted(name for name in _KNOWN if names.count(name) > 1):
        raise ValueError(f"it has two columns named {twice[0]}. Remove one")
    for name in names:
        stem = re.sub(r"[\W_]*(ms|us|ns|min|sec|seconds)?\W*$", "", name.lower())
        meant = _column(stem + "_s")
        if name not in _KNOWN and meant in _TIMES and meant not in names:
            raise ValueError(f"the column {name} has no known unit. Give seconds, as {meant}")


def _record(row: dict[str, str], mark: str | None) -> Record:
    values = {name: _value(name, cell, mark) for name, cell in row.items()}
    fields = {name: value for name, value in values.items() if name not in _TIMES}
    if fields.get("status") == "verified":
        del fields["status"]  # not by us
    if (sorter := fields.pop("sorter", "")).startswith(PROGRAM):
        fields.pop("backend", None)
    if "checked=True" in sorter:  # In a user's own sheet, a column `checked` may mean anything.
        fields["checked"] = True
    timed = fields.get("status", "unchecked") == "unchecked"
    if lacking := [name for name in (REQUIRED if timed else REQUIRED[:2]) if name not in values]:
        raise ValueError(f"{lacking[0]} is empty. Fill it, or remove the line")
    if "first_s" in values:
        fields["first_s"] = values["first_s"]
    fields["first_phases_s"] = {p: values[c] for c, p in _FIRST_PHASES.items() if c in values}
    phases: dict[Phase, list[float]] = {}
    for phase in PHASES:
        own = [f"{phase}_s"]
        columns = own if own[0] in values else [t.column for t in TIMERS if t.phase == phase]
        if all(column in values for column in columns):
            phases[phase] = [values[column] for column in columns]
    return imported_record(values.get("total_s", math.nan), phases, fields)


def _value(name: str, cell: str, mark: str | None) -> Any:
    try:
        if name in _TIMES:
            return read_seconds(cell, mark)
        if name in _COUNTS:
            return read_count(cell, mark)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    if "\N{REPLACEMENT CHARACTER}" in cell:
        raise ValueError(f"{name} is not Unicode text. Save the file as CSV UTF-8")
    return cell.lower() if name in _WORDS else cell

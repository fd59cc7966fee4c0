"""A run: the records of one results folder, and what went wrong in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tidesort.importers.files import read_timings
from tidesort.records import Point, Record
from tidesort.results import expected_points, read_records


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    records: list[Record]
    expected: list[Point]

    @cached_property
    def missing(self) -> list[Point]:
        """The points that the sweep asked for, and that have no record."""
        seen = {record.point for record in self.records} if self.expected else set()
        return [point for point in dict.fromkeys(self.expected) if point not in seen]

    def with_status(self, *statuses: str) -> list[Record]:
        return [record for record in self.records if record.status in statuses]


def read_run(path: Path, name: str | None = None) -> Run:
    """A results folder, or one file of records, or a CSV of timings."""
    folder = path if path.is_dir() else path.parent
    expected = expected_points(path) if path.is_dir() else []
    read = read_timings if path.suffix.lower() == ".csv" and path.is_file() else read_records
    return Run(name or path.resolve().name, folder, read(path), expected)


def read_runs(paths: Sequence[Path]) -> list[Run]:
    """Each path once, in the order given, under the shortest names that tell them apart."""
    distinct = {path.resolve(): path for path in paths}
    short = len({path.name for path in distinct}) == len(distinct)
    return [read_run(path, None if short else str(path)) for path in distinct.values()]

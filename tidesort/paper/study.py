"""All that the notebooks and the PDF are made from."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tidesort.analysis import published
from tidesort.analysis.frame import latest
from tidesort.library import resources
from tidesort.schema.records import Record
from tidesort.schema.results import RECORDS
from tidesort.schema.runs import Run, read_run


@dataclass(frozen=True)
class Study:
    """The published figures, and runs: a reader's `results` if given, else the stored ones."""

    data: Path
    blue_waters: pd.DataFrame
    bluetides: pd.DataFrame
    results: Run | None

    @classmethod
    def load(cls, results: Path | None = None, data: Path = resources.DATA) -> "Study":
        run = read_run(results) if results else None
        return cls(data, published.blue_waters(data), published.bluetides(data), run)

    def stored(self, name: str) -> list[Run]:
        """The run in `data/reference/NAME`, if there is one."""
        folder = self.data / "reference" / name
        return [read_run(folder)] if (folder / RECORDS).is_file() else []

    def stored_records(self, name: str) -> list[Record]:
        return [record for run in self.stored(name) for record in run.records]

    def runs(self, name: str) -> list[Run]:
        """The reader's run, or else the stored one of this name."""
        return [self.results] if self.results else self.stored(name)

    def points(self, name: str) -> pd.DataFrame:
        """The summary of `runs(name)`."""
        return latest(self.runs(name))

    @property
    def own_points(self) -> pd.DataFrame:
        """The summary of the reader's run; empty without one."""
        return latest([self.results] if self.results else [])

    @property
    def message_records(self) -> list[Record]:
        """Runs of the `paper` backend that counted the items in each message."""
        return self.stored_records("message-sizes")

"""What `sweep.json` says of the terms of a run, for a contract's rules to be checked against."""

from pathlib import Path

from pydantic import BaseModel

from tidesort.schema.manifest import Coverage
from tidesort.schema.results import SWEEP
from tidesort.schema.units import Size


class _Sweep(BaseModel):
    name: str | None = None


class _Site(BaseModel):
    memory_per_node: Size | None = None


class Terms(Coverage):
    sweep: _Sweep = _Sweep()  # type: ignore[assignment]
    site: _Site = _Site()

    @classmethod
    def of(cls, folder: Path | None) -> "Terms":
        """Imported records, and a lone file of records, have none."""
        return cls.read(folder) if folder and (folder / SWEEP).is_file() else cls(points=[])

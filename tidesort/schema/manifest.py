"""`sweep.json`: what a run was asked to do."""

import json
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, field_serializer

from tidesort.library.errors import InputError
from tidesort.schema import yamlfile
from tidesort.schema.faults import Fault
from tidesort.schema.records import Point
from tidesort.schema.results import SWEEP
from tidesort.schema.sites import Site
from tidesort.schema.sweeps import Sweep
from tidesort.schema.units import Duration

M = TypeVar("M", bound="Coverage")


class _Launches(BaseModel):
    launches: int = 1
    duration: Duration | None = None


class Unfinished(BaseModel):
    point: Point
    reason: str


class Coverage(BaseModel):
    """The fields that say what a complete run is. A reader of results needs no others."""

    sweep: _Launches = _Launches()
    points: list[Point]
    once: list[Point] | None = None  # These points get one launch, whatever `launches` says.
    hosts: list[str] | None = None  # The nodes that a screen is to test.
    missing: list[Unfinished] | None = None  # What the last `tidesort run` could not finish.

    @classmethod
    def read(cls: type[M], folder: Path) -> M:
        file = folder / SWEEP
        try:
            return yamlfile.validate(dict(json.loads(file.read_bytes())), cls, str(file))
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"{file} is damaged: {error}. Restore or remove it.") from error


class Manifest(Coverage):
    """The whole file, with all that `--resume` needs."""

    format: Literal[1] = 1
    sweep: Sweep  # type: ignore[assignment]
    site: Site
    inject: Fault | None = None

    @field_serializer("sweep")
    def _as_written(self, sweep: Sweep) -> object:
        return sweep.model_dump(mode="json", exclude_unset=True)

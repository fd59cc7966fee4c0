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
SCORE_SWEEP = "score"  # A sweep of this name is held to the run rules.


class _Launches(BaseModel):
    launches: int = 1
    duration: Duration | None = None


class Unfinished(BaseModel):
    point: Point
    reason: str
    at_start: bool = False  # Its launch died before its first point.
    interrupted: bool = False  # The whole run ended early.


class Cut(BaseModel):
    """What `--resume` took away from the sweep. It is stored so that no verdict passes over it."""

    setting: str
    asked: float
    left: float


class Coverage(BaseModel):
    """The fields that say what a complete run is. A reader of results needs no others."""

    sweep: _Launches = _Launches()
    points: list[Point]
    once: list[Point] | None = None  # These points get one launch, whatever `launches` says.
    hosts: list[str] | None = None  # The nodes that a screen is to test.
    missing: list[Unfinished] | None = None  # What the last `tidesort run` could not finish.
    cuts: list[Cut] | None = None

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

    def cuts_from(self, stored: "Manifest") -> list[Cut]:
        """What this asks for less of than the folder ever did, if it takes `stored`'s place."""
        cuts = {cut.setting: cut for cut in stored.cuts or ()}
        before, now = stored._demands(stored.hosts), self._demands(stored.hosts)
        for name in before.keys() & now.keys():
            earlier = cuts.pop(name, None)
            asked = max(before[name], earlier.asked if earlier else 0)
            # A dropped node stays untested, and a launch that had fewer repeats stays as it is.
            lasts = name in ("nodes to test", "repeats")
            left = min(now[name], earlier.left) if earlier and lasts else now[name]
            if left < asked:
                cuts[name] = Cut(setting=name, asked=asked, left=left)
        return [cuts[name] for name in sorted(cuts)]

    def _demands(self, first_hosts: list[str] | None) -> dict[str, float]:
        """The settings of which less makes a run easier to pass. Its sorts cannot change."""
        sweep, links = self.sweep, [point.ranks for point in self.points if point.per_node]
        demands: dict[str, float] = {
            "launches": sweep.launches,
            "repeats": sweep.repeats,
            "seconds of soak": sweep.duration or 0,
            "nodes to test": len(set(self.hosts or ()).intersection(first_hosts or ())),
            "ranks of the links probe": max(links, default=0),
        }
        if sweep.launches > 1:
            repeated = set(self.points) - set(self.once or ())
            demands["points with several launches"] = sum(not p.per_node for p in repeated)
        if sweep.name == SCORE_SWEEP:
            demands["memory_per_node"] = self.site.memory_per_node
        return demands

    @field_serializer("sweep")
    def _as_written(self, sweep: Sweep) -> object:
        return sweep.model_dump(mode="json", exclude_unset=True)

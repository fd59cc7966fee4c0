"""A job: one launch of the driver, and the points that it runs."""

import json
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from tidesort.schema.catalogue import Transport
from tidesort.schema.faults import Fault
from tidesort.schema.folders import store
from tidesort.schema.plans import Placement
from tidesort.schema.records import Point, Record
from tidesort.schema.sites import Partition, Site

# The files in a job's folder.
SPEC = "job.json"
POINTS = "points.json"
OUTPUT = "job.out"
DRIVER_OUTPUT = "driver.out"
LOG = "job.log"
HANDLE = "job.id"
ENDING = "job.end"
SCRIPT = "job.sh"

_PAPER_ITEMS = 100_000
_PLACEMENT_FIELDS = {"ranks_per_node", "binding"}
_HARNESS_FIELDS = {"point", "estimate_s", "planned_ranks", "rerun_of"}


def place(point: Point, site: Site) -> Placement:
    filling = max(1, site.cores_per_node // point.threads)
    per_node = point.ranks_per_node or (point.ranks if site.oversubscribes else filling)
    per_node = min(per_node, point.ranks)
    oversubscribed = per_node * point.threads > site.cores_per_node
    return Placement(
        ranks=point.ranks,
        threads=point.threads,
        nodes=-(-point.ranks // per_node),
        ranks_per_node=per_node,
        binding="none" if oversubscribed else point.binding or site.binding,
        oversubscribed=oversubscribed,
        simulated=site.simulate is not None,
    )


def _kind(point: Point) -> Literal["sort", "probe", "soak"]:
    return "soak" if point.soak else "probe" if point.probe else "sort"


def _new_launch() -> str:
    return uuid4().hex[:16]


class Trial(BaseModel):
    """A point, and how the driver is to run it."""

    point: Point
    repeats: int
    timeout_s: float
    estimate_s: float
    inject: Fault | None = None
    save_data: str | None = None
    message_sizes: bool = False
    message_cost_s: float | None = None
    byte_cost_s: float | None = None
    trace: str | None = None  # The file to write, relative to the job's folder.
    soak_s: float | None = None  # A soak has a trial for each interval, which lasts this long.
    interval: int | None = None  # Its number in the run.
    planned_ranks: int | None = None  # As in a record, like the next.
    rerun_of: str | None = None

    @property
    def planned(self) -> Point:
        """The point of the sweep for which it counts."""
        if self.planned_ranks:
            return self.point.model_copy(update={"ranks": self.planned_ranks})
        return self.point


class Job(BaseModel):
    trials: list[Trial]
    placement: Placement
    machine: str
    launch: str = Field(default_factory=_new_launch)
    launch_index: int = 0  # Which of a sweep's separate launches this is.
    hosts: list[str] = []  # The nodes to ask for; none leaves them to the scheduler.
    avoid: list[str] = []  # Nodes that failed earlier in the run.
    steps: list["Job"] = []  # Launches that run side by side, each on its part of `hosts`.
    partition: Partition | None = None  # `Site.within` gives the site as this job sees it.
    reserve: float = 0  # Node-hours that other jobs must leave for this one.
    estimate_s: float = 0
    time_limit_s: float = 0

    @property
    def transport(self) -> Transport:
        return self.trials[0].point.transport

    @property
    def program(self) -> str:
        """The program to launch, relative to a build's prefix."""
        return f"bin/tidesort-bench-{self.transport}"

    @property
    def name(self) -> str:
        return f"{self.trials[0].point.backend}-{self.placement.ranks}"

    @property
    def full_name(self) -> str:
        """What it runs, and enough of its launch's id to tell it from all other jobs."""
        kind = _kind(self.trials[0].point)
        work = "screen" if self.steps and kind != "soak" else kind
        return f"tidesort-{work}-{self.name}-{self.launch[:8]}"

    def step_folders(self, folder: Path) -> list[Path]:
        return [folder / f"step-{number:03}" for number in range(1, len(self.steps) + 1)]

    def node_hours(self, seconds: float) -> float:
        return self.placement.node_hours_for(seconds)

    def with_trials(self, trials: list[Trial]) -> "Job":
        """Another launch like this one, of these trials."""
        start_s = self.estimate_s - sum(trial.estimate_s for trial in self.trials)
        seconds = start_s + sum(trial.estimate_s for trial in trials)
        changes = {"trials": trials, "estimate_s": seconds, "launch": _new_launch()}
        steps = [step.with_trials(step.trials) for step in self.steps]
        return self.model_copy(update=changes | {"steps": steps})

    def write(self, folder: Path) -> None:
        points = [
            trial.point.model_dump(exclude=_PLACEMENT_FIELDS)
            | trial.model_dump(exclude=_HARNESS_FIELDS, exclude_none=True)
            | ({"trace": str(folder.absolute() / trial.trace)} if trial.trace else {})
            | ({"link_ranks": trial.point.ranks_per_node} if trial.point.per_node else {})
            for trial in self.trials
        ]
        points[0]["output"] = str(folder.absolute() / DRIVER_OUTPUT)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / POINTS).write_text(json.dumps(points, indent=1), encoding="utf-8")
        for name in (OUTPUT, DRIVER_OUTPUT):
            (folder / name).touch()  # NFS would remember for a while that a file was absent.
        for step, its_folder in zip(self.steps, self.step_folders(folder), strict=True):
            step.write(its_folder)
        store(folder / SPEC, self)  # Last, so a folder that has one is complete.

    @classmethod
    def read(cls, folder: Path) -> "Job":
        return cls.model_validate_json((folder / SPEC).read_bytes())

    def record(self, trial: Trial, printed: dict[str, Any], **environment: object) -> Record:
        """What the driver printed for a trial, plus the fields that only the harness knows."""
        placed = self.placement.model_dump(include=_PLACEMENT_FIELDS)
        known = {
            "origin": "simulated" if self.placement.simulated else "measured",
            "kind": _kind(trial.point),
            "machine": self.machine,
            "launch": self.launch,
            "oversubscribed": self.placement.oversubscribed,
            "repeats": None if trial.point.soak else trial.repeats,
            "planned_ranks": trial.planned_ranks,
            "rerun_of": trial.rerun_of,
            "environment": placed | printed.get("environment", {}) | environment,
        }
        if trial.inject:
            known["inject"] = trial.inject
        is_small = not trial.point.probe and trial.point.items_per_rank < _PAPER_ITEMS
        if self.placement.simulated and is_small:
            known["note"] = f"fewer items per rank than the paper's {_PAPER_ITEMS:,}"
        # The driver's count of nodes overrides the plan's, and the point's fields override both.
        nodes = {"nodes": self.placement.nodes}
        record = Record.model_validate(nodes | printed | trial.point.model_dump() | known)
        return record.against_wire(trial.byte_cost_s or 0, self.placement.ranks_per_node)


def skipped(point: Point, site: Site, reason: str) -> Record:
    """The record of a point that no job ran."""
    return Record(
        **point.model_dump(),
        origin="simulated" if site.simulate else "measured",
        kind=_kind(point),
        status="skipped",
        reason=reason,
        machine=site.name,
        launch=_new_launch(),
    )

"""A plan as `tidesort plan --json` prints it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tidesort.schema.records import Binding, Point


class PlannedPoint(Point):
    repeats: int


class SetAside(Point):
    reason: str
    cause: str  # The reason without this point's own figures.


class Placement(BaseModel):
    """Where a point's ranks go. Points of one backend and placement can share a job."""

    model_config = ConfigDict(frozen=True)

    ranks: int
    threads: int
    nodes: int
    ranks_per_node: int
    binding: Binding
    oversubscribed: bool
    simulated: bool = False

    def node_hours_for(self, seconds: float) -> float:
        """A simulation runs on this one computer."""
        return (1 if self.simulated else self.nodes) * seconds / 3600


class PlannedJob(Placement):
    hosts: list[str]
    partition: str | None
    qos: str | None
    memory_bytes_per_node: int
    time_limit_s: int | float
    node_hours: float
    reserved_node_hours: float | None
    at_risk: bool  # The budget does not cover its time limit and those of the jobs before it.
    points: list[PlannedPoint]


class OutOfReach(BaseModel):
    """The largest job that only the budget rules out, and a budget that would reserve for it."""

    nodes: int
    budget: float


class PlanListing(BaseModel):
    format: Literal[1] = 1
    origin: Literal["modelled"] = "modelled"
    basis: str
    budget: float | None
    duration_s: float | None = None  # Of a soak.
    node_hours: float
    jobs: list[PlannedJob]
    set_aside: list[SetAside]
    adjustments: list[str] = []  # The settings that the plan changes or ignores.
    out_of_reach: OutOfReach | None

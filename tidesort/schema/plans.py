"""A plan as `tidesort plan --json` prints it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tidesort.schema.records import Binding, Point


class PlannedPoint(Point):
    repeats: int


class SetAside(Point):
    reason: str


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
    memory_bytes_per_node: int
    time_limit_s: int | float
    node_hours: float
    points: list[PlannedPoint]


class PlanListing(BaseModel):
    format: Literal[1] = 1
    origin: Literal["modelled"] = "modelled"
    basis: str
    node_hours: float
    jobs: list[PlannedJob]
    set_aside: list[SetAside]

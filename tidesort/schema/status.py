"""The state of a run and of its jobs, as `tidesort status --json` prints it."""

from typing import Literal

from pydantic import BaseModel

JobStateName = Literal["queued", "running", "ended", "unknown"]


class JobStatus(BaseModel):
    id: str | None  # The scheduler's, once it is known.
    name: str
    folder: str
    nodes: int
    state: JobStateName
    reason: str


class ControllerStatus(BaseModel):
    alive: bool
    host: str | None = None
    pid: int | None = None


class RunStatus(BaseModel):
    """`done` and `expected` count each launch of each point, or a soak's intervals."""

    format: Literal[1] = 1
    state: Literal["running", "interrupted", "finished"]
    done: int
    expected: int
    not_verified: int  # Of those done: the wrong, the failed and the skipped.
    node_hours: float
    # Of a soak: the time that each node is to be tested, and the least that any has had.
    duration_s: float | None = None
    tested_s: float | None = None
    controller: ControllerStatus
    jobs: list[JobStatus]

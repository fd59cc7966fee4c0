"""The record: one point in one launch. It is all that the sort and the analysis share."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1

Backend = Literal["paper", "mpi", "shmem", "merge"]
Phase = Literal["local_sort", "splitters", "layout", "exchange", "finish"]
Origin = Literal["measured", "simulated", "modelled", "published"]
Status = Literal["verified", "wrong", "failed", "skipped", "unchecked"]
Input = Literal[
    "uniform",
    "gaussian",
    "zipf",
    "equal",
    "few-keys",
    "sorted",
    "reversed",
    "almost-sorted",
    "staggered",
    "narrow",
    "halos",
    "ragged",
]
Binding = Literal["cores", "none"]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]

BACKENDS: tuple[Backend, ...] = get_args(Backend)
PHASES: tuple[Phase, ...] = get_args(Phase)
INPUTS: tuple[Input, ...] = get_args(Input)


class Point(BaseModel):
    """The requested parameters of a sort. Two records of equal points are comparable."""

    model_config = ConfigDict(frozen=True)

    backend: Backend
    levels: Literal["auto"] | Annotated[int, Field(ge=1)] = "auto"
    threads: int = Field(default=1, ge=1)
    ranks: int = Field(ge=1)
    items_per_rank: int = Field(ge=0)
    item_bytes: int = Field(default=8, ge=1)
    key_bytes: int = Field(default=8, ge=1)
    input: Input = "uniform"
    seed: int = Field(default=1, ge=0)
    # Set only where a sweep asks for a placement. `environment` tells the one that was used.
    ranks_per_node: int | None = Field(default=None, ge=1)
    binding: Binding | None = None

    def label(self) -> str:
        """The point in one line, for messages."""
        text = (
            f"{self.backend} ranks={self.ranks} items={self.items_per_rank} "
            f"bytes={self.item_bytes}/{self.key_bytes} input={self.input}"
        )
        for name in ("levels", "threads", "seed", "ranks_per_node", "binding"):
            if getattr(self, name) != Point.model_fields[name].default:
                text += f" {name}={getattr(self, name)}"
        return text


class Record(Point):
    """One line of `records.jsonl`. Fields that this version does not know are kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Literal[1] = 1
    kind: Literal["sort"] = "sort"
    origin: Origin
    status: Status
    reason: str | None = None
    log: str | None = None  # Of a wrong or failed point, relative to the results folder.
    machine: str
    launch: str
    nodes: int | None = None
    oversubscribed: bool = False
    first_s: Seconds | None = None
    total_s: list[Seconds] = []
    phases_s: dict[Phase, list[Seconds]] = {}
    first_phases_s: dict[Phase, Seconds] = {}
    counts: dict[str, int] = {}
    environment: dict[str, Any] = {}

    @property
    def point(self) -> Point:
        return Point(**{name: getattr(self, name) for name in Point.model_fields})

    @property
    def is_timing(self) -> bool:
        """Whether its times may be drawn and judged."""
        trusted = self.status in ("verified", "unchecked")
        return trusted and not self.oversubscribed and bool(self.total_s)

    def line(self) -> str:
        return self.model_dump_json(exclude_none=True)

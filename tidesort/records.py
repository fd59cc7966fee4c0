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
Probe = Literal[
    "latency",
    "bandwidth",
    "atomics",
    "strided",
    "accumulate",
    "shift",
    "rate",
    "overlap",
    "alltoall",
]
Binding = Literal["cores", "none"]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]

BACKENDS: tuple[Backend, ...] = get_args(Backend)
PHASES: tuple[Phase, ...] = get_args(Phase)
INPUTS: tuple[Input, ...] = get_args(Input)
PROBES: tuple[Probe, ...] = get_args(Probe)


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
    balance: bool | None = None  # Each rank's share follows its speed in the sort before.
    probe: Probe | None = None  # It runs in place of a sort, and has no items.

    def label(self) -> str:
        """The point in one line, for messages."""
        text = (
            f"{self.backend} ranks={self.ranks} items={self.items_per_rank} "
            f"bytes={self.item_bytes}/{self.key_bytes} input={self.input}"
        )
        if self.probe:
            text = f"{self.backend} ranks={self.ranks} probe={self.probe}"
        for name in ("levels", "threads", "seed", "ranks_per_node", "binding", "balance"):
            if getattr(self, name) != Point.model_fields[name].default:
                text += f" {name}={getattr(self, name)}"
        return text


class Sample(BaseModel):
    """One value of a probe, in its record's unit."""

    model_config = ConfigDict(frozen=True)

    operation: str
    where: Literal["inside a node", "across nodes"]
    senders: int = Field(ge=1)
    buffer: Literal["first", "reused"]
    bytes: int = Field(ge=1)
    value: float = Field(ge=0, allow_inf_nan=False)


class Record(Point):
    """One line of `records.jsonl`. Fields that this version does not know are kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Literal[1] = 1
    kind: Literal["sort", "probe"] = "sort"
    origin: Origin
    status: Status
    reason: str | None = None
    log: str | None = None  # Of a wrong or failed point, relative to the results folder.
    trace: str | None = None  # Likewise, the file that --trace left.
    machine: str
    launch: str
    nodes: int | None = None
    oversubscribed: bool = False
    first_s: Seconds | None = None
    total_s: list[Seconds] = []
    phases_s: dict[Phase, list[Seconds]] = {}
    first_phases_s: dict[Phase, Seconds] = {}
    counts: dict[str, int] = {}
    unit: str | None = None
    samples: list[Sample] | None = None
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

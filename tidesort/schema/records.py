"""The record: one point in one launch. It is all that the sort and the analysis share."""

from contextlib import suppress
from statistics import median
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from tidesort.schema.catalogue import BACKENDS, PROBES, Backend, Probe, Transport
from tidesort.schema.corruption import Corruption
from tidesort.schema.faults import Fault
from tidesort.schema.links import Links
from tidesort.schema.soaks import Interval, sorted_names

Phase = Literal["local_sort", "splitters", "layout", "exchange", "finish"]
Origin = Literal["measured", "simulated", "modelled", "published"]
Status = Literal["verified", "wrong", "failed", "skipped", "unchecked"]
Input = Literal[
    "uniform", "gaussian", "zipf", "equal", "few-keys", "sorted", "reversed", "almost-sorted",
    "jittered", "staggered", "narrow", "halos", "ragged",
]  # fmt: skip
Combine = Literal["on", "off"]
Binding = Literal["cores", "none"]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]

INPUTS: tuple[Input, ...] = get_args(Input)
PHASES: tuple[Phase, ...] = get_args(Phase)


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
    combine: Combine | None = None  # Whether a node's ranks combine messages; none is `auto`.
    balance: bool | None = None  # Each rank's share follows its speed in the sort before.
    probe: Probe | None = None  # It runs in place of a sort, and has no items.
    checked: bool | None = None  # The driver checks the data at every hand-over, which takes time.
    soak: bool | None = None  # It sorts new data for a given time. Such a point is checked too.

    @property
    def transport(self) -> Transport:
        return BACKENDS[self.backend].transport

    @property
    def per_node(self) -> bool:
        """Whether it is a probe with one rank per node, or a sweep's `link_ranks`."""
        return self.probe is not None and PROBES[self.probe].per_node

    def label(self) -> str:
        """The point in one line, for messages."""
        text = (
            f"{self.backend} ranks={self.ranks} items={self.items_per_rank} "
            f"bytes={self.item_bytes}/{self.key_bytes} input={self.input}"
        )
        if self.probe:
            text = f"{self.backend} ranks={self.ranks} probe={self.probe}"
        for name in (
            "levels",
            "threads",
            "seed",
            "ranks_per_node",
            "binding",
            "combine",
            "balance",
            "checked",
            "soak",
        ):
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
    kind: Literal["sort", "probe", "soak"] = "sort"
    origin: Origin
    status: Status
    reason: str | None = None
    log: str | None = None  # Of a wrong or failed point, relative to the results folder.
    trace: str | None = None  # The file that --trace left, relative to the same folder.
    # Of an attempt that a node's failure ended: those nodes, as far as they are known.
    failed_nodes: list[str] | None = None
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
    links: Links | None = None
    # Of a failed `links`: the pairs of hosts that waited for each other in vain.
    dead_links: list[tuple[str, str]] | None = None
    soaked: Interval | None = None
    # Of a soak's node set that is smaller than the sweep's point: the ranks of that point.
    planned_ranks: int | None = Field(default=None, ge=1)
    corruption: Corruption | None = None
    rerun_of: str | None = None  # The launch whose wrong result this checked sort looks into.
    environment: dict[str, Any] = {}
    # The tuned sort's version; none is 1. Versions divide their work among the phases differently.
    algorithm: int | None = Field(default=None, ge=1)
    repeats: int | None = None  # The sorts that the driver was asked for.
    inject: Fault | None = None
    note: str | None = None  # A caveat to show beside the times.
    # With --message-sizes: the number of messages in each bin, by the bin's fewest items.
    message_sizes: dict[int, int] | None = None
    message_bin: int | None = None
    # Of a prediction: the bounds of each time and, across groups of nodes, S(s) and E(s).
    interval_s: dict[Phase | Literal["total"], tuple[float, float]] | None = None
    groups: int | None = None
    speedup: float | None = None
    efficiency: float | None = None
    # Where the machine's bandwidth is known: see `against_wire`.
    wire_s: Seconds | None = None
    over_wire: float | None = None

    def against_wire(self, byte_s: float, ranks_per_node: int) -> "Record":
        """With its time over that in which a full node's items pass its NIC once.

        A sort on one node needs no NIC, so it stays as it is.
        """
        wire_s = ranks_per_node * self.items_per_rank * self.item_bytes * byte_s
        if self.ranks <= ranks_per_node or not wire_s or not self.total_s:
            return self
        ratio = median(self.total_s) / wire_s
        return self.model_copy(update={"wire_s": wire_s, "over_wire": ratio})

    @property
    def point(self) -> Point:
        return Point(**{name: getattr(self, name) for name in Point.model_fields})

    @property
    def planned_point(self) -> Point:
        """The point of the sweep for which it counts."""
        point = self.point
        return (
            point.model_copy(update={"ranks": self.planned_ranks}) if self.planned_ranks else point
        )

    @property
    def repeated_point(self) -> Point:
        """Of a checked rerun: the ordinary point that was wrong."""
        return self.point.model_copy(update={"checked": None})

    @property
    def identity(self) -> tuple[Point, str, str, str, int | None]:
        """Records that agree in this are copies of one."""
        interval = self.soaked.index if self.soaked else None
        return self.point, self.launch, self.origin, self.machine, interval

    @property
    def is_timing(self) -> bool:
        """Whether its times may be drawn and judged."""
        trusted = self.status in ("verified", "unchecked")
        return trusted and not self.oversubscribed and bool(self.total_s)

    @property
    def is_probed(self) -> bool:
        """Whether it holds a probe's values that may be drawn."""
        return self.status == "verified" and not self.oversubscribed and bool(self.samples)

    @property
    def hosts(self) -> tuple[str, ...]:
        if self.soaked:
            return self.soaked.names
        if not isinstance(hosts := self.environment.get("hosts"), list):
            return ()
        # The driver lists only 64. A launch that filled its job ran on all of the job's nodes.
        if 0 < len(hosts) < (self.nodes or 0):
            with suppress(ValueError):
                job = sorted_names(str(self.environment.get("nodelist", "")))
                if len(job) == self.nodes:
                    return job
        return tuple(sorted(map(str, hosts)))

    def line(self) -> str:
        return self.model_dump_json(exclude_none=True)

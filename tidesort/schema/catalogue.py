"""The backends and the probes. A new one is a row here (see docs/architecture.md)."""

from typing import TYPE_CHECKING, Literal, NamedTuple

Transport = Literal["mpi", "shmem"]


class BackendTraits(NamedTuple):
    model: str  # Its module in `tidesort/model/backends/`.
    transport: Transport = "mpi"
    tuned: bool = False  # It takes levels and threads, and runs probes. A baseline does not.
    counts_message_sizes: bool = False


# Tables and figures keep this order, which also gives each backend its colour.
BACKENDS = {
    "paper": BackendTraits("paper", counts_message_sizes=True),
    "mpi": BackendTraits("tuned", tuned=True),
    "shmem": BackendTraits("tuned", "shmem", tuned=True),
    "merge": BackendTraits("merge"),
}


class ProbeTraits(NamedTuple):
    title: str  # Of its figure and its tables.
    transports: tuple[Transport, ...] = ("mpi", "shmem")
    x_axis: Literal["bytes", "senders"] = "bytes"  # The field of a sample that it varies.
    buffer_per_peer: bool = False  # Its memory grows with the number of ranks.
    per_node: bool = False  # It has one rank per node.


PROBES = {
    "latency": ProbeTraits("Time of one transfer"),
    "bandwidth": ProbeTraits("Bandwidth of all pairs, one transfer at a time"),
    "atomics": ProbeTraits("Time of one fetch-and-add", x_axis="senders"),
    "strided": ProbeTraits("Bandwidth of blocks 128 bytes apart"),
    "accumulate": ProbeTraits("Time of one remote sum", transports=("mpi",)),
    "shift": ProbeTraits("Time for every rank to reach the next"),
    "rate": ProbeTraits("Rate of all pairs, with a window of 64"),
    "overlap": ProbeTraits("Share of a transfer hidden by computing"),
    "alltoall": ProbeTraits("Time of an all-to-all", buffer_per_peer=True),
    "links": ProbeTraits("Links between nodes", transports=("mpi",), per_node=True),
}

if TYPE_CHECKING:
    Backend = str
    Probe = str
else:
    Backend = Literal[tuple(BACKENDS)]
    Probe = Literal[tuple(PROBES)]

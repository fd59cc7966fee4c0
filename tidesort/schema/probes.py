"""The network probes. A new one is a row here; the driver measures it, and names its unit."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from tidesort.schema.backends import Transport


class ProbeTraits(NamedTuple):
    title: str  # Of its figure and its tables.
    transports: tuple[Transport, ...] = ("mpi", "shmem")
    x_axis: Literal["bytes", "senders"] = "bytes"  # The field of a sample that it varies.
    buffer_per_peer: bool = False  # Its memory grows with the number of ranks.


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
}

if TYPE_CHECKING:
    Probe = str
else:
    Probe = Literal[tuple(PROBES)]

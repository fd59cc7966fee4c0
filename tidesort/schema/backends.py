"""The backends. A new one is a row here, and its costs in `tidesort/model/backends/`."""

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

if TYPE_CHECKING:
    Backend = str
else:
    Backend = Literal[tuple(BACKENDS)]

"""What the `links` probe adds to its record. Rates are in MB/s.

The lists and matrices count ranks from 0. With one rank on each node, those are the nodes.
"""

from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator

from tidesort.schema import hostlists

Value = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Percent = Annotated[int, Field(ge=0, le=10**9)]


class Links(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    hosts: str  # A Slurm host list, in the order of the nodes.
    ranks_per_node: PositiveInt = 1
    rounds: PositiveInt
    usual: Annotated[Value, Field(gt=0)]  # The median of the nodes' own rates.
    # Each node's own rate, which is its best with any partner, as a share of `usual`.
    send_percent: list[Percent]
    receive_percent: list[Percent]
    groups: list[int] = []  # Each node's group, if chains of fast pairs make several.
    band: PositiveInt = 1  # The nodes in a row or column of the matrices.
    # A row is a sender, and a cell is the median of its pairs. It is 0 if none was measured.
    bandwidth: list[list[Value]]
    latency_us: list[list[Value]]
    alone: list[tuple[NonNegativeInt, NonNegativeInt, Value]] = []  # Sender, receiver and rate.
    not_repeated: NonNegativeInt = 0  # Suspect pairs for which no time was left.

    @cached_property
    def names(self) -> list[str]:
        return hostlists.expand(self.hosts)

    @cached_property
    def ranks(self) -> list[tuple[str, int]]:
        """Each rank's host, and its number on that host."""
        return [(name, local) for name in self.names for local in range(self.ranks_per_node)]

    @model_validator(mode="after")
    def _fits_its_hosts(self) -> "Links":
        nodes = len(self.names) * self.ranks_per_node
        by_node = (self.send_percent, self.receive_percent, self.groups or self.send_percent)
        matrices = (self.bandwidth, self.latency_us)
        sides = {len(each) for each in matrices} | {len(row) for each in matrices for row in each}
        if (
            any(len(values) != nodes for values in by_node)
            or sides != {-(-nodes // self.band)}
            or any(max(sender, receiver) >= nodes for sender, receiver, _ in self.alone)
        ):
            raise ValueError(f"its lists do not fit its {len(self.names):,} hosts")
        return self

"""The time of messages on a machine, as plain numbers that a fit can vary."""

from dataclasses import dataclass, replace
from math import ceil, inf

from tidesort.schema.machines import Machine


def doublings(number: float) -> int:
    """How often 1 must double to reach the number: its logarithm to base 2, rounded up."""
    return max(ceil(number) - 1, 0).bit_length()


@dataclass(frozen=True)
class Costs:
    """Times are in seconds: for one message, one byte, or one unit of local work."""

    ranks_per_node: int
    message: float
    latency: float
    byte: float
    comparison: float
    vector_sort: float
    merge: float
    copy: float
    alltoall_setup: float = 0
    congestion: float = 0  # What each node of the job adds to an all-to-all's message, as a share.
    group_nodes: float = inf
    group_latency: float = 0
    group_byte: float = 0
    slow_byte: float = 0  # On the slowest degraded link among the job's nodes.

    @classmethod
    def of(cls, machine: Machine) -> "Costs":
        """With full nodes and healthy links."""
        groups, setup = machine.groups, machine.alltoall_setup
        return cls(
            ranks_per_node=machine.cores.value,
            message=machine.message_cost.value,
            latency=machine.latency.value,
            byte=1 / machine.bandwidth.value,
            comparison=machine.comparison.value,
            vector_sort=machine.vector_sort.value,
            merge=machine.merge.value,
            copy=1 / machine.copy_rate.value,
            alltoall_setup=setup.value if setup else 0,
            congestion=1 / machine.congested_nodes.value if machine.congested_nodes else 0,
            group_nodes=groups.nodes.value if groups else inf,
            group_latency=groups.latency.value if groups else 0,
            group_byte=1 / groups.bandwidth.value if groups else 0,
        )

    @classmethod
    def for_job(cls, machine: Machine, ranks: int, ranks_per_node: int) -> "Costs":
        """A job takes the machine's first nodes, and any degraded links that they have."""
        nodes = ranks / ranks_per_node
        slow = [1 / link.bandwidth for link in machine.slow_links if link.node < nodes]
        return replace(
            cls.of(machine), ranks_per_node=ranks_per_node, slow_byte=max(slow, default=0)
        )

    def nodes(self, ranks: float) -> int:
        return ceil(ranks / self.ranks_per_node)

    def groups(self, ranks: float) -> int:
        return max(1, ceil(self.nodes(ranks) / self.group_nodes))

    def hop(self, distance: float, size: float) -> float:
        """One message alone, to a rank that is `distance` ranks away."""
        if distance < self.ranks_per_node:
            return self.latency / 2 + size * self.copy
        seconds = self.message + self.latency + size * self.byte
        if distance >= self.ranks_per_node * self.group_nodes:
            seconds += self.group_latency + size * self.group_byte
        return seconds

    def descent(self, ranks: float, size: float) -> float:
        """One message down each level of a binary tree."""
        levels, group = doublings(ranks), self.ranks_per_node * self.group_nodes
        in_node = min(levels, doublings(self.ranks_per_node))
        in_group = doublings(group) if group < ranks else levels
        return (
            in_node * self.hop(0, size)
            + (in_group - in_node) * self.hop(self.ranks_per_node, size)
            + (levels - in_group) * self.hop(group, size)
        )

    def all_to_all(self, ranks: float, messages: float, size: float, window: int) -> float:
        """Every rank sends so many messages, and `size` bytes in all, spread over the others.

        A NIC works on its messages while bytes flow, so the slower of the two sets the time.
        """
        if ranks <= 1:
            return 0
        on_node = min(ranks, self.ranks_per_node)
        in_group = min(ranks, self.ranks_per_node * self.group_nodes)
        leaving_node, leaving_group = ((ranks - part) / (ranks - 1) for part in (on_node, in_group))
        inside = (1 - leaving_node) * (size * self.copy + messages / window * self.latency / 2)
        message = self.message * (1 + self.congestion * self.nodes(ranks))
        byte = max(self.byte, self.slow_byte)
        nic = on_node * leaving_node * max(messages * message, size * byte)
        flight = leaving_node * messages / window * self.latency
        between = in_group * leaving_group * size * self.group_byte
        if leaving_group:
            between += max(1, leaving_group * messages / window) * self.group_latency
        return inside + max(nic + flight, between)

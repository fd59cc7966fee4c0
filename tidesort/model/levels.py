"""The levels of the tuned sort, and which of them combine a node's messages.

This repeats the rules of `backends/sort/plan.cpp`, and `test_levels.py` holds the two together.
"""

from dataclasses import dataclass, replace
from itertools import count
from math import ceil, inf
from typing import NamedTuple

from tidesort.library.structures import MAX_LEVELS
from tidesort.model.network import Costs, doublings
from tidesort.model.tuning import TUNING
from tidesort.schema.records import Point

_COPY_S = 1e-12 * TUNING["CopyPicoseconds"]


class Level(NamedTuple):
    ranks: float  # In the range that it cuts.
    parts: int
    team: int  # The ranks that combine their pieces; 1 if none do.
    forwarders: int
    packs: bool = False  # Whether long payloads travel with their headers.


def fan_out(units: int, levels: int) -> int:
    return next(k for k in count(max(1, int(units ** (1 / levels)) - 1)) if k**levels >= units)


def messages_per_bundle(point: Point, level: Level, length: float) -> int:
    """OpenSHMEM takes a header, a transfer and an acknowledgement. MPI may pack the payload."""
    if point.transport == "shmem":
        return 3
    return 1 if length <= TUNING["MostPackedBytes" if level.packs else "PackedBytes"] else 2


def forwarded_share(level: Level, size: int, waves: int) -> float:
    """How much of the `size` bytes of each rank fits in the forwarders' buffers."""
    if level.team == 1:
        return 0
    fitting = TUNING["MostForwardedBytes"] // max(level.team * size // level.parts, 1)
    return min(1, fitting * waves * level.forwarders / level.parts)


def schedule(point: Point, costs: Costs) -> list[Level]:
    """At most one level cuts between groups of nodes, then some between nodes, then the rest."""
    groups, nodes = costs.groups(point.ranks), costs.nodes(point.ranks)
    whole = group = _Sizes(point, costs, point.ranks, nodes, min(point.ranks, costs.ranks_per_node))
    first = 1 if 1 < groups < point.ranks else 0
    if first:
        nodes = ceil(nodes / groups)
        group = replace(whole, ranks=min(point.ranks, nodes * whole.node_ranks), nodes=nodes)
    levels = first + group.best_levels() if point.levels == "auto" else point.levels
    levels = max(1, min(levels, doublings(point.ranks), MAX_LEVELS))
    if first and levels > 1:
        return [whole.level(point.ranks, groups, True), *group.levels(levels - 1)]
    return whole.levels(levels)


@dataclass(frozen=True)
class _Sizes:
    """A sort on the whole machine, or inside one group of nodes."""

    point: Point
    costs: Costs
    ranks: int
    nodes: int
    node_ranks: int

    @property
    def bytes(self) -> int:
        return self.point.items_per_rank * self.point.item_bytes

    def stages(self, levels: int) -> list[tuple[int, int, int, bool]]:
        """Each stage's units, the ranks in a unit, its levels, and whether they span nodes."""
        if 1 in (levels, self.nodes, self.node_ranks):
            return [(self.ranks, 1, levels, self.nodes > 1)]

        def messages(across: int) -> int:
            inside = levels - across
            return across * fan_out(self.nodes, across) + inside * fan_out(self.node_ranks, inside)

        across = min(range(levels - 1, 0, -1), key=messages)
        return [
            (self.nodes, self.node_ranks, across, True),
            (self.node_ranks, 1, levels - across, False),
        ]

    def levels(self, levels: int) -> list[Level]:
        found, ranks = [], float(self.ranks)
        for units, _, depth, spans_nodes in self.stages(levels):
            widest = self.level(ranks, fan_out(units, depth), spans_nodes)
            for left in range(depth, 0, -1):
                parts = fan_out(units, left)
                found.append(widest._replace(ranks=ranks, parts=parts))
                ranks, units = max(1.0, ranks / parts), ceil(units / parts)
        return found

    def level(self, ranks: float, parts: int, spans_nodes: bool) -> Level:
        """A team is the whole node, unless that is too much for the forwarder of one part."""
        header, most_load = TUNING["PieceHeaderBytes"], TUNING["MostForwardedBytes"] // 2
        sent = max(self.bytes + min(parts, self.point.items_per_rank) * header, header)
        load = min(max(sent, TUNING["ForwarderBytes"]), most_load)
        most = min(max(parts * load // sent, 1), TUNING["MostBundled"])
        team = ceil(self.node_ranks / ceil(self.node_ranks / most))
        combined = Level(ranks, parts, team, min(ceil(team * sent / load), team, parts))
        direct = Level(ranks, parts, 1, 0)
        if not spans_nodes or parts == 1:
            return direct
        if team > 1 and self.point.combine == "on":
            return combined
        allowed = [combined] if team > 1 and self.point.combine != "off" else []
        return min(direct, direct._replace(packs=True), *allowed, key=self._exchange_s)

    def best_levels(self) -> int:
        return min(range(1, MAX_LEVELS + 1), key=self._sort_s) if self.nodes > 1 else 1

    def _waves(self, parts: int) -> int:
        pieces = parts + 1 if parts < self.ranks else parts
        if min(pieces, self.point.items_per_rank) <= TUNING["WavePieces"]:
            return 1
        return ceil((2 if parts < self.ranks else 1) * pieces / TUNING["WavePieces"])

    def _messages(self, level: Level, team: int) -> int:
        """At a NIC, if all pieces leave it in the bundles of such teams."""
        edges = team * self._waves(level.parts) if level.parts < self.ranks else 0
        bundles = min(max(team * self.point.items_per_rank, 1), level.parts + edges)
        each = messages_per_bundle(self.point, level, team * self.bytes // bundles)
        return ceil(self.node_ranks / team) * bundles * each

    def _exchange_s(self, level: Level) -> float:
        waves = self._waves(level.parts)
        share = forwarded_share(level, self.bytes, waves)
        direct = self._messages(level, 1)
        messages = direct - share * (direct - self._messages(level, level.team))
        nic = max(messages * self.costs.message, self.node_ranks * self.bytes * self.costs.byte)
        if level.packs:
            return max(nic, 2 * self.bytes * _COPY_S)
        busy = min(level.forwarders, ceil(level.parts / waves))
        forwarded = level.team * self.bytes // busy if level.team > 1 else 0
        return nic + share * forwarded * _COPY_S

    def _sort_s(self, levels: int) -> float:
        """The rough time by which `auto` chooses."""
        most = min(
            max(self.point.items_per_rank, TUNING["FewestAutoParts"]), TUNING["MostAutoParts"]
        )
        seconds, buckets = 0.0, TUNING["MostBuckets"]
        in_bucket = max(self.point.items_per_rank // buckets, TUNING["FewestBucketItems"])
        halvings = doublings(self.ranks * in_bucket)
        for units, unit_ranks, depth, spans_nodes in self.stages(levels):
            parts = fan_out(units, depth)
            if spans_nodes and most < parts < self.ranks:
                return inf
            tree_bytes = TUNING["TreeBytes"] + parts * halvings * TUNING["TreeBytesPerPart"]
            tree_messages = TUNING["TreeMessages"] + parts // TUNING["PartsPerTreeMessage"]
            tree_messages = min(tree_messages, TUNING["MostTreeMessages"])
            early = self.point.items_per_rank * min(parts, buckets) // buckets
            tree_messages += 3 * (self._waves(parts) - 1)
            for _ in range(depth):
                seconds += early * 1e-12 * TUNING["SortPicoseconds"]
                seconds += self.point.items_per_rank * 1e-12 * TUNING["ScatterPicoseconds"]
                ranks, units = units * unit_ranks, ceil(units / parts)
                height = doublings(ranks / self.node_ranks) if spans_nodes else 0
                seconds += (self.bytes + (doublings(ranks) - height) * tree_bytes) * _COPY_S
                seconds += height * (
                    tree_messages * self.costs.message + tree_bytes * self.costs.byte
                )
                if spans_nodes:
                    seconds += self._exchange_s(self.level(ranks, parts, True))
        return seconds

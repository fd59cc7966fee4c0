"""The records of the `links` probe, pooled for each machine. Rates are in MB/s.

With several ranks on a node, each rank stands for a NIC. It is judged as if it were a host of its
own, with a name such as `nid007/2`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import median, median_high
from typing import Literal, NamedTuple

from tidesort.schema import hostlists
from tidesort.schema.limits import LINK_TOLERANCE
from tidesort.schema.links import Links
from tidesort.schema.records import Origin, Record
from tidesort.schema.runs import short_name

Way = tuple[str, str]  # A sender and a receiver.
End = tuple[str, Literal["send", "receive"]]  # One direction of a node's own link.

_MOST_BANDS = 64


class Launch(NamedTuple):
    hosts: list[str]
    links: Links
    seed: int

    @classmethod
    def of_transfer(cls, sender: str, receiver: str, rate: float) -> "Launch":
        links = Links(
            hosts="sender,receiver", rounds=1, usual=rate, send_percent=[100, 0],
            receive_percent=[0, 100], bandwidth=[[0, rate], [0, 0]], latency_us=[[0, 0], [0, 0]],
        )  # fmt: skip
        return cls([sender, receiver], links, 0)

    def own(self) -> Iterator[tuple[End, float]]:
        hosts, links, _ = self
        for host, out, back in zip(hosts, links.send_percent, links.receive_percent, strict=True):
            yield (host, "send"), links.usual * out / 100
            yield (host, "receive"), links.usual * back / 100

    def rates(self) -> dict[Way, float]:
        """Of the pairs that its record keeps one by one. A cell is the best of a pair's trials."""
        whole = self.cells(self.links.bandwidth) if self.links.band == 1 else ()
        return dict(self.ways_alone()) | dict(whole)

    def ways_alone(self) -> Iterator[tuple[Way, float]]:
        """Below four nodes a round has one pair, so every pair ran alone."""
        for sender, receiver, rate in self.links.alone:
            yield (self.hosts[sender], self.hosts[receiver]), rate
        if len(self.hosts) < 4:
            yield from self.cells(self.links.bandwidth)

    def cells(self, matrix: list[list[float]]) -> Iterator[tuple[Way, float]]:
        """The measured cells. A band of nodes goes by the name of its first."""
        firsts = self.hosts[:: self.links.band]
        for sender, row in zip(firsts, matrix, strict=True):
            yield from (((sender, to), cell) for to, cell in zip(firsts, row, strict=True) if cell)


@dataclass(frozen=True)
class LinkMap:
    """Repeats of a launch count by their upper median, so that no single one decides.

    Launches with other nodes or pairs give a node other partners, so of those the best counts.
    """

    origin: Origin
    machine: str
    launches: list[Launch]
    slow_share: float  # Below this share of the usual rate, a link is slow.
    ranks_per_node: int = 1

    def node_of(self, host: str) -> str:
        return host.rpartition("/")[0] if self.ranks_per_node > 1 else host

    def hosts_of(self, node: str) -> list[str]:
        return _hosts_of([node], self.ranks_per_node)

    @cached_property
    def _repeats(self) -> list[list[Launch]]:
        found = defaultdict(list)
        for launch in self.launches:
            found[launch.seed, tuple(launch.hosts)].append(launch)
        return list(found.values())

    @cached_property
    def nodes(self) -> list[str]:
        """In the order of the ranks, or by name if the launches had different nodes."""
        first = [*map(self.node_of, self.launches[0].hosts[:: self.ranks_per_node])]
        every = {self.node_of(host) for launch in self.launches for host in launch.hosts}
        return first if len(every) == len(first) else hostlists.in_order(every)

    @cached_property
    def hosts(self) -> list[str]:
        return _hosts_of(self.nodes, self.ranks_per_node)

    @cached_property
    def own(self) -> dict[End, float]:
        """Each node's best rate each way, with any partner."""
        best: dict[End, float] = defaultdict(float)
        for repeats in self._repeats:
            own = [dict(launch.own()) for launch in repeats]
            for end in own[0]:
                best[end] = max(best[end], median_high(each[end] for each in own))
        return dict(best)

    @cached_property
    def usual(self) -> float:
        return median_high(self.own.values())

    @cached_property
    def rates(self) -> dict[Way, float]:
        """Of all the pairs that a record keeps one by one."""
        best: dict[Way, float] = {}
        for repeats in self._repeats:
            kept = [(launch.links, launch.rates()) for launch in repeats]
            for way in {way for _, rates in kept for way in rates}:
                # A launch that had time for all its suspects found any other pair sound.
                seen = (
                    rates.get(way, links.usual)
                    for links, rates in kept
                    if way in rates or not links.not_repeated
                )
                best[way] = max(best.get(way, 0), median_high(seen))
        return best

    @property
    def not_judged(self) -> int:
        """Pairs that were slow beside others, and that no launch had time to measure alone."""
        return sum(min(each.links.not_repeated for each in repeats) for repeats in self._repeats)

    @cached_property
    def band(self) -> int:
        """The nodes in a row or column of `matrix`."""
        widest = max(launch.links.band for launch in self.launches)
        return max(widest, -(-len(self.hosts) // _MOST_BANDS))

    def matrix(self, name: Literal["bandwidth", "latency_us"]) -> list[list[float]]:
        """A row is a sender. A cell is a pair's best, a band's median, or NaN if unmeasured."""
        place = {host: number // self.band for number, host in enumerate(self.hosts)}
        cells = defaultdict(list)
        for launch in self.launches:
            for (sender, receiver), value in launch.cells(getattr(launch.links, name)):
                cells[place[sender], place[receiver]].append(value)
        bands = range(max(place.values()) + 1)
        matrix = [[float("nan") for _ in bands] for _ in bands]
        for (row, column), values in cells.items():
            best = max(values) if name == "bandwidth" else min(values)
            matrix[row][column] = best if self.band == 1 else median(values)
        return matrix


def link_maps(records: Iterable[Record], tolerance: float = LINK_TOLERANCE) -> list[LinkMap]:
    launches: dict[tuple[Origin, str, int], list[Launch]] = defaultdict(list)
    for record in records:
        if record.is_probed and record.links:
            listed = {short_name(host): host for host in record.hosts}
            nodes = [listed.get(short_name(name), name) for name in record.links.names]
            ranks = record.links.ranks_per_node
            launch = Launch(_hosts_of(nodes, ranks), record.links, record.seed)
            launches[record.origin, record.machine, ranks].append(launch)
    return [
        LinkMap(origin, machine, found, 1 - tolerance, ranks)
        for (origin, machine, ranks), found in launches.items()
    ]


def _hosts_of(nodes: list[str], ranks: int) -> list[str]:
    return [f"{node}/{rank}" for node in nodes for rank in range(ranks)] if ranks > 1 else nodes

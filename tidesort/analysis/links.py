"""The records of the `links` probe, pooled for each machine. Rates are in MB/s."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import median, median_high
from typing import Literal, NamedTuple

from tidesort.schema import hostlists
from tidesort.schema.links import Links
from tidesort.schema.records import Origin, Record

Way = tuple[str, str]  # A sender and a receiver.
End = tuple[str, Literal["send", "receive"]]  # One direction of a node's own link.

_MOST_BANDS = 64


class Launch(NamedTuple):
    hosts: list[str]
    links: Links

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
class Survey:
    """Other work can only slow a transfer, so a rate is the best of all launches."""

    origin: Origin
    machine: str
    launches: list[Launch]

    @cached_property
    def hosts(self) -> list[str]:
        """In the order of the ranks, or by name if the launches had different nodes."""
        first = self.launches[0].hosts
        every = {host for launch in self.launches for host in launch.hosts}
        return first if len(every) == len(first) else hostlists.expand(hostlists.fold(every))

    @cached_property
    def own(self) -> dict[End, float]:
        """Each node's best rate each way, with any partner."""
        best: dict[End, float] = defaultdict(float)
        for hosts, links in self.launches:
            for host, out, back in zip(
                hosts, links.send_percent, links.receive_percent, strict=True
            ):
                best[host, "send"] = max(best[host, "send"], links.usual * out / 100)
                best[host, "receive"] = max(best[host, "receive"], links.usual * back / 100)
        return dict(best)

    @cached_property
    def usual(self) -> float:
        return median_high(self.own.values())

    @cached_property
    def rates(self) -> dict[Way, float]:
        """Of all the pairs that a record keeps one by one."""
        best: dict[Way, float] = {}
        for launch in self.launches:
            whole = launch.cells(launch.links.bandwidth) if launch.links.band == 1 else ()
            for way, rate in (*whole, *launch.ways_alone()):
                best[way] = max(best.get(way, 0), rate)
        return best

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


def surveys(records: Iterable[Record]) -> list[Survey]:
    launches: dict[tuple[Origin, str], list[Launch]] = defaultdict(list)
    for record in records:
        if record.is_probed and record.links:
            # A scheduler often knows `n01.cluster` as `n01`.
            listed = set(record.hosts)
            names = ((name, name.partition(".")[0]) for name in record.links.names)
            hosts = [short if short in listed else name for name, short in names]
            launches[record.origin, record.machine].append(Launch(hosts, record.links))
    return [Survey(*source, found) for source, found in launches.items()]

"""Which launches a run owes: so many of each point, and in a screen so many on each node."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tidesort.harness.jobs import place
from tidesort.harness.sites import Site
from tidesort.records import Point, Record

_ANYWHERE = ""  # Stands for the host of a launch that is owed to no particular node.
_NAMED = 8


class Request(NamedTuple):
    point: Point
    launch_index: int
    hosts: tuple[str, ...] = ()


class Ledger:
    """A screen is counted by node, so its groups can form anew around a node that is down."""

    def __init__(self, launches: dict[Point, int], site: Site, hosts: Sequence[str] = ()) -> None:
        self._launches = launches
        self._site = site
        self._hosts = hosts
        self._counts: dict[Point, Counter[str]] = defaultdict(Counter)
        self._lost: dict[Point, dict[str, str]] = defaultdict(dict)

    def enter(self, record: Record) -> None:
        self.write_off(record.point, record.environment.get("hosts", []))

    def write_off(self, point: Point, hosts: Sequence[str], reason: str | None = None) -> None:
        """Counts one launch as dealt with. With a reason, it never ran."""
        keys = hosts if self._hosts else [_ANYWHERE]
        self._counts[point].update(keys)
        if reason:
            self._lost[point] |= dict.fromkeys(keys, reason)

    def progress(self, point: Point) -> tuple[int, int]:
        """The launches dealt with and those wanted, in a screen summed over the nodes."""
        wanted, keys = self._launches[point], self._hosts or [_ANYWHERE]
        counts = self._counts[point]
        return sum(min(counts[key], wanted) for key in keys), wanted * len(keys)

    def requests(self, unavailable: Collection[str] = ()) -> list[Request]:
        usable = [host for host in self._hosts if host not in unavailable]
        return [
            Request(point, index, hosts)
            for point, launches in self._launches.items()
            for index in range(launches)
            for hosts in self._groups(point, index, usable)
        ]

    def _groups(self, point: Point, index: int, usable: list[str]) -> Iterator[tuple[str, ...]]:
        counts = self._counts[point]
        if not self._hosts:
            yield from [()] * (counts[_ANYWHERE] <= index)
            return
        size = place(point, self._site).nodes
        if size > len(self._hosts):
            yield tuple(self._hosts)  # The plan sets it aside.
        if size > len(usable):
            return
        owed = [host for host in usable if counts[host] <= index]
        for start in range(0, len(owed), size):
            group = owed[start : start + size]
            if len(group) < size:
                # Groups are compared at one size, so the last takes in nodes that had their turn.
                taken = set(group)
                group = [host for host in usable if host not in taken][len(group) - size :] + group
            yield tuple(group)

    def missing(self, unavailable: dict[str, str]) -> dict[Point, str]:
        """Why each point lacks launches, where that is known."""
        if not self._hosts:
            return {point: lost[_ANYWHERE] for point, lost in self._lost.items()}
        usable = sum(host not in unavailable for host in self._hosts)
        reasons = {}
        for point, launches in self._launches.items():
            size, counts = place(point, self._site).nodes, self._counts[point]
            other = f"fewer than {size} nodes are up" if usable < size else None
            owed = (host for host in self._hosts if counts[host] < launches)
            lost = {host: why for host in owed if (why := unavailable.get(host, other))}
            if (lost := lost | self._lost[point]) and size <= len(self._hosts):
                reasons[point] = _by_reason(lost)
        return reasons


def some_hosts(hosts: Sequence[str]) -> str:
    rest = f" and {len(hosts) - _NAMED:,} more" if len(hosts) > _NAMED else ""
    return ", ".join(hosts[:_NAMED]) + rest


def _by_reason(lost: dict[str, str]) -> str:
    grouped = defaultdict(list)
    for host, reason in lost.items():
        grouped[reason].append(host)
    parts = [f"{some_hosts(hosts)} ({reason})" for reason, hosts in grouped.items()]
    return "not run on " + "; ".join(parts[:_NAMED]) + "; and others" * (len(parts) > _NAMED)

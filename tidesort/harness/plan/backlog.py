"""The launches that a run still has to make: so many of each point, in a screen on each node."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tidesort.harness.plan.jobs import place
from tidesort.schema.records import Point
from tidesort.schema.runs import Run
from tidesort.schema.sites import Site
from tidesort.schema.wording import some

_ANYWHERE = ""  # Stands in for the host outside a screen, where any node will do.
_NAMED = 8


class PendingLaunch(NamedTuple):
    point: Point
    launch_index: int
    hosts: tuple[str, ...] = ()


class Backlog:
    """A screen is counted by node, so node sets can form anew around a node that is down.

    A soak's points are owed time, and no number of launches.
    """

    def __init__(self, launches: dict[Point, int], site: Site, hosts: Sequence[str] = ()) -> None:
        self._launches = {point: count for point, count in launches.items() if not point.soak}
        self.owed_s: dict[Point, dict[str, float]] = {}  # Of each point of a soak, by host.
        self._site = site
        self.hosts = hosts
        self._counts: dict[Point, Counter[str]] = defaultdict(Counter)
        self._lost: dict[Point, dict[str, str]] = defaultdict(dict)

    @classmethod
    def of(cls, run: Run, site: Site) -> "Backlog":
        """What the run lacks."""
        backlog = cls({point: run.launches_of(point) for point in run.expected}, site, run.hosts)
        for point, records in run.by_point.items():
            for record in records:
                if record.status != "skipped" and not point.soak:
                    backlog.settle(point, record.environment.get("hosts", []))
        backlog.owed_s = {point: run.owed_s(point) for point in run.expected if point.soak}
        return backlog

    def settle(self, point: Point, hosts: Sequence[str], reason: str | None = None) -> None:
        """Takes one launch off the backlog. A `reason` says why it never ran."""
        keys = hosts if self.hosts else [_ANYWHERE]
        self._counts[point].update(keys)
        for host in hosts if point in self.owed_s else ():
            self.owed_s[point].pop(host, None)
        if reason:
            self._lost[point] |= dict.fromkeys(keys, reason)

    def pending(self, unavailable: Collection[str] = ()) -> list[PendingLaunch]:
        usable = [host for host in self.hosts if host not in unavailable]
        return [
            PendingLaunch(point, index, hosts)
            for point, launches in self._launches.items()
            for index in range(launches)
            for hosts in self._node_sets(point, index, usable)
        ]

    def _node_sets(self, point: Point, index: int, usable: list[str]) -> Iterator[tuple[str, ...]]:
        counts = self._counts[point]
        if not self.hosts:
            yield from [()] if counts[_ANYWHERE] <= index else []
            return
        size = place(point, self._site).nodes
        if size > len(self.hosts):
            yield tuple(self.hosts)  # The plan sets it aside.
        if size > len(usable):
            return
        if point.per_node:
            usable = straddling(usable, size, point.seed)
        waiting = [host for host in usable if counts[host] <= index]
        for start in range(0, len(waiting), size):
            chosen = waiting[start : start + size]
            if len(chosen) < size:
                # Node sets are compared at one size, so nodes that already ran fill the last.
                taken = set(chosen)
                chosen = [host for host in usable if host not in taken][
                    len(chosen) - size :
                ] + chosen
            yield tuple(chosen)

    def missing(self, unavailable: dict[str, str]) -> dict[Point, str]:
        """Why each point lacks launches, where that is known."""
        if not self.hosts:
            return {point: lost[_ANYWHERE] for point, lost in self._lost.items()}
        usable = sum(host not in unavailable for host in self.hosts)
        reasons = {}
        for point, launches in self._launches.items():
            size, counts = place(point, self._site).nodes, self._counts[point]
            other = f"fewer than {size} nodes are up" if usable < size else None
            waiting = (host for host in self.hosts if counts[host] < launches)
            lost = {host: why for host in waiting if (why := unavailable.get(host, other))}
            if (lost := lost | self._lost[point]) and size <= len(self.hosts):
                reasons[point] = _by_reason(lost)
        for point, owed in self.owed_s.items():
            lost = {host: unavailable[host] for host in owed if host in unavailable}
            if lost := lost | self._lost[point]:
                reasons[point] = _by_reason(lost, "cut short on")
        return reasons


def straddling(hosts: list[str], size: int, seed: int) -> list[str]:
    """An even seed's sets straddle those of an odd one, which miss a link between two sets."""
    shift = size // 2 if seed % 2 == 0 and size < len(hosts) else 0
    return hosts[shift:] + hosts[:shift]


def _by_reason(lost: dict[str, str], opening: str = "not run on") -> str:
    grouped = defaultdict(list)
    for host, reason in lost.items():
        grouped[reason].append(host)
    parts = [f"{some(hosts)} ({reason})" for reason, hosts in grouped.items()]
    return f"{opening} " + "; ".join(parts[:_NAMED]) + ("; and others" if parts[_NAMED:] else "")

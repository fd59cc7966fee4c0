"""Which hosts explain the data that changed, and the links that were dead."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tidesort.analysis.verdicts.links import at_fault
from tidesort.schema.records import Record
from tidesort.schema.runs import Run, short_name

Cause = Literal["memory", "inside", "transfer", "dead link"]  # `inside` is a transfer in one host.
Hosts = tuple[str, ...]
Events = Counter[tuple[Cause, Hosts]]  # At one host, or at both ends of a link in sorted order.


@dataclass(frozen=True)
class Culprit:
    """One host, or a pair of which either may be at fault."""

    cause: Cause
    hosts: Hosts
    events: int
    partners: Hosts = ()  # Of one host: the other ends of the links that it explains.


@dataclass(frozen=True)
class Blame:
    culprits: list[Culprit]  # Single hosts first, and those with the most events first.
    software: bool  # Whether all node sets were wrong in the same way, which names no host.

    @property
    def hosts(self) -> list[str]:
        return sorted({each.hosts[0] for each in self.culprits if len(each.hosts) == 1})

    def behind(self, record: Record) -> Hosts:
        """The named hosts that explain a record's own events, or else the ends of its pairs."""
        named = {host for each in self.culprits for host in each.hosts}
        alone = set(self.hosts)
        places = (set(hosts) for _, hosts in events_of([record]))
        return tuple(sorted({host for ends in places for host in ends & alone or ends & named}))


def blame(run: Run) -> Blame:
    """A sort stops at the first check that fails, so no event is of data that was only relayed."""
    records = [*run.records, *run.reruns, *run.lost_attempts]
    if not _wrong(records) and not any(record.dead_links for record in records):
        return Blame([], software=False)
    all_wrong = [sets for sets in _node_sets(records) if all(map(_wrong, sets.values()))]
    software = any(map(_wrong_alike, all_wrong))
    excused = {id(r) for sets in all_wrong if software for own in sets.values() for r in own}
    events = events_of(record for record in records if id(record) not in excused)
    own = [Culprit(*place, count) for place, count in events.items() if len(place[1]) == 1]
    found = [
        *own,
        *_of_links("transfer", events, {each.hosts[0] for each in own}),
        *_of_links("dead link", events, set()),
    ]
    return Blame(sorted(found, key=lambda e: (len(e.hosts), -e.events, e.hosts)), software)


def events_of(records: Iterable[Record]) -> Events:
    events = Events()
    for record in records:
        for place in record.corruption.counts if record.corruption else ():
            hosts = _listed(record, place.hosts)
            inside = place.where == "transfer" and len(hosts) == 1
            events["inside" if inside else place.where, hosts] += place.events
        for pair in record.dead_links or ():
            events["dead link", _listed(record, pair)] += 1
    return events


def _listed(record: Record, hosts: Iterable[str]) -> Hosts:
    listed = {short_name(host): host for host in record.hosts}
    return tuple(sorted({listed.get(short_name(host), host) for host in hosts}))


def _of_links(cause: Cause, events: Events, named: set[str]) -> Iterator[Culprit]:
    """A partner with as many bad links as the suspect may be at fault itself, and does not count.

    So two bad hosts do not get a sound one named for being the partner of both.
    """
    pairs = {hosts: n for (kind, hosts), n in events.items() if kind == cause and len(hosts) == 2}
    while True:
        left = {pair: n for pair, n in pairs.items() if named.isdisjoint(pair)}
        links = Counter(host for pair in left for host in pair)
        ways = (way for pair in left for way in (pair, pair[::-1]))
        if not (more := at_fault((a, b) for a, b in ways if links[a] > links[b])):
            break
        named = named | more
    yield from (Culprit(cause, pair, count) for pair, count in left.items())
    partners: dict[str, Counter[str]] = defaultdict(Counter)
    for (first, second), count in pairs.items():
        partners[first][second] = partners[second][first] = count
    for host in named & partners.keys():
        yield Culprit(cause, (host,), partners[host].total(), tuple(sorted(partners[host])))


def _node_sets(records: Iterable[Record]) -> Iterable[dict[Hosts, list[Record]]]:
    """For each work, its records on each set of hosts. All of a soak is one work."""
    works: dict[object, dict[Hosts, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if record.hosts and (record.status in ("verified", "wrong") or record.corruption):
            work = "soak" if record.soaked else record.probe or record.repeated_point
            works[work, record.origin, record.machine][record.hosts].append(record)
    return works.values()


def _wrong(records: Sequence[Record]) -> list[Record]:
    """A soak's interval may have seen wrong data before its launch was lost."""
    return [record for record in records if record.status == "wrong" or record.corruption]


def _wrong_alike(sets: dict[Hosts, list[Record]]) -> bool:
    """Whether the checks failed at the same kinds of place, and no one host explains them all."""
    checked = {
        hosts: events_of(wrong)
        for hosts, records in sets.items()
        if (wrong := [record for record in _wrong(records) if record.checked or record.probe])
    }
    if len({frozenset(cause == "memory" for cause, _ in own) for own in checked.values()}) > 1:
        return False
    if len(sets) == 1:
        return any(not own or _at_every_host(hosts, own) for hosts, own in checked.items())
    seen = ({h for _, ends in checked.get(hosts, ()) for h in ends} or set(hosts) for hosts in sets)
    return not set.intersection(*seen)


def _at_every_host(hosts: Collection[str], events: Events) -> bool:
    return len({ends for _, ends in events if len(ends) == 1}) == len(hosts) > 2

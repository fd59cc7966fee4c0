"""What makes pairs of nodes slow: a node's own link, a link between groups, or the pair itself.

A pair is as slow as the slower of its two ends, and the path between them. So the nodes are judged
first, and only what they do not explain is put down to a path.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest
from statistics import median
from typing import Literal, get_args

from tidesort.analysis.links import End, LinkMap, Way, link_maps
from tidesort.schema.hostlists import fold
from tidesort.schema.records import Origin
from tidesort.schema.runs import Run

Kind = Literal["node", "groups", "pair"]


@dataclass(frozen=True)
class SlowLink:
    """The link from `hosts` to `others`, or without those, to all the rest. Rates are in MB/s."""

    kind: Kind
    hosts: tuple[str, ...]
    others: tuple[str, ...]
    send: float | None  # From `hosts`, which are the senders of a path that is slow one way.
    receive: float | None  # A direction that is not slow has none.
    usual: float
    origin: Origin
    # Of a node with several ranks, if only some are slow: one of them, which stands for a NIC.
    local_rank: int | None = None

    @property
    def rate(self) -> float:
        return min(rate for rate in (self.send, self.receive) if rate is not None)

    @property
    def near(self) -> str:
        """`hosts` as text."""
        rank = "" if self.local_rank is None else f" (local rank {self.local_rank})"
        return fold(self.hosts) + rank

    @property
    def name(self) -> str:
        near, far = self.near, fold(self.others)
        return f"the link between {near} and {far}" if far else f"the link of {near}"


@dataclass(frozen=True)
class StandingLink:
    """A link that is still slow, and the first of the runs that have found it so ever since."""

    link: SlowLink
    since: str
    from_the_start: bool  # Whether no earlier run measured its nodes.


def slow_links(net: LinkMap) -> list[SlowLink]:
    """Nodes first, then groups, then pairs; and of each kind the slowest first."""
    low = {end for end, rate in net.own.items() if rate < net.slow_share * net.usual}
    ends = _slow_ends(net, low)
    slow = {
        way: net.rates[way]
        for launch in net.launches
        for way, _ in launch.ways_alone()
        if ends.isdisjoint(_ends_of(way)) and _is_slow(net, way, low)
    }
    found = [_of_node(net, host, ends) for host in {host for host, _ in ends}]
    cut_off, unexplained = _cut_off_groups(net, slow)
    found += [*cut_off, *_paths(net, unexplained)]
    found.sort(key=lambda e: (get_args(Kind).index(e.kind), e.rate, e.hosts, e.others))
    return _by_node(net, found) if net.ranks_per_node > 1 else found


def standing_links(runs: Sequence[Run]) -> list[StandingLink]:
    """Those of the last run that measured links. `runs` are oldest first."""
    measured = [(run.name, found) for run in reversed(runs) if (found := link_maps(run.records))]
    now = [link for _, found in measured[:1] for net in found for link in slow_links(net)]
    standing = {link: StandingLink(link, measured[0][0], True) for link in now}
    for name, found in measured[1:]:
        if not now:
            break
        hosts = {host for net in found for host in net.nodes}
        earlier = [link for net in found for link in slow_links(net)]
        slow = {(link.kind, host) for link in earlier for host in link.hosts + link.others}
        for link in (link for link in now if not hosts.isdisjoint(link.hosts)):
            was_slow = any((link.kind, host) in slow for host in link.hosts)
            standing[link] = StandingLink(
                link, name if was_slow else standing[link].since, was_slow
            )
        now = [link for link in now if standing[link].from_the_start]
    return list(standing.values())


def at_fault(blamed: Iterable[tuple[str, str]]) -> set[str]:
    """Takes suspects, each with a partner. A transfer has two ends, so it takes two partners."""
    return {host for host, count in Counter(host for host, _ in set(blamed)).items() if count > 1}


def _by_node(net: LinkMap, found: list[SlowLink]) -> list[SlowLink]:
    """The slow links of ranks as those of their nodes. Of several that merge, the slowest stays."""
    slow_ranks = Counter(net.node_of(link.hosts[0]) for link in found if link.kind == "node")
    merged: dict[object, SlowLink] = {}
    for link in found:
        near, far = (tuple(sorted({*map(net.node_of, side)})) for side in (link.hosts, link.others))
        kind: Kind = "pair" if len(near) == len(far) == 1 else link.kind
        some = kind == "node" and slow_ranks[near[0]] < net.ranks_per_node
        rank = net.hosts_of(near[0]).index(link.hosts[0]) if some else None
        of_nodes = replace(link, kind=kind, hosts=near, others=far, local_rank=rank)
        merged.setdefault((kind, frozenset((near, far)), rank), of_nodes)
    return list(merged.values())


def _ends_of(way: Way) -> tuple[End, End]:
    return (way[0], "send"), (way[1], "receive")


def _slow_ends(net: LinkMap, low: set[End]) -> set[End]:
    """Of the ends that never reached a good rate, those whose node was slow with two partners.

    A partner that was itself slow with a sound end shows nothing, and does not count.
    """
    partners: dict[End, set[End]] = defaultdict(set)
    for sender, receiver in map(_ends_of, net.rates):
        partners[sender].add(receiver)
        partners[receiver].add(sender)
    proven = {end for end in low if partners[end] - low}
    # A large launch gives a node many partners, although its record does not list them.
    widely = {host for hosts, links, _ in net.launches if links.band > 1 for host in hosts}
    ways = {(end, host) for end in low for host, _ in partners[end] - proven}
    named = at_fault((end[0], host) for end, host in ways)
    return {end for end in low if end[0] in widely} | {end for end, _ in ways if end[0] in named}


def _is_slow(net: LinkMap, way: Way, low: set[End]) -> bool:
    """Against its own ends too, so that a node just above the line does not make a bad pair."""
    ends = (net.own[end] for end in _ends_of(way) if end not in low)
    return net.rates[way] < net.slow_share * min([net.usual, *ends])


def _of_node(net: LinkMap, host: str, ends: set[End]) -> SlowLink:
    send, receive = (net.own[end] if end in ends else None for end in _ends_of((host, host)))
    return SlowLink("node", (host,), (), send, receive, net.usual, net.origin)


def _from_to(
    senders: Collection[str], receivers: Collection[str], ways: Iterable[Way]
) -> list[Way]:
    return [way for way in ways if way[0] in senders and way[1] in receivers]


def _between(
    net: LinkMap, kind: Kind, hosts: Iterable[str], others: Iterable[str], slow: dict[Way, float]
) -> SlowLink:
    near, far = set(hosts), set(others)
    both = (_from_to(near, far, slow), _from_to(far, near, slow))
    send, receive = (median(slow[way] for way in ways) if ways else None for ways in both)
    if send is None:
        near, far, send, receive = far, near, receive, None
    sides = (tuple(sorted(near)), tuple(sorted(far)))
    return SlowLink(kind, *sides, send, receive, net.usual, net.origin)


def _cut_off_groups(
    net: LinkMap, slow: dict[Way, float]
) -> tuple[list[SlowLink], dict[Way, float]]:
    """The groups that no fast pair joins to the others, and the slow pairs that they leave.

    A slow pair between two groups could be the fault of either. It goes to the one that explains
    more pairs, or else to the smaller.
    """
    groups = sorted(_groups(net), key=lambda hosts: (len(hosts), hosts))
    number = {host: index for index, hosts in enumerate(groups) for host in hosts}
    crossing = defaultdict(list)
    for way in slow:
        sides = {number.get(host) for host in way}
        if len(sides) == 2 and None not in sides:
            for host in way:
                crossing[number[host]].append(way)
    # A group with half of the nodes or more is the rest of the machine.
    if groups and 2 * len(groups[-1]) >= len(number):
        crossing.pop(len(groups) - 1, None)
    found, left = [], dict(slow)
    for index in sorted(crossing, key=lambda index: (-len(crossing[index]), index)):
        ways = {way: left.pop(way) for way in crossing[index] if way in left}
        if ways:
            out = [rate for way, rate in ways.items() if number[way[0]] == index]
            back = [rate for way, rate in ways.items() if number[way[1]] == index]
            send, receive = (median(rates) if rates else None for rates in (out, back))
            found.append(
                SlowLink("groups", groups[index], (), send, receive, net.usual, net.origin)
            )
    return found, left


def _groups(net: LinkMap) -> Iterator[tuple[str, ...]]:
    """The sets of nodes that chains of fast pairs join, through all launches."""
    joined: list[list[str]] = []
    for launch in net.launches:
        least = net.slow_share * net.usual
        lagging = {host for (host, _), rate in launch.own() if rate < least}
        members = defaultdict(list)
        for host, group in zip_longest(launch.hosts, launch.links.groups):
            if host not in lagging:
                members[group].append(host)
        joined += (hosts for hosts in members.values() if len(hosts) > 1)
    sets_of = defaultdict(list)
    for index, hosts in enumerate(joined):
        for host in hosts:
            sets_of[host].append(index)
    while sets_of:
        reached, group = [next(iter(sets_of))], set()
        for host in reached:
            group.add(host)
            for index in sets_of.pop(host, []):
                reached += joined[index]
                joined[index] = []
        yield tuple(sorted(group))


def _paths(net: LinkMap, slow: dict[Way, float]) -> Iterator[SlowLink]:
    """Slow pairs that all join the same two sets of nodes share a link. Any other stands alone."""
    for ways, near, far in _clusters(net, slow):
        measured = (way for way in product(near, far) if way in net.rates)
        if (
            min(len(near), len(far)) > 1
            and near.isdisjoint(far)
            and all(_either_is_low(net, way) for way in measured)
        ):
            yield _between(net, "groups", near, far, ways)
        else:
            for first, second in {tuple(sorted(way)) for way in ways}:
                yield _between(net, "pair", [first], [second], ways)


def _either_is_low(net: LinkMap, way: Way) -> bool:
    rates = (net.rates.get(each, net.usual) for each in (way, way[::-1]))
    return min(rates) < net.slow_share * net.usual


def _clusters(
    net: LinkMap, slow: dict[Way, float]
) -> Iterator[tuple[dict[Way, float], set[str], set[str]]]:
    """Slow pairs that touch, and their two sides, which overlap if no two sides will do.

    A large launch measures few of its pairs, so there the pairs touch if their bands do.
    """
    band = {host: host for host, _ in net.own}
    for hosts, links, _ in net.launches:
        if links.band > 1:
            band |= {host: hosts[at - at % links.band] for at, host in enumerate(hosts)}
    touching = defaultdict(list)
    for way in sorted(slow):
        touching[band[way[0]]].append((way, *way))
        touching[band[way[1]]].append((way, *way[::-1]))
    while touching:
        ways, sides = {}, (set[str](), set[str]())
        reached = [(next(iter(touching)), 0)]
        for here, side in reached:
            for way, host, other in touching.pop(here, []):
                ways[way] = slow[way]
                sides[side].add(host)
                sides[1 - side].add(other)
                reached.append((band[other], 1 - side))
        yield ways, *sides

"""What makes pairs of nodes slow: a node's own link, a link between groups, or the pair itself.

A pair is as slow as the slower of its two ends, and the path between them. So the nodes are judged
first, and only what they do not explain is put down to a path.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from statistics import median
from typing import Literal

from tidesort.analysis.links import End, Launch, Survey, Way
from tidesort.schema.records import Origin

# Below this share of the usual rate, a link is slow. One with half of its lanes is well under.
SLOW_SHARE = 0.75

Kind = Literal["node", "groups", "pair"]


@dataclass(frozen=True)
class SlowLink:
    """The link from `hosts` to `others`; for a node's own, to the network. Rates are in MB/s."""

    kind: Kind
    hosts: tuple[str, ...]
    others: tuple[str, ...]
    send: float | None  # From `hosts`, which are the senders of a path that is slow one way.
    receive: float | None  # A direction that is not slow has none.
    usual: float
    origin: Origin


def slow_links(survey: Survey) -> list[SlowLink]:
    """Nodes first, then groups, then pairs; and of each kind the slowest first."""
    low = {end for end, rate in survey.own.items() if rate < SLOW_SHARE * survey.usual}
    ends = _slow_ends(survey, low)
    slow = {
        way: survey.rates[way]
        for launch in survey.launches
        for way, _ in launch.ways_alone()
        if ends.isdisjoint(_ends_of(way)) and _is_slow(survey, way, low)
    }
    found = [_of_node(survey, host, ends) for host in {host for host, _ in ends}]
    cuts = {cut: None for launch in survey.launches for cut in _cut_off_groups(launch, slow)}
    found += [_between(survey, "groups", *cut, slow) for cut in cuts]
    for inside, outside in ((set(inside), set(outside)) for inside, outside in cuts):
        crossing = {*_from_to(inside, outside, slow), *_from_to(outside, inside, slow)}
        slow = {way: rate for way, rate in slow.items() if way not in crossing}
    found += _paths(survey, slow)

    def order(link: SlowLink) -> tuple[int, float, tuple[str, ...], tuple[str, ...]]:
        slowest = min(rate for rate in (link.send, link.receive) if rate is not None)
        return ("node", "groups", "pair").index(link.kind), slowest, link.hosts, link.others

    return sorted(found, key=order)


def _ends_of(way: Way) -> tuple[End, End]:
    return (way[0], "send"), (way[1], "receive")


def _slow_ends(survey: Survey, low: set[End]) -> set[End]:
    """Of the ends that never reached a good rate, those that were slow with two partners or more.

    A partner that was itself slow with a sound end shows nothing, and does not count.
    """
    partners: dict[End, set[End]] = defaultdict(set)
    for sender, receiver in map(_ends_of, survey.rates):
        partners[sender].add(receiver)
        partners[receiver].add(sender)
    proven = {end for end in low if partners[end] - low}
    # A large launch gives a node many partners, although its record does not list them.
    widely = {host for hosts, links in survey.launches if links.band > 1 for host in hosts}
    return {end for end in low if end[0] in widely or len(partners[end] - proven) > 1}


def _is_slow(survey: Survey, way: Way, low: set[End]) -> bool:
    """Against its own ends too, so that a node just above the line does not make a bad pair."""
    ends = (survey.own[end] for end in _ends_of(way) if end not in low)
    return survey.rates[way] < SLOW_SHARE * min([survey.usual, *ends])


def _of_node(survey: Survey, host: str, ends: set[End]) -> SlowLink:
    send, receive = (survey.own[end] if end in ends else None for end in _ends_of((host, host)))
    return SlowLink("node", (host,), (), send, receive, survey.usual, survey.origin)


def _from_to(
    senders: Collection[str], receivers: Collection[str], ways: Iterable[Way]
) -> list[Way]:
    return [way for way in ways if way[0] in senders and way[1] in receivers]


def _between(
    survey: Survey, kind: Kind, hosts: Iterable[str], others: Iterable[str], slow: dict[Way, float]
) -> SlowLink:
    near, far = set(hosts), set(others)
    both = (_from_to(near, far, slow), _from_to(far, near, slow))
    send, receive = (median(slow[way] for way in ways) if ways else None for ways in both)
    if send is None:
        near, far, send, receive = far, near, receive, None
    sides = (tuple(sorted(near)), tuple(sorted(far)))
    return SlowLink(kind, *sides, send, receive, survey.usual, survey.origin)


def _cut_off_groups(
    launch: Launch, slow: Collection[Way]
) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """Each group that no fast pair joins to the others, if a pair showed that alone."""
    members = defaultdict(set)
    for host, group in zip(launch.hosts, launch.links.groups, strict=False):
        members[group].add(host)
    groups = [frozenset(hosts) for hosts in members.values() if len(hosts) > 1]
    groups.sort(key=lambda hosts: (len(hosts), min(hosts)))
    every = frozenset[str]().union(*groups)
    # A group with half of the nodes or more is the rest of the machine.
    if groups and 2 * len(groups[-1]) >= len(every):
        groups.pop()
    for inside in groups:
        outside = every - inside
        if _from_to(inside, outside, slow) or _from_to(outside, inside, slow):
            yield inside, outside


def _paths(survey: Survey, slow: dict[Way, float]) -> Iterator[SlowLink]:
    """Slow pairs that all join the same two sets of nodes share a link. Any other stands alone."""
    for ways, near, far in _clusters(survey, slow):
        measured = (way for way in product(near, far) if way in survey.rates)
        if (
            min(len(near), len(far)) > 1
            and near.isdisjoint(far)
            and all(_either_is_low(survey, way) for way in measured)
        ):
            yield _between(survey, "groups", near, far, ways)
        else:
            for first, second in {tuple(sorted(way)) for way in ways}:
                yield _between(survey, "pair", [first], [second], ways)


def _either_is_low(survey: Survey, way: Way) -> bool:
    rates = (survey.rates.get(each, survey.usual) for each in (way, way[::-1]))
    return min(rates) < SLOW_SHARE * survey.usual


def _clusters(
    survey: Survey, slow: dict[Way, float]
) -> Iterator[tuple[dict[Way, float], set[str], set[str]]]:
    """Slow pairs that touch, and their two sides, which overlap if no two sides will do.

    A large launch measures few of its pairs, so there the pairs touch if their bands do.
    """
    band = {host: host for host in survey.hosts}
    for hosts, links in survey.launches:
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

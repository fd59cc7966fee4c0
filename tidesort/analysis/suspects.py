"""The slow ranks and the slow links in a trace."""

from collections.abc import Collection, Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

from tidesort.analysis.links import Launch, LinkMap
from tidesort.analysis.verdicts.links import slow_links
from tidesort.schema.traces import Timeline

# A suspect is this many times slower than is usual...
LEAST_FACTOR = 1.5
# ...and this many median deviations out, so that a wide spread names nobody.
_DEVIATIONS = 6
# Shorter work than this is mostly the noise of caches and clocks.
_LEAST_WORK_S = 1e-4


class Suspect(NamedTuple):
    name: str
    factor: float  # How many times slower than is usual.
    rank: int


def suspects(trace: Sequence[Timeline]) -> list[Suspect]:
    """The worst first."""
    return sorted([*_ranks(trace), *_links(trace)], key=lambda each: -each.factor)


def _usual_and_least_factor(times: Collection[float]) -> tuple[float, float]:
    usual = median_low(times or [1])
    spread = median_low([abs(time - usual) for time in times] or [0])
    return usual, max(LEAST_FACTOR, 1 + _DEVIATIONS * spread / usual)


def _ranks(trace: Sequence[Timeline]) -> Iterator[Suspect]:
    """By the pace of local work, so neither waiting nor a larger share makes a rank slow."""
    busy = [each for each in trace if each.pace and each.worked > _LEAST_WORK_S]
    usual, least = _usual_and_least_factor([each.pace for each in busy])
    for each in (each for each in busy if each.pace > least * usual):
        yield Suspect(f"rank {each.rank} on {each.host}", each.pace / usual, each.rank)


def _links(trace: Sequence[Timeline]) -> Iterator[Suspect]:
    """Each transfer of the ring is judged like a launch of `links` on two nodes."""
    ring = [(each, each.link) for each in trace if each.link and each.link.seconds]
    launches = [Launch.of_transfer(e.host, trace[to.to].host, 1 / to.seconds) for e, to in ring]
    _, least = _usual_and_least_factor([link.seconds for _, link in ring])
    ranks = {each.host: each.rank for each in reversed(trace)}
    for link in slow_links(LinkMap("measured", "", launches, 1 / least)):
        yield Suspect(link.name, link.usual / link.rate, ranks[link.hosts[0]])

"""The slow ranks and the slow links in a trace."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_low

from tidesort.schema.traces import Timeline

# A suspect is this many times slower than is usual...
LEAST_FACTOR = 1.5
# ...and this many median deviations out, so that a wide spread names nobody.
_DEVIATIONS = 6
# Shorter work than this is mostly the noise of caches and clocks.
_LEAST_WORK_S = 1e-4


@dataclass(frozen=True)
class Suspect:
    kind: str  # "rank" or "link".
    name: str
    factor: float  # How many times slower than is usual.
    rank: int


def _outliers(values: dict[int, float]) -> dict[int, float]:
    if len(values) < 2:
        return {}
    usual = median_low(values.values())
    spread = median_low(abs(value - usual) for value in values.values())
    limit = max(LEAST_FACTOR * usual, usual + _DEVIATIONS * spread)
    return {rank: value / usual for rank, value in values.items() if value > limit > 0}


def slow_ranks(trace: Sequence[Timeline]) -> list[Suspect]:
    """By the pace of local work, so neither waiting nor a larger share makes a rank slow."""
    paces = {each.rank: each.pace for each in trace if each.pace and each.worked > _LEAST_WORK_S}
    return [
        Suspect("rank", f"rank {rank} on {trace[rank].host}", factor, rank)
        for rank, factor in _outliers(paces).items()
    ]


def slow_links(trace: Sequence[Timeline]) -> list[Suspect]:
    """A host that is slow to both its neighbours in the ring is named alone."""
    links = {each.rank: each.link for each in trace if each.link}
    slow = _outliers({rank: link.seconds for rank, link in links.items()})
    ends = Counter(end for rank in slow for end in (rank, links[rank].to))
    found = []
    for host in (end for end, count in ends.items() if count == 2):
        factor = median(f for rank, f in slow.items() if host in (rank, links[rank].to))
        found.append(Suspect("link", f"the link of {trace[host].host}", factor, host))
    for rank, factor in slow.items():
        if ends[rank] == ends[links[rank].to] == 1:
            name = f"the link between {trace[rank].host} and {trace[links[rank].to].host}"
            found.append(Suspect("link", name, factor, rank))
    return found


def suspects(trace: Sequence[Timeline]) -> list[Suspect]:
    """The worst first."""
    return sorted([*slow_ranks(trace), *slow_links(trace)], key=lambda each: -each.factor)

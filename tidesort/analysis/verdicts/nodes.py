"""A row for each node: what a verdict says of it, and the figures behind that."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Literal, get_args

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.schema.hostlists import in_order
from tidesort.schema.records import Origin, Record
from tidesort.schema.runs import Run

NodeState = Literal[
    "corrupt", "dead link", "failed", "slow", "slow link", "suspect", "inconclusive", "untested",
    "tested in part", "healthy",
]  # fmt: skip
NODE_STATES: tuple[NodeState, ...] = get_args(NodeState)  # A node has the first that applies.


@dataclass(frozen=True)
class NodeRow:
    """A rate is None if the run did not measure it."""

    host: str
    state: NodeState
    origin: Origin | None
    hours_tested: float
    errors: int  # The checks of data that failed through its fault, or through that of its pair.
    failures: int  # Its deaths and dead links, and the crashes and hangs that were traced to it.
    sort_bytes_per_s: float | None
    soak_bytes_per_s: float | None
    send_bytes_per_s: float | None
    receive_bytes_per_s: float | None


def node_rows(run: Run, acceptance: Acceptance) -> list[NodeRow]:
    """Of the nodes that the sweep lists, and of any other that a record names."""
    by_set: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in (*run.records, *run.reruns, *run.lost_attempts):
        by_set[record.hosts].append(record)
    origins: dict[str, Origin] = {}
    hours: dict[str, float] = defaultdict(float)
    for hosts, records in by_set.items():
        seconds = sum(map(_seconds, records))
        for host in map(run.listed_name, hosts):
            hours[host] += seconds / 3600
            origins[host] = records[0].origin
    origins |= {run.listed_name(node): n.origin for n in acceptance.link_maps for node in n.nodes}
    states: dict[str, NodeState] = dict.fromkeys([*run.hosts, *origins], "untested")
    found = sorted(_states(acceptance, by_set), key=lambda each: -NODE_STATES.index(each[0]))
    states |= {run.listed_name(host): state for state, hosts in found for host in hosts}
    errors, failures = _counts(run, acceptance)
    sorts, soaks, sent, received = (
        {run.listed_name(host): rate for host, rate in rates.items()}
        for rates in (_sort_rates(acceptance), _soak_rates(acceptance), *_link_rates(acceptance))
    )
    return [
        NodeRow(
            *(host, states[host], origins.get(host), hours[host], errors[host], failures[host]),
            *(sorts.get(host), soaks.get(host), sent.get(host), received.get(host)),
        )
        for host in in_order(states)
    ]


def _seconds(record: Record) -> float:
    if record.soaked:
        return record.soaked.seconds
    only_sort = record.total_s == [record.first_s]
    return sum(record.total_s) + (0 if only_sort else record.first_s or 0)


def _states(
    acceptance: Acceptance, by_set: dict[tuple[str, ...], list[Record]]
) -> Iterator[tuple[NodeState, Iterable[str]]]:
    blame, soak = acceptance.blame, acceptance.soak
    named = {*acceptance.faulty_hosts, *(host for each in blame.culprits for host in each.hosts)}
    for hosts, records in by_set.items():
        if any(record.status in ("verified", "unchecked", "wrong") for record in records):
            yield "healthy", hosts
        bad = (r for r in records if r.status in ("wrong", "failed") and r.failed_nodes is None)
        traced = [r.soaked and r.soaked.failure and r.soaked.failure.hosts for r in bad]
        if not all(traced) and named.isdisjoint(hosts):
            yield "inconclusive", hosts
    for net in acceptance.link_maps:
        yield "healthy", net.nodes
    for culprit in blame.culprits:
        alone: NodeState = "dead link" if culprit.cause == "dead link" else "corrupt"
        yield alone if len(culprit.hosts) == 1 else "suspect", culprit.hosts
    for link in acceptance.links:
        yield "slow link" if link.kind == "node" else "suspect", link.hosts + link.others
    slow = set(acceptance.outlying_hosts)
    yield "slow", slow
    yield from (("suspect", o.hosts) for o in acceptance.hosts.outliers if slow.isdisjoint(o.hosts))
    yield "failed", acceptance.failed_nodes + acceptance.faulty_hosts
    yield "untested", acceptance.hosts.untested
    if soak:
        yield "tested in part", soak.short
        yield from (("suspect", e.hosts) for e in soak.incidents if e.kind in ("crash", "hang"))
        yield from (("slow", each.hosts) for each in soak.unsteady if len(each.hosts) == 1)
        yield from (("suspect", each.hosts) for each in soak.unsteady)


def _counts(run: Run, acceptance: Acceptance) -> tuple[Counter[str], Counter[str]]:
    errors = Counter[str]()
    failures = Counter(node for r in acceptance.lost for node in r.failed_nodes or ())
    for culprit in acceptance.blame.culprits:
        counts = failures if culprit.cause == "dead link" else errors
        counts.update(dict.fromkeys(map(run.listed_name, culprit.hosts), culprit.events))
    for incident in acceptance.soak.incidents if acceptance.soak else ():
        if incident.kind != "wrong result":
            failures.update(incident.hosts)
    return errors, failures


def _sort_rates(acceptance: Acceptance) -> dict[str, float]:
    """In the plain sort that says most of a node: on the fewest nodes, then the largest."""
    rates: dict[str, float] = {}
    plain = (each for each in acceptance.measures if not each.series.point.checked)
    for each in sorted(plain, key=lambda e: (-e.series.nodes, e.bytes_per_s * e.time_s, -e.time_s)):
        own = defaultdict(list)
        for launch in each.series.launches:
            for host in launch.hosts:
                own[host].append(each.bytes_per_s * each.time_s / launch.nodes / launch.total_s)
        rates |= {host: median(values) for host, values in own.items()}
    return rates


def _soak_rates(acceptance: Acceptance) -> dict[str, float]:
    """The median in the node set that it was in for longest."""
    sets = sorted(acceptance.soak.node_sets if acceptance.soak else (), key=lambda s: len(s.speeds))
    return {host: each.usual for each in sets for host in each.hosts}


def _link_rates(acceptance: Acceptance) -> Iterator[dict[str, float]]:
    """Sending, and then receiving. With several ranks on a node, the slowest one's."""
    for way in ("send", "receive"):
        yield {
            node: 1e6 * min(net.own[host, way] for host in net.hosts_of(node))
            for net in sorted(acceptance.link_maps, key=lambda net: net.ranks_per_node)
            for node in net.nodes
        }

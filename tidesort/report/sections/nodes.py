"""The sections on a soak and on each node."""

from collections import defaultdict
from collections.abc import Sequence

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.nodes import NODE_STATES, NodeRow, node_rows
from tidesort.report.blocks import Block, Section, Table, Text
from tidesort.report.plots.nodes import nodes_chart
from tidesort.report.plots.soak import soak_chart
from tidesort.schema.hostlists import some_hosts
from tidesort.schema.runs import Run
from tidesort.schema.wording import listing, plural, significant

NODES = "Nodes"
SOAK = "Soak"
_MOST_NODES = 12_000  # Staff search the page for a host, so it has more rows than other tables.
_HEADER = (
    *("host", "state", "origin", "hours tested", "errors", "failures"),
    *("sort, MB/s", "soak, MB/s", "send, MB/s", "receive, MB/s"),
)


def is_about_nodes(run: Run, acceptance: Acceptance) -> bool:
    """Whether it is a screen, a soak or a probe of the links, and not a run that times the sort."""
    return bool(run.hosts or acceptance.soak or (acceptance.link_maps and not acceptance.measures))


def soak(acceptance: Acceptance) -> Section:
    found = acceptance.soak
    return Section(SOAK, [soak_chart(found)] if found and found.intervals else [])


def nodes(run: Run, acceptance: Acceptance) -> Section:
    """It opens with the tally, which a screen's verdict repeats."""
    by_host = node_rows(run, acceptance)
    rows = sorted(by_host, key=lambda row: NODE_STATES.index(row.state))
    if not rows:
        return Section(NODES)
    blocks: list[Block] = [Text(_tally(rows))]
    if run.hosts and sum(bool(row.sort_bytes_per_s) for row in rows) > 1:
        blocks.append(nodes_chart(by_host))
    caption = "Each node's state and rates. The worst come first."
    table = Table("nodes", caption, _HEADER, [*map(_cells, rows)], labels=3).filled()
    rest = "tidesort accept --nodes-file FILE writes them all"
    return Section(NODES, [*blocks, table.head(_MOST_NODES, rest)])


def _tally(rows: Sequence[NodeRow]) -> str:
    hosts = defaultdict(list)
    for row in rows:
        hosts[row.state].append(row.host)
    healthy = f"{len(hosts.pop('healthy', ())):,} of {plural(len(rows), 'node')} healthy"
    others = [f"{len(own):,} {state} ({some_hosts(own)})" for state, own in hosts.items()]
    return f"{healthy}: {listing(others) if others else 'no fault was found'}."


def _cells(row: NodeRow) -> tuple[str, ...]:
    sorting = (row.sort_bytes_per_s, row.soak_bytes_per_s)
    rates = (*sorting, row.send_bytes_per_s, row.receive_bytes_per_s)
    return (
        *(row.host, row.state, row.origin or "", significant(row.hours_tested)),
        *(f"{row.errors:,}", f"{row.failures:,}"),
        *("" if rate is None else significant(rate / 1e6) for rate in rates),
    )

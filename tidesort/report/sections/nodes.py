"""The sections on a soak and on each node."""

from collections import Counter

from tidesort.analysis.verdicts.acceptance import Acceptance
from tidesort.analysis.verdicts.nodes import NODE_STATES, NodeRow, node_rows
from tidesort.report.blocks import Section, Table, Text
from tidesort.report.plots.soak import soak_chart
from tidesort.schema.runs import Run
from tidesort.schema.wording import listing, plural, significant

NODES = "Nodes"
SOAK = "Soak"
_MOST_NODES = 12_000  # Staff search the page for a host, so it has more rows than other tables.
_HEADER = (
    *("host", "state", "origin", "hours tested", "errors", "failures"),
    *("sort, MB/s", "soak, MB/s", "send, MB/s", "receive, MB/s"),
)


def soak(acceptance: Acceptance) -> Section:
    found = acceptance.soak
    return Section(SOAK, [soak_chart(found)] if found and found.intervals else [])


def nodes(run: Run, acceptance: Acceptance) -> Section:
    """The worst first."""
    rows = sorted(node_rows(run, acceptance), key=lambda row: NODE_STATES.index(row.state))
    if not rows:
        return Section(NODES)
    states = [f"{count:,} {state}" for state, count in Counter(r.state for r in rows).items()]
    caption = "Each node's state, and its rates. The worst come first."
    table = Table("nodes", caption, _HEADER, [*map(_cells, rows)], labels=3).filled()
    summary = Text(f"{plural(len(rows), 'node')} in {run.name}: {listing(states)}.")
    rest = "tidesort accept --nodes-file FILE writes them all"
    return Section(NODES, [summary, table.head(_MOST_NODES, rest)])


def _cells(row: NodeRow) -> tuple[str, ...]:
    sorting = (row.sort_bytes_per_s, row.soak_bytes_per_s)
    rates = (*sorting, row.send_bytes_per_s, row.receive_bytes_per_s)
    return (
        *(row.host, row.state, row.origin or "", significant(row.hours_tested)),
        *(f"{row.errors:,}", f"{row.failures:,}"),
        *("" if rate is None else significant(rate / 1e6) for rate in rates),
    )

"""The section on the network probes."""

from collections.abc import Sequence

from tidesort.analysis.frame import SOURCE, groups
from tidesort.document.blocks import Block, Section
from tidesort.plots.probes import probe_chart
from tidesort.probes.samples import samples
from tidesort.probes.tables import beside_the_papers, value_tables
from tidesort.records import Record

_MOST_MACHINES = 3


def probes(records: Sequence[Record], in_full: bool = False) -> Section:
    """`in_full` adds a table of every value."""
    blocks: list[Block] = []
    for _, machine in list(groups(samples(records), SOURCE))[:_MOST_MACHINES]:
        for _, values in groups(machine, ["probe"]):
            blocks += [probe_chart(values), *(value_tables(values) if in_full else [])]
        blocks += filter(None, [beside_the_papers(machine)])
    return Section("The network", blocks)

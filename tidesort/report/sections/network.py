"""The section on the network probes."""

from collections import defaultdict
from collections.abc import Sequence

from tidesort.analysis.frame import SOURCE, split_by
from tidesort.analysis.probes import samples
from tidesort.report.blocks import Block, Section, Text
from tidesort.report.plots.probes import probe_chart
from tidesort.report.tables.probes import beside_the_papers, value_tables
from tidesort.schema.records import Record

_MOST_MACHINES = 3


def probes(records: Sequence[Record], in_full: bool = False) -> Section:
    """`in_full` adds a table of every value."""
    blocks: list[Block] = [*_notes(records)]
    for _, machine in list(split_by(samples(records), SOURCE))[:_MOST_MACHINES]:
        for _, values in split_by(machine, ["probe"]):
            blocks += [probe_chart(values), *(value_tables(values) if in_full else [])]
        blocks += filter(None, [beside_the_papers(machine)])
    return Section("The network", blocks)


def _notes(records: Sequence[Record]) -> list[Text]:
    """What the probes could not measure. Those with the same note share a paragraph."""
    noted: dict[str, dict[str, None]] = defaultdict(dict)
    for record in records:
        if record.probe and record.note:
            noted[record.note][record.probe] = None
    return [Text(f"Probing {', '.join(names)} {note}.", "unsure") for note, names in noted.items()]

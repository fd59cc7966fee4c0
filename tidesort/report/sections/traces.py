"""The section on traces: where the time went, and who was slow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zlib import crc32

from tidesort.analysis.suspects import Suspect, suspects
from tidesort.library.errors import InputError
from tidesort.report import labels
from tidesort.report.blocks import Block, Chart, Section, Text
from tidesort.report.plots.timeline import timeline_chart
from tidesort.schema.records import Record
from tidesort.schema.runs import Run
from tidesort.schema.traces import Timeline, read_trace
from tidesort.schema.wording import count, listing, plural

TITLE = "Where the time goes"
_MOST_NAMED = 10
_MOST_CHARTS = 6


@dataclass
class Traced:
    record: Record
    file: Path

    @cached_property
    def trace(self) -> list[Timeline]:
        return read_trace(self.file)

    @cached_property
    def found(self) -> list[Suspect]:
        found = suspects(self.trace)
        # Ranks that share a core slow each other down.
        return [] if self.record.oversubscribed else found

    @property
    def name(self) -> str:
        record = self.record
        mark = crc32((record.launch + record.label()).encode())
        return f"trace-{record.backend}-{record.ranks}-{mark:08x}"

    @property
    def about(self) -> str:
        record = self.record
        size = f"{plural(record.ranks, 'rank')} of {count(record.items_per_rank)} items"
        words = [record.backend, size]
        if (record.input, record.item_bytes) != ("uniform", 8):
            words.append(f"{record.input} {record.item_bytes}/{record.key_bytes}")
        if record.inject:
            words.append(f"with {record.inject}")
        if record.origin == "measured":
            words.append(f"launch {record.launch[:6]}")
        return f"{', '.join(words)} ({labels.source(record)})"

    def finding(self) -> Text:
        if not self.found:
            if self.record.oversubscribed:
                return Text(f"{self.about}: oversubscribed, so no rank or link is judged.")
            return Text(f"{self.about}: no rank or link is slow.")
        names = [f"{each.name} ({each.factor:.1f}x)" for each in self.found[:_MOST_NAMED]]
        if len(self.found) > _MOST_NAMED:
            names.append(f"{len(self.found) - _MOST_NAMED:,} more")
        return Text(f"{self.about}: slower than the rest: {listing(names)}.", "bad")

    def chart(self) -> Chart:
        return timeline_chart(self.trace, self.found, self.name, self.about)


def traced(runs: Sequence[Run]) -> Iterator[Traced]:
    for run in runs:
        for record in run.records:
            if record.trace and record.status == "verified":
                yield Traced(record, run.folder / record.trace)


def traces(runs: Sequence[Run]) -> Section:
    """Every finding, and the timelines of those with suspects, or else of the largest."""
    findings: list[Block] = []
    drawn: list[Traced] = []
    named = []
    for each in traced(runs):
        try:
            findings.append(each.finding())
        except InputError as error:
            findings.append(Text(str(error), "unsure"))
            continue
        if each.found:
            named.append(each.finding().text)
        if not each.record.oversubscribed:
            # Cut as it grows, since a sweep's traces may not all fit in memory.
            drawn = sorted([*drawn, each], key=_interest, reverse=True)[:_MOST_CHARTS]
    return Section(TITLE, [*findings, *(each.chart() for each in drawn)], named)


def _interest(each: Traced) -> tuple[bool, int, int]:
    return bool(each.found), each.record.ranks, each.record.items_per_rank

"""One record by phase, as `bench` and `predict` show it."""

from statistics import median
from typing import Literal

from tidesort.report.blocks import Block, Table, Text
from tidesort.report.runs import describe
from tidesort.schema.corruption import Corruption
from tidesort.schema.records import PHASES, Phase, Record
from tidesort.schema.wording import duration, noise_of, phase_time, plural, significant


def timed_blocks(record: Record) -> list[Block]:
    timed = [phase for phase in PHASES if phase in record.phases_s]
    rows = [(phase, record.first_phases_s.get(phase), record.phases_s[phase]) for phase in timed]
    colds, warms = (record.first_s or 0, 0.0), (median(record.total_s), noise_of(record.total_s))
    cells = [
        (name, phase_time(cold or 0, *colds, 1e3), phase_time(median(warm), *warms, 1e3))
        for name, cold, warm in [*rows, ("total", record.first_s, record.total_s)]
    ]
    header = (f"ms, {record.origin}", "cold", f"median of {len(record.total_s)}")
    return [Table("phases", describe(record), header, cells), *_notes(record)]


def events_table(corruption: Corruption) -> Table:
    rows = [
        (
            event.where,
            f"rank {event.rank} on {event.host}",
            f"rank {event.to_rank} on {event.to_host}" if event.to_host else "",
        )
        for event in corruption.events
    ]
    caption = f"Where data changed: {plural(sum(n.events for n in corruption.counts), 'event')}"
    return Table("events", caption, ("where", "at", "to"), rows, 3).filled()


def predicted_blocks(record: Record) -> list[Block]:
    cells = [(name, with_interval(record, name)) for name in record.interval_s or {}]
    caption = f"{record.label()}, modelled on {record.machine}"
    blocks: list[Block] = [Table("phases", caption, ("phase", "time"), cells, 2), *_notes(record)]
    if (record.groups or 1) > 1:
        speedup, efficiency = significant(record.speedup or 0), significant(record.efficiency or 0)
        ratios = f"speedup {speedup}, efficiency {efficiency}"
        blocks.append(Text(f"Over {record.groups} groups: {ratios}"))
    return blocks


def with_interval(prediction: Record, name: Phase | Literal["total"] = "total") -> str:
    assert prediction.interval_s
    (seconds,) = prediction.total_s if name == "total" else prediction.phases_s[name]
    low, high = prediction.interval_s[name]
    middle, least, most = (significant(s, noise=(high - low) / 2) for s in (seconds, low, high))
    return f"{middle} s ({least} to {most})"


def _notes(record: Record) -> list[Text]:
    counts = dict(record.counts)
    crossed = [
        f"{counts.pop(name):,} bytes between {units}"
        for units in ("nodes", "groups")
        if (name := f"bytes_between_{units}") in counts
    ]
    notes = ["On the busiest rank: " + ", ".join(f"{k} {n:,}" for k, n in counts.items())]
    if crossed:
        notes.append("On all links: " + ", ".join(crossed))
    if record.wire_s and record.over_wire is not None:
        notes.append(
            f"The sort takes {significant(record.over_wire)} times the wire's limit: "
            f"a node's items need {duration(record.wire_s)} to pass its NIC once."
        )
    return [Text(note) for note in notes]

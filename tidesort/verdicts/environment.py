"""What differs between the surroundings of two runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tidesort.records import Record
from tidesort.verdicts.runs import hosts_of


@dataclass(frozen=True)
class Change:
    """The values of one field that only the baseline has, and those that only the new run has."""

    name: str
    base: tuple[str, ...]
    new: tuple[str, ...]


def changes(base: Iterable[Record], new: Iterable[Record]) -> list[Change]:
    before, after = _values(base), _values(new)
    return [
        Change(
            name,
            tuple(sorted(before[name] - after[name])),
            tuple(sorted(after[name] - before[name])),
        )
        for name in sorted(before.keys() | after.keys())
        if before[name] != after[name]
    ]


def _values(records: Iterable[Record]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for record in records:
        if not record.is_timing:
            continue
        values["machine"].add(record.machine)
        values["hosts"].update(hosts_of(record))
        if record.nodes:
            values["nodes"].add(str(record.nodes))
        for name, value in record.environment.items():
            if name not in ("started", "hosts"):
                values[name].add(str(value))
    return values

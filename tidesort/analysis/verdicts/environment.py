"""What differs between the environments of two runs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.records import Record

# A scheduler gives every job another id and other nodes, which would bury the real changes.
_OF_ONE_JOB = ("started", "job_id", "nodelist", "hosts", "hostnames")
_NODES_OPTION = re.compile(r" (?:--nodelist=|-host |--hosts |-L )\S+")


@dataclass(frozen=True)
class Difference:
    """The values of one field that only the baseline has, and those that only the new run has."""

    name: str
    base: tuple[str, ...]
    new: tuple[str, ...]


def differences(base: Iterable[Record], new: Iterable[Record]) -> list[Difference]:
    before, after = _values(base), _values(new)
    return [
        Difference(name, tuple(sorted(a - b)), tuple(sorted(b - a)))
        for name in sorted(before.keys() | after.keys())
        if (a := before[name]) != (b := after[name])
    ]


def start_times(records: Iterable[Record]) -> list[str]:
    """In UTC and ISO 8601, so that they sort as text."""
    return [str(time) for record in records if (time := record.environment.get("started"))]


def _values(records: Iterable[Record]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for record in records:
        if not record.is_timing and not record.is_probed:
            continue
        values["machine"].add(record.machine)
        if BACKENDS[record.backend].tuned and not record.probe:
            values["algorithm"].add(str(record.algorithm or 1))
        if record.nodes:
            values["nodes"].add(str(record.nodes))
        for name, value in record.environment.items():
            if isinstance(value, dict):
                for key, each in value.items():
                    values[f"{name}.{key}"].add(str(each))
            elif name == "launcher":
                values[name].add(_NODES_OPTION.sub("", str(value)))
            elif name not in _OF_ONE_JOB:
                values[name].add(str(value))
    return values

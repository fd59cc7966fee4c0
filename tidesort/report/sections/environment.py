"""The section on the hardware and software behind the records."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Sequence

from tidesort.report import labels
from tidesort.report.blocks import MOST_ROWS, Section, Table
from tidesort.schema.hostlists import fold
from tidesort.schema.runs import Run

MOST_VALUES = 6
LONGEST_VALUE = 300


def environment(runs: Sequence[Run], names: Sequence[str] | None = None) -> Section:
    """What the records say of each machine: all of it, or the settings in `names`."""
    found: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for run in runs:
        for record in run.records:
            for name in record.environment.keys() & (names or record.environment):
                value = record.environment[name]
                if name == "hosts" and isinstance(value, list):
                    found[labels.source(record), name] |= dict.fromkeys(map(str, value))
                    continue
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                text = f"{text[:LONGEST_VALUE]}…" if len(text) > LONGEST_VALUE else text
                found[labels.source(record), name][text] = None
    cells = [[*key, _values(key[1], list(values))] for key, values in sorted(found.items())]
    table = Table(
        "environment", "Where the records come from.", ["origin", "setting", "value"], cells, 3
    )
    rest = "records.jsonl has every record"
    return Section("Environment", [table.head(MOST_ROWS, rest)] if cells else [])


def _values(name: str, values: list[str]) -> str:
    if name == "started" and len(values) > 1:
        return f"{min(values)} to {max(values)}"
    if name == "hosts":
        values = [textwrap.shorten(fold(values).replace(",", ", "), LONGEST_VALUE)]
    most = 1 if len(values[0]) > LONGEST_VALUE else MOST_VALUES
    more = len(values) - most
    return "; ".join(values[:most]) + (f"; and {more:,} more" if more > 0 else "")

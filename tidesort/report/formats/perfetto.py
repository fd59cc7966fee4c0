"""A trace in the Trace Event format, which Perfetto and Chrome's tracing page open."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tidesort.schema.files import replacing
from tidesort.schema.traces import Timeline


def events(trace: Sequence[Timeline]) -> Iterator[dict[str, Any]]:
    """A process for each host and a thread for each rank. Phases hold work and waits."""
    processes: dict[str, int] = {}
    for timeline in trace:
        if timeline.host not in processes:
            processes[timeline.host] = len(trace) + len(processes) + 1
            yield _name("process_name", {"pid": processes[timeline.host]}, timeline.host)
        # Perfetto takes thread 0 for the kernel's idle task.
        track = {"pid": processes[timeline.host], "tid": timeline.rank + 1}
        yield _name("thread_name", track, f"rank {timeline.rank}")
        start = 0.0
        for phase, end in timeline.phases:
            # Perfetto would draw an empty slice as a marker, on a row of its own.
            if end > start:
                yield _slice(phase, track, start, end)
            start = end
        for _, working, start, end in timeline.spans():
            if end > start:
                yield _slice("working" if working else "waiting", track, start, end)


def _name(kind: str, track: dict[str, int], name: str) -> dict[str, Any]:
    return {"ph": "M", "name": kind, **track, "args": {"name": name}}


def _slice(name: str, track: dict[str, int], start: float, end: float) -> dict[str, Any]:
    # In whole nanoseconds, so that a slice never juts out of the one that holds it.
    first, last = round(start * 1e9), round(end * 1e9)
    return {"ph": "X", "name": name, **track, "ts": first / 1e3, "dur": (last - first) / 1e3}


def write_perfetto(trace: Sequence[Timeline], file: Path) -> None:
    with replacing(file) as draft, draft.open("w", encoding="utf-8") as out:
        out.write('{"traceEvents":[')
        for index, event in enumerate(events(trace)):
            out.write((",\n" if index else "\n") + json.dumps(event, separators=(",", ":")))
        out.write("]}\n")

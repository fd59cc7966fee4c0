"""The trace that the driver writes: one line for each rank."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from tidesort.library.errors import InputError
from tidesort.schema.records import Phase, Seconds


class Link(BaseModel):
    """One long message from this rank's node to the next."""

    to: int  # The next node's first rank.
    bytes: int
    seconds: Seconds  # One way.


class Timeline(BaseModel):
    """One rank's part in the last sort. Times count from its start."""

    format: Literal[1] = 1
    rank: int
    host: str
    pace: Seconds  # Per unit of work at the start of its local work; the least over all sorts.
    phases: list[tuple[Phase, Seconds]]  # Each with its end.
    # The start and end of each stretch of local work. Past 256, one is added to the one before.
    work: list[tuple[Seconds, Seconds]]
    link: Link | None = None  # Only a node's first rank has one.

    @property
    def worked(self) -> float:
        return sum(end - start for start, end in self.work)

    def spans(self) -> Iterator[tuple[Phase, bool, float, float]]:
        """The whole timeline in order: the phase, whether it is work, the start and the end."""
        now, remaining = 0.0, list(reversed(self.work))
        for phase, end in self.phases:
            while remaining and remaining[-1][0] < end:
                began, ended = (min(max(time, now), end) for time in remaining.pop())
                if began > now:
                    yield phase, False, now, began
                yield phase, True, began, (now := ended)
            if end > now:
                yield phase, False, now, (now := end)


def read_trace(file: Path) -> list[Timeline]:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
            trace = [Timeline.model_validate_json(line) for line in lines if line.strip()]
    except (OSError, EOFError, zlib.error, ValidationError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot read the trace {file}: {cause}. Run --trace again") from error
    whole = [timeline.rank for timeline in trace] == list(range(len(trace)))
    if not trace or not whole or any(each.link and each.link.to >= len(trace) for each in trace):
        raise InputError(f"the trace {file} lacks some ranks. Run --trace again")
    return trace

"""The times and counts of one rank's last sort, as the C library reports them."""

from dataclasses import dataclass, field, fields

from .structures import PHASES, CallStats, NetworkStats


@dataclass(frozen=True)
class Stats:
    """What this rank did. `tidesort_types.h` describes each field."""

    phase_seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(PHASES, 0.0))
    work_seconds: float = 0.0
    levels: int = 0
    splitter_rounds: int = 0
    messages: int = 0
    messages_received: int = 0
    data_messages: int = 0
    data_messages_received: int = 0
    bytes_sent: int = 0
    extra_bytes: int = 0
    combined_levels: int = 0
    waves: int = 0


def with_call(stats: Stats, call: CallStats, network: NetworkStats) -> Stats:
    """One call in Python may be several in C, such as one for each column."""
    seconds = zip(stats.phase_seconds.items(), call.phase_seconds, strict=True)
    joined = {}
    for name in (each.name for each in fields(Stats)[1:]):
        both = getattr(stats, name), getattr(call if hasattr(call, name) else network, name)
        joined[name] = max(both) if name.endswith(("levels", "extra_bytes")) else sum(both)
    return Stats({phase: before + more for (phase, before), more in seconds}, **joined)

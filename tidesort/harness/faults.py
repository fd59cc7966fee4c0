"""The faults that `--inject` plants, to prove that the checks can fail."""

import re

from tidesort.errors import InputError
from tidesort.records import Point, Record

NAMED = ("swap", "drop", "duplicate", "payload", "unstable", "crash", "hang")
VALID = f"{', '.join(NAMED)} or slow:RANK:FACTOR"

_SLOW = re.compile(r"slow:(\d{1,10}):(\d{1,6}(?:\.\d{1,6})?)", re.ASCII)


def parse_fault(text: str | None) -> str | None:
    if text is None:
        return None
    slow = _SLOW.fullmatch(fault := text.lower())
    if fault not in NAMED and not (slow and float(slow[2]) > 1):
        raise InputError(f"--inject must be {VALID} with a factor above 1, not {text!r}")
    return fault


def obstacle(fault: str, point: Point) -> str | None:
    """Why the fault cannot change this point. The driver finds reasons that depend on the data."""
    if point.probe:
        return None if fault == "payload" else "a probe takes only payload"
    if slow := _SLOW.fullmatch(fault):
        return f"it has no rank {slow[1]}" if int(slow[1]) >= point.ranks else None
    if fault in ("payload", "unstable") and point.item_bytes == point.key_bytes:
        return "bare keys have no payload"
    if fault not in ("crash", "hang") and point.items_per_rank == 0:
        return "it has no items"
    return None


def was_harmless(record: Record) -> bool:
    return record.status == "skipped" and (record.reason or "").startswith("cannot inject")


def slowdown(fault: str | None) -> float:
    slow = _SLOW.fullmatch(fault or "")
    return float(slow[2]) if slow else 1

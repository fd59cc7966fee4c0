"""What tables and figures call a source, a workload and a case. Each takes a summary's row."""

import math
import re
import zlib
from typing import Any

from tidesort.schema.wording import count, duration, times


def source(row: Any) -> str:
    return f"{row.origin}, {row.machine}"


def slug(text: str) -> str:
    """`text` as part of a file name. A checksum keeps apart texts that would look alike."""
    plain = re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-")
    return plain if plain == text else f"{plain}-{zlib.crc32(text.encode()):08x}".strip("-")


def source_slug(row: Any) -> str:
    return f"{row.origin}-{slug(row.machine)}"


def workload(row: Any) -> str:
    if row.item_bytes == row.key_bytes:
        return f"{row.input}, {row.key_bytes}-byte keys"
    return f"{row.input}, {row.item_bytes}-byte items, {row.key_bytes}-byte keys"


def load(row: Any) -> str:
    return f"{count(row.items_per_rank)} items per rank"


def time(row: Any) -> str:
    return duration(row.total_s, row.noise_s)


def speedup(row: Any, base: Any) -> str:
    """How many times as fast `row` is as `base`. The noise of both carries into it."""
    if not (row.total_s > 0 and base.total_s > 0):
        return times(math.nan)
    ratio = base.total_s / row.total_s
    return times(ratio, ratio * math.hypot(row.noise_s / row.total_s, base.noise_s / base.total_s))


def case(row: Any) -> str:
    """In lines short enough for a panel that is a third of a figure wide."""
    text = workload(row)
    if row.item_bytes != row.key_bytes:
        text = text.replace(", ", "\n", 1)
    return f"{load(row)}\n{text}"

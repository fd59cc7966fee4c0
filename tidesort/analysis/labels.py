"""What tables and figures call a source, a workload and a case. Each takes a summary's row."""

import re
import zlib
from typing import Any

from tidesort.analysis.wording import count


def source(row: Any) -> str:
    return f"{row.origin}, {row.machine}"


def source_slug(row: Any) -> str:
    """The source as part of a file name. Different machines never share one."""
    plain = re.sub(r"[^a-z0-9]+", "-", row.machine.lower())[:40].strip("-")
    if plain != row.machine:
        plain += f"-{zlib.crc32(row.machine.encode()):08x}"
    return f"{row.origin}-{plain.strip('-')}"


def workload(row: Any) -> str:
    if row.item_bytes == row.key_bytes:
        return f"{row.input}, {row.key_bytes}-byte keys"
    return f"{row.input}, {row.item_bytes}-byte items, {row.key_bytes}-byte keys"


def load(row: Any) -> str:
    return f"{count(row.items_per_rank)} items a rank"


def case(row: Any) -> str:
    return f"{load(row)}\n{workload(row)}"

"""What tables and figures call a source, a workload and a case. Each takes a summary's row."""

import re
import zlib
from typing import Any

from tidesort.schema.wording import count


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


def case(row: Any) -> str:
    return f"{load(row)}\n{workload(row)}"

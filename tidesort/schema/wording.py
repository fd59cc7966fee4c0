"""Numbers and lists as messages, tables and figures write them."""

import math
from collections.abc import Iterable, Sequence

ABSENT = "-"


def count(value: float) -> str:
    """A count as the command line takes it: 100K and 2.5M, but 1,024."""
    for unit, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "K")):
        if value >= unit and value % (unit // 10) == 0:
            return f"{value / unit:g}{suffix}"
    return f"{value:,.0f}"


def significant(value: float, digits: int = 3) -> str:
    """`value` to so many significant digits, and never with an exponent."""
    if not math.isfinite(value):
        return ABSENT
    if value == 0:
        return "0"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    if not math.isfinite(seconds):
        return ABSENT
    scale, unit = (1e6, "us") if 0 < seconds < 1e-4 else time_unit(seconds)
    return f"{significant(seconds * scale)} {unit}"


def long_time(seconds: float) -> str:
    """A time of seconds, minutes or hours."""
    size, unit = (3600, "h") if seconds > 3590 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{significant(seconds / size)} {unit}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The factor and the name of the unit for times up to `seconds`."""
    return (1.0, "s") if seconds >= 1 else (1e3, "ms")


def times(ratio: float) -> str:
    """A ratio, which must not be taken for a time or a count beside it."""
    return significant(ratio) + ("\N{MULTIPLICATION SIGN}" if math.isfinite(ratio) else "")


def rate(per_second: float, unit: str) -> str:
    return f"{amount(per_second, unit)}/s"


def amount(value: float, unit: str) -> str:
    """With a decimal prefix, as in 1.25 GB or 156 M items."""
    rounded = float(f"{value:.3g}")
    power = max((p for p in range(1, 6) if rounded >= 1000**p), default=0)
    prefixed = ("" if unit == "B" else " ").join([" kMGTP"[power], unit]).strip()
    return f"{significant(value / 1000**power)} {prefixed}"


def plural(number: int, noun: str, nouns: str = "") -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def listing(words: Iterable[str]) -> str:
    """`a, b and c`."""
    *rest, last = words
    return f"{', '.join(rest)} and {last}" if rest else last


def format_size(size: float) -> str:
    power = max((p for p in (2, 3, 4, 5) if size >= 1024**p), default=2)
    return f"{size / 1024**power:,.1f} {'  MGTP'[power]}iB"


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def some(values: Sequence[str], most: int = 8) -> str:
    """The first few values, and how many more there are."""
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(values[:most]) + rest

"""Numbers and lists as messages, tables and figures write them.

This is the one rule for the digits of a figure. It has three, or two where its repeats show that
the second is already in doubt. A phase is rounded where its sort's total is, but keeps one digit
down to a microsecond. Records, `timings.csv` and JSON keep their full values.
"""

import math
from collections.abc import Iterable, Sequence

ABSENT = "-"
DIGITS = 3
_FINEST_S = 1e-6  # Below this, the time of a phase is mostly that of reading the clock.


def count(value: float) -> str:
    """A count as the command line takes it: 100K and 2.5M, but 1,024."""
    for unit, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "K")):
        if value >= unit and value % (unit // 10) == 0:
            return f"{value / unit:g}{suffix}"
    return f"{value:,.0f}"


def noise_of(values: Sequence[float]) -> float:
    """About the standard error of their median. One value shows no noise."""
    return (max(values) - min(values)) / (2 * math.sqrt(len(values))) if values else 0.0


def significant(value: float, digits: int = DIGITS, noise: float = 0) -> str:
    """`value` to so many digits, and to one fewer if `noise` reaches the digit before the last."""
    if not math.isfinite(value):
        return ABSENT
    return _rounded(value, _last_place(value, digits, noise)) if value else "0"


def phase_time(seconds: float, total_s: float, noise_s: float, scale: float) -> str:
    """A time in a sort's row of a table, times `scale`. `noise_s` is that of the total."""
    if not seconds > 0 or not total_s > 0:
        return significant(seconds * scale)
    finest = round(math.log10(_FINEST_S * scale))
    if seconds < _FINEST_S:
        return f"<{_rounded(10**finest, finest)}"
    value = seconds * scale
    of_total = _last_place(total_s * scale, DIGITS, noise_s * scale)
    place = min(of_total, _last_place(value, 1, 0))
    return _rounded(value, max(place, _last_place(value, DIGITS, 0), finest))


def _last_place(value: float, digits: int, noise: float) -> int:
    """The power of ten of the last digit to write."""
    place = int(f"{value:.{digits - 1}e}".partition("e")[2]) - digits + 1
    return _last_place(value, digits - 1, 0) if noise > 10 ** (place + 1) else place


def _rounded(value: float, place: int) -> str:
    return f"{round(value, -place):,.{max(0, -place)}f}"


def told_apart(limit: float, value: float) -> tuple[str, str]:
    """With more digits where a value would otherwise read the same as the limit that it misses."""
    pairs = [(significant(limit, n), significant(value, n)) for n in range(DIGITS, 12)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def share(fraction: float) -> str:
    """In whole percent, or in tenths below 10%."""
    return f"{fraction:.{1 if abs(fraction) < 0.0995 else 0}%}"


def duration(seconds: float, noise_s: float = 0) -> str:
    """A time in the unit that suits it."""
    if not math.isfinite(seconds):
        return ABSENT
    scale, unit = (1e6, "us") if 0 < seconds < 1e-4 else time_unit(seconds)
    return f"{significant(seconds * scale, noise=noise_s * scale)} {unit}"


def long_time(seconds: float) -> str:
    """A time of seconds, minutes or hours."""
    size, unit = (3600, "h") if seconds > 3590 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{significant(seconds / size)} {unit}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The factor and the name of the unit for times up to `seconds`."""
    return (1.0, "s") if seconds >= 1 else (1e3, "ms")


def times(ratio: float, noise: float = 0) -> str:
    """A ratio, which must not be taken for a time or a count beside it."""
    sign = "\N{MULTIPLICATION SIGN}" if math.isfinite(ratio) else ""
    return significant(ratio, noise=noise) + sign


def rate(per_second: float, unit: str, noise: float = 0) -> str:
    return f"{amount(per_second, unit, noise)}/s"


def amount(value: float, unit: str, noise: float = 0) -> str:
    """With a decimal prefix, as in 1.25 GB or 156 M items."""
    rounded = float(f"{value:.3g}")
    power = max((p for p in range(1, 6) if rounded >= 1000**p), default=0)
    prefixed = ("" if unit == "B" else " ").join([" kMGTP"[power], unit]).strip()
    return f"{significant(value / 1000**power, noise=noise / 1000**power)} {prefixed}"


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

"""Sizes, durations and lists as people write them in sweep and site files."""

import re
from itertools import pairwise
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainSerializer

_BYTES = {"MB": 10**6, "GB": 10**9, "TB": 10**12, "MIB": 2**20, "GIB": 2**30, "TIB": 2**40}
_BYTES |= {"M": 2**20, "G": 2**30, "T": 2**40}  # As Slurm reads them.
_SECONDS = {"S": 1, "SEC": 1, "M": 60, "MIN": 60, "H": 3600, "D": 86400}
_SECONDS |= {"SECOND": 1, "MINUTE": 60, "HOUR": 3600, "DAY": 86400}
_SECONDS |= {f"{word}S": size for word, size in _SECONDS.items() if len(word) > 1}
_NUMBER = r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_CLOCK = re.compile(r"(?:(\d{1,3})-)?(\d{1,4}):([0-5]\d):([0-5]\d)")


def _match(pattern: str, text: str, advice: str) -> re.Match[str]:
    if not (match := re.fullmatch(pattern, text.strip())):
        raise ValueError(f"{text[:40]!r} {advice}")
    return match


def _amount(value: object, units: dict[str, int], advice: str) -> float:
    match = _match(rf"(?ia)(\d{{1,15}}(?:\.\d{{1,9}})?) ?({'|'.join(units)})", str(value), advice)
    return float(match[1]) * units[match[2].upper()]


def parse_size(value: object) -> int:
    return round(_amount(value, _BYTES, "is not a size with a unit. Write it like 256GiB"))


def parse_duration(value: object) -> float:
    """Seconds. `30` and `1:30` are refused, since schedulers disagree on their units."""
    if clock := _CLOCK.fullmatch(str(value).strip()):
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    advice = "is not a time with a unit. Write it like 90s, 1h30m or 01:30:00"
    parts = re.split(r"(?<=[A-Za-z]) ?(?=\d)", str(value).strip(), maxsplit=3)
    try:
        sizes = [_amount(re.sub(r"^[\d.]+", "1", part), _SECONDS, advice) for part in parts]
        # Each unit is smaller than the one before, so that a slip such as 1h30h is no time.
        if all(left > right for left, right in pairwise(sizes)):
            return sum(_amount(part, _SECONDS, advice) for part in parts)
    except ValueError:
        pass
    raise ValueError(f"{str(value)[:40]!r} {advice}")


def _as_stored(value: float) -> float:
    """Rounds to the digits that are stored, so that equal values in different units are equal."""
    return float(f"{value:.12g}")


def parse_rate(value: object) -> float:
    """Bytes per second. Letter case tells bytes from bits, so it must be one of these."""
    advice = "is not a rate with a unit. Write it like 6 GB/s or 200 Gbit/s"
    match = _match(rf"{_NUMBER} ?([kKMGT]?)(B|b|bit)(?:/s|ps)", str(value), advice)
    scale: int = 1000 ** " KMGT".index(match[2].upper() or " ")
    return _as_stored(float(match[1]) * scale / (1 if match[3] == "B" else 8))


def parse_short_time(value: object) -> float:
    text = str(value).casefold().replace("\u03bc", "u")
    match = _match(
        rf"{_NUMBER} ?([mun]?)s", text, "is not a time with a unit. Write it like 1.8 us"
    )
    scale: int = 1000 ** " mun".index(match[2] or " ")
    return _as_stored(float(match[1]) / scale)


def _words(value: object) -> object:
    """A list from one value, or from `a, b` without brackets. Letter case is dropped."""
    if isinstance(value, str):
        # Without a space, a comma between digits may be a thousands separator: leave it to fail.
        value = re.split(r"\s*(?:;|,(?!\d)|(?<!\d),)\s*", value.strip())
    values = value if isinstance(value, list | tuple) else [value]
    return [each.lower() if isinstance(each, str) else each for each in values]


Words = BeforeValidator(_words)
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


# These are stored with a unit, so that a stored site, sweep or machine reads back.
_Real = Annotated[float, Field(gt=0)]
Size = Annotated[
    int, Field(gt=0), BeforeValidator(parse_size), PlainSerializer(lambda n: f"{n / 1e6:.6f}MB")
]
Duration = Annotated[_Real, BeforeValidator(parse_duration), PlainSerializer(lambda s: f"{s:.6f}s")]
Rate = Annotated[
    _Real, BeforeValidator(parse_rate), PlainSerializer(lambda r: f"{r / 1e9:.12g} GB/s")
]
ShortTime = Annotated[
    _Real, BeforeValidator(parse_short_time), PlainSerializer(lambda s: f"{s * 1e9:.12g} ns")
]

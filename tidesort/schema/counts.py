"""Counts as people write them: `100K`, `1m`, `1e7` or `100_000`. K is 1,000."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import BeforeValidator

MAX_COUNT = 2**63 - 1

_SUFFIXES = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_COUNT = re.compile(
    r"(?P<number>(0|[1-9]\d{0,19}(_\d{1,20}){0,6})(\.\d{1,20})?(E\+?\d{1,2})?)"
    r" ?(?P<suffix>[KMGT]?)",
    re.ASCII,
)


def parse_count(value: object) -> int:
    """The count that `value` spells. Raises `ValueError`, whose text names the fix."""
    text = str(value).strip().upper()
    match = _COUNT.fullmatch(text)
    # 1.000 is one to some people, and a thousand to others.
    if not match or re.fullmatch(r"\d+\.\d{3}", text):
        raise ValueError(
            f"{str(value)[:40]!r} is not a count. Write it like 100K, 1M, 1e7 or 100_000"
        )
    count = Decimal(match["number"]) * _SUFFIXES[match["suffix"]]
    if count != int(count) or count > MAX_COUNT:
        raise ValueError(f"{value!r} is not a whole number below 2^63")
    return int(count)


def format_count(count: int) -> str:
    """The shortest exact spelling with a suffix, which `parse_count` reads back."""
    suffix = next(s for s, unit in reversed(_SUFFIXES.items()) if count % unit == 0)
    return f"{count // _SUFFIXES[suffix]}{suffix}" if count else "0"


def parse_percentage(text: str) -> Fraction:
    """The exact share that `95%` spells. Raises `ValueError`, whose text names the fix."""
    match = re.fullmatch(r"(\d{1,3}(?:\.\d{1,9})?)\s?%", text.strip())
    if not match or not 0 < (share := Fraction(match[1]) / 100) <= 1:
        raise ValueError(f"{text[:40]!r} is not a share above 0% and up to 100%, like 95% or 2.5%")
    return share


Count = Annotated[int, BeforeValidator(parse_count)]

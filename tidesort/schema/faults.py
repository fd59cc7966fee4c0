"""The faults that `--inject` plants, to prove that the checks can fail."""

import re
from typing import Any, Literal, cast, get_args

from pydantic_core import core_schema

Kind = Literal["swap", "drop", "duplicate", "payload", "unstable", "crash", "hang", "slow"]
_PLAIN = get_args(Kind)[:-1]
FAULTS = f"{', '.join(_PLAIN)} or slow:RANK:FACTOR"
_SLOW = re.compile(r"slow: *\+?(\d{1,10}) *: *(\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.ASCII)


class Fault(str):
    """A fault's text, as flags and records spell it, and its parts. Raises `ValueError`."""

    def __init__(self, text: str) -> None:
        slow = _SLOW.fullmatch(text)
        if text not in _PLAIN and not slow:
            raise ValueError(f"must be {FAULTS}, not {text!r}")
        self.kind = cast(Kind, text.partition(":")[0])
        self.rank = int(slow[1]) if slow else 0
        self.slowdown = float(slow[2]) if slow else 1.0

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

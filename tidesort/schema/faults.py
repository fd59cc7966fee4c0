"""The faults that `--inject` plants, to prove that the checks can fail."""

import re
from typing import Any, Literal, cast, get_args

from pydantic_core import core_schema

Kind = Literal["swap", "drop", "duplicate", "payload", "unstable", "crash", "hang", "slow", "flip"]
_PLAIN = get_args(Kind)[:-2]
FAULTS = f"{', '.join(_PLAIN)}, slow:RANK:FACTOR or flip:RANK:WHERE:CHANCE"
_RANK = r" *\+?(?P<rank>\d{1,10}) *"
_NUMBER = r" *(?P<number>\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_SLOW = re.compile(f"slow:{_RANK}:{_NUMBER}", re.ASCII)
_FLIP = re.compile(f"flip:{_RANK}: *(?:memory|send|receive) *:{_NUMBER}", re.ASCII)


class Fault(str):
    """A fault's text, as flags and records spell it, and its parts. Raises `ValueError`."""

    def __init__(self, text: str) -> None:
        slow, flip = _SLOW.fullmatch(text), _FLIP.fullmatch(text)
        if text.startswith("flip") and not (flip and 0 < float(flip["number"]) <= 1):
            raise ValueError(
                f"{text!r} must be flip:RANK:WHERE:CHANCE, like flip:1:send:0.1. WHERE is memory, "
                "send or receive, and the CHANCE for each sort is above 0 and at most 1"
            )
        ranked = slow or flip
        if text not in _PLAIN and not ranked:
            raise ValueError(f"must be {FAULTS}, not {text!r}")
        self.kind = cast(Kind, text.partition(":")[0])
        self.rank = int(ranked["rank"]) if ranked else 0
        self.slowdown = float(slow["number"]) if slow else 1.0
        self.where = text.split(":")[2].strip() if flip else None

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

"""A limits file: what a machine has to reach, where there is no baseline to compare with."""

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, field_validator, model_validator

from tidesort.library.errors import InputError
from tidesort.schema.catalogue import Backend, Probe
from tidesort.schema.counts import Count
from tidesort.schema.records import Binding, Combine, Input, Origin
from tidesort.schema.units import Duration
from tidesort.schema.yamlfile import MAX_BYTES, FileModel, load

HOST_TOLERANCE = 0.1
LINK_TOLERANCE = 0.25  # A link with half of its lanes is well past it.


def parse_share(value: object) -> float:
    """`5%` and `0.05` are the same. A bare `5` could be either 5% or 500%, and is refused."""
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise ValueError(f"{text!r} is not a share. Write it like 5% or 0.05") from None
    if not 0 <= number <= 1e6:
        raise ValueError(f"{text} is out of range. Write it like 5% or 0.05")
    if text.endswith("%"):
        return number / 100
    if number >= 1:
        raise ValueError(f"{text} is ambiguous. Write {text}% or {100 * number:g}%")
    return number


Share = Annotated[float, BeforeValidator(parse_share)]
Positive = Annotated[float, Field(gt=0)]


class Where(FileModel):
    """The points that a rule covers. A field that is left out matches every value.

    The exceptions are `probe` and `checked`: a rule without them covers plain sorts alone.
    """

    origin: Origin = "measured"
    machine: str | None = None
    backend: Backend | None = None
    levels: Literal["auto"] | int | None = None
    threads: Count | None = None
    ranks: Count | None = None
    nodes: Annotated[Count, Field(ge=1)] | None = None
    items_per_rank: Count | None = None
    item_bytes: Count | None = None
    key_bytes: Count | None = None
    input: Input | None = None
    seed: int | None = None
    ranks_per_node: Literal["default"] | int | None = None
    binding: Literal["default"] | Binding | None = None
    combine: Literal["default"] | Combine | None = None
    balance: Literal["default"] | bool | None = None
    checked: Literal["default", True] | None = None
    probe: Probe | None = None
    operation: str | None = None
    bytes: Annotated[Count, Field(ge=1)] | None = None  # Of a probe's message.

    @field_validator(
        "origin", "backend", "levels", "input", "binding", "combine", "probe", "operation",
        mode="before",
    )  # fmt: skip
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _names_its_probe(self) -> "Where":
        if (self.operation or self.bytes) and not self.probe:
            raise ValueError("operation and bytes are a probe's. Add probe, or write item_bytes")
        return self

    def values(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Rule(FileModel):
    where: Where = Where()
    max_time_s: Positive | None = None
    min_items_per_s: Count | None = None
    min_bytes_per_s: Count | None = None
    min_weak_efficiency: Share | None = None
    min_strong_efficiency: Share | None = None
    max_spread: Share | None = None

    def bounds(self) -> dict[str, float]:
        """Each name is `min_` or `max_`, and then the name of a measure."""
        return self.model_dump(exclude={"where"}, exclude_none=True)

    @model_validator(mode="after")
    def _limits_something(self) -> "Rule":
        if not self.bounds():
            _, *names = Rule.model_fields
            raise ValueError(f"the rule sets no limit. Add one of {', '.join(names)}")
        return self


class SoakLimits(FileModel):
    """The failures are crashes, hangs and dead nodes. Nothing allows a wrong result."""

    max_failures: Count | None = None  # With neither this nor `min_mtbf`, none is allowed.
    min_mtbf: Duration | None = None
    max_variation: Share | None = None


class Limits(FileModel):
    format: Literal[1] = 1
    host_tolerance: Share = HOST_TOLERANCE
    link_tolerance: Share = LINK_TOLERANCE
    max_failed_nodes: Count | None = None
    soak: SoakLimits = SoakLimits()
    limits: tuple[Rule, ...] = ()

    @field_validator("link_tolerance")
    @classmethod
    def _can_be_judged(cls, share: float) -> float:
        if share < 0.2:
            raise ValueError("the probe checks only links that are over 20% slow. Give 20% or more")
        return share


def read_limits(file: Path) -> Limits:
    limits = load(file, Limits)
    if not limits.limits and not limits.model_fields_set - {"format", "limits"}:
        raise InputError(f"{file} sets no limit. Add rules under 'limits', or leave out --limits.")
    return limits


def limits_text(rules: list[dict[str, Any]], margin: float) -> str:
    """The file that `accept --write-limits` writes."""
    content = {"format": 1, "host_tolerance": f"{HOST_TOLERANCE:.0%}", "limits": rules}
    text = (
        f"# Written by tidesort accept, with a margin of {100 * margin:g}% or of three times a\n"
        "# point's spread, whichever is more. Edit it freely.\n"
    ) + yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=200)
    if len(text.encode()) > MAX_BYTES:
        raise InputError(
            f"limits for {len(rules):,} points would pass the {MAX_BYTES // 1024} KiB that a file "
            "may have. Write them from a smaller sweep, or write rules that cover many points."
        )
    return text

"""A limits file: what a machine has to reach, where there is no baseline to compare with."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, field_validator, model_validator

from tidesort.counts import Count
from tidesort.errors import InputError
from tidesort.records import Backend, Binding, Input, Origin
from tidesort.verdicts.hosts import HOST_TOLERANCE
from tidesort.verdicts.measures import Measures
from tidesort.verdicts.runs import Series
from tidesort.yamlfile import MAX_BYTES, FileModel, load

MARGIN = 0.2

# Each limit is `min_` or `max_` and the name of a measure.
BOUNDS = (
    "max_time_s",
    "min_items_per_s",
    "min_bytes_per_s",
    "min_weak_efficiency",
    "min_strong_efficiency",
    "max_spread",
)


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
    """The points that a rule covers. A field that is left out matches every value."""

    origin: Origin = "measured"
    machine: str | None = None
    backend: Backend | None = None
    levels: Literal["auto"] | int | None = None
    threads: Count | None = None
    ranks: Count | None = None
    items_per_rank: Count | None = None
    item_bytes: Count | None = None
    key_bytes: Count | None = None
    input: Input | None = None
    seed: int | None = None
    ranks_per_node: Literal["default"] | int | None = None
    binding: Literal["default"] | Binding | None = None
    balance: Literal["default"] | bool | None = None

    @field_validator("origin", "backend", "levels", "input", "binding", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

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
        return {name: value for name in BOUNDS if (value := getattr(self, name)) is not None}

    @model_validator(mode="after")
    def _limits_something(self) -> "Rule":
        if not self.bounds():
            raise ValueError(f"the rule sets no limit. Add one of {', '.join(BOUNDS)}")
        return self


class Limits(FileModel):
    format: Literal[1] = 1
    host_tolerance: Share = HOST_TOLERANCE
    limits: tuple[Rule, ...] = ()


def fields_of(series: Series) -> dict[str, Any]:
    """A series in the words of `Where`. A placement that the sweep left open is `default`."""
    fields = {"origin": series.origin, "machine": series.machine, **series.point.model_dump()}
    return {name: "default" if value is None else value for name, value in fields.items()}


def read_limits(file: Path) -> Limits:
    limits = load(file, Limits)
    if not limits.limits and "host_tolerance" not in limits.model_fields_set:
        raise InputError(f"{file} sets no limit. Add rules under 'limits', or leave out --limits.")
    return limits


def limits_text(measures: Sequence[Measures], margin: float = MARGIN) -> str:
    """A limits file that this run meets, and a run more than `margin` slower does not."""
    points = [fields_of(each.series) for each in measures]
    optional = ("ranks_per_node", "binding", "balance", "probe")
    unsaid = {name for name in optional if all(p[name] == "default" for p in points)}
    # Without the machine's name, limits from one machine can judge another.
    if len({(p["origin"], p["machine"]) for p in points}) == len({p["origin"] for p in points}):
        unsaid.add("machine")
    rules = [
        {"where": {n: v for n, v in point.items() if n not in unsaid}, **_bounds(each, margin)}
        for point, each in zip(points, measures, strict=True)
    ]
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


def _bounds(measures: Measures, margin: float) -> dict[str, Any]:
    # The last factor outweighs the rounding below, so that the run meets its own limits.
    slack = (1 + max(margin, 3 * (measures.spread or 0))) * 1.001
    rule: dict[str, Any] = {"max_time_s": float(f"{measures.time_s * slack:.4g}")}
    if rate := int(float(f"{measures.items_per_s / slack:.4g}")):
        rule["min_items_per_s"] = rate
    for name in ("weak_efficiency", "strong_efficiency"):
        if (efficiency := getattr(measures, name)) is not None:
            rule[f"min_{name}"] = f"{100 * efficiency / slack:.4g}%"
    if measures.spread is not None:
        # A few launches can show a third of the spread that the next few will.
        rule["max_spread"] = f"{100 * max(3 * measures.spread, margin / 2):.4g}%"
    return rule

"""The rules of a limits file, applied to the points that they cover."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tidesort.analysis.verdicts.curves import Curve
from tidesort.analysis.verdicts.measures import Measured, measure_probe, value_of
from tidesort.analysis.verdicts.series import Series, label
from tidesort.schema.limits import Rule
from tidesort.schema.records import Origin, Point

_NEEDS = {
    "max_spread": "it needs two launches or more",
    "min_weak_efficiency": "it needs the same items per rank on fewer ranks",
    "min_strong_efficiency": "it needs the same items in all on fewer ranks",
}


@dataclass(frozen=True)
class Check:
    """One limit on one point. `name` is as in the limits file."""

    point: Point
    origin: Origin
    name: str
    limit: float
    value: float
    curve: Curve | None = None
    size: int | None = None  # The bytes of a probe's message, if the rule names them.

    @property
    def holds(self) -> bool:
        return _meets(self.name, self.limit, self.value)


@dataclass(frozen=True)
class RunCheck:
    """One limit on the whole run. It has no `value` if the run cannot show it, which fails it."""

    name: str
    limit: float
    value: float | None

    @property
    def holds(self) -> bool:
        return self.value is not None and _meets(self.name, self.limit, self.value)


def _meets(name: str, limit: float, value: float) -> bool:
    return value <= limit if name.startswith("max") else value >= limit


@dataclass(frozen=True)
class Unshown:
    """A limit that the run gives no evidence for, which fails it."""

    rule: int  # counted from 1
    subject: str
    reason: str


def apply_rules(
    rules: Sequence[Rule], measures: Sequence[Measured], untimed: Sequence[Series] = ()
) -> Iterator[Check | Unshown]:
    """A written file has a rule for each point, so points are looked up and not searched."""
    fields = [each.series.where() for each in measures]
    lacking = [(each.point, each.where()) for each in untimed]
    indexes: dict[tuple[str, ...], dict[tuple[Any, ...], list[Measured]]] = {}
    for number, rule in enumerate(rules, 1):
        where = {"probe": "default", "checked": "default"} | rule.where.values()
        where.pop("bytes", None)
        names = tuple(where)
        if names not in indexes:
            indexes[names] = defaultdict(list)
            for values, each in zip(fields, measures, strict=True):
                indexes[names][tuple(values[name] for name in names)].append(each)
        covered = indexes[names][tuple(where.values())]
        if size := rule.where.bytes:
            covered = [sized for each in covered if (sized := measure_probe(each.series, size))]
        yield from _apply(number, rule, covered)
        # Other points that meet a rule are no evidence for one that has no time.
        where.pop("operation", None)
        for point, values in lacking if covered else ():
            if where.items() <= values.items():
                yield Unshown(number, point.label(), "it ran, but has no time that counts")


def _apply(number: int, rule: Rule, covered: list[Measured]) -> Iterator[Check | Unshown]:
    where = " ".join(f"{name}={value}" for name, value in rule.where.values().items())
    if not covered:
        yield Unshown(number, where, "no timed point matches it")
        return
    for name, limit in rule.bounds().items():
        values = [(each.series, value_of(each, name.partition("_")[2])) for each in covered]
        # The fewest ranks are what efficiency is measured against, and have none of their own.
        fewest = min(series.point.ranks for series, _ in values)
        anchors = name.endswith("efficiency") and any(value is not None for _, value in values)
        for series, value in values:
            point, curve = series.point, series.curve
            if value is not None:
                yield Check(point, series.origin, name, limit, value, curve, rule.where.bytes)
            elif not (anchors and point.ranks == fewest):
                unfit = curve and name != "max_spread" and f"this probe measures {curve.unit}"
                yield Unshown(number, f"{name} of {label(point, curve)}", unfit or _NEEDS[name])

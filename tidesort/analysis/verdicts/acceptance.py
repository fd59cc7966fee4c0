"""One run against limits: its points, its hosts, and whatever it failed to show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tidesort.analysis.verdicts.hosts import Screen, screen
from tidesort.analysis.verdicts.measures import Measures, measure
from tidesort.analysis.verdicts.series import Unjudged, series_of, unjudged_of
from tidesort.schema.limits import Limits, Rule
from tidesort.schema.records import Origin, Point
from tidesort.schema.runs import Run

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

    @property
    def holds(self) -> bool:
        return self.value <= self.limit if self.name.startswith("max") else self.value >= self.limit


@dataclass(frozen=True)
class Unshown:
    """A limit that the run gives no evidence for, which fails it."""

    rule: int  # counted from 1
    subject: str
    reason: str


@dataclass(frozen=True)
class Acceptance:
    measures: list[Measures]
    checks: list[Check]
    unshown: list[Unshown]
    unjudged: list[Unjudged]
    hosts: Screen

    @property
    def exit_status(self) -> int:
        holds = (
            # A screen of probes alone has no times, but it shows that every host works.
            bool(self.measures or self.hosts.expected)
            and all(check.holds for check in self.checks)
            and not any(point.fails for point in self.unjudged)
            and not (self.unshown or self.hosts.outliers or self.hosts.untested)
        )
        return 0 if holds else 1


def accept(run: Run, limits: Limits | None = None) -> Acceptance:
    """Without limits, it checks only that the run is complete and right, and no host slow."""
    limits = limits or Limits()
    measures = measure(series_of(run))
    rules = enumerate(_covered(limits.limits, measures), 1)
    findings = [each for number, (rule, covered) in rules for each in _apply(number, rule, covered)]
    return Acceptance(
        measures=measures,
        checks=[finding for finding in findings if isinstance(finding, Check)],
        unshown=[finding for finding in findings if isinstance(finding, Unshown)],
        unjudged=unjudged_of(run),
        hosts=screen(run, limits.host_tolerance),
    )


def _covered(
    rules: Sequence[Rule], measures: Sequence[Measures]
) -> Iterator[tuple[Rule, list[Measures]]]:
    """A written file has a rule for each point, so points are looked up and not searched."""
    fields = [each.series.where() for each in measures]
    indexes: dict[tuple[str, ...], dict[tuple[Any, ...], list[Measures]]] = {}
    for rule in rules:
        where = rule.where.values()
        names = tuple(where)
        if names not in indexes:
            indexes[names] = defaultdict(list)
            for values, each in zip(fields, measures, strict=True):
                indexes[names][tuple(values[name] for name in names)].append(each)
        yield rule, indexes[names][tuple(where.values())]


def _apply(number: int, rule: Rule, covered: list[Measures]) -> Iterator[Check | Unshown]:
    where = " ".join(f"{name}={value}" for name, value in rule.where.values().items())
    if not covered:
        yield Unshown(number, where, "no timed point matches it")
        return
    for name, limit in rule.bounds().items():
        values = [(each.series, getattr(each, name.partition("_")[2])) for each in covered]
        # The fewest ranks are what efficiency is measured against, and have none of their own.
        fewest = min(series.point.ranks for series, _ in values)
        anchors = name.endswith("efficiency") and any(value is not None for _, value in values)
        for series, value in values:
            if value is not None:
                yield Check(series.point, series.origin, name, limit, value)
            elif not (anchors and series.point.ranks == fewest):
                yield Unshown(number, f"{name} of {series.point.label()}", _NEEDS[name])

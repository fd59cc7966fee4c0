"""What limits can be set on: time, throughput, scaling efficiency and spread."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from tidesort.analysis.verdicts.curves import UNITS, Quantity
from tidesort.analysis.verdicts.series import Series


@dataclass(frozen=True)
class Measures:
    """None stands for what this run cannot show."""

    series: Series
    time_s: float  # the median over launches
    items_per_s: float  # of all ranks together
    bytes_per_s: float
    spread: float | None  # the launches' standard deviation over their mean
    weak_efficiency: float | None  # against the fewest ranks with the same items per rank
    strong_efficiency: float | None  # against the fewest ranks with the same items in all


@dataclass(frozen=True)
class ProbeMeasures:
    """A curve's best value, such as its least time or its peak bandwidth."""

    series: Series
    quantity: Quantity
    value: float  # the median over launches
    spread: float | None


Measured = Measures | ProbeMeasures


def value_of(measures: Measured, name: str) -> float | None:
    """The measure that a limit names after its `min_` or `max_`, if the point has it."""
    if isinstance(measures, ProbeMeasures) and name == measures.quantity:
        return measures.value
    return getattr(measures, name, None)


def measure_probe(series: Series, size: int | None = None) -> ProbeMeasures | None:
    """Over all sizes, or at `size` bytes. None if no launch has that size."""
    curve = series.curve
    assert curve is not None
    costs = (
        [curve.cost(sample.value) for sample in launch.samples if size in (None, sample.bytes)]
        for launch in series.launches
    )
    quantity, factor = UNITS[curve.unit]
    best = [min(each) for each in costs if each]
    if not best:
        return None
    return ProbeMeasures(series, quantity, curve.value(median(best)) * factor, _spread(best))


def measure(series: Sequence[Series]) -> list[Measures]:
    times = [median(each.totals_s) for each in series]
    costs = [time * each.point.ranks for each, time in zip(series, times, strict=True)]
    weak = _anchors(series, [each.point.items_per_rank for each in series])
    # A fixed total seldom divides evenly among the ranks, so three digits of it have to agree.
    strong = _anchors(series, [f"{_items(each):.2e}" for each in series])
    found = []
    for index, (each, time) in enumerate(zip(series, times, strict=True)):
        rate = _items(each) / time
        few, same = weak[index], strong[index]
        spread = _spread(each.totals_s)
        by_load = None if few is None else times[few] / time
        by_total = None if same is None else costs[same] / costs[index]
        found.append(
            Measures(each, time, rate, rate * each.point.item_bytes, spread, by_load, by_total)
        )
    return found


def _spread(values: Sequence[float]) -> float | None:
    return stdev(values) / fmean(values) if len(values) > 1 else None


def _items(series: Series) -> int:
    return series.point.ranks * series.point.items_per_rank


def _anchors(series: Sequence[Series], sizes: Sequence[Hashable]) -> list[int | None]:
    """For each series, the index of the same sort on the fewest ranks; None if it is that one."""
    curves = defaultdict(list)
    for index, (each, size) in enumerate(zip(series, sizes, strict=True)):
        rest = each.point.model_dump(exclude={"ranks", "items_per_rank"})
        curves[(each.origin, each.machine, size, *rest.values())].append(index)
    anchors: list[int | None] = [None] * len(series)
    for curve in curves.values():
        first = min(curve, key=lambda index: series[index].point.ranks)
        for index in curve:
            if series[index].point.ranks > series[first].point.ranks:
                anchors[index] = first
    return anchors

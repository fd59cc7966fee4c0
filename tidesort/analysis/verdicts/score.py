"""One figure for a run: the bytes that its largest sort orders per second."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.special import bdtr

from tidesort.analysis.verdicts.measures import Measures
from tidesort.analysis.verdicts.series import Series
from tidesort.schema.manifest import SCORE_SWEEP
from tidesort.schema.records import Origin, Point
from tidesort.schema.runs import Run
from tidesort.schema.terms import Terms

# The run rules, which `reframe/sweeps/score.yaml` follows.
MEMORY_SHARE = 0.25
SCORE_LAUNCHES = 6  # The fewest whose range is a 95% interval of their median.


@dataclass(frozen=True)
class Rate:
    point: Point
    origin: Origin
    machine: str
    nodes: int | None
    launches: int
    bytes_per_s: float  # The median over launches.
    interval: tuple[float, float] | None  # Of that median. None with one launch.
    confidence: float | None
    # Only a run of the score sweep is held to the run rules. It has a score if it broke none.
    broken_rules: list[str] | None = None


def headline_rate(run: Run, measures: Sequence[Measures]) -> Rate | None:
    """Of the most nodes and ranks, and then the most bytes: the fastest backend. Measured first."""

    def size(each: Measures) -> tuple[bool, int, int, int, float]:
        series, point = each.series, each.series.point
        load = point.items_per_rank * point.item_bytes
        return series.origin == "measured", series.nodes, point.ranks, load, each.bytes_per_s

    plain = (each for each in measures if each.bytes_per_s and not each.series.point.checked)
    best = max(plain, key=size, default=None)
    if not best:
        return None
    series, terms = best.series, Terms.of(run.folder if run.expected else None)
    rates = sorted(best.bytes_per_s * best.time_s / time for time in series.totals_s)
    cut, confidence = _median_bounds(len(rates))
    return Rate(
        point=series.point,
        origin=series.origin,
        machine=series.machine,
        nodes=series.nodes or None,
        launches=len(rates),
        bytes_per_s=best.bytes_per_s,
        interval=(rates[cut], rates[-1 - cut]) if confidence else None,
        confidence=confidence or None,
        broken_rules=[*_broken(run, series, terms)] if terms.sweep.name == SCORE_SWEEP else None,
    )


def _median_bounds(count: int) -> tuple[int, float]:
    """How many values to leave out at each end, and the chance that the rest span the median.

    That chance is 95% or more where there are enough values. It assumes no distribution.
    """
    chances = [(cut, 1 - 2 * float(bdtr(cut, count, 0.5))) for cut in range((count + 1) // 2)]
    return max((each for each in chances if each[1] >= 0.95), default=chances[0])


def _broken(run: Run, series: Series, terms: Terms) -> Iterator[str]:
    point, memory = series.point, terms.site.memory_per_node
    if series.origin != "measured":
        yield f"its times are {series.origin}"
    if (point.input, point.item_bytes, point.key_bytes) != ("uniform", 8, 8):
        yield "its items are not uniform 8-byte keys"
    # Each rank's share is rounded down to whole items.
    held = point.ranks * (point.items_per_rank + 1) * point.item_bytes
    if not (memory and series.nodes) or held < MEMORY_SHARE * memory * series.nodes:
        yield f"its items take less than {MEMORY_SHARE:.0%} of the memory"
    if len(series.launches) < SCORE_LAUNCHES:
        yield f"it has {len(series.launches)} of the {SCORE_LAUNCHES} launches"
    if any(each.state != "verified" or each.reason for each in run.results):
        yield "not every launch ran and was verified"
    if run.cuts:
        yield "its sweep was cut down"

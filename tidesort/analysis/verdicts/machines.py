"""Two machines, node for node: the items that a node sorts per second, whatever its cores."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import log

from tidesort.analysis.verdicts.comparison import TOLERANCE, Compared, Comparison, judge_pairs
from tidesort.analysis.verdicts.environment import differences
from tidesort.analysis.verdicts.noise import trimmed_mean
from tidesort.analysis.verdicts.series import Series, Unjudged, series_of, unjudged_of
from tidesort.schema.records import PHASES, Phase, Point
from tidesort.schema.runs import Run

# A sort's rate depends on its size, so nodes with loads further apart than this are not paired.
MOST_LOAD_RATIO = 8
_OF_THE_MACHINE = {"ranks", "items_per_rank", "threads", "ranks_per_node", "binding"}


@dataclass(frozen=True)
class NodePair:
    """`compared` has the new point, and its times are a node's seconds per item."""

    nodes: int
    base: Point
    compared: Compared
    phase_speedups: dict[Phase, float]  # The new node's rate over the baseline's.


@dataclass(frozen=True)
class MachineComparison:
    comparison: Comparison
    pairs: list[NodePair]


def compare_by_nodes(base: Run, new: Run, tolerance: float = TOLERANCE) -> MachineComparison:
    """Machines differ in size, so a point with no partner is listed, and fails nothing."""
    before, after = _by_nodes(base), _by_nodes(new)
    matched = [pair for key in after for pair in _pairs(before.get(key, []), after[key])]
    matched.sort(key=lambda pair: (pair[1].nodes, _load(pair[1])))
    scaled = [(_per_item(one), _per_item(other)) for one, other in matched]
    points = judge_pairs(scaled, tolerance)
    unjudged = unjudged_of(new)
    explained = {each.point for each in unjudged}
    for side, (run, name) in enumerate(((base, "baseline"), (new, "new run"))):
        paired = {pair[side].point for pair in matched} | (explained if side else set())
        reason = f"in the {name}; the other has no like sort that fills as many nodes"
        unjudged += [Unjudged(p, "unpaired", reason) for p in run.by_point if p not in paired]
    return MachineComparison(
        Comparison(points, unjudged, differences(base.records, new.records), tolerance),
        [
            NodePair(other.nodes, one.point, compared, _phase_speedups(one, other))
            for (one, other), compared in zip(scaled, points, strict=True)
        ],
    )


def _by_nodes(run: Run) -> dict[object, list[Series]]:
    """Like sorts on equally many nodes. Of those, only the ones that use the most cores."""
    groups: dict[object, list[Series]] = defaultdict(list)
    for each in series_of(run):
        if each.nodes and each.point.items_per_rank:
            rest = each.point.model_dump(exclude=_OF_THE_MACHINE).values()
            groups[(each.nodes, each.origin, *rest)].append(each)
    for key, group in groups.items():
        most = max(map(_cores, group))
        groups[key] = [each for each in group if _cores(each) == most]
    return groups


def _cores(series: Series) -> int:
    return series.point.ranks * series.point.threads


def _load(series: Series) -> float:
    return series.point.ranks * series.point.items_per_rank / series.nodes


def _pairs(before: list[Series], after: list[Series]) -> Iterator[tuple[Series, Series]]:
    """Equal items per rank pair first, and then the nearest items per node."""

    def distance(pair: tuple[Series, Series]) -> tuple[bool, int, float]:
        one, other = (each.point for each in pair)
        unlike = (one.threads != other.threads) + (one.binding != other.binding)
        loads = abs(log(_load(pair[0]) / _load(pair[1])))
        return one.items_per_rank != other.items_per_rank, unlike, loads

    taken: set[int] = set()
    for pair in sorted(product(before, after), key=distance):
        resized, _, loads = distance(pair)
        if taken.isdisjoint(map(id, pair)) and not (resized and loads > log(MOST_LOAD_RATIO)):
            taken.update(map(id, pair))
            yield pair


def _per_item(series: Series) -> Series:
    load = _load(series)
    launches = [
        replace(
            launch,
            total_s=launch.total_s / load,
            phases_s={phase: time / load for phase, time in launch.phases_s.items()},
        )
        for launch in series.launches
    ]
    return replace(series, launches=launches)


def _phase_speedups(base: Series, new: Series) -> dict[Phase, float]:
    if len(base.algorithms | new.algorithms) > 1:
        return {}
    times = {phase: (base.phase_s(phase), new.phase_s(phase)) for phase in PHASES}
    means = {phase: [*map(trimmed_mean, both)] for phase, both in times.items() if all(both)}
    return {phase: before / after for phase, (before, after) in means.items() if before and after}

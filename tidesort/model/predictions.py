"""The model's forecasts as records, with their intervals."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from tidesort.model.backends import forecast
from tidesort.model.network import Costs
from tidesort.schema.catalogue import BACKENDS
from tidesort.schema.machines import Machine
from tidesort.schema.records import Phase, Point, Record
from tidesort.schema.wording import plural

# Both come from the published runs; `validation` derives them, and a test holds them to it.
# Within the ranks that a machine was fitted on, the truth is within this factor of the forecast.
SPREAD = 1.6
# Beyond them, communication may be slower still, by the ratio of the ranks to this power.
GROWTH = 0.2

_LOCAL: tuple[Phase, ...] = ("local_sort", "finish")
TABLE_1 = [
    Point(backend=backend, ranks=ranks, items_per_rank=items)
    for backend in BACKENDS
    for items in (10**5, 10**6, 10**7)
    for ranks in (1024, 2048, 4096, 8192, 16384, 80000, 160000)
]


def costs_for(machine: Machine, point: Point) -> Costs:
    per_node = point.ranks_per_node or max(1, machine.cores.value // point.threads)
    return Costs.for_job(machine, point.ranks, per_node)


def _caveat(machine: Machine, point: Point) -> str | None:
    """Why the interval is wider than usual, or may be too narrow."""
    if not machine.fitted_ranks:
        return "The machine's costs were not fitted to runs, so the intervals are a guess."
    fitted = machine.fitted_ranks.value
    if point.ranks <= fitted:
        return None
    basis = f"The machine was fitted on up to {plural(fitted, 'rank')}"
    if fitted <= machine.cores.value < point.ranks:
        return (
            f"{basis}, inside one node, so even the intervals may be far too kind to the network."
        )
    return f"{basis}, and the intervals widen beyond that."


def caveat_of(predictions: Sequence[Record]) -> str:
    """The note of the largest prediction, which reaches furthest beyond the fit."""
    return max(predictions, key=lambda record: record.ranks).note or ""


def predict(machine: Machine, point: Point) -> Record:
    costs = costs_for(machine, point)
    result = forecast(point, costs)
    fitted = (machine.fitted_ranks or machine.cores).value
    beyond = max(1, point.ranks / fitted) ** GROWTH
    intervals: dict[str, list[float]] = {
        phase: [seconds / SPREAD, seconds * SPREAD * (1 if phase in _LOCAL else beyond)]
        for phase, seconds in result.phases.items()
    }
    intervals["total"] = [sum(ends) for ends in zip(*intervals.values(), strict=True)]
    counts = {
        "levels": result.levels,
        "combined_levels": result.combined_levels,
        "messages": result.messages,
        "bytes_sent": result.bytes_sent,
        "splitter_rounds": result.rounds,
    }
    if BACKENDS[point.backend].tuned and result.bytes_between_nodes:
        counts["bytes_between_nodes"] = result.bytes_between_nodes
    identity = machine.model_dump_json() + point.model_dump_json()
    return Record(
        **dict(point),
        **_across_groups(point, costs, result.total) if machine.groups else {},
        origin="modelled",
        status="unchecked",
        machine=machine.name,
        launch=hashlib.sha256(identity.encode()).hexdigest()[:16],
        nodes=costs.nodes(point.ranks),
        first_s=result.total,
        total_s=[result.total],
        phases_s={phase: [seconds] for phase, seconds in result.phases.items()},
        counts={name: round(value) for name, value in counts.items()},
        interval_s=intervals,
        note=_caveat(machine, point),
    ).against_wire(costs.byte, costs.ranks_per_node)


def in_one_group(point: Point, groups: int) -> Point:
    """The same items in all, on the ranks of one group."""
    fewer = {"ranks": -(-point.ranks // groups), "items_per_rank": point.items_per_rank * groups}
    return point.model_copy(update=fewer)


def _across_groups(point: Point, costs: Costs, total: float) -> dict[str, float]:
    """Groen et al.'s S(s) and E(s): against one group, and against one with all the ranks."""
    groups = costs.groups(point.ranks)
    alone = forecast(in_one_group(point, groups), costs).total
    together = forecast(point, replace(costs, group_nodes=inf)).total
    ratios = {"speedup": alone, "efficiency": together}
    return {"groups": groups} | {name: s / total if total else 1 for name, s in ratios.items()}

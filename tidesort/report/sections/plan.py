"""A plan as `tidesort plan` shows it."""

from collections import Counter

from tidesort.report.blocks import Block, Table, Text
from tidesort.report.runs import list_by_reason
from tidesort.schema.counts import format_count
from tidesort.schema.plans import PlanListing
from tidesort.schema.wording import format_duration, format_size

_HEADER = ("jobs", "backend", "ranks", "nodes", "points", "items per rank", "repeats")
_COSTS = ("memory per node", "time limit", "node-hours each")


def plan_blocks(plan: PlanListing, site: str, budget: float | None) -> list[Block]:
    """Jobs that look alike share a row."""
    rows = Counter(
        (
            job.points[0].backend,
            f"{job.ranks:,}",
            f"{job.nodes:,}",
            str(len(job.points)),
            _span([point.items_per_rank for point in job.points]),
            _span([point.repeats for point in job.points]),
            format_size(job.memory_bytes_per_node),
            format_duration(job.time_limit_s),
            f"{job.node_hours:,.3f}",
        )
        for job in plan.jobs
    )
    cells = [(f"{alike:,}", *row) for row, alike in rows.items()]
    worst = sum(job.node_hours_for(job.time_limit_s) for job in plan.jobs)
    lines = [
        *list_by_reason("Set aside", ((point, point.reason) for point in plan.set_aside)),
        f"Total on {site}: {len(plan.jobs):,} jobs, about {plan.node_hours:,.2f} "
        f"node-hours; {worst:,.2f} if every job ran to its time limit.",
        *([f"A run will not pass the budget of {budget:,g} node-hours."] if budget else []),
        f"Basis: {plan.basis}.",
    ]
    return [Table("plan", "", _HEADER + _COSTS, cells, labels=0), *map(Text, lines)]


def _span(counts: list[int]) -> str:
    return "-".join(map(format_count, sorted({min(counts), max(counts)})))

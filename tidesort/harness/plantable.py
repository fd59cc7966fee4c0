"""A plan as `tidesort plan` shows it."""

from collections import Counter
from typing import Any

from tidesort.counts import format_count
from tidesort.harness.jobs import Job
from tidesort.harness.plans import Plan, Planner, node_bytes
from tidesort.harness.terminal import list_by_reason
from tidesort.harness.units import format_duration, format_size

_HEADINGS = (
    "jobs",
    "backend",
    "ranks",
    "nodes",
    "points",
    "items a rank",
    "repeats",
    "memory a node",
    "time limit",
    "node-hours each",
)


def _memory(job: Job) -> int:
    return max(node_bytes(trial.point, job.placement) for trial in job.trials)


def _span(counts: list[int]) -> str:
    return "-".join(map(format_count, sorted({min(counts), max(counts)})))


def plan_text(plan: Plan, planner: Planner) -> str:
    rows = Counter(
        (
            job.trials[0].point.backend,
            f"{job.placement.ranks:,}",
            f"{job.placement.nodes:,}",
            str(len(job.trials)),
            _span([trial.point.items_per_rank for trial in job.trials]),
            _span([trial.repeats for trial in job.trials]),
            format_size(_memory(job)),
            format_duration(job.time_limit_s),
            f"{job.node_hours(job.estimate_s):,.3f}",
        )
        for job in plan.jobs
    )
    table = [_HEADINGS, *((f"{alike:,}", *row) for row, alike in rows.items())] if rows else []
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
    worst = sum(job.node_hours(job.time_limit_s) for job in plan.jobs)
    budget = planner.sweep.budget
    return "\n".join(
        [
            *lines,
            "",
            *list_by_reason("Set aside", plan.set_aside.items()),
            f"Total on {planner.site.name}: {len(plan.jobs):,} jobs, about {plan.node_hours:,.2f} "
            f"node-hours; {worst:,.2f} if every job ran to its time limit.",
            *([f"A run will not pass the budget of {budget:,g} node-hours."] if budget else []),
            f"Basis: {planner.estimator.basis}.",
        ]
    )


def plan_json(plan: Plan, planner: Planner) -> dict[str, Any]:
    jobs = [
        job.placement.model_dump()
        | {
            "hosts": job.hosts,
            "memory_bytes_per_node": _memory(job),
            "time_limit_s": job.time_limit_s,
            "node_hours": job.node_hours(job.estimate_s),
            "points": [
                trial.point.model_dump(exclude_none=True) | {"repeats": trial.repeats}
                for trial in job.trials
            ],
        }
        for job in plan.jobs
    ]
    return {
        "format": 1,
        "origin": "modelled",
        "basis": planner.estimator.basis,
        "node_hours": plan.node_hours,
        "jobs": jobs,
        "set_aside": [
            point.model_dump(exclude_none=True) | {"reason": reason}
            for point, reason in plan.set_aside.items()
        ],
    }

"""How far a run has come, and the state of its jobs."""

from tidesort.report.blocks import Block, Table, Text
from tidesort.schema.status import RunStatus
from tidesort.schema.wording import format_duration, significant

MOST_JOBS = 20


def node_hours_used(status: RunStatus) -> str:
    return f"Used {significant(status.node_hours)} node-hours (measured)."


def status_blocks(status: RunStatus) -> list[Block]:
    """The jobs that have not ended come first, and then those that ended last."""
    ended = [job for job in status.jobs if job.state == "ended"]
    jobs = [job for job in status.jobs if job.state != "ended"] + ended[::-1]
    rows = [(job.id or "-", job.name, f"{job.nodes:,}", job.state, job.reason) for job in jobs]
    table = Table("jobs", "Jobs", ("id", "name", "nodes", "state", "reason"), rows, labels=5)
    others = f", {status.not_verified:,} of them not verified" if status.not_verified else ""
    counted = "Points done, counting each launch"
    if status.duration_s:
        tested, asked = format_duration(status.tested_s or 0), format_duration(status.duration_s)
        counted = f"Every node has been tested for at least {tested} of {asked}. Intervals done"
    who = status.controller
    controller = (
        f"Process {who.pid} on {who.host} controls it" if who.alive else "No controller is alive"
    )
    return [
        *([table.head(MOST_JOBS, "tidesort status --json has all")] if rows else []),
        Text(f"{counted}: {status.done:,} of {status.expected:,}{others}."),
        Text(node_hours_used(status)),
        Text(f"The run is {status.state}. {controller}."),
    ]

"""The reasons for which a run cancels one of its jobs. Each needs an answer from the scheduler."""

from collections.abc import Callable

from tidesort.harness.launch.nodes import Unavailable
from tidesort.harness.launch.schedulers.interface import Cause, JobState
from tidesort.harness.losses import Losses
from tidesort.harness.plan.jobs import Job
from tidesort.harness.tracker import TrackedJob
from tidesort.schema.manifest import Manifest
from tidesort.schema.wording import format_duration, some


def because(reason: str, cause: Cause = "stopped") -> JobState:
    return JobState("ended", f"{reason}, so tidesort cancelled it", cause)


def why_cancel(
    job: TrackedJob, manifest: Manifest, losses: Losses, unavailable: Callable[[], Unavailable]
) -> JobState | None:
    output, state = job.output, job.state
    if job.handle and job.handle.cancelled:
        return job.handle.cancelled  # It is still there, so the command must have failed.
    if state.state == "running" and output.stalled:
        return because("its launcher hung", "stalled")
    if state.state != "queued" or output.began or not job.id:
        return None
    if state.never_runs:
        return because(f"the scheduler says {state.reason!r}")
    if (most := manifest.sweep.max_wait) and job.waited("queue") > most:
        reason = f"it was still in the queue after max_wait, {format_duration(most)}"
        if taken := _taken_nodes(output.job, unavailable()) if output.job.steps else []:
            losses.nodes |= dict.fromkeys(taken, f"its job did not start: {because(reason).reason}")
        return because(reason, "withdrawn" if taken else "stopped")
    if output.job.hosts and state.lacks_nodes:
        down = unavailable().down
        lost = [host for host in output.job.hosts if host in down]
        up = {*(manifest.hosts or manifest.site.hosts())} - {*down, *losses.nodes}
        # A soak goes on with fewer nodes, and a checked rerun is of no use on others.
        first = output.job.trials[0]
        needed = 0 if first.point.soak or first.rerun_of else output.launches[0].job.placement.nodes
        if lost and len(up) >= needed:
            return because(f"{some(lost)} went out of service", "withdrawn")
    return None


def _taken_nodes(job: Job, found: Unavailable) -> list[str]:
    """Of a job of steps, the nodes that hold up the others, which can then go on without them."""
    blocked = {*found.busy, *found.blocked}
    taken = [host for host in job.hosts if host in blocked]
    return taken if len(taken) < len(job.hosts) else []

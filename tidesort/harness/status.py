"""How far a run has come, for `tidesort status` and for the progress of `tidesort run`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch.schedulers.interface import Handle, JobState
from tidesort.harness.plan import injection, soaks
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.jobs import place
from tidesort.harness.tracker import TrackedJob, Tracker
from tidesort.schema import leases
from tidesort.schema.host import Process
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record
from tidesort.schema.runs import Run, read_run
from tidesort.schema.sites import Site
from tidesort.schema.status import ControllerStatus, JobStatus, RunStatus


class Counts(NamedTuple):
    """Of launches of points, and of a soak's intervals."""

    verified: int
    not_verified: int
    owed: int

    def after(self, record: Record) -> "Counts":
        if record.failed_nodes is not None or record.rerun_of:
            return self
        if record.status == "verified":
            return Counts(self.verified + 1, self.not_verified, max(0, self.owed - 1))
        return Counts(self.verified, self.not_verified + 1, max(0, self.owed - 1))


def count(run: Run, site: Site, skips_stand: bool = False) -> Counts:
    """A run that is under way may yet find the budget for a point that was once skipped."""
    made = [record for record in run.records if record.status != "skipped"]
    skipped = {r.point for r in run.records if r.status == "skipped" and skips_stand}
    skipped -= run.unfinished.keys()
    backlog = Backlog.of(run, site)
    pending = Counter(launch.point for launch in backlog.pending())
    for point, seconds in backlog.owed_s.items():
        each = soaks.interval_s(run.duration or 0) * place(point, site).nodes
        pending[point] = max(1, round(sum(seconds.values()) / each)) if seconds else 0
    owed = sum(launches for point, launches in pending.items() if point not in skipped)
    verified = sum(record.status == "verified" for record in made)
    return Counts(verified, len(made) + pending.total() - verified - owed, owed)


def _job_status(job: TrackedJob) -> JobStatus:
    output, handle = job.output, job.handle or Handle.read(job.output.folder)
    state = JobState("ended", output.ending.reason) if output.ending else job.state
    return JobStatus(
        id=handle.id or None if handle else None,
        name=handle.name if handle else f"rfm_{output.job.full_name}",
        folder=f"jobs/{output.folder.name}",
        nodes=output.job.placement.nodes,
        state=state.state,
        reason=state.reason,
    )


def summary(
    counts: Counts,
    outputs: Sequence[JobOutput],
    shown: list[TrackedJob],
    controller: Process | None,
) -> RunStatus:
    jobs = [_job_status(job) for job in shown]
    done = counts.verified + counts.not_verified
    left = counts.owed or any(job.state != "ended" for job in jobs)
    who = controller.model_dump(include={"host", "pid"}) if controller else {}
    return RunStatus(
        state="running" if controller else "interrupted" if left else "finished",
        done=done,
        expected=done + counts.owed,
        not_verified=counts.not_verified,
        node_hours=sum(output.node_hours for output in outputs),
        controller=ControllerStatus(alive=bool(controller), **who),
        jobs=jobs,
    )


def read_status(folder: Path) -> RunStatus:
    """From the folder and the scheduler. It writes nothing, so anyone may ask at any time."""
    controller = leases.holder(folder)
    site, stored = Manifest.read(folder).site, read_run(folder)
    tracker = Tracker(site, folder)
    tracker.look(submitting=set(tracker.outputs) if controller else ())
    tracked = {job.output: job for job in tracker.open}
    jobs = [tracked.get(output) or TrackedJob(output) for output in tracker.outputs]
    # Jobs go on without a controller, and the next one stores what they have finished.
    waiting = [
        r for output in tracked for r in output.new_records() if not injection.was_harmless(r)
    ]
    run = replace(stored, records=[*stored.records, *waiting])
    status = summary(count(run, site, not controller), tracker.outputs, jobs, controller)
    if run.duration:
        status.duration_s = run.duration
        status.tested_s = min(run.tested_s(run.records).values(), default=0)
    kept = {record.identity for record in (*stored.records, *stored.reruns)}
    if any(record.identity not in kept for record in waiting) and not controller:
        status.state = "interrupted"
    return status

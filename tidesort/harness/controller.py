"""Drives a run: plan what is missing, hand it to ReFrame, keep each record, and repeat."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import inf

from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch import nodes, schedulers
from tidesort.harness.launch.nodes import queues
from tidesort.harness.launch.reframe_process import Batch, ReframeProcess
from tidesort.harness.plan import injection
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.jobs import HANDLE, Job, skipped
from tidesort.harness.plan.planner import Planner
from tidesort.library.errors import TidesortError
from tidesort.schema.folders import ResultsFolder
from tidesort.schema.manifest import Manifest, Unfinished
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import Run
from tidesort.schema.sites import Site
from tidesort.schema.wording import format_duration

INTERRUPTED = "the run was interrupted"
_POLL_S = 0.25
_POLLED_JOBS_PER_S = 200  # Each poll reads the folder of every job, on a shared file system.
_MOST_JOBS = 500  # For one ReFrame, which sets up all its checks before it submits any.
_CANCEL_WAIT_S = 10  # For a cancelled job to write its last lines.


@dataclass
class Controller:
    planner: Planner
    manifest: Manifest
    folder: ResultsFolder
    on_record: Callable[[Record], None]
    on_progress: Callable[[str], None]
    outputs: list[JobOutput] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.backlog = self._full_backlog()
        self._jobs = JobFolders(self.folder.path)
        self._halted = False
        # For a screen, with the reasons: nodes that are down, and those where a job did not start.
        self._down: dict[str, str] = {}
        self._not_starting: dict[str, str] = {}
        self._queued: dict[JobOutput, float] = {}  # Since when.
        self._overdue: set[JobOutput] = set()

    def _full_backlog(self) -> Backlog:
        return self.planner.backlog(self.manifest.points, self.manifest.hosts or [])

    def _run(self) -> Run:
        return Run.of(self.manifest, self.folder.records, folder=self.folder.path)

    def finish(self) -> Run:
        """Stores why points are missing, so that every later command gives the same reasons."""
        lost = self.backlog.missing(self._down | self._not_starting)
        otherwise = "the run stopped at a wrong result" if self._halted else INTERRUPTED
        results = replace(self._run(), unfinished=lost).in_state("missing")
        missing = [Unfinished(point=r.point, reason=lost.get(r.point, otherwise)) for r in results]
        if missing:
            self.manifest.missing = missing
            self.folder.write_manifest(self.manifest)
        return self._run()

    @property
    def node_hours(self) -> float:
        return sum(output.node_hours for output in self.outputs)

    def recover(self) -> None:
        """Takes over from earlier runs: ends their jobs, and keeps what those finished."""
        self.folder.write_manifest(self.manifest)
        self.outputs = self._jobs.earlier()
        self._collect(self.outputs, earlier=True)
        self._cancel(self.outputs, earlier=True)
        self.backlog = self._full_backlog()
        for record in self._run().records:
            if record.status != "skipped":
                self.backlog.enter(record)

    def execute(self) -> None:
        """Each round settles or gives up at least one point of each job, so the rounds end."""
        sweep, site = self.manifest.sweep, self.manifest.site
        listed = self.planner.plan(self._full_backlog().pending(), sweep.budget)
        while not self._halted:
            if self.manifest.hosts:
                self._down = nodes.unavailable(self.manifest.hosts, site)
            pending = self.backlog.pending(self._down | self._not_starting)
            left = None if sweep.budget is None else sweep.budget - self.node_hours
            plan = self.planner.next_round(listed, pending, left)
            if not plan.jobs:
                # Points are skipped last, since jobs that beat their estimates free budget.
                self._skip(plan.set_aside)
                return
            next_jobs = self._next_jobs(plan.jobs)
            if sweep.screen and self.planner.allocation:
                for job in next_jobs:
                    if not self._halted:
                        self._launch([job], nodes.pinned(job, site))
            else:
                self._launch(next_jobs, site)

    def _next_jobs(self, jobs: list[Job]) -> list[Job]:
        # A screen tries nodes alone first, so that one that never starts holds up no node set.
        if self.manifest.sweep.stop_at_wrong or self.manifest.sweep.screen:
            ranks = jobs[0].placement.ranks
            jobs = list(takewhile(lambda job: job.placement.ranks == ranks, jobs))
        return jobs[:_MOST_JOBS]

    def _launch(self, jobs: list[Job], site: Site) -> None:
        outputs = [self._jobs.add(job) for job in jobs]
        self.outputs += outputs
        batch = Batch(site=site, folders=[output.folder for output in outputs])
        stage = self.folder.path / "reframe" / outputs[0].folder.name
        process = ReframeProcess(batch, stage, self.folder.lock)
        pause = max(_POLL_S, len(jobs) / _POLLED_JOBS_PER_S)
        try:
            while not self._halted and not process.wait(pause):
                for line in (line for output in outputs for line in output.new_progress()):
                    self.on_progress(line)
                self._collect(outputs)
                self._cancel_overdue(outputs)
        finally:
            process.stop()
            self._cancel(outputs)
        if self._halted:
            return
        failures = process.failures()
        if not any(output.began or output.ended for output in outputs):
            submitted = any((output.folder / HANDLE).exists() for output in outputs)
            if not submitted and not failures.keys() & {output.folder.name for output in outputs}:
                raise TidesortError(process.why_no_job())
        for output in outputs:
            if output.interrupted:
                self._give_up(output, failures.get(output.folder.name), process)

    def _cancel_overdue(self, outputs: list[JobOutput]) -> None:
        """A job that never starts would hold one of the site's `max_jobs` places for good."""
        if not (most := self.manifest.sweep.max_wait) or not queues(self.manifest.site):
            return
        now = time.monotonic()
        for output in outputs:
            if output.began or output in self._overdue or not (output.folder / HANDLE).exists():
                continue
            if now - self._queued.setdefault(output, now) > most:
                self._queued[output] = inf
                if schedulers.cancel(output.folder):
                    self._overdue.add(output)

    def _give_up(self, output: JobOutput, failure: str | None, process: ReframeProcess) -> None:
        """Someone or something stopped this job, so only `--resume` starts it again."""
        if output.began:
            reason = f"its job was cut short{output.log_excerpt()}"
        elif output in self._overdue:
            waited = format_duration(self.manifest.sweep.max_wait or 0)
            reason = f"its job was still in the queue after max_wait, {waited}"
        elif failure and "blocked" in failure:
            reason = f"its job could not start: {failure}"
        elif (output.folder / HANDLE).exists():
            reason = "its job left no output: it was cancelled in the queue, or could not write"
        else:
            reason = f"its job did not start: {failure or process.why_no_job()}"
        hosts = output.job.hosts
        for trial in output.unfinished:
            self.backlog.settle(trial.point, hosts, reason)
        if self.manifest.sweep.screen and len(hosts) == 1 and not output.began:
            self._not_starting[hosts[0]] = reason

    def _cancel(self, outputs: list[JobOutput], earlier: bool = False) -> None:
        """Ends the jobs that outlived their ReFrame, and reads their last lines."""
        cancelled = [
            out for out in outputs if not _has_ended(out) and schedulers.cancel(out.folder)
        ]
        deadline = time.monotonic() + _CANCEL_WAIT_S
        while time.monotonic() < deadline and any(o.began and not _has_ended(o) for o in cancelled):
            time.sleep(_POLL_S)
        self._collect(outputs, earlier)

    def _collect(self, outputs: list[JobOutput], earlier: bool = False) -> None:
        for output in outputs:
            records = output.new_records()
            # These run again without the fault.
            self.planner.fault_free |= {r.point for r in records if injection.was_harmless(r)}
            records = [record for record in records if not injection.was_harmless(record)]
            for record in records:
                self.backlog.enter(record)
            for record in self.folder.append(records):
                if not earlier:
                    self.on_record(record)
                    self._halted |= record.status == "wrong" and self.manifest.sweep.stop_at_wrong

    def _skip(self, reasons: Mapping[Point, str]) -> None:
        said = {(record.point, record.reason) for record in self.folder.records}
        site = self.manifest.site
        new = [skipped(p, site, why) for p, why in reasons.items() if (p, why) not in said]
        for record in self.folder.append(new):
            self.on_record(record)


def _has_ended(output: JobOutput) -> bool:
    output.refresh()
    return output.ended

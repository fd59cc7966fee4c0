"""Drives a run: plan what is missing, hand it to ReFrame, follow the jobs, and keep each record."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from tidesort.harness import status
from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch import nodes, reframe_process
from tidesort.harness.launch.nodes import queues
from tidesort.harness.launch.reframe_process import Batch, ReframeProcess
from tidesort.harness.launch.schedulers.interface import JobState
from tidesort.harness.losses import Losses
from tidesort.harness.plan import hosts, injection
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.jobs import Job, skipped
from tidesort.harness.plan.planner import Planner
from tidesort.harness.tracker import UNSUBMITTED, Backoff, TrackedJob, Tracker
from tidesort.library.errors import TidesortError
from tidesort.schema.folders import CANCEL, ResultsFolder
from tidesort.schema.host import Process
from tidesort.schema.leases import LeaseLost
from tidesort.schema.manifest import Manifest, Unfinished
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import Run
from tidesort.schema.status import RunStatus
from tidesort.schema.wording import format_duration, some

INTERRUPTED = "the run was interrupted"
CANCELLED = "the run was cancelled"
_POLL_S = 0.25
_POLLED_LAUNCHES_PER_S = 200  # Each poll reads the folder of every launch, on a shared file system.
_MOST_JOBS = 500  # For one ReFrame, which sets up all its checks before it submits any.
_CANCEL_WAIT_S = 40  # For cancelled jobs to leave the queue.
_WAITS_FOR_A_NODE = re.compile("ReqNodeNotAvail|DOWN")


@dataclass
class Controller:
    """All that it must not lose is in the folder, so any other can take over from it."""

    planner: Planner
    manifest: Manifest
    folder: ResultsFolder
    on_record: Callable[[Record], None] = lambda record: None
    on_progress: Callable[[str], None] = lambda line: None
    on_poll: Callable[[], None] = lambda: None
    detached: bool = False

    def __post_init__(self) -> None:
        self._site, self._sweep = self.manifest.site, self.manifest.sweep
        self._folders = JobFolders(self.folder.path)
        self.outputs = self._folders.earlier()
        self.tracker = Tracker(self._site, self.outputs)
        self._losses = Losses(self._sweep.screen)
        self._unavailable: dict[str, str] = {}  # A screen's nodes, with the reasons.
        self._submitters: dict[JobOutput, ReframeProcess] = {}
        self._refused: list[TrackedJob] = []  # Kept for `status` until the next attempt.
        self._submissions = Backoff(2, 300)
        self._refused_since = inf
        self._may_submit = True
        self._halt = ""  # Why the run stops early.
        self._fault = ""  # Why ReFrame starts no job.
        self.counts = status.Counts(0, 0, 0)

    def _run(self) -> Run:
        return Run.of(self.manifest, self.folder.records, folder=self.folder.path)

    def status(self) -> RunStatus:
        shown = [*self.tracker.open, *self._refused]
        jobs = [status.job_status(job.output, job.handle, job.state) for job in shown]
        return status.summary(self.counts, self.outputs, jobs, Process.of(os.getpid()))

    @property
    def is_under_way(self) -> bool:
        """Whether the build is done, and a job is in the queue or waits for a place there."""
        submitted = (job.handle and job.handle.id and job.ours for job in self.tracker.open)
        return any(submitted) or bool(self._refused)

    def recover(self) -> None:
        """Takes over from earlier runs: keeps what their jobs finished, and adopts the jobs."""
        self.folder.write_manifest(self.manifest)
        self._collect(self.outputs, earlier=True)
        self.counts = status.count(self._run(), self._site)

    def execute(self) -> None:
        """Any exception cancels the jobs, but for those that leave them to another controller."""
        try:
            while self._step():
                launches = sum(len(job.output.launches) for job in self.tracker.open)
                time.sleep(max(_POLL_S, launches / _POLLED_LAUNCHES_PER_S))
        except (SystemExit, LeaseLost):
            raise
        except BaseException:
            self.cancel(INTERRUPTED)
            raise
        self.cancel(self._halt or INTERRUPTED)
        if self._fault:
            raise TidesortError(self._fault)

    def _step(self) -> bool:
        """Says whether there is more to wait for."""
        self.folder.lease.check()
        submitting = {out for out, process in self._submitters.items() if not process.wait(0)}
        if self._look(submitting):
            for job in self.tracker.open:
                if why := (job.handle and job.handle.cancelled) or self._why_cancel(job):
                    self.tracker.cancel(job, why)
        self._close_ended()
        if (self.folder.path / CANCEL).exists():
            self._halt = CANCELLED
        if self._halt:
            return False
        self.on_poll()
        if self._may_submit and not submitting and self._submissions.is_over():
            self._may_submit = False
            if not self._fault:
                self._submit()
        return bool(self.tracker.open) or self._may_submit

    def _look(self, submitting: set[JobOutput], now: bool = False) -> bool:
        before = {job: job.state for job in self.tracker.open}
        asked = self.tracker.look(submitting, now)
        for job, state in before.items():
            for line in job.output.new_progress():
                self.on_progress(line)
            if queues(self._site) and job.handle and job.state != state:
                if job.handle.id:
                    job.keep()  # It may have been found by its name.
                if job.state.state != "ended" and not job.state.releasing:
                    self._tell(job, job.state.state, job.state.reason)
        return asked

    def _tell(self, job: TrackedJob, state: str, reason: str) -> None:
        number = f" {job.handle.id}" if job.handle and job.handle.id else ""
        self.on_progress(
            f"Job{number} ({job.output.job.name}) is {state}{f': {reason}' * bool(reason)}"
        )

    def _why_cancel(self, job: TrackedJob) -> JobState | None:
        """Only what the scheduler has just said can cause a cancel."""
        output, state = job.output, job.state
        if state.state == "running" and output.stalled:
            return JobState("ended", "its launcher hung, so tidesort cancelled it", "stalled")
        if state.state != "queued" or output.began or not (job.handle and job.handle.id):
            return None
        if (most := self._sweep.max_wait) and job.waited("queue") > most:
            why = f"it was still in the queue after max_wait, {format_duration(most)}"
            why += ", so tidesort cancelled it"
            found = nodes.survey(self._site) if output.job.steps else None
            taken = {*found.busy, *found.blocked} & {*output.job.hosts} if found else set()
            if 0 < len(taken) < len(output.job.hosts):
                # The other nodes need not wait for these.
                self._losses.nodes |= dict.fromkeys(sorted(taken), f"its job did not start: {why}")
                return JobState("ended", why, "withdrawn")
            return JobState("ended", why, "stopped")
        if output.job.hosts and _WAITS_FOR_A_NODE.search(state.reason):
            down = nodes.survey(self._site).down
            offered = self.manifest.hosts or self._site.hosts()
            needed = output.launches[0].job.placement.nodes
            lost = [host for host in output.job.hosts if host in down]
            if lost and sum(host not in down for host in offered) >= needed:
                why = f"{some(lost)} went out of service, so tidesort cancelled it"
                return JobState("ended", why, "withdrawn")
        return None

    def _close_ended(self, hurry: bool = False) -> None:
        closed = self.tracker.close_ended(hurry)
        self._collect(job.output for job in (*closed, *self.tracker.open))
        for job in closed:
            self._account_for(job)
            self._may_submit = True

    def _account_for(self, job: TrackedJob) -> None:
        output, process = job.output, self._submitters.pop(job.output, None)
        assert output.ending
        reason = None
        if job.state is UNSUBMITTED and process and not self._halt:
            if failure := process.failures().get(output.folder.name):
                reason = f"its job did not start: {failure}"
            else:
                self._fault = process.why_no_job()
        elif job.handle and not job.handle.id and output.ending.cause == "withdrawn" and process:
            self._submissions.start()
            self._refused_since = min(self._refused_since, time.monotonic())
            if time.monotonic() - self._refused_since > (self._sweep.max_wait or inf):
                reason = f"its job was still refused after max_wait: {output.ending.reason}"
            else:
                self._tell(job, "to be submitted again", output.ending.reason)
                self._refused.append(job)
        elif job.handle and job.handle.id:
            self._submissions.reset()  # A place in the queue has come free.
            self._refused_since = inf
            if queues(self._site) and output.ending.cause not in ("exit", "gone"):
                self._tell(job, "over", output.ending.reason)
        if job.ours:  # What ended before this controller came is owed, like all that is missing.
            self._losses.account_for(output, reason)
        if job.state is UNSUBMITTED and not reason:
            self._remove(job)

    def _remove(self, job: TrackedJob) -> None:
        """Days of refusals must not fill the file system with folders."""
        if job.left_no_trace:
            self.outputs.remove(job.output)
            shutil.rmtree(job.output.folder)

    def _backlog(self) -> Backlog:
        backlog = Backlog.of(self._run(), self._site)
        self._losses.take_from(backlog)
        return backlog

    def _submit(self) -> None:
        """Plans anew for the places that are free, with the budget and the nodes that are left."""
        site, active = self._site, [job.output for job in self.tracker.open]
        for job in self._refused:
            self._remove(job)
        self._refused = []
        places = reframe_process.max_jobs(site) if queues(site) else _MOST_JOBS * (not active)
        if len(active) >= places:
            return
        backlog = self._backlog()
        for launch in (launch for output in active for launch in output.launches):
            for trial in launch.unfinished:
                backlog.settle(trial.point, launch.job.hosts)
        found = nodes.survey(site) if self.manifest.hosts or site.nodelist else None
        if found and (screened := self.manifest.hosts):
            self._unavailable = found.down | found.reserved | nodes.outside(screened, site)
        left = inf if self._sweep.budget is None else self._sweep.budget
        for output in self.outputs:  # A job may yet run to its time limit.
            left -= (
                output.node_hours
                if output.ending
                else output.job.node_hours(output.job.time_limit_s)
            )
        plan = self.planner.plan(backlog.pending(self._unavailable | self._losses.nodes), left)
        if not plan.jobs and not active:
            # Points are skipped last, since jobs that beat their estimates free budget.
            self._skip(plan.set_aside)
        if jobs := self._next_jobs(plan.jobs, [out.job for out in active], left)[
            : places - len(active)
        ]:
            self._place(jobs, [out.job for out in active], found.blocked if found else [])
            self._hand_over(jobs)

    def _next_jobs(self, jobs: list[Job], active: list[Job], left: float) -> list[Job]:
        """The next jobs that stay within the budget even if all run to their time limits."""
        if not jobs:
            return []
        first = jobs[0]
        if first.node_hours(first.time_limit_s) > left and not active:
            step = 60 if queues(self._site) else 1
            first.time_limit_s = left / first.node_hours(1) // step * step
            if first.time_limit_s >= first.estimate_s:
                return [first]
            reason = "over the budget: what is left does not cover the job's shortest time limit"
            self._skip({first.trials[-1].point: reason})
            self._losses.give_up(first.trials[-1].point, first.hosts, None)
            self._may_submit = True
            return []
        # A screen tries nodes alone first, so that one that never starts holds up no node set.
        by_size = self._sweep.stop_at_wrong or self._sweep.screen
        ranks = (active[0] if active else first).trials[0].point.ranks
        next_jobs = []
        for job in jobs:
            left -= job.node_hours(job.time_limit_s)
            if left < 0 or (by_size and job.trials[0].point.ranks != ranks):
                break
            next_jobs.append(job)
        return next_jobs

    def _place(self, jobs: list[Job], active: list[Job], blocked: list[str]) -> None:
        failed, allocation = self._losses.nodes, self.planner.allocation
        offered = (allocation if failed else []) if allocation else self._site.hosts()
        taken = {host for job in active for host in job.hosts}
        hosts.assign(
            jobs, sorted(offered, key=taken.__contains__), list(dict.fromkeys([*blocked, *failed]))
        )
        hosts.avoid(jobs, failed)

    def _hand_over(self, jobs: list[Job]) -> None:
        outputs = [self._folders.add(job) for job in jobs]
        self.outputs += outputs
        self.tracker.open += [TrackedJob(output, ours=True) for output in outputs]
        batch = Batch(
            site=self._site, folders=[out.folder for out in outputs], detached=self.detached
        )
        process = ReframeProcess(batch, self.folder.path / "reframe" / outputs[0].folder.name)
        self._submitters |= dict.fromkeys(outputs, process)

    def cancel(self, reason: str) -> None:
        """Ends all the jobs, and reads their last lines. Those that remain stay in the tracker."""
        self._halt = self._halt or reason
        for process in set(self._submitters.values()):
            process.stop()
        why = JobState("ended", f"{self._halt}, so tidesort cancelled it", "stopped")
        started = time.monotonic()
        while self.tracker.open and (waited := time.monotonic() - started) < _CANCEL_WAIT_S:
            self.tracker.look(now=True)
            for job in self.tracker.open:
                job.ours = False  # Their points are missing for the run's reason, not the job's.
                self.tracker.cancel(job, why)
            self._close_ended(hurry=waited > _CANCEL_WAIT_S / 4)
            if self.tracker.open:
                time.sleep(1 if queues(self._site) else _POLL_S)
        self.tracker.cancel_strays(self.outputs)

    def finish(self) -> Run:
        """Stores why points are missing, so that every later command gives the same reasons."""
        run = self._run()
        lost = self._backlog().missing(self._unavailable | self._losses.nodes)
        run.unfinished = lost
        missing = {
            r.point: lost.get(r.point, self._halt or INTERRUPTED) for r in run.in_state("missing")
        }
        if missing:
            self.manifest.missing = [Unfinished(point=p, reason=why) for p, why in missing.items()]
            with suppress(OSError):  # A full disk is reported by the write that first met it.
                self.folder.write_manifest(self.manifest)
        return self._run() if missing else run

    def _collect(self, outputs: Iterable[JobOutput], earlier: bool = False) -> None:
        for output in outputs:
            records = output.new_records()
            # These run again without the fault.
            self.planner.fault_free |= {r.point for r in records if injection.was_harmless(r)}
            records = [record for record in records if not injection.was_harmless(record)]
            for record in self.folder.append(records):
                if earlier:
                    continue
                self.counts = self.counts.after(record)
                self.on_record(record)
                if record.status == "wrong" and self._sweep.stop_at_wrong:
                    self._halt = "the run stopped at a wrong result"

    def _skip(self, reasons: dict[Point, str]) -> None:
        said = {(record.point, record.reason) for record in self.folder.records}
        new = [skipped(p, self._site, why) for p, why in reasons.items() if (p, why) not in said]
        for record in self.folder.append(new):
            self.on_record(record)

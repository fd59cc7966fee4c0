"""Drives a run: plan what is missing, hand it to ReFrame, follow the jobs, and keep each record."""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from math import inf

from tidesort.harness import status
from tidesort.harness.cancels import because, why_cancel
from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch.nodes import queues, unavailable
from tidesort.harness.launch.reframe_process import Batch, ReframeProcess
from tidesort.harness.launch.schedulers import pbs
from tidesort.harness.launch.schedulers.interface import Handle
from tidesort.harness.losses import Losses
from tidesort.harness.plan import injection
from tidesort.harness.plan.jobs import Job, skipped
from tidesort.harness.plan.planner import Planner
from tidesort.harness.rounds import Rounds
from tidesort.harness.tracker import UNSUBMITTED, Backoff, TrackedJob, Tracker
from tidesort.library.errors import TidesortError
from tidesort.schema.folders import CANCEL, ResultsFolder
from tidesort.schema.host import Process
from tidesort.schema.leases import LeaseLost
from tidesort.schema.manifest import Manifest, Unfinished
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import Run
from tidesort.schema.status import RunStatus
from tidesort.schema.wording import some

INTERRUPTED = "the run was interrupted"
CANCELLED = "the run was cancelled"
_WRONG = "the run stopped at a wrong result"
_PHRASES = {"queued": "is queued", "running": "is running", "unknown": "is in an unknown state"}
_POLL_S = 0.25
_POLLED_LAUNCHES_PER_S = 200  # Each poll reads the folder of every launch, on a shared file system.
_CANCEL_WAIT_S = 40  # For cancelled jobs to leave the queue.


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
    retries: bool = True  # Under plain ReFrame, it is for ReFrame to run a job again.

    def __post_init__(self) -> None:
        self._site, self._sweep = self.manifest.site, self.manifest.sweep
        self.tracker = Tracker(self._site, self.folder.path)
        self.outputs = self.tracker.outputs
        self._losses = Losses(self._sweep.screen, self.retries)
        self._rounds = Rounds(self.planner, self.manifest, self._losses)
        self._submitters: dict[JobOutput, ReframeProcess] = {}
        self._refused: dict[TrackedJob, ReframeProcess] = {}  # For `status`, until the next try.
        self._submissions = Backoff(2, 300)
        self._refused_since = inf
        self._may_submit = True
        self._halt = ""  # Why the run stops early.
        self._fault = ""  # Why ReFrame starts no job.
        self.counts = status.Counts(0, 0, 0)

    def _run(self) -> Run:
        return Run.of(self.manifest, self.folder.records, folder=self.folder.path)

    def status(self) -> RunStatus:
        jobs = [*self.tracker.open, *self._refused]
        return status.summary(self.counts, self.outputs, jobs, Process.of(os.getpid()))

    @property
    def is_under_way(self) -> bool:
        """Whether the build is done, and a job is in the queue or waits for a place there."""
        submitted = (
            job.id and (job.ours or job.state.state == "unknown") for job in self.tracker.open
        )
        return any(submitted) or bool(self._refused)

    def recover(self) -> None:
        """Takes over from earlier runs: keeps what their jobs finished, and adopts the jobs."""
        self.folder.write_manifest(self.manifest)
        self._collect(self.outputs, earlier=True)
        self.counts = status.count(self._run(), self._site)

    def execute(self) -> None:
        """Ctrl-C cancels the jobs. So does an error, unless the run is detached or taken over."""
        try:
            self._keep_polling()
            if self._rounds.stopped:
                self.cancel(_WRONG)
            if self._rounds.stopped and not self.tracker.open:
                self._halt, self._may_submit = "", True  # For the checked rerun.
                self._keep_polling()
                self._halt = self._halt or _WRONG
        except BaseException as error:
            stays = self.detached or isinstance(error, LeaseLost)
            if isinstance(error, KeyboardInterrupt) or not stays:
                self.cancel(INTERRUPTED)
            raise
        self.cancel(self._halt or INTERRUPTED)
        if self._fault:
            raise TidesortError(self._fault)

    def _keep_polling(self) -> None:
        while self._poll():
            launches = sum(len(job.output.launches) for job in self.tracker.open)
            time.sleep(max(_POLL_S, launches / _POLLED_LAUNCHES_PER_S))

    def _poll(self) -> bool:
        """Says whether there is more to wait for."""
        submitting = {out for out, process in self._submitters.items() if not process.wait(0)}
        if not self.follow(submitting):
            return False
        self.on_poll()
        if self._may_submit and not submitting and self._submissions.is_over():
            self._may_submit = False
            if not self._fault:
                self._submit()
        return bool(self.tracker.open) or self._may_submit

    def follow(self, submitting: Collection[JobOutput] = ()) -> bool:
        """One pass over the jobs, for `run` and plain ReFrame alike. Says whether to go on."""
        self.folder.lease.check()
        before = {job: job.state for job in self.tracker.open}
        asked = self.tracker.look(submitting)
        found = cache(partial(unavailable, self._site))  # One query serves all the jobs.
        for job, state in before.items():
            for line in job.output.new_progress():
                self.on_progress(line)
            if queues(self._site) and job.handle and job.state != state:
                if job.id:
                    job.keep()  # It may have been found by its name.
                if job.state.state != "ended" and not job.state.releasing:
                    self._tell(job, _PHRASES[job.state.state], job.state.reason)
            if asked:
                job.drop_earlier_cancel()
                if why := why_cancel(job, self.manifest, self._losses, found):
                    self.tracker.cancel(job, why)
        self._close_ended()
        if (self.folder.path / CANCEL).exists():
            self._halt = CANCELLED
        return not self._halt

    def _tell(self, job: TrackedJob, state: str, reason: str) -> None:
        number = f" {job.id}" if job.id else ""
        why = f": {reason}" if reason else ""
        self.on_progress(f"Job{number} ({job.output.job.name}) {state}{why}")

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
        elif job.handle and not job.id and output.ending.cause == "withdrawn" and process:
            self._submissions.start()
            self._refused_since = min(self._refused_since, time.monotonic())
            if time.monotonic() - self._refused_since > (self._sweep.max_wait or inf):
                reason = f"its job was still refused after max_wait: {output.ending.reason}"
            elif self._is_too_large(job.handle):
                reason = f"its job alone is too large for a limit: {output.ending.reason}"
                self._submissions.reset()
            else:
                self._tell(job, "will be submitted again", output.ending.reason)
                self._refused[job] = process
        elif job.id:
            self._submissions.reset()  # A place in the queue has come free.
            self._refused_since = inf
            if queues(self._site) and output.ending.cause not in ("exit", "gone"):
                self._tell(job, "has ended", output.ending.reason)
        if job.ours:  # What ended before this controller came is owed, like all that is missing.
            self._losses.account_for(output, reason)
        if job.state is UNSUBMITTED and not reason:
            self._remove(job)

    def _is_too_large(self, refused: Handle) -> bool:
        """A job that took up the limit may just have ended, so a first refusal never counts."""
        again = time.time() - refused.submitted < time.monotonic() - self._refused_since
        return again and not any(job.id for job in self.tracker.open) and pbs.is_too_large(refused)

    def _remove(self, job: TrackedJob) -> None:
        """Days of refusals must not fill the file system with folders."""
        if job.left_no_trace:
            self.outputs.remove(job.output)
            shutil.rmtree(job.output.folder)

    def _submit(self) -> None:
        for job in self._refused:
            self._remove(job)
        for process in set(self._refused.values()):
            process.remove_if_unused()
        self._refused = {}
        self.tracker.cancel_strays()
        run = self._run()
        if run.duration:
            self.counts = status.count(run, self._site)  # A lost launch adds to the intervals.
        plan = self._rounds.next(run, self.outputs)
        self._skip(plan.set_aside)
        if plan.jobs:
            self._hand_over(plan.jobs)

    def _hand_over(self, jobs: list[Job]) -> None:
        outputs = [self.tracker.follow(self.tracker.folders.add(job)) for job in jobs]
        for job in jobs:
            if awaited := self._losses.awaited.get(job.launch):
                self.on_progress(f"Job ({job.name}) waits for {some(awaited)}, which failed")
        folders = [output.folder for output in outputs]
        batch = Batch(site=self._site, folders=folders, detached=self.detached)
        process = ReframeProcess(batch, self.folder.path / "reframe" / folders[0].name)
        self._submitters |= dict.fromkeys(outputs, process)

    def cancel(self, reason: str) -> None:
        """Ends all the jobs, and reads their last lines. Those that remain stay in the tracker."""
        self._halt = self._halt or reason
        for process in set(self._submitters.values()):
            process.stop()
        started = time.monotonic()
        while self.tracker.open and (waited := time.monotonic() - started) < _CANCEL_WAIT_S:
            self.tracker.look(now=True)
            for job in self.tracker.open:
                job.ours = False  # Their points are missing for the run's reason, not the job's.
                self.tracker.cancel(job, because(self._halt))
            self._close_ended(hurry=waited > _CANCEL_WAIT_S / 4)
            if self.tracker.open:
                time.sleep(1 if queues(self._site) else _POLL_S)
        self.tracker.cancel_strays()

    def finish(self) -> Run:
        """Stores why points are missing, so that every later command gives the same reasons."""
        run = self._run()
        lost = self._rounds.missing(run)
        why = self._halt or (INTERRUPTED if self.retries else "a check did not finish")
        run.unfinished = lost
        missing = [
            Unfinished(point=point, reason=lost[point], at_start=point in self._losses.at_start)
            if point in lost
            else Unfinished(point=point, reason=why, interrupted=True)
            for point in (result.point for result in run.in_state("missing"))
        ]
        if missing:
            self.manifest.missing = missing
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
                if record.status == "skipped":  # It stays owed, but only to `--resume`.
                    self._losses.give_up(record.planned_point, list(record.hosts), None)
                stops = self._sweep.stop_at_wrong and not self._rounds.stopped
                if record.status == "wrong" and stops:
                    self._halt, self._rounds.stopped = _WRONG, True

    def _skip(self, reasons: Mapping[Point, str]) -> None:
        said = {(record.point, record.reason) for record in self.folder.records}
        asked, new = set(self.manifest.points), []
        for point, why in reasons.items():
            if point not in asked:
                self.on_progress(f"There is no checked rerun of {point.label()}: {why}")
            elif (point, why) not in said:
                new.append(skipped(point, self._site, why))
        for record in self.folder.append(new):
            self.on_record(record)

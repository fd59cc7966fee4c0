"""Follows jobs from their submission to their end, through the scheduler and their folders."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tidesort.harness.collect.hosts import scheduler_names
from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.collect.outputs import Ending, JobOutput
from tidesort.harness.launch import nodes, schedulers
from tidesort.harness.launch.schedulers import SCHEDULERS, pbs
from tidesort.harness.launch.schedulers.interface import GONE, Handle, JobState, SchedulerError
from tidesort.harness.plan.jobs import ENDING, HANDLE
from tidesort.schema.folders import store
from tidesort.schema.sites import Site
from tidesort.schema.wording import some

LATE_ARRIVAL_S = 10  # For a submission that got no answer to show in the queue.
LAST_LINES_S = 5  # For the last lines of a job to reach this host.
SILENCE_S = 30  # For the scheduler to say more of a job whose script has ended.
RELEASE_S = 360  # For it to free a failed job's nodes. Slurm gives up on a node after 300 s.

_SUBMITTING = JobState("queued", "waiting for ReFrame to submit it")
UNSUBMITTED = JobState("ended", "it was never submitted", "withdrawn")


@dataclass
class Backoff:
    """Pauses that grow from `least` to `most` seconds."""

    least: float
    most: float
    _pause: float = 0
    _last: float = 0

    def is_over(self) -> bool:
        return time.monotonic() - self._last >= self._pause

    def start(self) -> None:
        self._pause = min(max(self._pause * 1.5, self.least), self.most)
        self._last = time.monotonic()

    def reset(self) -> None:
        self._pause = min(self._pause, self.least)


@dataclass(eq=False)
class TrackedJob:
    output: JobOutput
    ours: bool = False  # This process submitted it, or has seen it in the queue.
    handle: Handle | None = None
    state: JobState = _SUBMITTING
    cancelling: bool = False  # This process has asked the scheduler to cancel it.
    _since: dict[str, float] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.handle.id if self.handle else ""

    @property
    def left_no_trace(self) -> bool:
        """Whether it has ended, and certainly never reached the scheduler."""
        ending, reached = self.output.ending, self.output.began or self.id
        return bool(ending and ending.cause == "withdrawn" and not ending.stray and not reached)

    def waited(self, what: str) -> float:
        """The seconds since the first call for `what`."""
        return time.monotonic() - self._since.setdefault(what, time.monotonic())

    def drop_earlier_cancel(self) -> None:
        """A job that outlived an earlier controller's cancel is adopted like any other."""
        alive = self.state.state in ("queued", "running") and not self.state.releasing
        if alive and self.handle and self.handle.cancelled and not self.cancelling:
            self.keep(cancelled=None)

    def keep(self, **changes: object) -> None:
        """Changes the handle. On a full disk the job must still be followed, and cancelled."""
        assert self.handle
        self.handle = self.handle.model_copy(update=changes)
        with suppress(OSError):
            store(self.output.folder / HANDLE, self.handle)


class Tracker:
    """The jobs of a results folder. A job is open until its own folder holds its ending."""

    def __init__(self, site: Site, results: Path) -> None:
        self._site = site
        self.folders = JobFolders(results)
        self.outputs = self.folders.earlier()
        self.open = [TrackedJob(output) for output in self.outputs if not output.ending]
        self._queries = Backoff(1, 30) if site.scheduler != "local" else Backoff(0, 0)
        self._seen: object = None
        self._node_queries = Backoff(1, 10)  # After a failure to ask which nodes are down.

    def follow(self, output: JobOutput) -> JobOutput:
        self.outputs.append(output)
        self.open.append(TrackedJob(output, ours=True))
        return output

    def look(self, submitting: Collection[JobOutput] = (), now: bool = False) -> bool:
        """Brings the jobs up to date, and says whether it asked the scheduler. It writes nothing.

        The scheduler is asked less and less often while nothing changes, or while it fails.
        """
        for job in self.open:
            if not job.id:
                job.handle = Handle.read(job.output.folder)
            job.output.refresh()
        seen = [(job.handle, job.output.began, job.output.ended) for job in self.open]
        if seen != self._seen and not any(job.state.state == "unknown" for job in self.open):
            self._queries.reset()
        self._seen = seen
        if not now and not self._queries.is_over():
            return False
        for job in self.open:
            if not job.id:
                job.state = self._submission(job, job.output in submitting)
        known = {job: job.handle for job in self.open if job.handle and job.handle.id}
        for job, state in zip(known, schedulers.states(list(known.values())), strict=True):
            job.state = state
            if state.new_name:
                job.handle = known[job].model_copy(update={"name": state.new_name})
            job.ours |= state.state in ("queued", "running")
            job.output.refresh()
            if state.state != "running":
                job.output.reset_clock()  # A suspended job has not stalled.
        self._queries.start()
        return True

    def _submission(self, job: TrackedJob, submitting: bool) -> JobState:
        """The state of a job that has no id. It gets one if it is found by its name."""
        handle = job.handle
        if submitting and not (handle and handle.error):
            return _SUBMITTING
        if not handle:
            return GONE if job.output.began or job.output.ended else UNSUBMITTED
        if handle.refusal:
            return JobState("ended", handle.error, handle.refusal)
        scheduler = SCHEDULERS[handle.scheduler]
        doubt = handle.error or "its submission was cut short"
        late = job.waited("arrival") > LATE_ARRIVAL_S
        try:
            job.handle = handle.model_copy(update={"id": scheduler.find(handle) or ""})
        except SchedulerError as error:
            return JobState("unknown", f"{doubt}; {error}")
        if job.output.began:
            return GONE
        if late:
            reason = f"{doubt}; it may yet reach the queue, but will run nothing"
            return JobState("ended", reason, "withdrawn", stray=True)
        return JobState("unknown", doubt)

    def cancel(self, job: TrackedJob, why: JobState) -> None:
        """The reason is stored first, so whoever closes the job can say that tidesort ended it."""
        if not job.handle or job.state.state == "ended" or job.state.releasing or job.output.ended:
            return
        job.cancelling = True
        if not job.handle.cancelled:
            job.keep(cancelled=why)
        if job.handle.id:
            try:
                SCHEDULERS[job.handle.scheduler].cancel(job.handle)
            except SchedulerError as error:
                job.state = JobState("unknown", str(error))

    def cancel_strays(self) -> None:
        """A submission that got no answer may reach the queue after it was given up."""
        for output in self.outputs:
            if (ending := output.ending) and ending.cause == "withdrawn" and ending.stray:
                with suppress(SchedulerError):
                    handle = Handle.read(output.folder)
                    if handle and (found := SCHEDULERS[handle.scheduler].find(handle)):
                        SCHEDULERS[handle.scheduler].cancel(handle.model_copy(update={"id": found}))
                        ending.stray = False

    def close_ended(self, hurry: bool = False) -> list[TrackedJob]:
        """In a `hurry`, it does not wait for the scheduler to free the nodes."""
        closed = []
        for job in list(self.open):
            if ending := self._ending(job, hurry):
                ending.stray = job.state.stray
                store(job.output.folder / ENDING, ending)
                job.output.close(ending)
                self.open.remove(job)
                closed.append(job)
        return closed

    def _ending(self, job: TrackedJob, hurry: bool) -> Ending | None:
        output, state = job.output, job.state
        cancelled = job.handle.cancelled if job.handle else None
        if state.state != "ended":
            if not (output.ended or state.releasing):
                return None
            # The folder says that it is over. After a failure, the scheduler may yet name a node.
            if state.state == "unknown":
                patience = 0 if output.succeeded else SILENCE_S
            else:
                patience = SILENCE_S if output.succeeded else RELEASE_S
            if job.waited("release") < patience and not (hurry and state.releasing):
                return None
            state = JobState("ended", "its script ended", "exit")
        elif not output.ended and not cancelled:
            may_have_run = output.began or state.cause in ("exit", "gone")
            if may_have_run and job.waited("last lines") < LAST_LINES_S:
                return None
        if output.succeeded:
            return output.end("exit", "it completed")
        if cancelled and state.cause != "node failure":
            state = cancelled
        elif job.handle and state.cause in ("exit", "gone"):
            state = pbs.killed(job.handle, output.marks.log()) or state
        failed = self._failed_nodes(job) if state.cause not in ("stopped", "withdrawn") else []
        if failed is None and job.waited("nodes") < SILENCE_S and not hurry:
            return None
        if failed:
            return output.end("node failure", f"{some(failed)} failed", failed)
        return output.end(state.cause, state.reason)

    def _failed_nodes(self, job: TrackedJob) -> list[str] | None:
        """None while the scheduler does not answer."""
        output = job.output
        if self._site.scheduler == "local":
            return []
        if not self._node_queries.is_over():
            return None
        lost = {node for each in output.launches for node in each.marks.lost_nodes()}
        named = [scheduler_names([node], output.nodes)[node] for node in lost]
        held = output.job.hosts or output.marks.nodes()
        clusters = job.handle.clusters if job.handle else ""
        try:
            return sorted({*named, *nodes.failed_among(held, self._site, clusters)})
        except SchedulerError:
            self._node_queries.start()
            return None

"""A run: plan what is missing, hand it to ReFrame, keep each record, and go round again."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

from tidesort.errors import TidesortError
from tidesort.harness import faults, nodes, schedulers
from tidesort.harness.folders import Manifest, ResultsFolder
from tidesort.harness.jobs import HANDLE, Job, unlaunched
from tidesort.harness.outputs import JobOutput
from tidesort.harness.plans import Planner
from tidesort.harness.sessions import Order, Session
from tidesort.harness.sites import Site
from tidesort.harness.units import format_duration
from tidesort.records import Point, Record

_POLL_S = 0.25
_POLLED_JOBS_PER_S = 200  # Each poll reads the folder of every job, on a shared file system.
_MOST_JOBS = 500  # For one ReFrame, which sets up all its checks before it submits any.
_CANCEL_WAIT_S = 10  # For a cancelled job to write its last lines.


@dataclass
class Run:
    manifest: Manifest
    folder: ResultsFolder
    on_record: Callable[[Record], None]
    on_progress: Callable[[str], None]
    outputs: list[JobOutput] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.planner = Planner(self.manifest.sweep, self.manifest.site, self.manifest.inject)
        self._ledger = self.manifest.ledger()
        self._halted = False
        # For a screen, with the reasons: nodes that are down, and those where a job did not start.
        self._down: dict[str, str] = {}
        self._silent: dict[str, str] = {}
        self._queued: dict[JobOutput, float] = {}  # Since when.
        self._overdue: set[JobOutput] = set()

    @property
    def missing(self) -> dict[Point, str]:
        """Why launches of a point are still missing."""
        if self._halted:
            return dict.fromkeys(self.manifest.points, "the run stopped at a wrong result")
        return self._ledger.missing(self._down | self._silent)

    @property
    def node_hours(self) -> float:
        return sum(output.node_hours for output in self.outputs)

    def recover(self) -> None:
        """Takes over from earlier runs: ends their jobs, and keeps what those finished."""
        self.outputs = self.folder.earlier_jobs()
        self._collect(self.outputs, earlier=True)
        self._cancel(self.outputs, earlier=True)
        self._ledger = self.manifest.ledger()
        for record in self.folder.records:
            if record.status != "skipped":
                self._ledger.enter(record)

    def execute(self) -> None:
        """Each round settles or gives up at least one point of each job, so the rounds end."""
        sweep, site = self.manifest.sweep, self.manifest.site
        while not self._halted:
            if self.manifest.hosts:
                self._down = nodes.unavailable(self.manifest.hosts, site)
            requests = self._ledger.requests(self._down | self._silent)
            left = None if sweep.budget is None else sweep.budget - self.node_hours
            plan = self.planner.plan(requests, left)
            if not plan.jobs:
                # Only now: what earlier jobs saved on their estimates may have paid for these.
                self._skip(plan.set_aside)
                return
            wave = self._wave(plan.jobs, inf if left is None else left)
            if sweep.screen and site.allocation():
                for job in wave:
                    if not self._halted:
                        self._launch([job], nodes.holding(job, site))
            elif wave:
                self._launch(wave, site)

    def _wave(self, jobs: list[Job], left: float) -> list[Job]:
        """The next jobs that stay within the budget even if all run to their time limits."""
        first = jobs[0]
        if first.node_hours(first.time_limit_s) > left:
            step = 60 if self.manifest.site.queues else 1
            first.time_limit_s = left / first.node_hours(1) // step * step
            if first.time_limit_s >= first.estimate_s:
                return [first]
            reason = "over the budget: what is left does not cover the job's shortest time limit"
            self._skip({first.trials[-1].point: reason})
            self._ledger.write_off(first.trials[-1].point, first.hosts)
            return []
        # A screen tries nodes alone first, so that one that never starts holds up no group.
        by_size = self.manifest.sweep.stop_at_wrong or self.manifest.sweep.screen
        wave = []
        for job in jobs[:_MOST_JOBS]:
            left -= job.node_hours(job.time_limit_s)
            larger = job.placement.ranks != first.placement.ranks
            if left < 0 or (larger and by_size):
                break
            wave.append(job)
        return wave

    def _launch(self, jobs: list[Job], site: Site) -> None:
        outputs = [self.folder.add_job(job) for job in jobs]
        self.outputs += outputs
        order = Order(site=site, folders=[output.folder for output in outputs])
        stage = self.folder.path / "reframe" / outputs[0].folder.name
        session = Session(order, stage, self.folder.lock)
        pause = max(_POLL_S, len(jobs) / _POLLED_JOBS_PER_S)
        try:
            while not self._halted and not session.wait(pause):
                for line in (line for output in outputs for line in output.new_progress()):
                    self.on_progress(line)
                self._collect(outputs)
                self._cancel_overdue(outputs)
        finally:
            session.stop()
            self._cancel(outputs)
        if self._halted:
            return
        failures = session.failures()
        if not any(output.began or output.ended for output in outputs):
            submitted = any((output.folder / HANDLE).exists() for output in outputs)
            if not submitted and not failures.keys() & {output.folder.name for output in outputs}:
                raise TidesortError(session.trouble())
        for output in outputs:
            if output.interrupted:
                self._give_up(output, failures.get(output.folder.name), session)

    def _cancel_overdue(self, outputs: list[JobOutput]) -> None:
        """A job that never starts would hold one of the site's `max_jobs` places for good."""
        if not (most := self.manifest.sweep.max_wait) or not self.manifest.site.queues:
            return
        now = time.monotonic()
        for output in outputs:
            if output.began or output in self._overdue or not (output.folder / HANDLE).exists():
                continue
            if now - self._queued.setdefault(output, now) > most:
                self._queued[output] = inf
                if schedulers.cancel(output.folder):
                    self._overdue.add(output)

    def _give_up(self, output: JobOutput, failure: str | None, session: Session) -> None:
        """Someone or something stopped this job, so only `--resume` starts it again."""
        if output.began:
            reason = f"its job was cut short{output.last_words()}"
        elif output in self._overdue:
            waited = format_duration(self.manifest.sweep.max_wait or 0)
            reason = f"its job was still in the queue after max_wait, {waited}"
        elif failure and "blocked" in failure:
            reason = f"its job could not start: {failure}"
        elif (output.folder / HANDLE).exists():
            reason = "its job left no output: it was cancelled in the queue, or could not write"
        else:
            reason = f"its job did not start: {failure or session.trouble()}"
        hosts = output.job.hosts
        for trial in output.unfinished:
            self._ledger.write_off(trial.point, hosts, reason)
        if self.manifest.sweep.screen and len(hosts) == 1 and not output.began:
            self._silent[hosts[0]] = reason

    def _cancel(self, outputs: list[JobOutput], earlier: bool = False) -> None:
        """Ends the jobs that outlived their ReFrame, and reads their last lines."""
        cancelled = [out for out in outputs if not _over(out) and schedulers.cancel(out.folder)]
        deadline = time.monotonic() + _CANCEL_WAIT_S
        while time.monotonic() < deadline and any(o.began and not _over(o) for o in cancelled):
            time.sleep(_POLL_S)
        self._collect(outputs, earlier)

    def _collect(self, outputs: list[JobOutput], earlier: bool = False) -> None:
        for output in outputs:
            records = output.new_records()
            # These run again without the fault.
            self.planner.unharmed |= {r.point for r in records if faults.was_harmless(r)}
            records = [record for record in records if not faults.was_harmless(record)]
            for record in records:
                self._ledger.enter(record)
            for record in self.folder.append(records):
                if not earlier:
                    self.on_record(record)
                    self._halt_if_wrong(record)

    def _halt_if_wrong(self, record: Record) -> None:
        if record.status == "wrong" and self.manifest.sweep.stop_at_wrong:
            self._halted = True

    def _skip(self, reasons: dict[Point, str]) -> None:
        said = {(record.point, record.reason) for record in self.folder.records}
        site = self.manifest.site
        new = [
            unlaunched(p, site, "skipped", why)
            for p, why in reasons.items()
            if (p, why) not in said
        ]
        for record in self.folder.append(new):
            self.on_record(record)


def _over(output: JobOutput) -> bool:
    output.refresh()
    return output.ended

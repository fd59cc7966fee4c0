"""A run: plan what is missing, hand it to ReFrame, keep each record, and go round again."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

from tidesort.errors import TidesortError
from tidesort.harness import faults, schedulers
from tidesort.harness.folders import Manifest, ResultsFolder
from tidesort.harness.jobs import HANDLE, Job, unlaunched
from tidesort.harness.outputs import JobOutput
from tidesort.harness.plans import Planner
from tidesort.harness.sessions import Order, Session
from tidesort.records import Point, Record

_POLL_S = 0.25
_CANCEL_WAIT_S = 10  # For a cancelled job to write its last lines.


@dataclass
class Run:
    manifest: Manifest
    folder: ResultsFolder
    on_record: Callable[[Record], None]
    on_progress: Callable[[str], None]
    # Why launches of a point are still missing.
    missing: dict[Point, str] = field(default_factory=dict)
    outputs: list[JobOutput] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.planner = Planner(self.manifest.sweep, self.manifest.site, self.manifest.inject)
        self._dealt_with: Counter[Point] = Counter()
        self._halted = False

    @property
    def node_hours(self) -> float:
        return sum(output.node_hours for output in self.outputs)

    def recover(self) -> None:
        """Takes over from earlier runs: ends their jobs, and keeps what those finished."""
        self.outputs = self.folder.earlier_jobs()
        self._collect(self.outputs, earlier=True)
        self._cancel(self.outputs, earlier=True)
        finished = (record for record in self.folder.records if record.status != "skipped")
        self._dealt_with = Counter(record.point for record in finished)

    def execute(self) -> None:
        """Each round settles or gives up at least one point of each job, so the rounds end."""
        sweep = self.manifest.sweep
        while not self._halted:
            requests = [
                (point, index)
                for point in self.manifest.points
                for index in range(self._dealt_with[point], sweep.launches)
            ]
            left = None if sweep.budget is None else sweep.budget - self.node_hours
            plan = self.planner.plan(requests, left)
            if not plan.jobs:
                # Only now: what earlier jobs saved on their estimates may have paid for these.
                self._skip(plan.set_aside)
                return
            wave = self._wave(plan.jobs, inf if left is None else left)
            if wave:
                self._launch(wave)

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
            self._dealt_with[first.trials[-1].point] += 1
            return []
        wave = []
        for job in jobs:
            left -= job.node_hours(job.time_limit_s)
            larger = job.placement.ranks != first.placement.ranks
            if left < 0 or (larger and self.manifest.sweep.stop_at_wrong):
                break
            wave.append(job)
        return wave

    def _launch(self, jobs: list[Job]) -> None:
        outputs = [self.folder.add_job(job) for job in jobs]
        self.outputs += outputs
        order = Order(site=self.manifest.site, folders=[output.folder for output in outputs])
        stage = self.folder.path / "reframe" / outputs[0].folder.name
        session = Session(order, stage, self.folder.lock)
        try:
            while not self._halted and not session.wait(_POLL_S):
                for line in (line for output in outputs for line in output.new_progress()):
                    self.on_progress(line)
                self._collect(outputs)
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

    def _give_up(self, output: JobOutput, failure: str | None, session: Session) -> None:
        """Someone or something stopped this job, so only `--resume` starts it again."""
        if output.began:
            reason = f"its job was cut short{output.last_words()}"
        elif (output.folder / HANDLE).exists():
            reason = "its job left no output: it was cancelled in the queue, or could not write"
        else:
            reason = f"its job did not start: {failure or session.trouble()}"
        for trial in output.unfinished:
            self._dealt_with[trial.point] += 1
            self.missing[trial.point] = reason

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
            self._dealt_with.update(record.point for record in records)
            for record in self.folder.append(records):
                if not earlier:
                    self.on_record(record)
                    self._halt_if_wrong(record)

    def _halt_if_wrong(self, record: Record) -> None:
        if record.status == "wrong" and self.manifest.sweep.stop_at_wrong:
            self._halted = True
            self.missing = dict.fromkeys(self.manifest.points, "the run stopped at a wrong result")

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

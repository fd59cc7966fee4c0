"""What a job's folder says about each of its points, while it runs and after."""

import json
import re
import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from tidesort.harness.collect.hosts import with_scheduler_names
from tidesort.harness.collect.intervals import lost_interval
from tidesort.harness.collect.marks import Marks
from tidesort.harness.launch.schedulers.interface import Cause
from tidesort.harness.launch.scripts import FIELDS
from tidesort.harness.plan.jobs import LOG, Job, Trial
from tidesort.schema.records import Record
from tidesort.schema.results import first_problem
from tidesort.schema.soaks import FailureKind
from tidesort.schema.wording import some

# What a container runtime prints when it fails after its program has ended.
_CLEAN_UP_FAILED = re.compile(r"container cleanup failed.*")
# A launch is stalled once it is silent for this long: past a point's time-out, after the driver
# has reported one, and after the last point.
_LATE_S, _TIMED_OUT_S, _TEAR_DOWN_S = 30, 10, 300


def _invalid(cause: str) -> dict[str, Any]:
    return {"status": "failed", "reason": f"the driver's record is not valid: {cause}"}


class Ending(BaseModel):
    """How a job ended. A node that was cut off may write on, so it also fixes the output's end."""

    cause: Cause
    reason: str
    time: float
    failed_nodes: list[str] = []
    # A withdrawn job may yet reach the queue. Where an older ending is silent, it is looked for.
    stray: bool = True
    sizes: list[dict[str, int]] = []  # Of the job's files, then of each step's.


class JobOutput:
    """Follows the folder of a job, or of one of its steps.

    A result counts once the next point starts, or the launch exits 0. The point that was under
    way when a launch went wrong waits for the `ending`, which says whose fault that was.
    """

    def __init__(
        self, job: Job, folder: Path, results: Path | None = None, outer: "JobOutput | None" = None
    ) -> None:
        self.job = job
        self.folder = folder
        self.marks = Marks(folder)
        self.ending: Ending | None = None
        self.finished_an_interval = False  # Of a soak, among the records taken so far.
        self._results = results
        self._outer = outer or self
        self._taken = 0
        self._changed = time.monotonic()
        pairs = zip(job.steps, job.step_folders(folder), strict=True)
        self._steps = [JobOutput(step, its_folder, results, self) for step, its_folder in pairs]

    @property
    def launches(self) -> list["JobOutput"]:
        return self._steps or [self]

    @property
    def nodes(self) -> dict[str, str]:
        """The nodes that this launch may run on, by the scheduler's names and by their hosts'."""
        marks = self._outer.marks
        nodes = {node: node for node in self.job.hosts or marks.nodes()}
        aliases = re.findall(r"([^=,]+)=([^=,]+)", marks.single.get("hostnames", ""))
        return nodes | {host: node for host, node in aliases if node in nodes}

    @property
    def began(self) -> bool:
        return "begin" in self.marks.single

    @property
    def ended(self) -> bool:
        return "end" in self.marks.single or "skip" in self._outer.marks.single

    @property
    def succeeded(self) -> bool:
        """Whether each launch came to its end, whatever its records say."""
        exits = (each._done and each.marks.single.get("exit") == "0" for each in self.launches)
        return "skip" in self._outer.marks.single or all(exits)

    @property
    def _started(self) -> int:
        """How many points it has started. A soak also answers for a failure to start its ranks."""
        answers = self.job.trials[0].point.soak and self.began and "error" not in self.marks.single
        return max(self.marks.started, 1 if answers else 0)

    @property
    def _done(self) -> bool:
        return "done" in self.marks.single and len(self.marks.records) == len(self.job.trials)

    @property
    def stalled(self) -> bool:
        """Whether all that still runs is past its time-out, as a launcher is beside a dead node."""
        running = [each for each in self.launches if not each.ended]
        return bool(running) and all(each._is_overdue() for each in running)

    def _is_overdue(self) -> bool:
        if not 0 < self._started <= len(self.job.trials):
            return False
        late = self.job.trials[self._started - 1].timeout_s + _LATE_S
        # The time limit must not come first, or a hang at the end would never be put on record.
        tear_down = min(_TEAR_DOWN_S, self._outer.job.time_limit_s / 2 or _TEAR_DOWN_S)
        if self.job.trials[0].point.soak:
            tear_down = min(tear_down, _LATE_S)  # Its intervals use up most of the time limit.
        most = _TIMED_OUT_S if "timeout" in self.marks.single else tear_down if self._done else late
        return time.monotonic() - self._changed > most

    def reset_clock(self) -> None:
        for each in self.launches:
            each._changed = time.monotonic()

    @property
    def failed_nodes(self) -> list[str] | None:
        """None unless a node's failure ended this launch. Empty if that node is not known."""
        if not self.ending or self.ending.cause != "node failure":
            return None
        if self._outer is self:
            return self.ending.failed_nodes
        return [node for node in self.ending.failed_nodes if node in self.job.hosts] or None

    @property
    def interrupted(self) -> bool:
        """Whether it stopped through no fault of a point: a cancel, a time limit, a full disk."""
        if self.succeeded or self.failed_nodes is not None:
            return False
        if not self._started:
            return True
        if "timeout" in self.marks.single or self._was_stalled:
            return False
        # A step that has an exit status crashed by itself, whatever later ended its job.
        stopped = self._outer is self and self.ending and self.ending.cause == "stopped"
        return bool(stopped) or self.marks.single.get("exit", "0") == "0"

    @property
    def _was_stalled(self) -> bool:
        return bool(self.ending and self.ending.cause == "stalled") and not self._exited

    @property
    def _exited(self) -> bool:
        return "exit" in self.marks.single

    @property
    def unfinished(self) -> list[Trial]:
        return self.job.trials[self._taken :]

    @property
    def node_hours(self) -> float:
        """What the job used. Until it has ended, it is charged as if it were still running."""
        if not self.began:
            return 0
        begin = float(self.marks.single["begin"])
        latest = min(
            self.ending.time if self.ending else time.time(), begin + self.job.time_limit_s
        )
        return self.job.node_hours(max(0, float(self.marks.single.get("end") or latest) - begin))

    def refresh(self) -> None:
        if self.ending or "end" in self.marks.single:
            return
        before = sum(self.marks.sizes.values())
        self.marks.read()
        if sum(self.marks.sizes.values()) > before:
            self._changed = time.monotonic()
        for step in self._steps if self.began else ():
            step.refresh()

    def end(self, cause: Cause, reason: str, failed_nodes: list[str] | None = None) -> Ending:
        """The job's ending, with its output as it is now. `close` makes it count."""
        self.refresh()
        sizes = [dict(each.marks.sizes) for each in (self, *self._steps)]
        nodes = failed_nodes or []
        return Ending(cause=cause, reason=reason, time=time.time(), failed_nodes=nodes, sizes=sizes)

    def close(self, ending: Ending) -> None:
        for each, sizes in zip((self, *self._steps), ending.sizes, strict=True):
            each.marks.read(sizes)
            each.ending = ending

    def new_records(self) -> list[Record]:
        """Of all the launches, as of the last `refresh`."""
        records = []
        for each in self.launches:
            settled = each._settled()
            for index in range(each._taken, settled):
                records.append(record := each._record(index, each._result(index)))
                tested = record.soaked and record.soaked.seconds and record.failed_nodes is None
                if tested and index < len(each.marks.records):
                    each.finished_an_interval = True
            each._taken = max(each._taken, settled)
        return records

    def new_progress(self) -> list[str]:
        """What the driver has said of the point under way since the last call."""
        lines, self.marks.progress = self.marks.progress, []
        return [f"{self.job.name}: {line}" for line in lines]

    def _settled(self) -> int:
        """How many of the points have a result."""
        every, started = len(self.job.trials), self._started
        if self.succeeded:
            return every
        if self.ending and not self.interrupted:
            return min(every, started)
        # A wrong result stands, whatever then ended the job. Running it again could hide a race.
        last = self._printed(started - 1) if self.ending and started else None
        past = started if last and last.get("status") == "wrong" else max(0, started - 1)
        return min(every, len(self.marks.records) + len(self.marks.partial), past)

    def _printed(self, index: int) -> dict[str, Any] | None:
        """What the driver said of a point: nothing yet, or None if it is no JSON object."""
        records = self.marks.records + self.marks.partial
        try:
            return dict(json.loads(records[index])) if index < len(records) else {}
        except (ValueError, TypeError):
            return None

    def why_unfinished(self) -> str:
        """Why the `unfinished` points have no result."""
        marks, how = self.marks, self.ending.reason if self.ending else "it has not ended"
        if error := marks.single.get("error"):
            return error
        if not self._outer.began and self.ending and self.ending.cause in ("exit", "gone"):
            return f"its job left no output: {how}. If it ran, its node cannot write this folder"
        if not self._outer.began:
            return f"its job did not start: {how}"
        if self.died_at_start and self.ending and self.ending.cause != "stopped":
            return self._exit_status("before the first point")
        if self.ending and self.ending.cause not in ("exit", "gone"):
            return f"its job was cut short: {how}"
        return f"its job was cut short{marks.log_excerpt() or self._outer.marks.log_excerpt()}"

    @property
    def died_at_start(self) -> bool:
        return self._exited and not self.marks.started

    def failure_to_start(self, reason: str) -> Record:
        """A launch that `died_at_start`, as a record for those who cannot resume."""
        return self._record(0, {"status": "failed", "reason": reason})

    def _record(self, index: int, result: dict[str, Any]) -> Record:
        trial, outer = self.job.trials[index], self._outer.marks
        settings = dict(outer.settings)
        launcher = self.marks.single.get("launcher")
        named: dict[str, object] = {"launcher": launcher, "settings": settings}
        named |= {field: settings.pop(name) for name, field in FIELDS.items() if name in settings}
        environment = {name: value for name, value in (named | outer.facts).items() if value}
        # To keep a soak's records small, only the first of a launch has the environment.
        in_full = not trial.point.soak or "environment" in result or "soaked" not in result
        try:
            record = self.job.record(trial, result, **environment if in_full else {})
        except (ValueError, TypeError) as error:
            cause = first_problem(error) if isinstance(error, ValidationError) else str(error)
            record = self.job.record(trial, _invalid(cause), **environment)
        own = record.environment.get("hosts", [])
        record = with_scheduler_names(record, self.nodes)
        if (
            self.job.hosts and in_full
        ):  # All of them, though the driver lists only 64, or failed to list any.
            names = {"hosts": self.job.hosts, "hostnames": own}
            record = record.model_copy(update={"environment": record.environment | names})
        here = self.folder.relative_to(self._results or self.folder)
        if trial.trace and record.status == "verified":
            return record.model_copy(update={"trace": str(here / trial.trace)})
        failed = self._results and record.status in ("wrong", "failed")
        return record.model_copy(update={"log": str(here / LOG)}) if failed else record

    def _result(self, index: int) -> dict[str, Any]:
        marks = self.marks
        if skip := self._outer.marks.single.get("skip"):
            return {"status": "skipped", "reason": skip}
        if (printed := self._printed(index)) is None:
            return _invalid("it is no JSON object")
        passed = index + 1 < marks.started or self.succeeded
        soaks = self.job.trials[index].point.soak and not self.interrupted
        if (passed and printed) or (printed.get("status") == "wrong" and not soaks):
            return printed
        if (nodes := self.failed_nodes) is not None:
            reason = f"{some(nodes) or 'a node'} failed during this point"
            return self._lost(index, "dead node", {"reason": reason, "failed_nodes": nodes})
        finalized = self._done and "finalized" in marks.single
        if finalized and (found := _CLEAN_UP_FAILED.search(marks.log())):
            warning = f"the driver ended well, and then the launcher said: {found[0][:200]}"
            return printed | {"note": "; ".join(filter(None, [printed.get("note"), warning]))}
        if self.job.trials[index].point.per_node and (dead := marks.dead_links()):
            pairs = some([" and ".join(pair) for pair in dead])
            reason = f"no message passed between {pairs}; {self._failure(index)}"
            return {"status": "failed", "reason": reason, "dead_links": dead}
        hung = self._was_stalled or "timeout" in marks.single
        return self._lost(index, "hang" if hung else "crash", {"reason": self._failure(index)})

    def _lost(self, index: int, kind: FailureKind, why: dict[str, Any]) -> dict[str, Any]:
        result = why | {"status": "failed"}
        if not self.job.trials[index].point.soak:
            return result
        assert self.ending
        when = float(self.marks.single.get("end") or self.ending.time)
        return lost_interval(self.job, index, self._printed(index) or {}, result, kind, when)

    def _failure(self, index: int) -> str:
        stalled = self._was_stalled
        cancel = ". Its launcher hung, so tidesort cancelled the job" if stalled else ""
        if index < len(self.marks.records):
            when = "after it printed a result"
            return f"the launch did not end {when}{cancel}" if stalled else self._exit_status(when)
        if stalled or "timeout" in self.marks.single:
            return f"time-out: no result within {self.job.trials[index].timeout_s:g} s{cancel}"
        return self._exit_status("during this point")

    def _exit_status(self, when: str) -> str:
        status = self.marks.single.get("exit")
        return f"the job exited with status {status} {when}{self.marks.log_excerpt()}"

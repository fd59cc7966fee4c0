"""What a job's output says about each of its points, while it runs and after."""

import json
import re
import time
from pathlib import Path
from typing import Any

from tidesort.harness.launch.scripts import FIELDS
from tidesort.harness.plan.jobs import LOG, OUTPUT, Job, Trial
from tidesort.schema.records import Record

_MARK = re.compile(r"tidesort-([a-z]+) ?(.*)")
_LOG_TAIL_BYTES = 64 * 1024
# Patterns for the line of a log that explains a failure, from the most specific to any line.
_ERROR_LINES = (
    r"command not found|No such file|error while loading|GLIBC_|[Oo]ut [Oo]f [Mm]emory|oom[-_]kill",
    r"not enough slots|exited on signal|Segmentation fault|Aborted|Killed",
    r"[Ee]rror|ERROR",
    r"\w",
)


class JobOutput:
    """Follows one job's folder. A result counts once the next point starts, or the job exits 0."""

    def __init__(self, job: Job, folder: Path, log: str | None = None) -> None:
        self.job = job
        self.folder = folder
        self._log = log
        self._offset = 0
        self._taken = 0
        self._printed: list[str] = []
        self._started = 0
        self._marks: dict[str, str] = {}
        self._settings: dict[str, str] = {}
        self._facts: dict[str, str] = {}
        self._progress: list[str] = []

    @property
    def began(self) -> bool:
        return "begin" in self._marks

    @property
    def ended(self) -> bool:
        return "end" in self._marks or "skip" in self._marks

    @property
    def interrupted(self) -> bool:
        """Whether it stopped through no fault of a point: a cancel, a time limit, a full disk."""
        if self._marks.keys() & {"skip", "error", "timeout"}:
            return False
        status = self._marks.get("exit")
        return status is None or (status == "0" and self._started > 0 and not self._done)

    @property
    def _done(self) -> bool:
        return "done" in self._marks and len(self._printed) == len(self.job.trials)

    @property
    def unfinished(self) -> list[Trial]:
        return self.job.trials[self._taken :]

    @property
    def node_hours(self) -> float:
        """What the job used. One that recorded no end is charged as if it were still running."""
        if not self.began:
            return 0
        begin = float(self._marks["begin"])
        end = self._marks.get("end") or min(time.time(), begin + self.job.time_limit_s)
        return self.job.node_hours(float(end) - begin)

    def new_records(self) -> list[Record]:
        self.refresh()
        settled = self._settled()
        records = [self._record(index) for index in range(self._taken, settled)]
        self._taken = max(self._taken, settled)
        return records

    def new_progress(self) -> list[str]:
        """What the driver has said of the point under way since the last call."""
        self.refresh()
        lines, self._progress = self._progress, []
        return lines

    def refresh(self) -> None:
        file = self.folder / OUTPUT
        if "end" in self._marks or not file.exists():
            return
        with file.open("rb") as output:
            output.seek(self._offset)
            for line in output:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                if mark := _MARK.search(line.decode(errors="replace")):
                    self._note(mark[1], mark[2].strip())

    def _note(self, mark: str, text: str) -> None:
        if mark == "record":
            self._printed.append(text)
        elif mark == "start" and text.isdigit():
            self._started = int(text) + 1
        elif mark == "progress":
            self._progress.append(f"{self.job.name}: {text}")
        elif mark in ("setting", "fact"):
            name, _, value = text.partition("=")
            (self._settings if mark == "setting" else self._facts)[name] = value
        elif mark not in ("begin", "end") or re.fullmatch(r"\d+\.\d+", text):
            self._marks.setdefault(mark, text)

    def _settled(self) -> int:
        """How many of the points have a result."""
        every = len(self.job.trials)
        if "skip" in self._marks or "error" in self._marks:
            return every
        if "timeout" in self._marks:
            return min(every, self._started)
        if self.interrupted:
            return min(every, len(self._printed), max(0, self._started - 1))
        # A launch that failed before its first point would fail before any of them.
        return min(every, self._started or every)

    def _record(self, index: int) -> Record:
        trial = self.job.trials[index]
        settings = dict(self._settings)
        named: dict[str, object] = {"launcher": self._marks.get("launcher"), "settings": settings}
        named |= {field: settings.pop(name) for name, field in FIELDS.items() if name in settings}
        environment = {name: value for name, value in (named | self._facts).items() if value}
        try:
            record = self.job.record(trial, self._result_fields(index), **environment)
        except (ValueError, TypeError):
            garbled = {"status": "failed", "reason": "the driver's record is garbled"}
            record = self.job.record(trial, garbled, **environment)
        if self.job.hosts:
            # Staff drain a node by the scheduler's name, which need not be the host's own.
            names = {"hosts": self.job.hosts, "hostnames": record.environment.get("hosts", [])}
            record = record.model_copy(update={"environment": record.environment | names})
        if trial.trace and record.status == "verified":
            beside_log = Path(self._log or LOG).parent / trial.trace
            return record.model_copy(update={"trace": str(beside_log)})
        failed = record.status in ("wrong", "failed")
        return record.model_copy(update={"log": self._log}) if failed else record

    def _result_fields(self, index: int) -> dict[str, Any]:
        if "skip" in self._marks:
            return {"status": "skipped", "reason": self._marks["skip"]}
        passed = index + 1 < self._started or (self._done and self._marks.get("exit") == "0")
        printed = dict(json.loads(self._printed[index])) if index < len(self._printed) else {}
        if (passed and printed) or printed.get("status") == "wrong":
            return printed
        return {"status": "failed", "reason": self._failure(index)}

    def _failure(self, index: int) -> str:
        if error := self._marks.get("error"):
            return error
        if "timeout" in self._marks:
            return f"time-out: no result within {self.job.trials[index].timeout_s:g} s"
        if index < len(self._printed):
            when = "after it printed a result"
        else:
            when = "during this point" if self._started else "before the first point"
        return f"the job exited with status {self._marks.get('exit')} {when}{self.log_excerpt()}"

    def log_excerpt(self) -> str:
        """The line of the log that best explains a failure, ready to append to a message."""
        file = self.folder / LOG
        if not file.exists():
            return ""
        with file.open("rb") as log:
            log.seek(max(0, file.stat().st_size - _LOG_TAIL_BYTES))
            lines = log.read().decode(errors="replace").splitlines()
        lines = [line.strip() for line in reversed(lines) if not line.startswith("tidesort-")]
        found = (line for sign in _ERROR_LINES for line in lines if re.search(sign, line))
        return f": {line[:300]}" if (line := next(found, None)) else ""

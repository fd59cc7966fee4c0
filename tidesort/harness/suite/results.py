"""The results folder that the checks fill under plain ReFrame."""

import atexit
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.controller import Controller
from tidesort.harness.plan.jobs import Job
from tidesort.harness.preparation import planner_for
from tidesort.schema import folders
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record
from tidesort.schema.sweeps import MAX_LAUNCHES
from tidesort.schema.wording import some


class SuiteResults:
    """Of one partition and environment. ReFrame submits the jobs, and a controller follows them."""

    def __init__(self, parent: Path, name: str, manifest: Manifest) -> None:
        self._stack = ExitStack()
        path = parent / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
        self._folder = self._stack.enter_context(folders.writing(path))
        self._folder.require_empty()
        self._manifest = manifest.model_copy(update={"points": []})
        self._launches = manifest.sweep.launches
        planner = planner_for(manifest.sweep, manifest.site)
        self.controller = Controller(planner, self._manifest, self._folder, retries=False)
        atexit.register(self._close)

    def add(self, job: Job, repeat: int, nodes: Sequence[str]) -> JobOutput:
        """The folder expects the checks that were selected: each repeat, on each of its nodes."""
        manifest = self._manifest
        points = [*manifest.points, *(trial.point for trial in job.trials)]
        manifest.points = list(dict.fromkeys(points))
        manifest.hosts = list(dict.fromkeys([*(manifest.hosts or ()), *nodes])) or None
        launches = min(max(manifest.sweep.launches, self._launches * (repeat + 1)), MAX_LAUNCHES)
        manifest.sweep = manifest.sweep.model_copy(update={"launches": launches})
        self._folder.write_manifest(manifest)
        return self.controller.tracker.folders.add(job.with_trials(job.trials))

    def has_ended(self, output: JobOutput) -> bool:
        """Keeps the new records of all the jobs. `tidesort cancel` acts as Ctrl-C does."""
        self.controller.follow()
        if (self._folder.path / folders.CANCEL).exists():
            raise KeyboardInterrupt
        return output.ending is not None

    def records_of(self, output: JobOutput) -> list[Record]:
        launches = {each.job.launch for each in output.launches}
        return [record for record in self._folder.records if record.launch in launches]

    def faults(self, attempts: Sequence[JobOutput], nodes: Sequence[str] | None) -> list[str]:
        """Why a check fails. A wrong result or a crash stands, since a retry could hide a race."""
        *earlier, last = attempts
        found = [
            f"{record.label()}: in an earlier attempt, {record.reason}"
            for output in earlier
            for record in self.records_of(output)
            if record.status in ("wrong", "failed") and record.failed_nodes is None
        ]
        found += [
            f"{r.label()}: {r.reason}" for r in self.records_of(last) if r.status != "verified"
        ]
        for launch in last.launches:
            found += [f"{t.point.label()}: {launch.why_unfinished()}" for t in launch.unfinished]
        given = last.marks.nodes()
        return found + [
            f"it ran on {some(given)} and not on {node}. Remove any other --nodelist"
            for node in nodes or ()
            if given and node not in given
        ]

    def _close(self) -> None:
        with self._stack:
            self.controller.finish()
        print(f"tidesort's results are in {self._folder.path}", file=sys.stderr)

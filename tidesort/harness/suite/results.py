"""The results folder that the checks fill under plain ReFrame."""

import atexit
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.controller import Controller
from tidesort.harness.plan.jobs import Job
from tidesort.harness.preparation import planner_for
from tidesort.schema import folders
from tidesort.schema.manifest import Manifest
from tidesort.schema.records import Record


class SuiteResults:
    """Of one partition and environment. ReFrame submits the jobs, and a controller follows them."""

    def __init__(self, parent: Path, name: str, manifest: Manifest) -> None:
        self._stack = ExitStack()
        path = parent / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
        self._folder = self._stack.enter_context(folders.writing(path))
        self._folder.require_empty()
        self._manifest = manifest.model_copy(update={"points": []})
        planner = planner_for(manifest.sweep, manifest.site)
        self.controller = Controller(planner, self._manifest, self._folder, retries=False)
        atexit.register(self._close)

    def add(self, job: Job) -> JobOutput:
        """The folder expects the points of the checks that were selected."""
        points = [*self._manifest.points, *(trial.point for trial in job.trials)]
        self._manifest.points = list(dict.fromkeys(points))
        self._folder.write_manifest(self._manifest)
        return self.controller.tracker.folders.add(job)

    def has_ended(self, output: JobOutput) -> bool:
        """Keeps the new records of all the jobs. `tidesort cancel` acts as Ctrl-C does."""
        self.controller.follow()
        if (self._folder.path / folders.CANCEL).exists():
            raise KeyboardInterrupt
        return output.ending is not None

    def records_of(self, output: JobOutput) -> list[Record]:
        launches = {each.job.launch for each in output.launches}
        return [record for record in self._folder.records if record.launch in launches]

    def _close(self) -> None:
        with self._stack:
            self.controller.finish()
        print(f"tidesort's results are in {self._folder.path}", file=sys.stderr)

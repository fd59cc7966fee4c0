"""The results folder that the checks fill under plain ReFrame."""

import atexit
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.plan.jobs import ENDING, Job
from tidesort.harness.tracker import TrackedJob, Tracker
from tidesort.schema import folders
from tidesort.schema.manifest import Manifest, Unfinished
from tidesort.schema.records import Record


class SuiteResults:
    """Of one partition and environment. It expects the points of the checks that were selected."""

    def __init__(self, parent: Path, name: str, manifest: Manifest) -> None:
        self._stack = ExitStack()
        path = parent / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
        self._folder = self._stack.enter_context(folders.writing(path))
        atexit.register(self._close)
        self._folder.require_empty()
        self._manifest = manifest.model_copy(update={"points": []})
        self._jobs = JobFolders(self._folder.path)
        self._tracker = Tracker(manifest.site, [])

    def add(self, job: Job) -> JobOutput:
        points = [*self._manifest.points, *(trial.point for trial in job.trials)]
        self._manifest.points = list(dict.fromkeys(points))
        self._folder.write_manifest(self._manifest)
        return self._jobs.add(job)

    def follow(self, output: JobOutput) -> None:
        """Call it once the job has been submitted."""
        self._tracker.open.append(TrackedJob(output))

    def keep_skipped(self, output: JobOutput) -> None:
        ending = output.end("exit", "it was skipped")
        folders.store(output.folder / ENDING, ending)
        output.close(ending)
        self._folder.append(output.new_records())

    def has_ended(self, output: JobOutput) -> bool:
        """Keeps the new records of all the jobs. `tidesort cancel` acts as Ctrl-C does."""
        if (self._folder.path / folders.CANCEL).exists():
            raise KeyboardInterrupt
        self._tracker.look()
        closed = self._tracker.close_ended()
        for job in (*closed, *self._tracker.open):
            self._folder.append(job.output.new_records())
        for launch in (launch for job in closed for launch in job.output.launches):
            why = launch.why_unfinished()
            if lacking := [
                Unfinished(point=trial.point, reason=why) for trial in launch.unfinished
            ]:
                self._manifest.missing = [*(self._manifest.missing or ()), *lacking]
                self._folder.write_manifest(self._manifest)
        return output.ending is not None

    def records_of(self, output: JobOutput) -> list[Record]:
        launches = {each.job.launch for each in output.launches}
        return [record for record in self._folder.records if record.launch in launches]

    def _close(self) -> None:
        self._stack.close()
        print(f"tidesort's results are in {self._folder.path}", file=sys.stderr)

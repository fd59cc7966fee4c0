"""The `jobs/` of a results folder: one numbered folder for each job."""

from pathlib import Path

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.plan.jobs import LOG, SPEC, Job
from tidesort.library.errors import InputError


class JobFolders:
    def __init__(self, results: Path) -> None:
        self._results = results
        self._count = len(list(results.glob("jobs/*")))

    def add(self, job: Job) -> JobOutput:
        self._count += 1
        folder = self._results / "jobs" / f"{self._count:04}-{job.name}-{job.launch[:6]}"
        job.write(folder)
        return self._output(job, folder)

    def earlier(self) -> list[JobOutput]:
        folders = sorted(spec.parent for spec in self._results.glob(f"jobs/*/{SPEC}"))
        try:
            return [self._output(Job.read(folder), folder) for folder in folders]
        except ValueError as error:
            raise InputError(f"a {SPEC} under {self._results} is damaged. Remove it") from error

    def _output(self, job: Job, folder: Path) -> JobOutput:
        return JobOutput(job, folder, log=str(folder.relative_to(self._results) / LOG))

"""The `jobs/` of a results folder: one numbered folder for each job."""

from pathlib import Path

from tidesort.harness.collect.outputs import Ending, JobOutput
from tidesort.harness.plan.jobs import ENDING, SPEC, Job
from tidesort.library.errors import InputError
from tidesort.schema.leases import unless_missing


class JobFolders:
    def __init__(self, results: Path) -> None:
        self._results = results
        numbers = (folder.name.partition("-")[0] for folder in results.glob("jobs/*"))
        self._count = max((int(number) for number in numbers if number.isdigit()), default=0)

    def add(self, job: Job) -> JobOutput:
        self._count += 1
        folder = self._results / "jobs" / f"{self._count:04}-{job.name}-{job.launch[:6]}"
        job.write(folder)
        return JobOutput(job, folder, self._results)

    def earlier(self) -> list[JobOutput]:
        outputs = []
        for folder in sorted(spec.parent for spec in self._results.glob(f"jobs/*/{SPEC}")):
            try:
                with unless_missing():  # A controller removes a job that was never submitted.
                    output = JobOutput(Job.read(folder), folder, self._results)
                    if (folder / ENDING).exists():
                        output.close(Ending.model_validate_json((folder / ENDING).read_bytes()))
                    output.refresh()
                    outputs.append(output)
            except ValueError as error:
                raise InputError(f"{SPEC} or {ENDING} in {folder} is damaged. Remove it") from error
        return outputs

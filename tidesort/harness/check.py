"""`tidesort check`: the links and a short soak, launched at once and ended by a deadline."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import floor
from threading import Thread

from tidesort.harness import direct
from tidesort.harness.collect.job_folders import JobFolders
from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch import nodes
from tidesort.harness.launch.schedulers.interface import SchedulerError
from tidesort.harness.plan import soak_jobs
from tidesort.harness.plan.backlog import Backlog
from tidesort.harness.plan.jobs import ENDING, Job
from tidesort.harness.preparation import manifest_for, planner_for
from tidesort.library.errors import InputError
from tidesort.schema import host
from tidesort.schema.faults import Fault
from tidesort.schema.folders import ResultsFolder, store
from tidesort.schema.records import Point, Record
from tidesort.schema.runs import Run
from tidesort.schema.sites import Scheduler, Site
from tidesort.schema.sweeps import load_sweep
from tidesort.schema.wording import some

DURATION_S, MOST_DURATION_S = 30, 3600
# A check ends within 15 s of its duration. What this leaves is for ending ranks, and the verdict.
_OVERRUN_S = 10
_LAUNCH_S = 4  # To start and end a launch's ranks.
# A guess. Many ranks take longer to start, and without that time the soak would seem to hang.
_RANKS_STARTED_PER_S = 256
_GRACE_S = 10  # An interval that runs over by this much has hung.
_ANSWER_S = 1  # For the scheduler to say which nodes it has lost.
_ALLOCATIONS: dict[str, Scheduler] = {"SLURM_JOB_NODELIST": "slurm", "PBS_NODEFILE": "pbs"}


def site_around_us() -> Site:
    """The job that we are in, with nodes like this one, or else this computer."""
    scheduler = next((kind for name, kind in _ALLOCATIONS.items() if os.environ.get(name)), None)
    if not scheduler:
        return Site()
    # Slurm writes 128(x3),64 for three nodes of 128 CPUs and one of 64.
    given = re.findall(r"(?<![x\d])\d+", os.environ.get("SLURM_JOB_CPUS_PER_NODE", ""))
    node = {"cores_per_node": min([host.cores(), *map(int, given)])}
    size = {"memory_per_node": f"{host.memory() // 2**20}MiB", "max_nodes": 1}
    return Site.model_validate({"name": "allocation", "scheduler": scheduler, **node, **size})


def _start_up_s() -> float:
    """The age of this process. Python's imports take seconds on a shared file system."""
    started = int(host.Process.of(os.getpid()).started) / os.sysconf("SC_CLK_TCK")
    # An older one was a shell that became this program.
    return min(max(0, time.clock_gettime(time.CLOCK_BOOTTIME) - started), _OVERRUN_S - _LAUNCH_S)


class Check:
    """Making one raises `InputError` where the site cannot run it at once."""

    def __init__(self, site: Site, duration: float, fault: Fault | None = None) -> None:
        if nodes.queues(site) or site.reframe or site.simulate:
            raise InputError(
                f"check submits no job, and on {site.name} it cannot launch at once. Start it "
                "inside an allocation, or check this machine with --site local"
            )
        # The bounds of the site's queues do not hold for nodes that we have.
        ours = {"max_nodes": len(nodes.allocation(site)) or 1, "total_nodes": None}
        site = site.model_copy(update=ours | {"partitions": None, "max_time": None})
        # Its sorts are always those of a short soak, so that the last one ends in time.
        fields = {"name": "check", "duration": min(duration, DURATION_S), "timeout": _GRACE_S}
        self.planner = planner_for(load_sweep("soak").model_copy(update=fields), site, fault)
        self._manifest = manifest_for(self.planner)
        self.hosts = self._manifest.hosts or []
        self._duration = duration
        if refusal := self.planner.refusal(self.planner.trial(point := self._manifest.points[0])):
            raise InputError(f"{point.label()} {refusal}")

    def run(self, folder: ResultsFolder, on_record: Callable[[Record], None]) -> Run:
        """The soak gets the duration, or less if the links took long."""
        site, manifest, start_up_s = self.planner.site, self._manifest, _start_up_s()
        prefix = direct.built(site, "mpi")
        deadline = time.monotonic() - start_up_s + self._duration + _OVERRUN_S

        def launch(job: Job) -> None:
            folder.write_manifest(manifest)
            output = JobFolders(folder.path).add(job)
            ending = direct.launch(output, site, prefix, lambda line: None)
            if failed := [] if output.succeeded else self._failed_nodes(output):
                ending = output.end("node failure", f"{some(failed)} failed", failed)
            store(output.folder / ENDING, ending)
            output.close(ending)
            records = output.new_records() or [output.failure_to_start(output.why_unfinished())]
            for record in folder.append(records):
                on_record(record)

        if len(self.hosts) > 1:
            links = self._links(deadline - time.monotonic() - _LAUNCH_S - self._duration / 6)
            manifest.points.insert(0, links.trials[0].point)
            launch(links)
        launch_s = min(_LAUNCH_S + manifest.points[-1].ranks // _RANKS_STARTED_PER_S, _OVERRUN_S)
        seconds = max(1, min(self._duration, floor(deadline - time.monotonic() - launch_s)))
        manifest.sweep = manifest.sweep.model_copy(update={"duration": seconds})
        planner = replace(self.planner, sweep=manifest.sweep)
        for job in soak_jobs.next_round(planner, Backlog.of(Run.of(manifest, []), site)).jobs:
            job.time_limit_s = deadline - time.monotonic()
            launch(job)
        return Run.of(manifest, folder.records, name="check", folder=folder.path)

    def _links(self, seconds: float) -> Job:
        placed = {"ranks": len(self.hosts), "ranks_per_node": 1, "items_per_rank": 0}
        trial = self.planner.trial(
            Point.model_validate(placed | {"backend": "mpi", "probe": "links"})
        )
        trial.timeout_s = max(1, floor(seconds - _LAUNCH_S / 2))
        job = self.planner.single(trial)
        job.hosts, job.time_limit_s = self.hosts, seconds
        return job

    def _failed_nodes(self, output: JobOutput) -> list[str]:
        """A scheduler that is slow to answer must not hold up the verdict."""
        failed = [node for each in output.launches for node in each.marks.lost_nodes()]

        def ask() -> None:
            with suppress(SchedulerError):
                failed.extend(nodes.failed_among(self.hosts, self.planner.site))

        (asking := Thread(target=ask, daemon=True)).start()
        asking.join(_ANSWER_S)
        return sorted(set(failed))

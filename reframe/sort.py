"""The sort's checks: one for each job, which is one backend at one rank count.

`tidesort run` hands over a batch of jobs. Under plain ReFrame they are those of the sweep
TIDESORT_SWEEP on the site TIDESORT_SITE, both `local` by default. The results folder
TIDESORT_BASELINE, if given, supplies their references.
"""

import os
import shlex
import shutil
import sys
from functools import cache, partial
from pathlib import Path
from statistics import median

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import (
    fixture,
    parameter,
    run_after,
    run_before,
    sanity_function,
    variable,
)
from reframe.core.launchers import JobLauncher
from reframe.utility.osext import change_dir

from tidesort.harness.collect.outputs import JobOutput
from tidesort.harness.launch import images, launchers, reframe_patches, schedulers, scripts, spack
from tidesort.harness.launch.nodes import queues
from tidesort.harness.launch.reframe_process import Batch
from tidesort.harness.plan.jobs import HANDLE, OUTPUT, SCRIPT, Job
from tidesort.harness.preparation import load_site, manifest_for, planner_for, whole_plan
from tidesort.schema.sweeps import load_sweep

reframe_patches.keep_paths_whole()

# ReFrame loads this file from its own folder, and a relative path is from the user's.
STARTED_IN = Path(os.environ.get("PWD", "."))

if BATCH := Batch.from_environment():
    SITE = BATCH.site
    JOBS = [Job.read(folder) for folder in BATCH.folders]
else:
    with change_dir(STARTED_IN):
        SITE = load_site(os.environ.get("TIDESORT_SITE", "local"))
        planner = planner_for(load_sweep(os.environ.get("TIDESORT_SWEEP", "local")), SITE)
    plan = whole_plan(planner, manifest_for(planner))
    JOBS = plan.jobs
    for point, reason in plan.set_aside.items():
        print(f"Set aside {point.label()}: {reason}", file=sys.stderr)
    if not JOBS:
        raise ValueError("every point of the sweep was set aside")

BASELINE = None if BATCH else os.environ.get("TIDESORT_BASELINE")


@cache
def baseline(origin, algorithm=None):
    if not BASELINE:
        return {}
    # Here, so that a run without a baseline starts without SciPy.
    from tidesort.analysis.verdicts.references import references
    from tidesort.schema.runs import read_run

    return references(read_run(STARTED_IN / BASELINE), origin, algorithm=algorithm)


if BASELINE:
    # Before any job runs, since a point with no threshold passes at any speed.
    known = baseline("simulated" if SITE.simulate else "measured")
    for point in dict.fromkeys(trial.point for job in JOBS for trial in job.trials):
        if point not in known or known[point]["total"][2] is None:
            print(f"The baseline gives no threshold for {point.label()}", file=sys.stderr)


class FixedLauncher(JobLauncher):
    def __init__(self, words):
        super().__init__()
        self._words = [shlex.quote(word) for word in words]

    def command(self, job):
        return self._words


class Build(rfm.CompileOnlyRegressionTest):
    """Builds on the login node, and leaves the link `prefix` in its stage folder."""

    #: The transports to build for. They differ only where the site has a `shmem` section.
    transports = variable(list, value=sorted({job.transport for job in JOBS}))

    descr = "build"
    sourcesdir = None
    build_locally = True
    build_system = "CustomBuild"
    build_time_limit = "2h"

    def prefix_of(self, transport):
        return Path(self.stagedir) / (transport if SITE.shmem else "prefix")

    @run_before("compile")
    def use_the_cached_build(self):
        commands = {}
        for transport in self.transports:
            software = SITE.software(transport)
            if SITE.reframe and not software.compiler:
                software = software.model_copy(
                    update={"compiler": self.current_environ.cxx or None}
                )
            link = self.prefix_of(transport)
            link.with_suffix(".json").write_text(
                software.model_dump_json(exclude_none=True), encoding="utf-8"
            )
            flags = ["--software", f"{link.name}.json", "--link", link.name]
            flags += ["--optional"] * (link.name == "shmem")
            commands[link] = shlex.join([sys.executable, "-m", "tidesort", "build", *flags])
        self.build_system.commands = list(commands.values())

    @sanity_function
    def has_the_driver(self):
        needed = (each for each in map(self.prefix_of, self.transports) if each.name != "shmem")
        drivers = (prefix / "bin/tidesort-bench-mpi" for prefix in needed)
        return sn.assert_true(all(map(Path.exists, drivers)), "the build made no driver")


class BuildWithSpack(rfm.CompileOnlyRegressionTest):
    """Installs the Spack environment on the login node. Its view serves both transports."""

    descr = "build"
    sourcesdir = None
    build_locally = True
    build_system = "Spack"
    build_time_limit = "12h"  # It may have to build MPI, and all below it.

    def prefix_of(self, transport):
        return spack.prefix(SITE)

    @run_before("compile")
    def use_the_staged_environment(self):
        self.prebuild_cmds = spack.preparation(SITE)
        self.build_system.environment = spack.VARIABLE

    @sanity_function
    def has_the_driver(self):
        driver = spack.prefix(SITE) / "bin/tidesort-bench-mpi"
        return sn.assert_true(driver.exists(), "Spack's view holds no driver")


BUILDERS = {"cmake": Build, "spack": BuildWithSpack}


@rfm.simple_test
class Sort(rfm.RunOnlyRegressionTest, special=True):
    #: An index into JOBS.
    number = parameter(range(len(JOBS)), fmt=lambda index: f"{index + 1:04}-{JOBS[index].name}")
    if not SITE.image.file:
        build = fixture(BUILDERS[SITE.builder], scope="environment")

    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    sourcesdir = None

    @run_after("init")
    def ask_for_nodes(self):
        job = JOBS[self.number]
        self.descr = BATCH.folders[self.number].name if BATCH else job.name
        self.tags = {"tidesort", job.trials[0].point.backend}
        self.num_tasks = job.placement.ranks
        self.num_tasks_per_node = job.placement.ranks_per_node
        self.num_cpus_per_task = job.placement.threads * SITE.cpus_per_core
        self.time_limit = int(job.time_limit_s)
        self.local = SITE.scheduler != "local" and not queues(SITE)

    def folder(self):
        return BATCH.folders[self.number] if BATCH else Path(self.stagedir)

    @run_before("run")
    def write_the_script(self):
        job, folder = JOBS[self.number], self.folder()
        prefix = images.PREFIX if SITE.image.file else self.build.prefix_of(job.transport)
        skip = scripts.skip_line(job, SITE, prefix)
        if skip and not self.is_dry_run():
            (folder / OUTPUT).write_text(skip, encoding="utf-8")
            self.skip(skip.partition(" ")[2])
        if not BATCH:
            job.write(folder)
            self.keep_files = ["job.*", "points.json"]
        launcher = self.launcher_words(job)
        self.job.options = schedulers.options(job, SITE)
        if SITE.scheduler in ("pbs", "torque"):
            # ReFrame rounds the nodes down, so ask for full ones. The launcher has the true count.
            self.num_tasks = job.placement.nodes * job.placement.ranks_per_node
        self.prerun_cmds = scripts.before_launch(job, SITE, folder, launcher)
        self.postrun_cmds = scripts.after_launch(SITE)
        if not SITE.image.file:
            self.job.launcher = FixedLauncher(launcher)
            self.executable = shlex.quote(str(prefix / job.program))
            self.executable_opts = scripts.arguments(job, SITE)
        else:
            self.use_the_image(job, launcher)

    def use_the_image(self, job, launcher):
        outer, inner = scripts.in_image(job, SITE, launcher)
        self.job.launcher = FixedLauncher(outer)
        self.container_platform = images.contents(SITE).runtime.title()
        platform = self.container_platform
        platform.image = shlex.quote(SITE.image.file)
        platform.command = inner
        # ReFrame's own mounts leave `$(...)` in a path to the shell.
        platform.mount_stagedir = platform.workdir = None
        platform.options = images.exec_options(job, SITE, self.folder())

    def launcher_words(self, job):
        software = SITE.software(job.transport)
        if not SITE.reframe or software.launcher or self.local or SITE.launches_inside:
            return launchers.command(job, SITE)
        for name in ("num_tasks", "num_tasks_per_node", "num_cpus_per_task"):
            setattr(self.job, name, getattr(self, name))
        return [*shlex.split(self.job.launcher.run_command(self.job)), *software.launcher_options]

    def run(self):
        super().run()
        if BATCH:
            shutil.copy(Path(self.stagedir) / self.job.script_filename, self.folder() / SCRIPT)
        if BATCH and not self.is_dry_run():
            handle = schedulers.Handle(
                scheduler=self.job.scheduler.registered_name,
                id=str(self.job.jobid),
                name=self.job.name,
                workdir=self.stagedir,
            )
            (self.folder() / HANDLE).write_text(handle.model_dump_json(), encoding="utf-8")

    @sanity_function
    def every_point_is_verified(self):
        output = JobOutput(JOBS[self.number], self.folder())
        records = output.new_records()
        faults = [f"{r.label()}: {r.reason}" for r in records if r.status != "verified"]
        faults += [f"{trial.point.label()}: no result" for trial in output.unfinished]
        # ReFrame formats the message, so braces are doubled.
        return sn.assert_false(faults, "; ".join(faults[:5]).replace("{", "{{").replace("}", "}}"))

    @run_before("performance")
    def report_each_phase(self):
        for record in JobOutput(JOBS[self.number], self.folder()).new_records():
            if record.is_timing:
                # The backend and the ranks are the check's; the rest tells its points apart.
                point = " ".join(record.label().split()[2:])
                for phase, seconds in {**record.phases_s, "total": record.total_s}.items():
                    value = sn.make_performance_function(partial(median, seconds), "s")
                    self.perf_variables[f"{phase} {point}"] = value
                known = baseline(record.origin, record.algorithm or 1)
                for phase, reference in known.get(record.point, {}).items():
                    self.reference[f"*:{phase} {point}"] = reference

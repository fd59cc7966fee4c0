"""The sort's checks: one for each backend, scale and size. See docs/reframe.md.

`tidesort run` hands over a batch of jobs. Under plain ReFrame they are those of the sweep
TIDESORT_SWEEP, on each partition that can run them, or on the site TIDESORT_SITE.

Any site's ReFrame must be able to load this file, if only to say what it lacks.
"""

import os
import shlex
import signal
import sys
from collections import defaultdict
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from site import addsitedir
from statistics import median

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import fixture, parameter, run_after, run_before, variable
from reframe.core.exceptions import JobError, ReframeError, SanityError
from reframe.core.launchers import JobLauncher

LEAST_REFRAME, LEAST_PYTHON = (4, 7), (3, 10)
ROOT = Path(__file__).resolve().parents[1]
PYTHON = sys.executable
BATCH, TARGETS, PROBLEM = None, {}, None
# ReFrame loads this file from its own folder, and a relative path is from the user's.
STARTED_IN = Path(os.environ.get("PWD", "."))

# A site's own ReFrame finds the package in the environment that `make setup` made.
if not getattr(find_spec("tidesort"), "origin", None):  # A mere folder of that name has none.
    for packages in sorted(
        ROOT.glob(".venv*/lib/python{}.{}/site-packages".format(*sys.version_info))
    )[:1]:
        addsitedir(str(packages))
        PYTHON = str(packages.parents[2] / "bin/python")

if not LEAST_REFRAME <= tuple(map(int, rfm.VERSION.split(".")[:2])) < (5, 0):
    PROBLEM = "ReFrame {} is not supported. Use {}.{} or a later 4.x".format(
        rfm.VERSION, *LEAST_REFRAME
    )
elif sys.version_info[:2] < LEAST_PYTHON:
    PROBLEM = f"{sys.executable} is older than Python 3.10. Start ReFrame with a newer one"
else:
    try:
        from tidesort.harness.collect.outputs import JobOutput
        from tidesort.harness.launch import (
            images,
            launchers,
            reframe_jobs,
            reframe_patches,
            schedulers,
            scripts,
            spack,
        )
        from tidesort.harness.launch.nodes import queues
        from tidesort.harness.launch.reframe_process import Batch
        from tidesort.harness.plan.jobs import OUTPUT
        from tidesort.harness.suite import cases
        from tidesort.harness.suite.results import SuiteResults
        from tidesort.library.errors import TidesortError
    except ImportError as error:
        fix = f"make setup VENV=.venv-reframe PYTHON={shlex.quote(sys.executable)}"
        PROBLEM = f"this ReFrame cannot import it ({error}). In tidesort's folder, run once: {fix}"
    else:
        reframe_patches.apply()
        try:
            BATCH = Batch.from_environment()
            TARGETS = cases.targets(BATCH)
        except TidesortError as error:
            PROBLEM = str(error)


JOBS = [job for target in TARGETS.values() for job in target.jobs.values()]
ANY_SITE = next((target.site for target in TARGETS.values()), None)  # All are built alike.
BASELINE = None if BATCH else os.environ.get("TIDESORT_BASELINE")


@cache
def baseline(origin, algorithm=None):
    if not BASELINE:
        return {}
    # Here, so that a run without a baseline starts without SciPy.
    from tidesort.analysis.verdicts.references import references
    from tidesort.schema.runs import read_run

    return references(read_run(STARTED_IN / BASELINE), origin, algorithm=algorithm)


if BASELINE and JOBS:
    # Before any job runs, since a point with no threshold passes at any speed.
    known = baseline("simulated" if ANY_SITE.simulate else "measured")
    for point in dict.fromkeys(trial.point for job in JOBS for trial in job.trials):
        if point not in known or known[point]["total"][2] is None:
            print(f"The baseline gives no threshold for {point.label()}", file=sys.stderr)


def target_of(partition):
    return TARGETS.get(partition.fullname) or TARGETS[cases.ANY]


@cache
def results_of(partition, environment):
    parent = STARTED_IN / os.environ.get("TIDESORT_RESULTS", "results")
    manifest = (TARGETS.get(partition) or TARGETS[cases.ANY]).manifest
    return SuiteResults(parent, f"{partition.replace(':', '-')}-{environment}", manifest)


# Each check's jobs: one, and one for each retry. They are kept outside the checks, since ReFrame
# copies a check's attributes into its report.
ATTEMPTS = defaultdict(list)


class FixedLauncher(JobLauncher):
    def __init__(self, words):
        super().__init__()
        self._words = [shlex.quote(word) for word in words]

    def command(self, job):
        return self._words


def judge(check):
    """ReFrame's sanity stage, without the look at the job's exit code that `trap_job_errors` adds.

    A build has no such job, and a sort's records have already taken its exit status into account.
    """
    if not check.is_dry_run() and (faults := check.faults()):
        raise SanityError("; ".join(faults[:5]))


class BuildOnLoginNode(rfm.CompileOnlyRegressionTest, special=True):
    descr = "build"
    sourcesdir = None
    build_locally = True

    #: The transports to build for. They differ only where the site has a `shmem` section.
    transports = variable(list, value=sorted({job.transport for job in JOBS}))

    def check_sanity(self):
        judge(self)

    def faults(self):
        needed = (each for each in map(self.prefix_of, self.transports) if each.name != "shmem")
        drivers = (prefix / "bin/tidesort-bench-mpi" for prefix in needed)
        return [f"the build made no {driver}" for driver in drivers if not driver.exists()]


class Build(BuildOnLoginNode):
    """Leaves the link `prefix` in its stage folder."""

    build_system = "CustomBuild"
    build_time_limit = "2h"

    def prefix_of(self, transport):
        apart = target_of(self.current_partition).site.shmem
        return Path(self.stagedir) / (transport if apart else "prefix")

    @run_before("compile")
    def use_the_cached_build(self):
        site, commands = target_of(self.current_partition).site, {}
        for transport in self.transports:
            software = site.software(transport)
            if site.reframe and not software.compiler:
                compiler = self.current_environ.cxx or None
                software = software.model_copy(update={"compiler": compiler})
            link = self.prefix_of(transport)
            settings = software.model_dump_json(exclude_none=True)
            link.with_suffix(".json").write_text(settings, encoding="utf-8")
            flags = ["--software", f"{link.name}.json", "--link", link.name]
            flags += ["--optional"] if link.name == "shmem" else []
            commands[link] = shlex.join([PYTHON, "-m", "tidesort", "build", *flags])
        self.build_system.commands = list(commands.values())


class BuildWithSpack(BuildOnLoginNode):
    """Installs the Spack environment on the login node. Its view serves both transports."""

    build_system = "Spack"
    build_time_limit = "12h"  # It may have to build MPI, and all below it.

    def prefix_of(self, transport):
        return spack.prefix(ANY_SITE)

    @run_before("compile")
    def use_the_staged_environment(self):
        self.prebuild_cmds = spack.preparation(ANY_SITE)
        self.build_system.environment = spack.VARIABLE


BUILDERS = {"cmake": Build, "spack": BuildWithSpack}


class Sort(rfm.RunOnlyRegressionTest, special=True):
    #: The backend, scale and size. For `tidesort run`, the name of a job's folder.
    case = parameter(dict.fromkeys(name for target in TARGETS.values() for name in target.jobs))
    if ANY_SITE and not ANY_SITE.image.file:
        build = fixture(BUILDERS[ANY_SITE.builder], scope="environment")

    sourcesdir = None

    @run_after("init")
    def choose_partitions(self):
        mine = {name: target for name, target in TARGETS.items() if self.case in target.jobs}
        self.valid_systems = list(mine)
        self.valid_prog_environs = sorted({name for t in mine.values() for name in t.environments})
        first = next(iter(mine.values()))
        self.descr = self.case
        self.tags = {"tidesort", *cases.tags(first.jobs[self.case], first.site)}

    def copy_of(self, name):
        """The parameter that `--repeat` or `--distribute` adds. Older ReFrames mark it with `$`."""
        return getattr(self, f".{name}", getattr(self, f"${name}", None))

    @property
    def short_name(self):
        """It names the stage folder and the job, which `tidesort run` may have to find again."""
        if BATCH:
            return TARGETS[cases.ANY].jobs[self.case].full_name
        is_copy = len(type(self).param_space.params) > 1
        return f"tidesort-{self.case}-{self.hashcode}" if is_copy else f"tidesort-{self.case}"

    def attempts(self):
        return ATTEMPTS[self.short_name, self.current_partition.fullname, self.current_environ.name]

    def setup(self, partition, environ, **options):
        site = target_of(partition).site
        self.local = site.scheduler != "local" and not queues(site)
        super().setup(partition, environ, **options)

    def results(self):
        return results_of(self.current_partition.fullname, self.current_environ.name)

    @run_after("setup")
    def make_the_jobs_folder(self):
        target, nodes = target_of(self.current_partition), self.copy_of("nid") or []
        job = target.jobs[self.case]
        for node in nodes:
            job = cases.on_node(job, target.site, node)
            self.skip_if(job is None, f"{node} is not among the site's nodes")
        if BATCH:
            output = JobOutput(job, next(each for each in BATCH.folders if each.name == self.case))
        elif self.is_dry_run():
            job.write(Path(self.stagedir))
            output = JobOutput(job, Path(self.stagedir))
        else:
            output = self.results().add(job, self.copy_of("repeat_no") or 0, nodes)
        self.attempts().append(output)

    @run_before("run")
    def write_the_script(self):
        site = target_of(self.current_partition).site
        output = self.attempts()[-1]
        job, folder = output.job, output.folder
        prefix = images.PREFIX if site.image.file else self.build.prefix_of(job.transport)
        skip = scripts.skip_line(job, site, prefix)
        if skip and not self.is_dry_run():
            (folder / OUTPUT).write_text(skip, encoding="utf-8")
            if not BATCH:
                self.results().has_ended(self.results().controller.tracker.follow(output))
            self.skip(skip.partition(" ")[2])
        self.num_tasks = job.placement.ranks
        self.num_tasks_per_node = job.placement.ranks_per_node
        self.num_cpus_per_task = job.placement.threads * site.cpus_per_core
        self.time_limit = int(job.time_limit_s)
        launcher = [] if job.steps else self.launcher_words(job, site)
        self.job.options = schedulers.options(job, site, self.stagedir) if queues(site) else []
        if site.scheduler in ("pbs", "torque"):
            # ReFrame rounds the nodes down, so ask for full ones. The launcher has the true count.
            self.num_tasks = job.placement.nodes * job.placement.ranks_per_node
        self.prerun_cmds = scripts.before_launch(job, site, folder, launcher)
        self.postrun_cmds = scripts.after_launch(site)
        if job.steps:
            self.prerun_cmds += scripts.start_steps(job, site, folder, prefix)
            self.job.launcher, self.executable = FixedLauncher([]), "wait"
        elif site.image.file:
            self.use_the_image(job, site, folder, launcher)
        else:
            self.job.launcher = FixedLauncher(launcher)
            self.executable = shlex.quote(str(prefix / job.program))
            self.executable_opts = scripts.arguments(job, site)

    def use_the_image(self, job, site, folder, launcher):
        outer, inner = scripts.in_image(job, site, launcher)
        self.job.launcher = FixedLauncher(outer)
        self.container_platform = images.contents(site).runtime.title()
        platform = self.container_platform
        platform.image = shlex.quote(site.image.file)
        platform.command = inner
        # ReFrame's own mounts leave `$(...)` in a path to the shell.
        platform.mount_stagedir = platform.workdir = None
        platform.options = images.exec_options(job, site, folder)

    def launcher_words(self, job, site):
        software = site.software(job.transport)
        if not site.reframe or software.launcher or self.local or site.launches_inside:
            return launchers.command(job, site, pinned=self.local)
        for name in ("num_tasks", "num_tasks_per_node", "num_cpus_per_task"):
            setattr(self.job, name, getattr(self, name))
        return [*shlex.split(self.job.launcher.run_command(self.job)), *software.launcher_options]

    def run(self):
        output, queued = self.attempts()[-1], not self.job.scheduler.is_local
        if self.is_dry_run():
            super().run()
            if BATCH:
                reframe_jobs.keep_script(self.job, output.folder)
            return
        if BATCH and (queued or BATCH.detached):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # ReFrame's handler cancels the jobs.
        error = reframe_jobs.submit(self.job, output.job, output.folder, super().run)
        self.skip_if(BATCH and (queued or error), "tidesort run follows the job from here")
        if error:
            raise JobError(error)
        if not BATCH:
            self.results().controller.tracker.follow(output)

    def run_complete(self):
        """For a queued job, ReFrame's own answer may come too early, or never."""
        if self.is_dry_run() or BATCH:
            return super().run_complete()
        ended = self.results().has_ended(self.attempts()[-1])
        return (not self.job.scheduler.is_local or super().run_complete()) and ended

    def run_wait(self):
        if self.job.scheduler.is_local:
            super().run_wait()

    def records(self):
        """Under `tidesort run` the controller reads them, and judges them."""
        if BATCH or self.is_dry_run():
            return []
        return self.results().records_of(self.attempts()[-1])

    def check_sanity(self):
        judge(self)

    def faults(self):
        return [] if BATCH else self.results().faults(self.attempts(), self.copy_of("nid"))

    @run_before("performance")
    def report_each_phase(self):
        for record in self.records():
            if record.is_timing:
                # The backend and the ranks are the check's; the rest tells its points apart.
                point = " ".join(record.label().split()[2:])
                for phase, seconds in {**record.phases_s, "total": record.total_s}.items():
                    value = sn.make_performance_function(partial(median, seconds), "s")
                    self.perf_variables[f"{phase} {point}"] = value
                known = baseline(record.origin, record.algorithm or 1)
                for phase, reference in known.get(record.point, {}).items():
                    self.reference[f"*:{phase} {point}"] = reference


class TidesortCannotLoad(rfm.RunOnlyRegressionTest):
    """Fails in the checks' place. A mere warning would let a nightly run pass without them."""

    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    tags = {"tidesort"}
    sourcesdir = None

    @run_before("setup")
    def say_why(self):
        raise ReframeError(f"tidesort: {PROBLEM}")


if PROBLEM:
    print(f"tidesort: {PROBLEM}", file=sys.stderr)
rfm.simple_test(TidesortCannotLoad if PROBLEM else Sort)

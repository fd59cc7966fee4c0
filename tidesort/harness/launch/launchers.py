"""The command that starts a job's ranks, for each kind of launcher."""

import os
import shlex
import subprocess
from functools import cache

from tidesort.harness.launch import images, smpi, spack
from tidesort.harness.launch.software import shell_lines
from tidesort.harness.plan import memory
from tidesort.harness.plan.jobs import Job
from tidesort.schema.catalogue import Transport
from tidesort.schema.sites import Launcher, Site


def variables(job: Job) -> dict[str, str]:
    """Defaults for the ranks' environment. A value that is already set is kept."""
    # Without it, the srun of a site's own ReFrame partition waits for the ranks that are left.
    names = {"SLURM_KILL_BAD_EXIT": "1"}
    if os.geteuid() == 0:
        names |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    if job.placement.oversubscribed:
        names["OMPI_MCA_mpi_yield_when_idle"] = "1"
    if job.transport == "shmem":
        # With its memory patcher, Open MPI 4.1's SHMEM crashes at exit.
        names["OMPI_MCA_memory"] = "^patcher"
    return names


def heap_variables(job: Job) -> dict[str, str]:
    """The symmetric heap's size, under the standard's name, Open MPI's and older Crays'."""
    if job.transport != "shmem":
        return {}
    size = f"{max(memory.heap_bytes(trial.point) for trial in job.trials) // 2**20}M"
    names = ("SHMEM_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE", "XT_SYMMETRIC_HEAP_SIZE")
    return dict.fromkeys(names, size)


def _openmpi(job: Job, site: Site) -> list[str]:
    at = job.placement
    command = ["mpirun", "-n", str(at.ranks)]
    mapping = f"ppr:{at.ranks_per_node}:node" if at.nodes > 1 else "slot"
    if at.binding == "cores":
        command += ["--map-by", f"{mapping}:PE={at.threads}", "--bind-to", "core"]
    else:
        command += ["--map-by", f"{mapping}:OVERSUBSCRIBE", "--bind-to", "none"]
    if at.nodes > 1:
        # Only OMPI_ variables reach other nodes by themselves.
        passed = [*heap_variables(job), *site.software(job.transport).environment]
        command += [word for name in ("PATH", "LD_LIBRARY_PATH", *passed) for word in ("-x", name)]
    return command


def _hydra(job: Job, site: Site) -> list[str]:
    at = job.placement
    binding = f"core:{at.threads}" if at.binding == "cores" else "none"
    return ["mpirun", "-n", str(at.ranks), "-ppn", str(at.ranks_per_node), "-bind-to", binding]


def _srun(job: Job, site: Site) -> list[str]:
    at = job.placement
    return [
        "srun",
        f"--nodes={at.nodes}",
        f"--ntasks={at.ranks}",
        f"--ntasks-per-node={at.ranks_per_node}",
        # Since Slurm 22.05, srun does not take this from sbatch.
        f"--cpus-per-task={at.threads * site.cpus_per_core}",
        f"--cpu-bind={at.binding}",
        "--kill-on-bad-exit=1",
    ]


def _aprun(job: Job, site: Site) -> list[str]:
    at = job.placement
    bound = "cpu" if at.threads == 1 else "depth"
    counts = ["-n", str(at.ranks), "-N", str(at.ranks_per_node), "-d", str(at.threads)]
    return ["aprun", *counts, "-cc", bound if at.binding == "cores" else "none"]


def _pals(job: Job, site: Site) -> list[str]:
    at = job.placement
    counts = ["-n", str(at.ranks), "--ppn", str(at.ranks_per_node), "--depth", str(at.threads)]
    return ["mpiexec", *counts, "--cpu-bind", "depth" if at.binding == "cores" else "none"]


_COMMANDS = {"openmpi": _openmpi, "hydra": _hydra, "srun": _srun, "aprun": _aprun, "pals": _pals}


def command(job: Job, site: Site, pinned: bool = False) -> list[str]:
    """The launcher and its options. A `pinned` launch takes only its own nodes of an allocation."""
    if site.simulate:
        return smpi.command(job.placement.ranks)
    software = site.software(job.transport)
    words = _COMMANDS[launcher := kind(site, job.transport)](job, site)
    if site.launches_inside:
        # The site's program and options are for the host's launcher.
        return words
    return [
        software.launcher_program or words[0],
        *words[1:],
        *(_pins(job, launcher) if pinned else []),
        *software.launcher_options,
    ]


def _pins(job: Job, launcher: Launcher) -> list[str]:
    names = ",".join(job.hosts)
    slots = ",".join(f"{host}:{job.placement.ranks_per_node}" for host in job.hosts)
    own = {"srun": f"--nodelist={names}", "aprun": f"-L {names}", "pals": f"--hosts {names}"}
    return own.get(launcher, f"-host {slots}").split() if names else []


def setup(site: Site, transport: Transport) -> list[str]:
    """The shell lines that put the launcher on the path."""
    lines = shell_lines(site.software(transport))
    if site.made_by == "spack":
        lines.append(f'export PATH={shlex.quote(spack.search_path(site, transport))}:"$PATH"')
    return lines


def kind(site: Site, transport: Transport) -> Launcher:
    """Which launcher starts the ranks. One that cannot start the site's image is refused."""
    if site.launches_inside:
        return images.contents(site).launcher
    software = site.software(transport)
    found = site.launcher_for(transport)
    if found == "mpirun":
        found = _kind_of(software.launcher_program or "mpirun", tuple(setup(site, transport)))
    if site.image.file:
        images.require_match(site, found)
    return found


@cache
def _kind_of(mpirun: str, setup: tuple[str, ...]) -> Launcher:
    """Open MPI's mpirun and Hydra (MPICH, Intel MPI, MVAPICH) share a name but few options."""
    script = "\n".join([*setup, f"{shlex.quote(mpirun)} --version"])
    version = subprocess.run(["bash", "-c", script], capture_output=True).stdout
    return "hydra" if b"HYDRA" in version or b"Intel(R) MPI" in version else "openmpi"

"""The shell lines around a job's launch. They leave their marks in `job.out`, for `JobOutput`."""

import shlex
from pathlib import Path

from tidesort.harness.launch import images, launchers, software
from tidesort.harness.plan.jobs import DRIVER_OUTPUT, ENDING, LOG, OUTPUT, POINTS, Job
from tidesort.model import platforms
from tidesort.schema import host
from tidesort.schema.sites import Site

# Only these variables are recorded: those that steer MPI, and those with a field of their own.
_MPI = "(OMPI_MCA|MPICH|MPIR_CVAR|I_MPI|MV2|UCX|FI|SHMEM|XT_SYMMETRIC)_[A-Za-z0-9_]+|SLURM_MPI_TYPE"
FIELDS = {"PBS_JOBID": "job_id", "SLURM_JOB_ID": "job_id", "SLURM_JOB_NODELIST": "nodelist"}
FIELDS["LOADEDMODULES"] = "modules"
_SETTINGS = "|".join([_MPI, *FIELDS])
_SECRETS = "^[^=]*(KEY|TOKEN|SECRET|PASS|AUTH|VNI|PRECONDITION)"
_PBS_NODES = 'echo "tidesort-nodes $(sort -u "${PBS_NODEFILE:-/dev/null}" | paste -sd,)"'
# An Open MPI that was built without `tm` does not ask PBS for the job's nodes. One with it takes
# no default host file. The names are those of Open MPI 4 and 5.
_PBS_HOSTFILE = [
    f'[ -z "${{PBS_NODEFILE-}}" ] || export {name}="${{{name}-$PBS_NODEFILE}}"'
    for name in ("OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile")
]

# Slurm is asked for its nodes' host names, unless the first node shows that they are the same.
# A batch job's $HOSTNAME cannot show that, since Slurm sets it to its own name for the node.
_SLURM_HOSTNAMES = (
    '[ -z "${SLURM_CLUSTER_NAME-}" ] || [ "${SLURMD_NODENAME-}" = "$(uname -n | cut -d. -f1)" ] || '
    'echo "tidesort-hostnames '
    '$(timeout 20 sinfo -ahN -n "$SLURM_JOB_NODELIST" -o %n=%N | paste -sd,)"'
)


def before_launch(job: Job, site: Site, folder: Path, launcher: list[str]) -> list[str]:
    """For a simulation, it also writes the platform's files into the folder."""
    defaults = launchers.variables(job).items()
    under_pbs = site.scheduler in ("pbs", "torque")
    return [
        "trap - ERR",  # A site's ReFrame may end a script at its first error.
        *_begin(folder),
        *([_PBS_NODES] if under_pbs else []),
        *([_SLURM_HOSTNAMES] if site.scheduler == "slurm" else []),
        *launchers.setup(site, job.transport),
        f"echo tidesort-fact builder={site.made_by}",
        *(images.facts(site) if site.image.file else []),
        *_enter_simulation(job, site, folder),
        *(f'export {name}="${{{name}-{value}}}"' for name, value in defaults),
        *(f"export {name}={size}" for name, size in launchers.heap_variables(job).items()),
        f"env | grep -E '^({_SETTINGS})=' | grep -viE '{_SECRETS}' | sed 's/^/tidesort-setting /'",
        # After the settings are recorded, since the file's name differs in every job.
        *(_PBS_HOSTFILE if under_pbs and job.placement.nodes > 1 else []),
        _name(launcher),
    ]


def _begin(folder: Path) -> list[str]:
    return [
        f"job={shlex.quote(str(folder))}",
        # A job may be requeued, or start after the run has given it up.
        f'if [ -s "$job/{OUTPUT}" ] || [ -e "$job/{ENDING}" ]; then',
        '    echo "This job has run or ended already." >&2; exit 1',
        "fi",
        # PBS holds a job's own output back until the end, and a killed node loses it.
        f'exec >>"$job/{OUTPUT}" 2>>"$job/{LOG}" || exit',
        'echo "tidesort-begin $(date +%s.%N)"',
        "trap 'echo; echo \"tidesort-end $(date +%s.%N)\"' EXIT",
    ]


def _name(launcher: list[str]) -> str:
    return "printf 'tidesort-launcher %s\\n' " + shlex.quote(shlex.join(launcher))


def _enter_simulation(job: Job, site: Site, folder: Path) -> list[str]:
    if not site.simulate:
        return []
    platforms.write(site.simulate, job.placement.ranks, job.placement.ranks_per_node, folder)
    # A wrong estimate must not exhaust this computer's memory. The margin is for untouched stacks.
    return ['cd "$job" || exit', f"ulimit -S -v {host.memory() * 5 // 4 // 1024}"]


def arguments(job: Job, site: Site) -> list[str]:
    """The driver's arguments, as shell words. `smpirun` would split a path at its spaces."""
    flags = ["--threaded"] if job.placement.threads > 1 else []
    return [*flags, POINTS if site.simulate else f'"$job/{POINTS}"']


def after_launch(site: Site) -> list[str]:
    # A scheduler signals the ranks, then this script. The pause lets the second signal arrive,
    # so that a cancelled job leaves no exit status and is not taken for a crash.
    pause = "sleep 2; " if site.scheduler != "local" else ""
    return [
        "status=$?",
        f'[ "$status" = 0 ] || {{ {pause}grep -hvE "^tidesort-(record|setting|begin)" '
        f'"$job/{OUTPUT}" "$job/{DRIVER_OUTPUT}" >&2; }}',
        'echo; echo "tidesort-exit $status"',
        'exit "$status"',
    ]


def in_image(job: Job, site: Site, launcher: list[str]) -> tuple[list[str], str]:
    """The words before `apptainer exec`, and the shell command that it runs."""
    outer, inner = ([], launcher) if site.launches_inside else (launcher, [])
    driver = shlex.join([*inner, str(images.PREFIX / job.program)])
    return outer, " ".join([driver, *arguments(job, site)])


def _launch(job: Job, site: Site, folder: Path, prefix: Path, launcher: list[str]) -> list[str]:
    if site.image.file:
        outer, inner = in_image(job, site, launcher)
        options = images.exec_options(job, site, folder)
        words = [shlex.join([*outer, images.contents(site).runtime, "exec"]), *options]
        words += [shlex.quote(site.image.file), inner]
    else:
        words = [shlex.join([*launcher, str(prefix / job.program)]), *arguments(job, site)]
    return [" ".join(words), *after_launch(site)]


def whole(job: Job, site: Site, folder: Path, prefix: Path) -> str:
    """A script that launches at once, with no scheduler."""
    launcher = [] if job.steps else launchers.command(job, site, pinned=site.scheduler != "local")
    before = before_launch(job, site, folder, launcher)
    if job.steps:
        return "\n".join([*before, *start_steps(job, site, folder, prefix), "wait"])
    return "\n".join([*before, *_launch(job, site, folder, prefix, launcher)])


def start_steps(job: Job, site: Site, folder: Path, prefix: Path) -> list[str]:
    """Starts each step in a shell of its own. The script then waits for them."""
    lines = []
    for step, its_folder in zip(job.steps, job.step_folders(folder), strict=True):
        launcher = launchers.command(step, site, pinned=True)
        launch = _launch(step, site, its_folder, prefix, launcher)
        lines += ["(", *_begin(its_folder), _name(launcher), *launch, ") &"]
    return lines


def skip_line(job: Job, site: Site, prefix: Path) -> str | None:
    """What stands in for a job's output where the build or the image lacks its program."""
    if site.image.file:
        present = job.transport in (held := images.contents(site)).transports
        cause = f"the image holds {held}. Use the Open MPI image"
    else:
        present = (prefix / job.program).exists()
        cause = software.failure(prefix) or (
            "the build found no oshcc. Install Open MPI with OpenSHMEM, "
            "or set shmem_compiler in the site file"
        )
    return None if present else f"tidesort-skip no OpenSHMEM: {cause}\n"

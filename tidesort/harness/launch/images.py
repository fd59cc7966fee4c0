"""Running the driver of an Apptainer image in place of a build."""

import csv
import io
import json
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tidesort.harness.launch.software import shell_lines
from tidesort.harness.plan.jobs import Job
from tidesort.library.errors import InputError, TidesortError
from tidesort.schema.sites import Launcher, Site

PREFIX = Path("/opt/tidesort")
_LABEL = "org.tidesort."
_NOT_FOUND = 127  # A shell's status for a missing command.
# The name of each MPI that an image can hold, and the kind of its own mpirun.
_NAMES = {"openmpi": "Open MPI", "mpich": "MPICH"}
_LAUNCHERS: dict[str, Launcher] = {"openmpi": "openmpi", "mpich": "hydra"}
# The MPI whose programs a launcher can start. What srun and aprun start depends on the site.
_STARTS: dict[Launcher, str] = {"openmpi": "openmpi", "hydra": "mpich"}


@dataclass(frozen=True)
class Contents:
    """What an image's labels say that it holds, and the program that read them."""

    mpi: str
    version: str
    transports: tuple[str, ...]
    runtime: str  # apptainer, or else singularity.

    @property
    def launcher(self) -> Launcher:
        return _LAUNCHERS[self.mpi]

    def __str__(self) -> str:
        return f"{_NAMES[self.mpi]} {self.version}"


def contents(site: Site) -> Contents:
    return _inspect(str(site.image.file), tuple(shell_lines(site)))


@cache
def _inspect(file: str, setup: tuple[str, ...]) -> Contents:
    if not Path(file).is_file():
        raise InputError(f"the image {file} is not a file. `make image` builds one")
    inspect = [
        "runtime=apptainer; command -v apptainer || runtime=singularity",
        f"echo $runtime >&3; $runtime inspect --json --labels {shlex.quote(file)} >&3",
    ]
    script = "\n".join(["exec 3>&1 >/dev/null", *setup, *inspect])
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode == _NOT_FOUND:
        raise TidesortError(
            "Apptainer is missing, and so is Singularity. "
            "Install Apptainer from conda-forge, or add either one's module to the site"
        )
    runtime, _, answer = done.stdout.partition("\n")
    if done.returncode:
        cause = " ".join(done.stderr.split())[-300:]
        raise InputError(f"{runtime.title() or 'Apptainer'} cannot read {file}: {cause}")
    labels = json.loads(answer)["data"]["attributes"].get("labels", {})
    form, mpi, version, transports = (
        labels.get(_LABEL + name, "") for name in ("format", "mpi", "mpi.version", "transports")
    )
    if form != "1" or mpi not in _NAMES:
        raise InputError(
            f"{file} is not a benchmark image that this tidesort knows. `make image` builds one"
        )
    return Contents(mpi, version, tuple(transports.split(",")), runtime)


def require_match(site: Site, launcher: Launcher) -> None:
    """Refuses a launcher that would start each of the image's ranks in a world of its own."""
    held = contents(site)
    if (wanted := _STARTS.get(launcher, held.mpi)) != held.mpi:
        raise InputError(
            f"MPI mismatch: the image holds {held}, but the host's launcher is of the "
            f"{_NAMES[wanted]} family, and would start each rank in a world of its own. Load a "
            f"matching MPI, use `make image MPI={wanted}`, or on one node --image-launcher image"
        )


def advice(site: Site, reasons: Sequence[str]) -> str:
    """The likely cause of launches that died before their first point, for these reasons."""
    if not reasons or not site.image.file or site.launches_inside:
        return ""
    if any("GLIBC_" in reason for reason in reasons):
        return "A host library needs a newer glibc than the image's. tidesort doctor gives the fix."
    held = contents(site)
    interface = "pmix" if held.mpi == "openmpi" else "pmi2"
    return (
        f"This is the sign of an MPI mismatch. The image holds {held}, which needs a launcher of "
        f"that MPI, or srun with launcher_options: --mpi={interface}. The launcher's own folders, "
        "and any host MPI that stands in, must be in the site's image.bind and image.libraries."
    )


def facts(site: Site) -> list[str]:
    """Shell lines. The job takes the digest, since the file may change while the job waits."""
    file = str(site.image.file)
    return [
        "printf 'tidesort-fact image=%s\\n' " + shlex.quote(Path(file).name),
        f'echo "tidesort-fact image_digest=sha256:$(sha256sum <{shlex.quote(file)} | cut -c-64)"',
        f"echo tidesort-fact image_launcher={'image' if site.launches_inside else 'host'}",
    ]


def exec_options(job: Job, site: Site, folder: Path) -> list[str]:
    """The options of `apptainer exec`, as shell words."""
    image = site.image
    saved = [trial.save_data for trial in job.trials if trial.save_data]
    saved += [str((folder / trial.trace).parent) for trial in job.trials if trial.trace]
    # Without --no-eval, Apptainer runs `$(...)` in variables.
    words = ["--no-eval"]
    if not site.launches_inside and contents(site).runtime == "apptainer":
        # Ranks in separate user namespaces cannot read each other's memory, and hang.
        # Singularity has no such option: installed with setuid, it makes no user namespace.
        words.append("--sharens")
    for path in dict.fromkeys([str(folder), *saved, *image.bind, *image.libraries]):
        words += ["--mount", _mount(path)]
    if image.libraries:
        words += ["--env", f"LD_LIBRARY_PATH={':'.join(image.libraries)}"]
    # The ranks find each other through $TMPDIR, which is only known inside the job.
    return [*map(shlex.quote, [*words, *image.options]), '${TMPDIR:+--bind "$TMPDIR"}']


def _mount(path: str) -> str:
    """Unlike --bind, --mount is a row of CSV, so a path may hold commas and colons."""
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(["type=bind", f"src={path}", f"dst={path}"])
    return row.getvalue()

"""Building with Spack: a copy of the environment in the cache, and the lines that install it."""

import hashlib
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

from tidesort.harness.launch.software import shell_lines
from tidesort.harness.launch.spack_packages import SitePackages
from tidesort.library import builds, resources
from tidesort.library.errors import TidesortError
from tidesort.schema.catalogue import Transport
from tidesort.schema.sites import Scheduler, Site, Spack

VARIABLE = '"$environment"'  # The environment's folder, after `preparation`.
_VIEW = ".spack-env/view"
_SHMEM_VIEW = ".spack-env/shmem"
_CONFIG = "site.yaml"
_MISSING = (
    "Spack is missing. Put it on PATH, source its setup-env.sh in the site's setup, "
    "or use --builder cmake"
)
_TOO_OLD = "this Spack is older than 0.23. Put a later one on PATH, or use --builder cmake"


class _Environment(NamedTuple):
    folder: Path
    files: dict[str, bytes]
    problem: str | None  # Why it cannot be installed.


def environment(site: Site) -> Path:
    """Where the site's environment is, once staged.

    Spack hashes the sources' path, so a copy in each run's stage folder would install anew.
    """
    return _of(site).folder


def _of(site: Site) -> _Environment:
    return _environment(site.spack, site.scheduler, tuple(shell_lines(site)))


@cache
def _environment(settings: Spack, scheduler: Scheduler, setup: tuple[str, ...]) -> _Environment:
    manifest = yaml.safe_load(resources.SPACK_ENVIRONMENT.read_bytes())["spack"]
    files = {
        str(file.relative_to(resources.ROOT)): file.read_bytes()
        for file in builds.sources(with_recipe=True)
    }
    if settings.variants:
        manifest["specs"] = [f"tidesort {settings.variants}"]
    if settings.config:
        manifest["include"] = [_CONFIG]
        try:
            files[_CONFIG] = Path(settings.config).read_bytes()
        except OSError as error:
            raise TidesortError(f"spack.config: {settings.config}: {error.strerror}") from error
    version, _, configured = _ask_spack(setup).partition(b"\n")
    if version.startswith(b"0."):  # It takes only a list, and some later ones only a mapping.
        manifest["repos"] = list(manifest["repos"].values())
    packages = SitePackages.read([configured, files.get(_CONFIG, b"")], settings, scheduler)
    packages.apply(manifest["packages"])
    files["spack.yaml"] = yaml.safe_dump({"spack": manifest}, sort_keys=False).encode()
    digest = hashlib.sha256(repr((files, setup)).encode()).hexdigest()
    return _Environment(builds.cache_folder() / f"spack-{digest[:16]}", files, packages.problem())


def _ask_spack(setup: tuple[str, ...]) -> bytes:
    """Its version on one line, and then its `packages`. A dry run may have no Spack to ask."""
    asking = "spack --version >&3 && spack --no-env config get packages >&3"
    script = "\n".join(["exec 3>&1 >&2", *setup, asking])
    return subprocess.run(
        ["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True
    ).stdout


def prefix(site: Site) -> Path:
    """The environment's view: our drivers, and the launcher of an MPI that Spack built."""
    return environment(site) / _VIEW


def search_path(site: Site, transport: Transport) -> str:
    """The folders that go first on a job's PATH. Sandia OpenSHMEM has a launcher of its own."""
    views = [_SHMEM_VIEW, _VIEW] if transport == "shmem" else [_VIEW]
    return ":".join(str(environment(site) / view / "bin") for view in views)


def stage(site: Site) -> Path:
    """Copies the environment, once: Spack builds again when the sources' times change."""
    folder = environment(site)
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / "environment"
            for name, content in _of(site).files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            with suppress(OSError):  # Another process was first.
                draft.rename(folder)
    except OSError as error:
        raise TidesortError(
            f"cannot build in {folder}: {error.strerror}. Set TIDESORT_CACHE to another folder"
        ) from error
    return folder


def _fail(message: str) -> str:
    return f"{{ echo {shlex.quote(f'tidesort: {message}')} >&2; exit 1; }}"


def preparation(site: Site) -> list[str]:
    """The shell lines before `spack install`."""
    problem = _of(site).problem
    return [
        *shell_lines(site),
        f"command -v spack >/dev/null || {_fail(_MISSING)}",
        f"case $(spack --version || :) in 0.23*) ;; 0.*) {_fail(_TOO_OLD)} ;; esac",
        *([_fail(problem)] if problem else []),
        f"environment={shlex.quote(str(stage(site)))}",
    ]


def install(site: Site) -> Path:
    """What the checks' fixture does, for the commands that start no ReFrame."""
    script = "\n".join([*preparation(site), f"spack -e {VARIABLE} install"])
    if subprocess.run(["bash", "-c", script], stdout=sys.stderr).returncode:
        raise TidesortError(f"the Spack environment {environment(site)} was not installed")
    return prefix(site)

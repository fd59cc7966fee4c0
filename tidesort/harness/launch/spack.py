"""Building with Spack: a copy of the environment in the cache, and the lines that install it."""

import hashlib
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tidesort.harness.launch.software import shell_lines
from tidesort.library import builds, resources
from tidesort.library.errors import TidesortError
from tidesort.schema.catalogue import Transport
from tidesort.schema.sites import Scheduler, Site, Spack

VARIABLE = '"$environment"'  # The environment's folder, after `preparation`.
_VIEW = ".spack-env/view"
_SHMEM_VIEW = ".spack-env/shmem"
_CONFIG = "site.yaml"
_MISSING = (
    "tidesort: Spack is missing. Put it on PATH, source its setup-env.sh in the site's setup, "
    "or use --builder cmake"
)
_TOO_OLD = (
    "tidesort: this Spack is older than 1.0, and cannot read the recipe. "
    "Put Spack 1.0 or later on PATH, or use --builder cmake"
)
# Open MPI's name for each scheduler, and libfabric's providers for the fabrics that UCX lacks.
_SCHEDULERS = {"local": "auto", "slurm": "slurm", "pbs": "tm", "torque": "tm"}
_PROVIDERS = {"slingshot": "cxi", "omnipath": "opx,psm2", "efa": "efa"}


def environment(site: Site) -> Path:
    """Where the site's environment is, once staged.

    Spack hashes the sources' path, so a copy in each run's stage folder would install anew.
    """
    return _folder(site.spack, site.scheduler, tuple(shell_lines(site)))


@cache
def _folder(settings: Spack, scheduler: Scheduler, setup: tuple[str, ...]) -> Path:
    digest = hashlib.sha256(repr((_files(settings, scheduler), setup)).encode())
    return builds.cache_folder() / f"spack-{digest.hexdigest()[:16]}"


def _preferences(settings: Spack, scheduler: Scheduler) -> dict[str, str]:
    """The variants that replace those of spack.yaml, which is written for InfiniBand."""
    provider = _PROVIDERS.get(settings.fabric or "")
    fabrics = "ofi,ucx" if provider else "ucx"
    specs = {"openmpi": f"fabrics={fabrics} schedulers={_SCHEDULERS[scheduler]}"}
    if provider or settings.fabric == "tcp":
        specs["ucx"] = "+cma"
        specs["libfabric"] = f"fabrics={provider or 'rxm'},shm,tcp"
    return specs


def _files(settings: Spack, scheduler: Scheduler) -> dict[str, bytes]:
    manifest = yaml.safe_load(resources.SPACK_ENVIRONMENT.read_bytes())
    files = {
        str(file.relative_to(resources.ROOT)): file.read_bytes()
        for file in builds.sources(with_recipe=True)
    }
    for package, variants in _preferences(settings, scheduler).items():
        manifest["spack"]["packages"][package]["prefer"] = [variants]
    if settings.variants:
        manifest["spack"]["specs"] = [f"tidesort {settings.variants}"]
    if settings.config:
        manifest["spack"]["include"] = [_CONFIG]
        try:
            files[_CONFIG] = Path(settings.config).read_bytes()
        except OSError as error:
            raise TidesortError(f"spack.config: {settings.config}: {error.strerror}") from error
    return files | {"spack.yaml": yaml.safe_dump(manifest, sort_keys=False).encode()}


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
            for name, content in _files(site.spack, site.scheduler).items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            with suppress(OSError):  # Another process was first.
                draft.rename(folder)
    except OSError as error:
        raise TidesortError(
            f"cannot build in {folder}: {error.strerror}. Set TIDESORT_CACHE to another folder"
        ) from error
    return folder


def preparation(site: Site) -> list[str]:
    """The shell lines before `spack install`."""
    return [
        *shell_lines(site),
        f"command -v spack >/dev/null || {{ echo {shlex.quote(_MISSING)} >&2; exit 1; }}",
        f"case $(spack --version || :) in 0.*) echo {shlex.quote(_TOO_OLD)} >&2; exit 1 ;; esac",
        f"environment={shlex.quote(str(stage(site)))}",
    ]


def install(site: Site) -> Path:
    """What the checks' fixture does, for the commands that start no ReFrame."""
    script = "\n".join([*preparation(site), f"spack -e {VARIABLE} install"])
    if subprocess.run(["bash", "-c", script], stdout=sys.stderr).returncode:
        raise TidesortError(f"the Spack environment {environment(site)} was not installed")
    return prefix(site)

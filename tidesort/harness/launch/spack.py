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
from tidesort.schema.sites import Site, Spack

VARIABLE = '"$environment"'  # The environment's folder, after `preparation`.
_VIEW = ".spack-env/view"
_CONFIG = "site.yaml"
_MISSING = (
    "tidesort: Spack is missing. Put it on PATH, source its setup-env.sh in the site's setup, "
    "or use --builder cmake"
)


def environment(site: Site) -> Path:
    """Where the site's environment is, once staged.

    Spack hashes the sources' path, so a copy in each run's stage folder would install anew.
    """
    return _folder(site.spack, tuple(shell_lines(site)))


@cache
def _folder(settings: Spack, setup: tuple[str, ...]) -> Path:
    digest = hashlib.sha256(repr((_files(settings), setup)).encode())
    return builds.cache_folder() / f"spack-{digest.hexdigest()[:16]}"


def _files(settings: Spack) -> dict[str, bytes]:
    manifest = yaml.safe_load(resources.SPACK_ENVIRONMENT.read_bytes())
    files = {
        str(file.relative_to(resources.ROOT)): file.read_bytes()
        for file in builds.sources(with_recipe=True)
    }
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


def stage(site: Site) -> Path:
    """Copies the environment, once: Spack builds again when the sources' times change."""
    folder = environment(site)
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / "environment"
            for name, content in _files(site.spack).items():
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
        f"environment={shlex.quote(str(stage(site)))}",
    ]


def install(site: Site) -> Path:
    """What the checks' fixture does, for the commands that start no ReFrame."""
    script = "\n".join([*preparation(site), f"spack -e {VARIABLE} install"])
    if subprocess.run(["bash", "-c", script], stdout=sys.stderr).returncode:
        raise TidesortError(f"the Spack environment {environment(site)} was not installed")
    return prefix(site)

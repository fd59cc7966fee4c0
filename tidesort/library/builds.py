"""The one CMake build that serves `bench`, the checks and the binding."""

import fcntl
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import resources
from .errors import TidesortError

# These variables change a build, although neither its sources nor its options show them.
_VARIABLES = (
    "CXX CXXFLAGS LDFLAGS CMAKE_PREFIX_PATH LOADEDMODULES CONDA_PREFIX CPATH CPLUS_INCLUDE_PATH "
    "LIBRARY_PATH MPI_HOME MPI_ROOT OMPI_CXX MPICH_CXX I_MPI_CXX CRAY_CPU_TARGET Highway_ROOT"
)
# Text to look for in a failed build's log, and the cause that it points to.
_CAUSES = {
    "cmake: command not found": "CMake is missing. Install cmake, or load its module",
    "No CMAKE_CXX_COMPILER": "No C++ compiler was found. Install g++, or load a compiler's module",
    "is not a full path and was not found": "The compiler was not found. Check the site's modules",
    "MPI was not found": "MPI is missing. Install libopenmpi-dev, or load an MPI module",
    "NOT find Highway": "Highway is missing. Install libhwy-dev, or add it to CMAKE_PREFIX_PATH",
    "nlohmann-json was not found": (
        "nlohmann-json is missing. Install nlohmann-json3-dev, or add it to CMAKE_PREFIX_PATH"
    ),
}
LIBRARY_FILE = "lib/libtidesort.so"
_FINISHED = ".finished"


@dataclass(frozen=True)
class Variant:
    """How to build. The default takes the compiler, MPI and OpenSHMEM that CMake finds."""

    compiler: str | None = None
    mpi_compiler: str | None = None
    shmem_compiler: str | None = None
    options: tuple[str, ...] = ()  # More arguments for CMake, such as `-DTIDESORT_SHMEM=OFF`.
    setup: tuple[str, ...] = ()  # Shell lines to run first, such as `module load`.
    target: str = "all"

    def cmake_arguments(self) -> list[str]:
        named = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_BUILD_RPATH_USE_ORIGIN": "ON",  # A finished build is moved.
            "CMAKE_CXX_COMPILER": self.compiler,
            "MPI_CXX_COMPILER": self.mpi_compiler,
            "TIDESORT_SHMEM_COMPILER": self.shmem_compiler,
        }
        return [*(f"-D{name}={value}" for name, value in named.items() if value), *self.options]


# All that the binding needs. It builds without Highway too.
LIBRARY = Variant(
    options=("-DTIDESORT_DRIVER=OFF", "-DTIDESORT_SHMEM=OFF", "-DTIDESORT_FORTRAN=OFF"),
    target="tidesort",
)


def cache_folder() -> Path:
    if chosen := os.environ.get("TIDESORT_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tidesort"


def build(variant: Variant | None = None) -> Path:
    """The prefix, with `bin/` and `lib/`, of a finished build. Builds it on first use.

    Any number of processes may call this at once: one builds, and the others wait for it. The lock
    may not reach other hosts, as under Lustre's `localflock`. So each host builds in a draft of its
    own, and the first draft to be finished becomes the prefix.
    """
    variant = variant or Variant()
    prefix = cache_folder() / f"{_source_digest(variant)}-{_tool_digest(variant)}"
    finished = prefix / _FINISHED
    if finished.exists():
        return prefix
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                draft = prefix.with_name(f"draft-{platform.node()}-{prefix.name}")
                compile_into(draft, variant)
                (draft / _FINISHED).touch()
                _publish(draft, prefix)
    except OSError as error:
        raise TidesortError(
            f"cannot build in {prefix}: {error.strerror}. Set TIDESORT_CACHE to another folder"
        ) from error
    return prefix


def _publish(draft: Path, prefix: Path) -> None:
    try:
        draft.rename(prefix)
    except OSError:
        if (prefix / _FINISHED).exists():  # Another host was first.
            shutil.rmtree(draft, ignore_errors=True)
        else:  # It is what is left of a build that was partly deleted.
            shutil.rmtree(prefix, ignore_errors=True)
            draft.rename(prefix)


def finished_libraries() -> list[Path]:
    """The cache's libraries from today's sources, whatever tools and MPI built them.

    Those of the tools at hand come first, and then the newest. This writes nothing.
    """
    marks = [
        mark
        for variant in (Variant(), LIBRARY)
        for mark in cache_folder().glob(f"{_source_digest(variant)}-*/{_FINISHED}")
    ]
    if len(marks) > 1:
        tools = _tool_digest(Variant())
        marks.sort(key=lambda mark: (not mark.parent.name.endswith(tools), -mark.stat().st_mtime))
    return [mark.parent / LIBRARY_FILE for mark in marks]


def sources(with_recipe: bool = False) -> list[Path]:
    left_out = {"__pycache__"} if with_recipe else {"__pycache__", "spack_repo"}
    return [
        file
        for file in sorted(resources.BACKENDS.rglob("*"))
        if file.is_file() and left_out.isdisjoint(file.relative_to(resources.BACKENDS).parts)
    ]


def _source_digest(variant: Variant) -> str:
    """Of what is built: the sources, the options and the processor's architecture."""
    digest = hashlib.sha256(repr((variant.options, variant.target, platform.machine())).encode())
    for file in sources():
        digest.update(bytes(file.relative_to(resources.BACKENDS)) + b"\0" + file.read_bytes())
    return digest.hexdigest()[:12]


def _tool_digest(variant: Variant) -> str:
    """Of the tools that the variant's shell finds."""
    compiler = shlex.quote(variant.compiler) if variant.compiler else '"${CXX:-c++}"'
    mpi = shlex.quote(variant.mpi_compiler or "mpicxx")
    shmem = shlex.quote(variant.shmem_compiler or "oshcc")
    probe = [
        "exec 3>&1 >/dev/null",
        *variant.setup,
        "exec >&3",
        f'for tool in {compiler} {mpi} {shmem}; do realpath "$(command -v "$tool")"; done',
        f"LC_ALL=C {compiler} --version; {mpi} -show; {mpi} --showme:version",
        f"printenv {_VARIABLES}",
    ]
    # Only the setup's effect counts, so a variable that steers MPI at run time needs no new build.
    found = subprocess.run(_bash(probe), capture_output=True).stdout
    return hashlib.sha256(f"{compiler} {mpi} {shmem}".encode() + found).hexdigest()[:12]


def _bash(lines: list[str]) -> list[str]:
    """A job's PATH may hold no shell."""
    return [shutil.which("bash") or "/bin/bash", "-c", "\n".join(lines)]


def compile_into(prefix: Path, variant: Variant) -> None:
    what = "library" if variant.target == LIBRARY.target else "backends"
    print(f"Building the {what} in {prefix}", file=sys.stderr)
    # A build that was cut short, or that failed to find a library, must not steer this one.
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.mkdir()
    configure = ["cmake", "-S", str(resources.BACKENDS), "-B", str(prefix)]
    workers = min(os.cpu_count() or 1, 8)  # Login nodes are shared.
    script = [
        *variant.setup,
        shlex.join([*configure, *variant.cmake_arguments()]) + " || exit",
        shlex.join(["cmake", "--build", str(prefix), f"-j{workers}", "--target", variant.target]),
    ]
    log = prefix / "build.log"
    with log.open("wb") as output:
        done = subprocess.run(_bash(script), stdout=output, stderr=output)
    if done.returncode:
        text = log.read_text("utf-8", "replace")
        causes = [f"{cause}." for sign, cause in _CAUSES.items() if sign in text]
        tail = "\n".join(text.strip().splitlines()[-15:])
        raise TidesortError(" ".join(["the build failed.", *causes, f"From {log}:\n{tail}"]))

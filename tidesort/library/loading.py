"""Finding `libtidesort.so` from many ranks at once, and making sure that it shares our MPI."""

import ctypes
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from mpi4py import MPI

from . import builds
from .agreement import greatest, together
from .errors import TidesortError, warn
from .resources import INSTALLED_LIBRARY
from .structures import VERSION, declare

VARIABLE = "TIDESORT_LIBRARY"

_loaded: dict[Path, ctypes.CDLL] = {}  # At most one.


def load(comm: MPI.Intracomm) -> ctypes.CDLL:
    """Collective. Calls through the library release the GIL.

    Some ranks may have loaded it already, for a smaller communicator. Only rank 0 looks for the
    build, since that reads all the sources.
    """
    if greatest(comm, not _loaded) == [1]:
        with together(comm):
            try:
                path = _find() if comm.rank == 0 else None
            finally:
                _sleeping_barrier(comm)
        path = comm.bcast(path)
        with together(comm):
            if not _loaded:
                # A cache on a node's own disk has to be filled on each node.
                path = path if path.exists() else _find()
                _loaded[path] = _open(path)
                if MPI.COMM_WORLD.rank == 0 and hasattr(_loaded[path], "tidesort_without_highway"):
                    warn(
                        RuntimeWarning(
                            f"{path} was built without Highway, so some sorts are slower. "
                            f"Install Highway (libhwy-dev), and {_build_again(path)}"
                        )
                    )
    return next(iter(_loaded.values()))


def _find() -> Path:
    if _loaded:
        return next(iter(_loaded))
    if chosen := os.environ.get(VARIABLE):
        return Path(chosen).absolute()
    if INSTALLED_LIBRARY.exists():
        return INSTALLED_LIBRARY
    for path in builds.finished_libraries():
        with suppress(OSError, TidesortError):
            if _needs_our_mpi(path):
                _open(path)
                return path
    return builds.build(builds.LIBRARY) / builds.LIBRARY_FILE


def _needs_our_mpi(path: Path) -> bool:
    """Opening it would tell too, but would run the start-up code of another MPI in this process."""
    names = re.findall(rb"\0(lib\w*mpi[\w+-]*\.so[.\d]*)(?=\0)", path.read_bytes())
    for name in names:
        with suppress(OSError):
            return bool(ctypes.CDLL(name.decode(), os.RTLD_NOLOAD))
    return not names


def _sleeping_barrier(comm: MPI.Intracomm) -> None:
    """A barrier that leaves the cores to the compiler: MPI's own would spin."""
    request = comm.Ibarrier()
    while not request.Test():
        time.sleep(0.005)


def _open(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
        _check_version(library, path)
        declare(library)
    except (OSError, AttributeError) as error:
        raise TidesortError(f"cannot load {error}. To fix that, {_build_again(path)}") from error
    # A handle from one MPI crashes another. Each file resolves the symbol among its own libraries.
    addresses = {
        ctypes.cast(file.PMPI_Comm_rank, ctypes.c_void_p).value
        for file in (library, ctypes.CDLL(MPI.__file__))
    }
    if len(addresses) > 1:
        name, version = MPI.get_vendor()
        raise TidesortError(
            f"{path} was built with {library.tidesort_built_with().decode()}, but mpi4py loaded "
            f"another MPI, {name} {'.'.join(map(str, version))}. Put that MPI's mpicxx first on "
            f"PATH, and {_build_again(path)}"
        )
    return library


def _check_version(library: ctypes.CDLL, path: Path) -> None:
    found = "an older one"
    if function := getattr(library, "tidesort_version", None):
        function.restype = ctypes.c_char_p
        found = function().decode()
    version = tuple(map(int, re.findall(r"\d+", found)))
    if not VERSION <= version < (VERSION[0] + 1,):
        raise TidesortError(
            f"the binding needs version {'.'.join(map(str, VERSION))} of the library, or a later "
            f"{VERSION[0]}.x, but {path} is {found}. To fix that, {_build_again(path)}"
        )


def _build_again(path: Path) -> str:
    if os.environ.get(VARIABLE):
        return f"build the library again. Set {VARIABLE} to that libtidesort.so, or unset it"
    if path == INSTALLED_LIBRARY:
        return "install tidesort-mpsort again, with pip's --force-reinstall and --no-cache-dir"
    return f"delete {path.parents[1]}, so that the next sort builds it again"

"""Finding `libtidesort.so` from many ranks at once, and making sure that it shares our MPI."""

import ctypes
import os
import time
from pathlib import Path

from mpi4py import MPI

from .agreement import greatest, together
from .builds import build
from .errors import TidesortError
from .structures import declare

VARIABLE = "TIDESORT_LIBRARY"

_loaded: dict[Path, ctypes.CDLL] = {}  # At most one.


def load(comm: MPI.Intracomm) -> ctypes.CDLL:
    """Collective. Calls through the library release the GIL.

    Some ranks may have loaded it already, for a smaller communicator. Only rank 0 looks for the
    build, since that starts a shell and reads all the sources.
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
    return next(iter(_loaded.values()))


def _find() -> Path:
    if _loaded:
        return next(iter(_loaded))
    if chosen := os.environ.get(VARIABLE):
        return Path(chosen).absolute()
    return build() / "lib" / "libtidesort.so"


def _sleeping_barrier(comm: MPI.Intracomm) -> None:
    """A barrier that leaves the cores to the compiler: MPI's own would spin."""
    request = comm.Ibarrier()
    while not request.Test():
        time.sleep(0.005)


def _open(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
        declare(library)
    except (OSError, AttributeError) as error:
        raise TidesortError(f"cannot load {error}. Set {VARIABLE} to a libtidesort.so") from error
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
            f"PATH, or set {VARIABLE} to a libtidesort.so built with it"
        )
    return library

"""Keeping ranks in step: what goes wrong on one is raised on all, so that none is left waiting."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from mpi4py import MPI

from .errors import TidesortError

# The classes that another rank can be trusted to rebuild from a message.
_KINDS = (TypeError, IndexError, ValueError, MemoryError, TidesortError)


def communicator(comm: MPI.Comm | None) -> MPI.Intracomm:
    """A wrong communicator is the one error that cannot be shared."""
    if comm is None:
        return MPI.COMM_WORLD
    if not isinstance(comm, MPI.Comm):
        raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
    if comm == MPI.COMM_NULL or comm.Is_inter():
        raise ValueError("comm must be an intracommunicator that has not been freed")
    return comm if isinstance(comm, MPI.Intracomm) else MPI.Intracomm(comm)


def greatest(comm: MPI.Intracomm, *values: int) -> list[int]:
    """Collective. The maximum of each value over the ranks."""
    buffer = np.array(values, dtype=np.int64)
    comm.Allreduce(MPI.IN_PLACE, buffer, op=MPI.MAX)
    return list(buffer.tolist())


def total(comm: MPI.Intracomm, value: int) -> int:
    """Collective. The sum over the ranks."""
    buffer = np.array([value], dtype=np.int64)
    comm.Allreduce(MPI.IN_PLACE, buffer)
    return int(buffer[0])


@contextmanager
def together(comm: MPI.Intracomm) -> Iterator[None]:
    """Collective, around local work. Every rank raises the error of the lowest that met one."""
    failure = None
    try:
        yield
    except Exception as error:
        failure = error
    (vote,) = greatest(comm, 0 if failure is None else comm.size - comm.rank)
    if vote:
        root = comm.size - vote
        own = next((kind for kind in _KINDS if isinstance(failure, kind)), RuntimeError)
        kind, message = comm.bcast((own, str(failure)), root)
        raise kind(f"rank {root}: {message}") from failure


def require_same(comm: MPI.Intracomm, description: str) -> None:
    """Collective. Raises unless all ranks describe their arguments alike."""
    mark = zlib.crc32(description.encode())
    most, negated_least = greatest(comm, mark, -mark)
    if most != -negated_least:
        first = comm.bcast(description)
        with together(comm):
            if description != first:
                raise ValueError(f"it has {description}, but rank 0 has {first}")

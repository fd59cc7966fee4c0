"""Keeping ranks in step: what goes wrong on one is raised on all, so that none is left waiting."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from mpi4py import MPI

from .arrays import Array, describe
from .errors import TidesortError

T = TypeVar("T")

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


def first(comm: MPI.Intracomm, value: T | None) -> tuple[int, T] | None:
    """Collective. The lowest rank that has a value, and that value."""
    (vote,) = greatest(comm, 0 if value is None else comm.size - comm.rank)
    return (comm.size - vote, comm.bcast(value, comm.size - vote)) if vote else None


@contextmanager
def together(comm: MPI.Intracomm) -> Iterator[None]:
    """Collective, around local work. Every rank raises the error of the lowest that met one."""
    failure, own = None, None
    try:
        yield
    except Exception as error:
        kind = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError)
        failure, own = error, (kind, str(error))
    if found := first(comm, own):
        rank, (kind, message) = found
        raise kind(f"rank {rank}: {message}") from failure


def require_same(comm: MPI.Intracomm, description: str) -> None:
    """Collective. Raises unless all ranks describe their arguments alike."""
    alike(comm, [], description)


def alike(comm: MPI.Intracomm, arrays: list[Array], what: str) -> list[Array]:
    """Collective. Raises unless `what`, and the types of the arrays, are the same on all ranks.

    A rank whose arrays are empty gets the others' types instead, since `numpy.array([])` has one
    that nobody chose.
    """

    def described() -> str:
        return f"{what} {' and '.join(map(describe, arrays))}".strip()

    mark = zlib.crc32(described().encode())
    most, negated_least = greatest(comm, mark, -mark)
    if most == -negated_least:
        return arrays
    filled = any(map(len, arrays))
    own = described(), [(array.dtype, array.shape[1:]) for array in arrays]
    rank, (expected, types) = first(comm, own if filled else None) or (0, comm.bcast(own))
    if not filled:
        arrays = [np.empty((0, *shape), dtype) for dtype, shape in types]
    with together(comm):
        if described() != expected:
            raise ValueError(f"it has {described()}, but rank {rank} has {expected}")
    return arrays

"""Agreement between ranks: an error on one is raised on all, so that none is left waiting."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from typing import TypeVar

import numpy as np
from mpi4py import MPI

from .arrays import Array, describe
from .errors import TidesortError
from .inputs import units_of
from .text import widths_in, with_widths

T = TypeVar("T")

# The classes that another rank can be trusted to rebuild from a message.
_KINDS = (TypeError, IndexError, ValueError, MemoryError, TidesortError)


def require_mpi() -> None:
    """Nearly any other MPI call would abort the program."""
    if not MPI.Is_initialized():
        raise RuntimeError("MPI is not initialized. Call MPI.Init() before using tidesort")
    if MPI.Is_finalized():
        raise RuntimeError("MPI has been finalized. Call MPI.Finalize() only after using tidesort")


def communicator(comm: MPI.Comm | None) -> MPI.Intracomm:
    """Without MPI or with a wrong communicator, an error cannot be shared."""
    require_mpi()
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


def before(comm: MPI.Intracomm, value: int) -> int:
    """Collective. The sum over the lower ranks."""
    buffer = np.array([value], dtype=np.int64)
    comm.Scan(MPI.IN_PLACE, buffer)
    return int(buffer[0]) - value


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


def same_units(
    comm: MPI.Intracomm, earlier: Sequence[tuple[str, str]] = (), /, **groups: Sequence[object]
) -> list[tuple[str, str]]:
    """Collective. Raises unless the objects of a group that have a unit share it, on all ranks.

    Returns this rank's units, which a later call takes as `earlier`.
    """
    own = list(earlier)
    for group, values in groups.items():
        for column, unit in chain.from_iterable(units_of(value).items() for value in values):
            own.append(
                (f"the column {column!r} of the {group}" if column else f"the {group}", unit)
            )
    if found := first(comm, own or None):
        expected = dict(reversed(found[1]))
        with together(comm):
            for what, unit in own:
                if expected.setdefault(what, unit) != unit:
                    raise ValueError(
                        f"there are two units for {what}, {expected[what]} and {unit}. "
                        "Convert to one unit on every rank first, as with .to(unit)"
                    )
    return own


def alike(comm: MPI.Intracomm, arrays: list[Array], what: str) -> list[Array]:
    """Collective. Raises unless `what`, and the types of the arrays, are the same on all ranks.

    Nobody chose the dtype of `numpy.array([])`, nor the width of `numpy.array(["a"])`. So a rank
    whose arrays are empty gets the others' types, and text gets the greatest width of any rank.
    """

    def described(arrays: list[Array]) -> str:
        return f"{what} {' and '.join(map(describe, arrays))}".strip()

    def but_for_widths(arrays: list[Array]) -> str:
        return described([a[:0].astype(with_widths(a.dtype, repeat(1))) for a in arrays])

    mark = zlib.crc32(described(arrays).encode())
    most, negated_least = greatest(comm, mark, -mark)
    if most == -negated_least:
        return arrays
    filled = any(map(len, arrays))
    own = described(arrays), but_for_widths(arrays), [(a.dtype, a.shape[1:]) for a in arrays]
    rank, (expected, needed, types) = first(comm, own if filled else None) or (0, comm.bcast(own))
    if not filled:
        arrays = [np.empty((0, *shape), dtype) for dtype, shape in types]
    with together(comm):
        if but_for_widths(arrays) != needed:
            fix = "Pass the same dtypes and options on every rank"
            kinds = {array.dtype.kind for array in arrays} ^ {dtype.kind for dtype, _ in types}
            if kinds in ({"i", "f"}, {"u", "f"}):
                fix += ". A missing value turns a column of integers into floats, so fill it first"
            raise ValueError(f"it has {own[0]}, but rank {rank} has {expected}. {fix}")
    return [_widened(comm, array) if widths_in(array.dtype) else array for array in arrays]


def _widened(comm: MPI.Intracomm, array: Array) -> Array:
    """Collective. It is the same array if all ranks have its dtype, or if it is the widest."""
    mark = zlib.crc32(str(array.dtype).encode())
    most, negated_least, *widths = greatest(comm, mark, -mark, *widths_in(array.dtype))
    if most != -negated_least:
        with together(comm):
            array = array.astype(with_widths(array.dtype, iter(widths)), copy=False)
    return array

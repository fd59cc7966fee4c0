"""MP-sort's Python interface, served by tidesort: `from tidesort import mpsort`.

A distributed array is the ranks' local arrays, joined in rank order along the first axis. Every
function is collective, and an argument that is wrong on one rank raises on all of them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from .agreement import communicator, require_same, together, total
from .arrays import Array, Items, items_of
from .keys import OrderBy, keys_of
from .sorting import sort_items
from .structures import Network

__all__ = [
    "Network",
    "argsort",
    "globalindices",
    "globalrange",
    "histogram",
    "permute",
    "sort",
    "take",
]


def sort(
    source: Items,
    orderby: OrderBy = None,
    out: Items | None = None,
    comm: MPI.Comm | None = None,
    tuning: Sequence[str] = (),
    *,
    threads: int = 1,
    levels: int | None = None,
    network: Network | None = None,
) -> Any:
    """Sort `source` stably into `out`, or in place, and return the array that was written.

    `orderby` is a field's name, an array with one key for each local item, or None for the items
    themselves. In (N, k) keys the last column is the most significant. `out` may have any local
    length, as long as the total is that of `source`. MP-sort's `tuning` hints change nothing.
    """
    sort_items(communicator(comm), source, orderby, out, threads, levels, network)
    return source if out is None else out


def argsort(
    source: Items, orderby: OrderBy = None, out: Items | None = None, comm: MPI.Comm | None = None
) -> Any:
    """The global indices that would sort `source` stably, distributed as it is, or as `out`."""
    comm = communicator(comm)
    start, end = globalrange(source, comm)
    with together(comm):
        keys = keys_of(items_of(source, "source"), orderby)
        indices = np.arange(start, end, dtype=np.int64)
    return sort(indices, keys, out, comm)


def permute(
    source: Items, argindex: Items, comm: MPI.Comm | None = None, out: Items | None = None
) -> Any:
    """`source[argindex]` for a global permutation, distributed as `argindex`, or as `out`."""
    comm = communicator(comm)
    start, end = globalrange(source, comm)
    size = total(comm, end - start)
    indices = _indices(argindex, size, comm)
    if (given := total(comm, len(indices))) != size:
        raise ValueError(f"argindex has {given} entries in all, but source has {size}")
    requests = _requests(indices, end - start, comm)
    with together(comm):
        if not np.array_equal(requests["index"], np.arange(start, end)):
            raise ValueError("argindex repeats an index, so it is no permutation. Use take")
        items = items_of(source, "source")
        out = _like(items, len(indices)) if out is None else out
    return sort(items, requests["place"], out, comm)


def take(
    source: Items, argindex: Items, comm: MPI.Comm | None = None, out: Items | None = None
) -> Any:
    """`source[argindex]` for any global indices, distributed as `argindex`, or as `out`."""
    comm = communicator(comm)
    start, end = globalrange(source, comm)
    ends = np.empty(comm.size, np.int64)
    comm.Allgather(np.array([end], np.int64), ends)
    indices = _indices(argindex, int(ends[-1]), comm)
    requests = _requests(indices, histogram(indices, ends, comm)[comm.rank], comm)
    with together(comm):
        items = items_of(source, "source")[requests["index"] - start]
        out = _like(items, len(indices)) if out is None else out
    return sort(items, requests["place"], out, comm)


def histogram(
    array: Items, bins: ArrayLike, comm: MPI.Comm | None = None, right: bool = False
) -> Array:
    """The global count in each of the `len(bins) + 1` bins of `numpy.digitize`, on every rank."""
    comm = communicator(comm)
    with together(comm):
        values, edges = items_of(array, "array"), items_of(bins, "bins")
        places = np.digitize(values.reshape(-1), edges, right)
        counts = np.bincount(places, minlength=len(edges) + 1)
    require_same(comm, f"{len(edges)} bin edges")
    comm.Allreduce(MPI.IN_PLACE, counts)
    return counts


def globalrange(array: Items, comm: MPI.Comm | None = None) -> tuple[int, int]:
    """Where this rank's part starts and ends in the distributed array."""
    comm = communicator(comm)
    with together(comm):
        count = len(array)  # type: ignore[arg-type]
    end = np.array([count], np.int64)
    comm.Scan(MPI.IN_PLACE, end)
    return int(end[0]) - count, int(end[0])


def globalindices(array: Items, comm: MPI.Comm | None = None) -> Array:
    """The global index of each local item: int32 up to 2^30 items in all, and int64 beyond."""
    comm = communicator(comm)
    start, end = globalrange(array, comm)
    dtype = np.int32 if total(comm, end - start) <= 1 << 30 else np.int64
    with together(comm):
        indices = np.arange(start, end, dtype=dtype)
    return indices


def _like(items: Array, count: int) -> Array:
    return np.empty((count, *items.shape[1:]), items.dtype)


def _indices(argindex: Items, size: int, comm: MPI.Intracomm) -> Array:
    """Checked indices into `size` items. Negative ones count from the end, as in NumPy."""
    with together(comm):
        given = items_of(argindex, "argindex")
        if given.ndim != 1 or (len(given) and given.dtype.kind not in "iu"):
            raise TypeError(f"argindex must be 1-D integers, not {given.ndim}-D {given.dtype}")
        for index in (given.min(), given.max()) if len(given) else ():
            if not -size <= int(index) < size:
                raise IndexError(f"index {index} is out of range for {size} items")
        indices = given.astype(np.int64)
        indices[indices < 0] += size
    return indices


def _requests(indices: Array, count: int, comm: MPI.Intracomm) -> Array:
    """Each index with its place in the result, on the rank that holds the item that it names."""
    start, end = globalrange(indices, comm)
    with together(comm):
        layout = [("index", np.int64), ("place", np.int64)]
        asked, received = np.empty(len(indices), layout), np.empty(count, layout)
        asked["index"], asked["place"] = indices, np.arange(start, end)
    sort_items(comm, asked, "index", received)
    return received

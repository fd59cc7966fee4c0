"""MP-sort's Python interface, served by tidesort, and what tidesort adds to it.

A distributed array is the ranks' local arrays, joined in rank order along the first axis. Every
function is collective, and an argument that is wrong on one rank raises on all of them.
"""

from collections.abc import Sequence, Sized
from typing import Any, Literal

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from . import agreement
from .agreement import alike, communicator, greatest, require_same, same_units, together, total
from .arrays import Array, Items, copied_bytes, items_of, like
from .compound import AnyKeys, CompoundKeys
from .contexts import Settings, stats_on
from .errors import CastWarning
from .groups import Groups
from .keys import Descending, OrderBy, agreed, keys_in, keys_of, names_in, numbered
from .matches import Match
from .orders import Order, cuts_for, even_share
from .outputs import Output
from .quantiles import quantile
from .selection import topk
from .sorting import sort_items
from .stats import Stats
from .structures import Network

__all__ = [
    "CastWarning",
    "Groups",
    "Match",
    "Network",
    "Order",
    "Stats",
    "argsort",
    "globalindices",
    "globalrange",
    "groupby",
    "histogram",
    "last_stats",
    "match",
    "order",
    "permute",
    "quantile",
    "sort",
    "take",
    "topk",
]


def sort(
    source: Items,
    orderby: OrderBy = None,
    out: Items | None = None,
    comm: MPI.Comm | None = None,
    tuning: Sequence[str] = (),
    *,
    descending: Descending = False,
    threads: int = 1,
    levels: int | None = None,
    network: Network | None = None,
    max_scratch: int | None = None,
) -> Any:
    """Sort `source` stably into `out`, or in place, and return the array that was written.

    `orderby` is a field's name, a list of names with the most significant first, an array with one
    key for each local item, or None for the items themselves. In (N, k) keys the last column is the
    most significant. `descending` is one flag, or one for each name. `out` may have any local
    length, as long as the total is that of `source`. MP-sort's `tuning` hints change nothing.

    `max_scratch` is the most bytes that this rank may add. If it is too low, all ranks raise a
    MemoryError that names the least that would do, and `source` is left as it was.
    """
    settings = Settings(threads, levels, network, max_scratch)
    sort_items(communicator(comm), source, orderby, out, descending, settings)
    return source if out is None else out


def order(
    keys: Items | tuple[Items, ...],
    comm: MPI.Comm | None = None,
    descending: Descending = False,
    together: bool = False,
    weights: ArrayLike | None = None,
    *,
    count: int | Literal["even"] | None = None,
    threads: int = 1,
    levels: int | None = None,
    network: Network | None = None,
    max_scratch: int | None = None,
) -> Order:
    """Sort `keys` once, for an order that moves any number of arrays there and back.

    `keys` is an array, or a tuple of arrays with the most significant first. A rank gets as many
    items as it brought, or `count`, or an equal share of the `weights`. `count="even"` is an equal
    share of the items. With `together`, no key is on two ranks, so the counts become uneven.
    `max_scratch` is as for `sort`. It includes the order, and is the default of the order's moves.
    """
    comm, settings = communicator(comm), Settings(threads, levels, network, max_scratch)
    with agreement.together(comm):
        settings.check()
        columns = keys_in(keys, descending)
    brought = len(columns.arrays[0])
    even = even_share(comm, total(comm, brought))
    with agreement.together(comm):
        wanted: Any = even if isinstance(count, str) and count == "even" else count
        cuts = cuts_for(brought, wanted, weights, together)
    same_units(comm, weights=[weights], **numbered(keys))
    usable = agreed(comm, columns)
    held = copied_bytes(usable.arrays, *columns.arrays)
    held += copied_bytes(columns.arrays, *(keys if isinstance(keys, tuple) else [keys]))
    if weights is not None and max_scratch is not None:
        held += copied_bytes([cuts.array], items_of(weights, "weights"))
    return Order(comm, usable, cuts, settings, held)


def groupby(keys: AnyKeys, comm: MPI.Comm | None = None) -> Groups:
    """Group the items by their `keys`, for any number of sums and other reductions.

    `keys` is an array, which may have fields, or a tuple or a dict of arrays with the most
    significant first. All NaNs are one key. No rank gets more than its share of the items, however
    large a group is.
    """
    return Groups(communicator(comm), CompoundKeys("keys", keys))


def match(wanted: AnyKeys, ids: AnyKeys, comm: MPI.Comm | None = None) -> Match:
    """Look each of `wanted` up in a table's `ids`, to take any number of that table's columns.

    Both are keys as for `groupby`, and are compared by their exact values. Of equal ids, the first
    in global order counts.
    """
    return Match(communicator(comm), CompoundKeys("wanted", wanted), CompoundKeys("ids", ids))


def argsort(
    source: Items,
    orderby: OrderBy = None,
    out: Items | None = None,
    comm: MPI.Comm | None = None,
    *,
    descending: Descending = False,
) -> Any:
    """The global indices that would sort `source` stably, distributed as it is, or as `out`."""
    comm = communicator(comm)
    start, end = globalrange(source, comm)
    with together(comm):
        items = items_of(source, "source")
    if names := names_in(orderby):
        (items,) = alike(comm, [items], "items of")
    with together(comm):
        keys = keys_of(items, orderby, descending)
        count = end - start if out is None else Output(out, np.arange(0), "out").count
    same_units(comm, keys=[source if names or orderby is None else orderby])
    by_keys = Order(comm, agreed(comm, keys, names), cuts_for(end - start, count), Settings())
    with together(comm):
        indices = np.arange(start, end, dtype=np.int64)
    return by_keys.apply(indices, out)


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
    indices = _distributed_as(out, indices, comm)
    by_index = order(indices, comm, count=end - start)
    # Sorted indices whose lowest bytes count up all differ, so one byte of each is enough.
    with together(comm):
        lowest = indices.astype(np.uint8)
    lowest = by_index.apply(lowest)
    with together(comm):
        if (np.diff(lowest, prepend=np.uint8((start - 1) % 256)) != 1).any():
            raise ValueError("argindex repeats an index, so it is no permutation. Use take")
    return by_index.undo(source, out)


def take(
    source: Items, argindex: Items, comm: MPI.Comm | None = None, out: Items | None = None
) -> Any:
    """`source[argindex]` for any global indices, distributed as `argindex`, or as `out`."""
    comm = communicator(comm)
    start, end = globalrange(source, comm)
    ends = np.empty(comm.size, np.int64)
    comm.Allgather(np.array([end], np.int64), ends)
    indices = _distributed_as(out, _indices(argindex, int(ends[-1]), comm), comm)
    by_index = order(indices, comm, count=histogram(indices, ends, comm)[comm.rank])
    wanted = by_index.apply(indices)
    with together(comm):
        items = items_of(source, "source")[wanted - start]
    same_units(comm, items=[source, out])
    return by_index.undo(items, out)


def histogram(
    array: Items, bins: ArrayLike, comm: MPI.Comm | None = None, right: bool = False
) -> Array:
    """The global count in each of the `len(bins) + 1` bins of `numpy.digitize`, on every rank.

    As in NumPy, integers meet float edges as floats, and so does int64 meet uint64. Above 2^53
    that rounds them, so give large integers edges of their own dtype.
    """
    comm = communicator(comm)
    with together(comm):
        values, edges = items_of(array, "array"), items_of(bins, "bins")
        places = np.digitize(values.reshape(-1), edges, right)
        counts = np.bincount(places, minlength=len(edges) + 1)
    same_units(comm, values=[array, bins])
    require_same(comm, f"{len(edges)} bin edges")
    comm.Allreduce(MPI.IN_PLACE, counts)
    return counts


def globalrange(array: Items, comm: MPI.Comm | None = None) -> tuple[int, int]:
    """Where this rank's part starts and ends in the distributed array."""
    comm = communicator(comm)
    with together(comm):
        count = len(array if isinstance(array, Sized) else items_of(array, "array"))
    start = agreement.before(comm, count)
    return start, start + count


def globalindices(array: Items, comm: MPI.Comm | None = None) -> Array:
    """The global index of each local item: int32 up to 2^30 items in all, and int64 beyond."""
    comm = communicator(comm)
    start, end = globalrange(array, comm)
    dtype = np.int32 if total(comm, end - start) <= 1 << 30 else np.int64
    with together(comm):
        indices = np.arange(start, end, dtype=dtype)
    return indices


def last_stats(comm: MPI.Comm | None = None) -> Stats:
    """Not collective. This rank's times and counts in the last sort, order, apply or undo on it."""
    return stats_on(communicator(comm))


def _indices(argindex: Items, size: int, comm: MPI.Intracomm) -> Array:
    """Checked indices into `size` items. Negative ones count from the end, as in NumPy."""
    with together(comm):
        given = items_of(argindex, "argindex")
        if given.ndim != 1 or (len(given) and given.dtype.kind not in "iu"):
            raise TypeError(f"argindex must be 1-D integers, not {given.ndim}-D {given.dtype}")
        least, most = (int(given.min()), int(given.max())) if len(given) else (0, -1)
        if least < -size or most >= size:
            raise IndexError(
                f"index {least if least < -size else most} is out of range for {size} items"
            )
        indices = given.astype(np.int64, copy=least < 0)
        if least < 0:
            indices[indices < 0] += size
    return indices


def _distributed_as(out: Items | None, indices: Array, comm: MPI.Intracomm) -> Array:
    """The same indices, with as many on each rank as `out` has items."""
    with together(comm):
        count = len(indices if out is None else items_of(out, "out"))
    if greatest(comm, count != len(indices)) == [0]:
        return indices
    with together(comm):
        equal_keys, moved = np.zeros(len(indices), np.uint8), like(indices, count)
    sort(indices, equal_keys, moved, comm)
    return moved

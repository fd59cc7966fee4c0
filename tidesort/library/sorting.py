"""One collective sort: in the caller's own memory where it can be, or else in a packed copy."""

import ctypes
import operator

import numpy as np
from mpi4py import MPI

from . import arrays, loading
from .agreement import greatest, require_same, together
from .arrays import Array, Items, Output
from .keys import OrderBy, key_at, keys_of, offset_within
from .structures import MAX_LEVELS, MAX_THREADS, Key, Network, Options, error

_ABSTAIN = -(1 << 62)


def sort_items(
    comm: MPI.Intracomm,
    source: Items,
    orderby: OrderBy,
    out: Items | None,
    threads: int = 1,
    levels: int | None = None,
    network: Network | None = None,
) -> None:
    """Collective."""
    with together(comm):
        options = Options(
            levels=0 if levels is None else _within("levels", levels, MAX_LEVELS),
            threads=_within("threads", threads, MAX_THREADS),
        )
        if not isinstance(network, Network | None):
            raise TypeError(f"network must be an mpsort.Network, not {type(network).__name__}")
        items = arrays.items_of(source, "source")
        keys = keys_of(items, orderby)
        output = Output(source, items, "source") if out is None else Output(out, items, "out")
    by = f"the field {orderby!r}, " if isinstance(orderby, str) else ""
    require_same(
        comm, f"items of {arrays.describe(items)} ordered by {by}keys of {arrays.describe(keys)}"
    )
    offset = _shared_offset(comm, items, keys, whole=isinstance(orderby, str))
    with together(comm):
        before = _packed(items, keys) if offset is None else np.ascontiguousarray(items)
        if offset is not None and output.direct is not None:
            after = output.direct
        elif output.count == len(before) and not np.may_share_memory(before, items):
            after = before
        else:
            after = np.empty((output.count, *before.shape[1:]), before.dtype)
    _call(comm, options, network, before, after, key_at(keys, offset or 0))
    with together(comm):
        if after is not output.direct:
            output.store(after["item"] if offset is None else after)


def _within(name: str, value: int, most: int) -> int:
    if not 1 <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, not {value}")
    return value


def _shared_offset(comm: MPI.Intracomm, items: Array, keys: Array, whole: bool) -> int | None:
    """The key's place in an item, if it is the same on every rank that has items.

    Gaps may be fields that a view hides. As in MP-sort, only a sort by a field's name moves them.
    """
    votes = (_ABSTAIN, _ABSTAIN)
    if len(items):
        movable = whole or arrays.without_gaps(items.dtype).itemsize == items.itemsize
        offset = offset_within(items, keys) if movable else None
        votes = (-1, 1) if offset is None else (offset, -offset)
    most, negated_least = greatest(comm, *votes)
    return most if most == -negated_least and most >= 0 else None


def _packed(items: Array, keys: Array) -> Array:
    layout = [("key", keys.dtype, keys.shape[1:]), ("item", items.dtype, items.shape[1:])]
    packed = np.empty(len(items), layout)
    packed["key"], packed["item"] = keys, items
    return packed


def _call(
    comm: MPI.Intracomm,
    options: Options,
    network: Network | None,
    items: Array,
    out: Array,
    key: Key,
) -> None:
    """A context lives for one sort, so nothing outlasts a communicator that the caller frees."""
    api, context = loading.load(comm), ctypes.c_void_p()
    if status := api.tidesort_create_fortran(comm.py2f(), options, ctypes.byref(context)):
        raise error(status, b"cannot start a sort on this communicator")
    try:
        if network:
            api.tidesort_set_network(context, ctypes.byref(network))
        both = (items.ctypes.data, len(items), out.ctypes.data, len(out))
        if status := api.tidesort_sort_into(context, *both, arrays.item_bytes(items), key):
            raise error(status, api.tidesort_message(context))
    finally:
        api.tidesort_destroy(context)

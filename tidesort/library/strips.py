"""Arrays of any layout as strips, which the library moves where they lie, within `max_scratch`.

A strip is some bytes of each item that lie together, at a fixed stride from item to item.
"""

from collections.abc import Sequence
from math import gcd, prod

import numpy as np
from mpi4py import MPI

from .arrays import Array, has_gaps, item_bytes, like
from .outputs import Output

# `Strip` in backends/order/strips.hpp.
_STRIP = np.dtype([(name, np.intp) for name in ("from", "from_stride", "to", "to_stride", "bytes")])
# A cast is checked in so many parts, each with temporary arrays of up to 5 times its size.
_CAST_PARTS = 20


class Strips:
    """One move of some columns, as if they were one item. `bytes` is the memory that this holds.

    An output is written through a copy only if it casts, or overlaps its items in an unusual way.
    """

    def __init__(self, columns: Sequence[tuple[Array, Output, bool]]) -> None:
        """Local. Each column has its items, its output, and whether gaps between fields move."""
        self._counts = len(columns[0][0]), columns[0][1].count
        self._written: list[tuple[Output, Array]] = []
        tables, self.bytes = [], 0
        for items, output, with_gaps in columns:
            whole = with_gaps or not has_gaps(items)
            after = output.uncast
            if after is None or not _may_write(items, after, whole and len(columns) == 1):
                after = like(items, output.count)
                self.bytes += after.nbytes + 5 * after.nbytes // _CAST_PARTS
            self._written.append((output, after))
            if item_bytes(items):
                tables.append(_table(items, after, whole))
        self._table = np.concatenate([np.empty(0, _STRIP), *tables])
        self.bytes += 3 * self._table.nbytes  # Its parts and their offsets are counted too.

    def __bool__(self) -> bool:
        """Whether the items have any bytes."""
        return bool(len(self._table))

    def arguments(self) -> tuple[int, ...]:
        return self._table.ctypes.data, len(self._table), *self._counts

    def store(self, comm: MPI.Intracomm) -> None:
        """Collective. Completes the outputs after the move."""
        for output, after in self._written:
            output.store(comm, after, _CAST_PARTS)


def _may_write(items: Array, out: Array, alone: bool) -> bool:
    """Whether storing some bytes of every item leaves the others to be read."""
    if alone and items.flags.c_contiguous and out.flags.c_contiguous:
        return True  # The library sees to any overlap of two plain arrays.
    distance = out.ctypes.data - items.ctypes.data
    if distance == 0 and items.strides == out.strides:
        return True
    plain_items = items[:1].flags.c_contiguous and out[:1].flags.c_contiguous
    if plain_items and gcd(distance, items.strides[0], out.strides[0]) >= item_bytes(items):
        return True
    return not np.shares_memory(items, out)


def _table(items: Array, out: Array, whole: bool) -> Array:
    """The strips, in the order of an item's bytes."""
    # The axes from `inner` on lie together in both arrays.
    inner = items.ndim
    while whole and inner > 1 and all(_joins(array, inner - 1) for array in (items, out)):
        inner -= 1
    size = items.itemsize * prod(items.shape[inner:])
    edges, written = (np.array([0, size]), np.array([True])) if whole else _runs(items)
    table = np.empty((prod(items.shape[1:inner]), len(written)), _STRIP)
    table["bytes"] = np.diff(edges)
    for side, array in (("from", items), ("to", out)):
        starts = np.array(array.ctypes.data)
        for length, stride in zip(array.shape[1:inner], array.strides[1:inner], strict=True):
            starts = np.add.outer(starts, stride * np.arange(length))
        table[side] = starts.reshape(-1, 1) + edges[:-1]
        table[f"{side}_stride"] = array.strides[0] if len(array) > 1 else item_bytes(array)
    table["to"][:, ~written] = 0
    return table.reshape(-1)


def _joins(array: Array, axis: int) -> bool:
    """Whether this axis continues the later ones, which are contiguous."""
    step = array.itemsize * prod(array.shape[axis + 1 :])
    return not len(array) or array.shape[axis] == 1 or array.strides[axis] == step


def _runs(items: Array) -> tuple[Array, Array]:
    """The edges between an element's fields and its gaps, and which of those runs are fields."""
    in_field = np.zeros(items.itemsize, bool)
    in_field.view(items.dtype)[...] = np.ones(items.itemsize, bool).view(items.dtype)
    edges = np.r_[0, 1 + np.flatnonzero(np.diff(in_field)), items.itemsize]
    return edges, in_field[edges[:-1]]

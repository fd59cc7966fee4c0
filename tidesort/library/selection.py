"""The items at given places of the sorted order, and the first k of it. No other item moves."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from mpi4py import MPI

from .agreement import alike, before, communicator, same_units, together
from .arrays import Array, Items, describe, items_of
from .contexts import Context, Settings
from .inputs import units_of
from .keys import agreed, keys_in

# NumPy works on this many items at a time, so that its temporary arrays stay in the cache.
_CHUNK_ITEMS = 1 << 15
# MPI counts are `int`, and MPI takes work space in proportion to a reduction.
_REDUCED_BYTES = 1 << 22


def chunks(count: int, length: int = _CHUNK_ITEMS) -> Iterator[slice]:
    return (slice(start, start + length) for start in range(0, count, length))


def flattened(values: Array) -> Array:
    """A view where there is one that the library can read, which a broadcast array is not."""
    flat = values.reshape(-1)
    return flat if flat.strides[0] else flat.copy()


class Selector:
    """Collective, as are its methods. The values are `flattened`, and alike on all ranks.

    A selection is short, so that each collective call shows in its time. That is why one reduction
    gives the size, and says whether any rank has units to compare.
    """

    def __init__(
        self, comm: MPI.Intracomm, values: Array, descending: bool, /, **given: list[object]
    ) -> None:
        self.comm, self.values = comm, values
        sums = np.array([len(values), any(units_of(each) for (each,) in given.values())], np.int64)
        comm.Allreduce(MPI.IN_PLACE, sums)
        if sums[1]:
            same_units(comm, **given)
        self.start, self.size = before(comm, len(values)), int(sums[0])
        self.keys = keys_in(values, descending)
        if values.dtype.kind == "U" or values.itemsize > 8:  # The library reads others as they are.
            self.keys = agreed(comm, self.keys)
        self.context = Context(comm, Settings())

    def indices_at(self, places: Array, weights: Array | None = None, unit: float = 0) -> Array:
        """The global indices of the items there. An item fills `ceil(weight / unit)` places."""
        found = np.array(places, np.int64, order="C")
        fields = self.keys.fields()
        keys = fields, len(fields), len(self.values)
        filled = None if weights is None else keys_in(weights, False).fields(), unit
        results = found.ctypes.data, found.size, found.ctypes.data
        self.context.call("tidesort_select_indices", *keys, *filled, *results)
        return found

    def values_of(self, indices: Array) -> Array:
        """The items with these global indices, which are the same on all ranks."""
        local = indices - self.start
        mine = (local >= 0) & (local < len(self.values))
        found = np.zeros(indices.shape, self.values.dtype)
        found[mine] = self.values[local[mine]]
        return shared(self.comm, found)


def shared(comm: MPI.Intracomm, array: Array) -> Array:
    """Collective, and in place. Each element is zero on all ranks but one, and all get that one."""
    raw = array.reshape(-1).view(np.uint8)
    for part in chunks(len(raw), _REDUCED_BYTES):
        comm.Allreduce(MPI.IN_PLACE, raw[part], op=MPI.BOR)
    return array


def topk(
    x: Items, k: int, comm: MPI.Comm | None = None, *, largest: bool = True
) -> tuple[Array, Array]:
    """The `k` largest or smallest values, in order, and their global indices, on every rank.

    Of equal values, the one with the lower index comes first. NaNs come last in both directions,
    as in a sort. If there are fewer than `k` items, it returns them all.
    """
    comm = communicator(comm)
    with together(comm):
        values = items_of(x, "x")
        if values.ndim != 1 or values.dtype.names:
            raise ValueError(f"x must have one value for each item, not {describe(values)}")
        if not hasattr(k, "__index__") or isinstance(k, bool):
            raise TypeError(f"k must be an integer, not {type(k).__name__}")
        if (k := operator.index(k)) < 0:
            raise ValueError(f"k must be a number of items, not {k}")
        if not isinstance(largest, bool | np.bool_ | int):
            raise TypeError(f"largest must be True or False, not {type(largest).__name__}")
        values = flattened(values)
    (values,) = alike(comm, [values], f"called topk with k={k} and largest={bool(largest)} on")
    selector = Selector(comm, values, bool(largest), values=[x])
    if not (k := min(k, selector.size)):
        return values[:0].copy(), np.empty(0, np.int64)

    index = selector.indices_at(np.array([k - 1]))
    (last,) = selector.values_of(index)
    with together(comm):
        mine = _up_to(values, last, int(index[0]) - selector.start, largest)
        top, indices = np.zeros(k, values.dtype), np.zeros(k, np.int64)
    start = before(comm, len(mine))
    top[start : start + len(mine)] = values[mine]
    indices[start : start + len(mine)] = mine + selector.start
    shared(comm, top)
    shared(comm, indices)
    with together(comm):
        order = _stable_order(top, largest)
        top, indices = top[order], indices[order]
    return top, indices


def _up_to(values: Array, last: Any, index: int, largest: bool) -> Array:
    """The local indices of the items up to `last`, which may have its `index` on another rank."""
    found = [np.empty(0, np.int64)]
    # Each part has its ties all before the last item, or all after it.
    cut = min(max(index + 1, 0), len(values))
    ahead: tuple[Any, Any] = (operator.ge, operator.gt) if largest else (operator.le, operator.lt)
    if last != last:
        ahead = (lambda part, _: np.ones(len(part), bool), lambda part, _: part == part)
    for start, side, is_ahead in zip((0, cut), (values[:cut], values[cut:]), ahead, strict=True):
        for part in chunks(len(side)):
            found.append(is_ahead(side[part], last).nonzero()[0] + (start + part.start))
    return np.concatenate(found)


def _stable_order(values: Array, descending: bool) -> Array:
    if not descending:
        return np.argsort(values, kind="stable")
    backwards = len(values) - 1 - np.argsort(values[::-1], kind="stable")[::-1]
    return np.roll(backwards, -np.count_nonzero(values != values))

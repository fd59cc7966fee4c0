"""Groups of items with equal keys: an order, a reduction on each rank, and a scan across ranks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI

from .agreement import same_units, together, total
from .arrays import Array, describe
from .columns import Columns, ItemsOrColumns
from .compound import CompoundKeys
from .contexts import Settings
from .keys import Keys, numbered
from .orders import Order, cuts_for, even_share
from .runs import BACKWARD, FORWARD, Runs, even_order

# The kinds of dtype that NumPy can add, and those that it can compare.
_ADDED, _COMPARED = "biufcm", "biufcmM"


class Groups:
    """What `mpsort.groupby` returns. It needs no closing: each rank may drop it at any time.

    `keys` and `counts` have one row for each distinct key, in key order, spread evenly over the
    ranks. So has the result of a reduction. A dict of columns gives a dict.
    """

    def __init__(self, comm: MPI.Intracomm, keys: CompoundKeys) -> None:
        """Collective."""
        arrays = keys.arrays(comm)
        same_units(comm, **numbered(keys.parts()))
        self._brought = len(arrays[0])
        self._order = even_order(comm, arrays)
        arrays = [self._order.apply(array) for array in arrays]
        self._runs = runs = Runs(self._order.comm, arrays)
        # Until it is spread, a group's row is on the rank that holds its first item.
        with together(comm):
            self._starts = np.flatnonzero(runs.heads)
            self._counts = self._lengths()
            arrays = [array.take(self._starts, axis=0) for array in arrays]
        if (rest := runs.carry(np.array([runs.lead], np.int64), BACKWARD, np.add)) is not None:
            self._counts[-1:] += rest
        self._spread = _Spread(comm, len(self._starts))
        self.keys = keys.result([self._spread.apply(array) for array in arrays])
        self.counts = self._spread.apply(self._counts)

    def sum(self, values: ItemsOrColumns) -> Any:
        """Collective. Each group's sum, in the dtype that `numpy.sum` gives."""
        return self._reduce("sum", values, _ADDED, self._sum)

    def min(self, values: ItemsOrColumns) -> Any:
        """Collective. Each group's least value, or NaN if it has one."""
        return self._reduce("min", values, _COMPARED, lambda items: self._join(np.minimum, items))

    def max(self, values: ItemsOrColumns) -> Any:
        """Collective. Each group's greatest value, or NaN if it has one."""
        return self._reduce("max", values, _COMPARED, lambda items: self._join(np.maximum, items))

    def mean(self, values: ItemsOrColumns) -> Any:
        """Collective. Each group's mean, in the dtype that `numpy.mean` gives."""
        return self._reduce("mean", values, _ADDED, self._mean)

    def broadcast(self, per_group: ItemsOrColumns) -> Any:
        """Collective. From one row for each of `keys`, the row of each item's group."""
        columns = Columns("per_group", per_group)
        arrays = columns.agreed(self._order.comm, self._spread.count, "broadcast")
        return columns.result([self._broadcast(array) for array in arrays])

    def __reduce__(self) -> Any:
        raise TypeError("groups cannot be copied or pickled. Keep their keys, and make them again")

    def _reduce(
        self, call: str, values: ItemsOrColumns, kinds: str, reduce: Callable[[Array], Array]
    ) -> Any:
        columns = Columns("values", values)
        arrays = columns.agreed(self._order.comm, self._brought, call)
        for label, array in zip(columns.labelled(), arrays, strict=True):
            if array.dtype.kind not in kinds:
                fix = "Pass numbers or durations"
                if array.dtype.names:
                    fix = "Pass one field, or a dict of them"
                raise TypeError(f"{label} holds {describe(array)}, which has no {call}. {fix}")
        return columns.result([self._spread.apply(reduce(self._order.apply(a))) for a in arrays])

    def _join(self, join: np.ufunc, items: Array, dtype: np.dtype[Any] | None = None) -> Array:
        """Collective. From the sorted items, a row for each group that starts on this rank."""
        lead = self._runs.lead
        with together(self._order.comm), np.errstate(all="ignore"):
            items = items.astype(dtype or items.dtype.newbyteorder("="), copy=False)
            rows = join.reduceat(items, self._starts)
            own = join.reduce(items[:lead], keepdims=True) if lead else rows[:0]
        if (rest := self._runs.carry(own, BACKWARD, join)) is not None:
            with np.errstate(all="ignore"):
                rows[-1:] = join(rows[-1:], rest)
        return rows

    def _sum(self, items: Array) -> Array:
        dtype = np.zeros(1, items.dtype).sum().dtype
        sums = self._join(np.add, items, _at_least_double(dtype) if dtype.kind in "fc" else dtype)
        with together(self._order.comm), np.errstate(all="ignore"):
            sums = sums.astype(dtype, copy=False)
        return sums

    def _mean(self, items: Array) -> Array:
        dtype = np.zeros(1, items.dtype).mean().dtype
        with together(self._order.comm):
            if dtype.kind == "m":
                # A long double holds any int64, and a sum that would overflow one.
                items = np.where(np.isnat(items), np.longdouble("nan"), items.astype(np.int64))
        sums = self._join(np.add, items, _at_least_double(items.dtype))
        with together(self._order.comm), np.errstate(all="ignore"):
            np.divide(sums.T, self._counts, out=sums.T)
            if dtype.kind == "m":
                sums = np.where(np.isnan(sums), np.iinfo(np.int64).min, sums).astype(np.int64)
            means = sums.astype(dtype, copy=False)
        return means

    def _broadcast(self, per_group: Array) -> Array:
        rows, lead = self._spread.undo(per_group), self._runs.lead
        before = self._runs.carry(rows[-1:], FORWARD)
        with together(self._order.comm):
            lengths = self._lengths()
            if before is not None:
                rows = np.concatenate([before, rows], dtype=rows.dtype)
                lengths = np.append(lead, lengths)
            items = rows.repeat(lengths, axis=0)
        return np.asarray(self._order.undo(items))

    def _lengths(self) -> Array:
        """This rank's items of each group that starts on it."""
        lengths = np.empty(len(self._starts), np.int64)
        np.subtract(self._starts[1:], self._starts[:-1], out=lengths[:-1])
        lengths[-1:] = self._order.count - self._starts[-1:]
        return lengths


def _at_least_double(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """A float32 sum stops growing after 2^24 ones, and NumPy adds in pairs only along one axis."""
    return np.promote_types(dtype, np.float64)


class _Spread:
    """Evens out the ranks' rows, which stay in order.

    Most rows are on the right rank already, so only the others move, by an order of equal keys.
    """

    def __init__(self, comm: MPI.Intracomm, held: int) -> None:
        """Collective."""
        self.count = even_share(comm, total(comm, held))
        counts = np.array([held, self.count], np.int64)
        ends = np.empty_like(counts)
        comm.Scan(counts, ends)
        start, even_start = (ends - counts).tolist()
        kept = max(0, int(ends.min()) - max(start, even_start))
        # Where the kept rows lie among this rank's rows, before and after.
        self._before, self._after = (
            slice(first, first + kept) if kept else slice(0, 0)
            for first in (max(0, even_start - start), max(0, start - even_start))
        )
        with together(comm):
            equal = Keys([np.zeros((held - kept, 1), np.uint8)], [False])
        self._order = Order(comm, equal, cuts_for(held - kept, self.count - kept), Settings())

    def apply(self, rows: Array) -> Array:
        """Collective. Returns a new array, as `undo` does."""
        return self._move(self._order.apply, rows, self._before, self._after.start)

    def undo(self, rows: Array) -> Array:
        return self._move(self._order.undo, rows, self._after, self._before.start)

    def _move(self, move: Callable[[Array], Array], rows: Array, kept: slice, place: int) -> Array:
        with together(self._order.comm):
            leaving = np.concatenate([rows[: kept.start], rows[kept.stop :]], dtype=rows.dtype)
        come = move(leaving)
        with together(self._order.comm):
            rows = np.concatenate([come[:place], rows[kept], come[place:]], dtype=rows.dtype)
        return rows

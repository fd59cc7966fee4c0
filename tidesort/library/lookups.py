"""How a table's rows reach the items that want them. Both sides' ids have the same dtypes."""

from dataclasses import dataclass

import numpy as np
from mpi4py import MPI

from .agreement import greatest, together
from .arrays import Array, like
from .orders import Order
from .runs import BACKWARD, FORWARD, Runs, even_order


class Lookup:
    """One order over the table's ids and the wanted ones, which puts equal ids side by side.

    An item's source is the first of the table's rows in its run. For the runs at a rank's two ends
    that row may be on another rank, from which each `take` then has it carried.
    """

    def __init__(self, comm: MPI.Intracomm, wanted: list[Array], ids: list[Array]) -> None:
        """Collective."""
        self._rows, count = len(ids[0]), len(wanted[0])
        with together(comm):
            keys = [np.concatenate(pair) for pair in zip(ids, wanted, strict=True)]
            in_table = np.repeat([True, False], [self._rows, count])
        self.order = order = even_order(comm, keys)
        self._runs = Runs(order.comm, [order.apply(key) for key in keys])
        del keys
        found = self._find_sources(order.apply(in_table))
        any_missing = greatest(comm, not found.all()) == [1]
        self.found = order.undo(found)[self._rows :] if any_missing else ~in_table[self._rows :]

    def take(self, column: Array) -> Array:
        """Collective. The rows of missing ids hold anything."""
        order = self.order
        with together(order.comm):
            rows = like(column, self._rows + len(self.found))
            rows[: self._rows] = column
        rows = order.apply(rows)
        with together(order.comm):
            rows = rows.take(self._sources, axis=0, mode="clip")
        for way, own in ((FORWARD, rows[-1:]), (BACKWARD, rows[:1])):
            come = self._runs.carry(own, way, passes=way in self._carried)
            if way in self._carried:
                rows[self._carried[way]] = come
        rows = order.undo(rows)
        with together(order.comm):
            taken: Array = rows[self._rows :].copy()
        return taken

    def _find_sources(self, in_table: Array) -> Array:
        """Collective. Returns which of the sorted items have one."""
        runs, count = self._runs, len(in_table)
        with together(self.order.comm):
            run = runs.heads.astype(np.intp)
            np.cumsum(run, out=run)
            places = np.flatnonzero(in_table)
            firsts = np.full(int(run[-1:].sum()) + 1, count)
            np.minimum.at(firsts, run.take(places), places)
            last_run = slice(int(run.searchsorted(len(firsts) - 1)), count)
            self._sources = firsts.take(run)
            found: Array = self._sources < count
        before = runs.carry(found[-1:], FORWARD, np.logical_or)
        after = runs.carry(found[:1], BACKWARD, np.logical_or)
        self._carried: dict[int, slice] = {}
        if before is not None and before[0]:
            self._carried[FORWARD] = slice(runs.lead)
            found[: runs.lead] = True
        if after is not None and after[0] and not found[-1]:
            self._carried[BACKWARD] = last_run
            found[last_run] = True
        return found


@dataclass(frozen=True)
class Permutation:
    """Each id is wanted once, as between two snapshots of the same particles.

    An order of each side then gives a row and its item the same place, and a `take` moves half as
    many rows as in a `Lookup`.
    """

    order: Order
    of_wanted: Order
    found: Array

    def take(self, column: Array) -> Array:
        """Collective."""
        taken: Array = self.of_wanted.undo(self.order.apply(column))
        return taken


def permutation(comm: MPI.Intracomm, wanted: list[Array], ids: list[Array]) -> Permutation | None:
    """Collective. None unless both sides have the same distinct integers."""
    if any(key.dtype.kind not in "iu" for key in ids):
        return None
    # Sums turn nearly all other ids away before they are sorted. They prove nothing.
    sums = np.array(
        [[len(key), key.sum(dtype=np.uint64)] for key in (*wanted, *ids)], dtype=np.uint64
    )
    comm.Allreduce(MPI.IN_PLACE, sums)
    if not np.array_equal(sums[: len(ids)], sums[len(ids) :]):
        return None
    of_ids = even_order(comm, ids)
    ids = [of_ids.apply(key) for key in ids]
    if greatest(comm, not Runs(of_ids.comm, ids).heads.all()) == [1]:
        return None
    of_wanted = even_order(comm, wanted)
    in_order = [of_wanted.apply(key) for key in wanted]
    with together(comm):
        same = all(map(np.array_equal, in_order, ids))
        found = np.ones(len(wanted[0]), bool)
    return Permutation(of_ids, of_wanted, found) if greatest(comm, not same) == [0] else None

"""Runs of equal keys in sorted order. The ranks hold even counts, so a run may span many of them.

rank    0           1           2           3
keys    a a b b  |  b b b b  |  b c d d  |  e e e
heads   1 0 1 0  |  0 0 0 0  |  0 1 1 0  |  1 0 0
lead    0           4           1           0
"""

from collections.abc import Sequence

import numpy as np
from mpi4py import MPI

from .agreement import together, total
from .arrays import Array
from .compound import plain
from .contexts import Settings
from .keys import agreed, keys_in
from .orders import Order, cuts_for, even_share

FORWARD, BACKWARD = 1, -1
# The library's messages use this communicator too, with the lowest tags.
_TAG = 32767


def even_order(comm: MPI.Intracomm, keys: Sequence[Array]) -> Order:
    """Collective. The keys are checked. Only ranks after the last item can be left empty."""
    brought = len(keys[0])
    cuts = cuts_for(brought, even_share(comm, total(comm, brought)))
    return Order(comm, agreed(comm, keys_in(tuple(plain(keys)), False)), cuts, Settings())


class Runs:
    """`heads` marks the first item of each run. The first `lead` items end an earlier rank's run.

    `continues` says whether this rank's last run goes on in the next rank.
    """

    def __init__(self, comm: MPI.Intracomm, keys: Sequence[Array]) -> None:
        """Collective. The keys were moved by their `even_order`."""
        self._comm, count = comm, len(keys[0])
        previous = [self._shift(key[-1:], FORWARD)[0] for key in keys]
        with together(comm):
            self.heads = np.zeros(count, bool)
            for key, before in zip(plain(keys), plain(previous), strict=True):
                self.heads[1:] |= _differ(key[1:], key[:-1])
                self.heads[:1] |= _differ(key[:1], before) | (comm.rank == 0)
        self.lead = int(self.heads.argmax()) if self.heads.any() else count
        _, self.continues = self._shift(self.heads[:0], BACKWARD, self.lead > 0)

    def carry(
        self, row: Array, way: int, join: np.ufunc | None = None, passes: bool = True
    ) -> Array | None:
        """Collective. A segmented scan of one row from each rank, in log2(ranks) steps.

        Forward, `row` stands for this rank's last run, and the result for the earlier ranks' part
        of its first run, if there is one. Backward, it is the reverse. A rank that lies inside a
        run joins its row to the one that comes, or without `join` hands that on unchanged. One
        that `passes` nothing sends its own row.
        """
        reached = self.lead > 0 if way == FORWARD else self.continues
        is_open = passes and reached and self.lead == len(self.heads)
        for step in range((self._comm.size - 1).bit_length()):
            come, still_open = self._shift(row, way << step, is_open)
            if is_open:
                with np.errstate(all="ignore"):
                    row, is_open = come if join is None else join(row, come), still_open
        come, _ = self._shift(row, way)
        return come if reached else None

    def _shift(self, row: Array, distance: int, flag: bool = False) -> tuple[Array, bool]:
        """Collective. The row and flag of the rank `distance` before. No row counts as zeros."""
        comm, shape = self._comm, (1, *row.shape[1:])
        sent = (row if len(row) else np.zeros(shape, row.dtype)).tobytes() + bytes([flag])
        received = bytearray(len(sent))
        to, source = (
            rank if 0 <= rank < comm.size else MPI.PROC_NULL
            for rank in (comm.rank + distance, comm.rank - distance)
        )
        comm.Sendrecv(sent, to, _TAG, received, source, _TAG)
        return np.ndarray(shape, row.dtype, received), bool(received[-1])


def _differ(keys: Array, others: Array) -> Array:
    """As an order sees them: all NaNs are one key, and so are both zeros."""
    with np.errstate(invalid="ignore"):
        differ = keys != others
        if keys.dtype.kind in "fmM":
            differ &= ~(np.isnan(keys) & np.isnan(others))
    return np.asarray(differ if differ.ndim == 1 else differ.any(axis=1))

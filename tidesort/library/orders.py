"""An order: keys that were sorted once, by which any number of arrays then move."""

import ctypes
import operator
import weakref
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from .agreement import alike, require_mpi, same_units, together
from .arrays import Items, describe, has_gaps, item_bytes, items_of, like
from .contexts import Context, Settings, from_to
from .keys import Keys
from .outputs import Output
from .structures import EQUAL_WEIGHTS, GIVEN_COUNTS, SAME_COUNTS, Cuts


def cuts_for(
    brought: int, count: int | None = None, weights: ArrayLike | None = None, whole: bool = False
) -> Cuts:
    """Where an order cuts the items between ranks. With `whole`, no key is on two of them."""
    if not isinstance(whole, bool | np.bool_ | int):
        raise TypeError(f"together must be True or False, not {type(whole).__name__}")
    cuts = Cuts(ctypes.sizeof(Cuts), SAME_COUNTS, bool(whole))
    if count is not None:
        if weights is not None:
            raise ValueError("count and weights both choose the counts. Pass only one")
        if not 0 <= operator.index(count) < 1 << 63:
            raise ValueError(f"count must be a number of items, not {count}")
        cuts.rule, cuts.out_count = GIVEN_COUNTS, count
    if weights is not None:
        given = items_of(weights, "weights")
        if given.ndim != 1 or given.dtype.kind not in "buif":
            raise TypeError(f"weights must be one real number for each key, not {describe(given)}")
        if len(given) != brought:
            raise ValueError(f"there are {len(given)} weights for {brought} keys")
        cuts.array = np.require(
            given, np.float64, ["C", "A"]
        )  # It must live as long as the pointer.
        cuts.rule, cuts.weights = EQUAL_WEIGHTS, cuts.array.ctypes.data
    return cuts


class Order:
    """What `mpsort.order` returns. `count` is this rank's number of items in sorted order.

    It keeps no key, and needs no closing: each rank may drop it at any time.
    """

    def __init__(self, comm: MPI.Intracomm, keys: Keys, cuts: Cuts, settings: Settings) -> None:
        """Collective. The keys are `agreed`, and the settings are checked."""
        self._context = Context(comm, settings)
        self._handle = ctypes.c_void_p()
        self._brought = len(keys.arrays[0])
        with together(comm):
            keys = keys.addressable()
        fields = keys.fields()
        self._context.call(
            "tidesort_order_create", fields, len(fields), self._brought, cuts, self._handle
        )
        weakref.finalize(self, self._context.api.tidesort_order_destroy, self._handle)
        self.count: int = self._context.api.tidesort_order_count(self._handle)

    def apply(self, source: Items, out: Items | None = None) -> Any:
        """Collective. From one item for each key, the `count` items in sorted order.

        Returns a new array, or `out`, which may be `source` where their lengths allow it.
        """
        return self._move("apply", source, self._brought, out, self.count)

    def undo(self, source: Items, out: Items | None = None) -> Any:
        """Collective. From `count` items in sorted order, one for each key, where that key was."""
        return self._move("undo", source, self.count, out, self._brought)

    def __reduce__(self) -> Any:
        raise TypeError("an order cannot be copied or pickled. Keep its keys, and make it again")

    def _move(self, way: str, source: Items, count: int, out: Items | None, out_count: int) -> Any:
        require_mpi()
        comm = self._context.comm
        if comm == MPI.COMM_NULL:
            raise ValueError("the communicator of this order has been freed")
        with together(comm):
            items = items_of(source, "source")
            if len(items) != count:
                raise ValueError(f"source has {len(items)} items, but {way} needs {count} here")
        (items,) = alike(comm, [items], f"called {way} on items of")
        with together(comm):
            # Gaps in the caller's `out` may be fields that a view hides.
            whole = out is None or not has_gaps(items)
            out = like(items, out_count) if out is None else out
            output = Output(out, items, "out")
            if output.count != out_count:
                raise ValueError(f"out has {output.count} items, but {way} gives {out_count} here")
            before = np.ascontiguousarray(items)
            after = output.direct if whole and output.direct is not None else like(items, out_count)
        same_units(comm, items=[source, out])
        if item_bytes(items):
            self._context.call(f"tidesort_order_{way}", self._handle, *from_to(before, after))
        output.store(comm, after)
        return out

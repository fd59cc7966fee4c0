"""An order: keys that were sorted once, by which any number of arrays then move."""

import ctypes
import operator
import weakref
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from .agreement import alike, greatest, require_mpi, same_units, together
from .arrays import Array, Items, copied_bytes, describe, has_gaps, item_bytes, items_of, like
from .columns import Columns, ItemsOrColumns
from .contexts import Context, Settings, check_limit, from_to
from .keys import Keys
from .outputs import Output
from .stats import Stats
from .strips import Strips
from .structures import EQUAL_WEIGHTS, GIVEN_COUNTS, SAME_COUNTS, Cuts


def even_share(comm: MPI.Intracomm, size: int) -> int:
    """This rank's share of `size` items, as `numpy.array_split` would give it."""
    return (size + comm.size - 1 - comm.rank) // comm.size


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
        if isinstance(count, str) or not 0 <= operator.index(count) < 1 << 63:
            raise ValueError(f'count must be a number of items or "even", not {count!r}')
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

    def __init__(
        self, comm: MPI.Intracomm, keys: Keys, cuts: Cuts, settings: Settings, held: int = 0
    ) -> None:
        """Collective. The keys are `agreed`, and the settings are checked.

        `held` is the bytes of the copies that the keys and the weights already are.
        """
        self._max_scratch = settings.max_scratch
        self._context = Context(comm, settings)
        self._handle = ctypes.c_void_p()
        self._brought = len(keys.arrays[0])
        with together(comm):
            usable = keys.addressable()
        self._context.limit(self._max_scratch, held + copied_bytes(usable.arrays, *keys.arrays))
        fields = usable.fields()
        self._context.call(
            "tidesort_order_create", fields, len(fields), self._brought, cuts, self._handle
        )
        weakref.finalize(self, self._context.api.tidesort_order_destroy, self._handle)
        self.count: int = self._context.api.tidesort_order_count(self._handle)

    @property
    def comm(self) -> MPI.Intracomm:
        """The library's duplicate of the caller's communicator. It raises once that is gone."""
        require_mpi()
        if self._context.comm == MPI.COMM_NULL:
            raise ValueError("the communicator of this order has been freed")
        return self._context.comm

    def apply(
        self,
        source: ItemsOrColumns,
        out: ItemsOrColumns | None = None,
        *,
        max_scratch: int | None = None,
    ) -> Any:
        """Collective. From one item for each key, the `count` items in sorted order.

        Returns a new array, or `out`, which may be `source` where their lengths allow it. A dict of
        columns gives a dict, and its `out` is a dict with the same keys. `max_scratch` is the most
        bytes that this rank may add besides the result, and is by default that of the order.
        """
        self._context.stats = Stats()
        return self._move("apply", source, out, max_scratch)

    def undo(
        self,
        source: ItemsOrColumns,
        out: ItemsOrColumns | None = None,
        *,
        max_scratch: int | None = None,
    ) -> Any:
        """Collective. From `count` items in sorted order, one for each key, where that key was."""
        self._context.stats = Stats()
        return self._move("undo", source, out, max_scratch)

    def finish_sort(self, source: Items, out: Items) -> None:
        """Collective. `apply`, for a sort, whose stats include the making of its order."""
        self._move("apply", source, out, None)

    def __reduce__(self) -> Any:
        raise TypeError("an order cannot be copied or pickled. Keep its keys, and make it again")

    def _move(self, way: str, source: Any, out: Any, max_scratch: int | None) -> Any:
        """Every column is checked before any moves, so that an error leaves them all whole."""
        comm = self.comm
        count, out_count = self._brought, self.count
        if way == "undo":
            count, out_count = out_count, count
        limit = self._max_scratch if max_scratch is None else max_scratch
        columns, targets = Columns("source", source), Columns("out", out)
        with together(comm):
            check_limit(limit)
            given, pairs = columns.arrays(count, way), columns.beside(targets)
        arrays = alike(comm, given, f"called {way} on {columns.words()}")
        with together(comm):
            if out is None:
                targets = Columns("out", columns.result([like(a, out_count) for a in arrays]))
            outputs = []
            for index, (label, target) in enumerate(targets.labelled().items()):
                outputs.append(output := Output(target, arrays[index], label, given[index]))
                if output.count != out_count:
                    raise ValueError(
                        f"{label} has {output.count} items, but {way} gives {out_count} here"
                    )
                if any(map(output.overlaps, given[index + 1 :])):
                    raise ValueError(f"{label} is also another column of source. Copy one of them")
        same_units(comm, **pairs)
        # Gaps in the caller's `out` may be fields that a view hides.
        whole = [out is None or not has_gaps(items) for items in arrays]
        moves = list(zip(arrays, outputs, whole, strict=True))
        if moves and greatest(comm, limit is not None) == [1]:
            values = zip(arrays, columns.labelled().values(), strict=True)
            self._move_strips(way, moves, limit, sum(copied_bytes([a], v) for a, v in values))
        else:
            self._context.limit(None, 0)
            for move in moves:
                self._move_column(way, *move)
        return targets.given

    def _move_strips(
        self, way: str, moves: list[tuple[Array, Output, bool]], limit: int | None, held: int
    ) -> None:
        """One call for all columns, so that a limit that is too low leaves them all whole."""
        with together(self._context.comm):
            strips = Strips(moves)
        if strips:
            self._context.limit(limit, held + strips.bytes)
            undo = way == "undo"
            self._context.call("tidesort_move_strips", self._handle, undo, *strips.arguments())
        strips.store(self._context.comm)

    def _move_column(self, way: str, items: Array, output: Output, whole: bool) -> None:
        with together(self._context.comm):
            before = np.ascontiguousarray(items)
            after = output.direct if whole else None
            after = like(items, output.count) if after is None else after
        if item_bytes(items):
            self._context.call(f"tidesort_order_{way}", self._handle, *from_to(before, after))
        output.store(self._context.comm, after)

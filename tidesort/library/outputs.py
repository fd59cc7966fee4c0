"""Where moved items go, and the warning for a cast that does not keep them as they were."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from mpi4py import MPI

from .agreement import first, together
from .arrays import Array, Items, describe, items_of, like
from .casts import same_values
from .errors import CastWarning, warn
from .inputs import hides_spaces, memory_of


class Output:
    """`direct` is the caller's own memory, if the library can write it as one contiguous array.

    `uncast` is that memory in any layout, if it has the type and the shape of the items.
    """

    def __init__(self, value: Items, items: Array, name: str, given: Array | None = None) -> None:
        """`given` is what the caller passed, before `alike` made it the `items`."""
        flat = isinstance(value, np.flatiter)
        target = memory_of(value.base if isinstance(value, np.flatiter) else value, name)
        self._target = items_of(target, name)
        if not target.flags.writeable:
            raise ValueError(f"{name} is read-only. Pass a writable array as out")
        self.count = target.size if flat else len(target)
        shape = () if flat else target.shape[1:]
        if not self.count:  # It gets nothing, so any type will do.
            self._target = like(items, 0)
        elif shape != items.shape[1:] or not np.can_cast(items.dtype, target.dtype, "unsafe"):
            raise ValueError(
                f"{name} has items of {target.dtype}{shape or ''}, "
                f"which cannot hold {describe(items)}"
            )
        widened = given is not None and target.dtype == given.dtype != items.dtype
        if widened and (hides_spaces(value) or np.may_share_memory(target, given)):
            raise ValueError(
                f"{name} has items of {target.dtype}, which would cut the longer text of other "
                f"ranks. Convert it to {items.dtype} on every rank first, with .astype"
            )
        plain = self._target.flags.c_contiguous and self._target.dtype == items.dtype
        self.direct = self._target.reshape(self.count, *items.shape[1:]) if plain else None
        same = (self._target.dtype, self._target.shape[1:]) == (items.dtype, items.shape[1:])
        self.uncast = self._target if same and not plain else self.direct

    def overlaps(self, items: Array) -> bool:
        return bool(np.shares_memory(self._target, items))

    def store(self, comm: MPI.Intracomm, items: Array, parts: int = 1) -> None:
        """Collective. Copies `items` in, unless they are there. All ranks warn of any loss.

        More `parts` need less memory to find the losses.
        """
        losses = ""
        with together(comm), np.errstate(all="ignore"):
            if items is not self.uncast:
                items = items.reshape(self._target.shape)
                self._target[...] = items
                split = (np.array_split(array, parts) for array in (items, self._target))
                losses = "; ".join(dict.fromkeys(chain.from_iterable(map(_losses, *split))))
        if found := first(comm, losses or None):
            rank, losses = found
            warn(CastWarning(f"rank {rank}: {losses}. Give out the dtype of the items"))


def _losses(items: Array, stored: Array, path: str = "") -> Iterator[str]:
    """NumPy pairs fields by position, and gives a plain value to every field."""
    if items.dtype == stored.dtype:
        return
    names, stored_names = items.dtype.names, stored.dtype.names
    if names and stored_names:
        for name, other in zip(names, stored_names, strict=True):
            if name != other:
                yield f"the field {path + name!r} went into out's field {other!r}"
            yield from _losses(items[name], stored[other], f"{path}{name}.")
    elif names:
        yield from _losses(items[names[0]], stored, f"{path}{names[0]}.")
    elif stored_names:
        for other in stored_names:
            yield from _losses(items, stored[other], f"{path}{other}.")
    elif not same_values(items, stored):
        what = f"the field {path[:-1]!r}" if path else "the items"
        yield f"the cast of {what} from {items.dtype} to {stored.dtype} lost values"

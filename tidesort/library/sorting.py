"""One collective sort: in the caller's own memory if it can be, or else packed or by an order."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from mpi4py import MPI

from .agreement import alike, greatest, same_units, together
from .arrays import Array, Items, copied_bytes, has_gaps, item_bytes, items_of, like
from .contexts import Context, Settings, from_to
from .keys import Descending, Keys, OrderBy, agreed, keys_of, names_in, offset_within
from .orders import Order, cuts_for
from .outputs import Output
from .strips import Strips

_ABSTAIN = -(1 << 62)
# From this size on, an item moves faster by an order of its separate key than packed with it.
_LARGE_ITEM_BYTES = 48
# Up to this size, copies of strided items take less memory and time than an order of their keys.
_SMALL_ITEM_BYTES = 8


def sort_items(
    comm: MPI.Intracomm,
    source: Items,
    orderby: OrderBy,
    out: Items | None,
    descending: Descending,
    settings: Settings,
) -> None:
    """Collective."""
    with together(comm):
        settings.check()
        if isinstance(source, Mapping):
            raise TypeError("source is a dict. Move its columns with order(keys).apply(source)")
        given = items_of(source, "source")
    (items,) = alike(comm, [given], "items of")
    target, names = source if out is None else out, names_in(orderby)
    with together(comm):
        keys = keys_of(items, orderby, descending)
        output = Output(target, items, "source" if out is None else "out", given)
    same_units(comm, items=[source, out], keys=[orderby])
    views, keys = keys.arrays, agreed(comm, keys, names)
    offsets = _shared_offsets(comm, items, keys, whole=bool(names))
    plain = items.flags.c_contiguous and output.direct is not None
    small = item_bytes(items) <= _SMALL_ITEM_BYTES and output.uncast is not None
    costly = not offsets or not (plain or small)
    limited, costly_anywhere = greatest(comm, settings.max_scratch is not None, costly)
    held = copied_bytes([items], source) + copied_bytes(keys.arrays, *views)
    if not names and orderby is not None:
        held += copied_bytes(views, orderby)
    if limited and costly_anywhere and item_bytes(items):
        with_gaps = bool(offsets) and output.direct is not None
        _sort_strips(comm, keys, (items, output, with_gaps), settings, held)
        return
    if not offsets and item_bytes(items) >= _LARGE_ITEM_BYTES:
        Order(comm, keys, cuts_for(len(items), output.count), settings).finish_sort(items, target)
        return
    with together(comm):
        before, places = (np.ascontiguousarray(items), offsets) if offsets else _packed(items, keys)
        if offsets and output.direct is not None:
            after = output.direct
        elif output.count == len(before) and not np.may_share_memory(before, items):
            after = before
        else:
            after = like(before, output.count)
    fields = keys.fields(places)
    by_fields = fields, len(fields), None, None
    context = Context(comm, settings)
    held += copied_bytes([before], items)
    if after is not before and after is not output.direct:
        held += after.nbytes
    context.limit(settings.max_scratch, held)
    context.call("tidesort_sort_by", *from_to(before, after), *by_fields)
    output.store(comm, after if offsets else after["item"])


def _sort_strips(
    comm: MPI.Intracomm, keys: Keys, move: tuple[Array, Output, bool], settings: Settings, held: int
) -> None:
    """Collective. Under a limit, keys and items are read where they lie, with no packed copy."""
    with together(comm):
        usable, strips = keys.addressable(), Strips([move])
    held += strips.bytes + copied_bytes(usable.arrays, *keys.arrays)
    context, fields = Context(comm, settings), usable.fields()
    context.limit(settings.max_scratch, held)
    context.call("tidesort_sort_strips", fields, len(fields), len(move[0]), *strips.arguments())
    strips.store(comm)


def _shared_offsets(comm: MPI.Intracomm, items: Array, keys: Keys, whole: bool) -> list[int] | None:
    """Each key's place in an item, if that is the same on every rank that has items.

    Gaps may be fields that a view hides. As in MP-sort, only a sort by fields' names moves them.
    """
    votes = [_ABSTAIN] * 2 * len(keys.arrays)
    if len(items):
        movable = whole or not has_gaps(items)
        found = [offset_within(items, array) if movable else None for array in keys.arrays]
        own = [-1 if offset is None else offset for offset in found]
        votes = own + [-offset for offset in own]
    votes = greatest(comm, *votes)
    most, least = votes[: len(keys.arrays)], [-vote for vote in votes[len(keys.arrays) :]]
    return most if most == least and min(most) >= 0 else None


def _packed(items: Array, keys: Keys) -> tuple[Array, list[int]]:
    """The keys and the items side by side, and the keys' offsets."""
    parts = {f"key{index}": array for index, array in enumerate(keys.arrays)} | {"item": items}
    packed = np.empty(len(items), [(name, a.dtype, a.shape[1:]) for name, a in parts.items()])
    for name, array in parts.items():
        packed[name] = array
    return packed, [0, *accumulate(map(item_bytes, keys.arrays[:-1]))]

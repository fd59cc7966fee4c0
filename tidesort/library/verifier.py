"""A guard for any distributed sort. It shares no code with the sort that tidesort runs.

guard = Verifier(particles, orderby="key", origin="id")
my_sort(particles)
guard.check(particles)
"""

import ctypes
import operator
from itertools import accumulate
from typing import Any

import numpy as np
from mpi4py import MPI

from . import loading
from .agreement import alike, communicator, require_mpi, same_units, together
from .arrays import Array, Items, describe, item_bytes, items_of, without_gaps
from .keys import Descending, Keys, OrderBy, field, keys_in, keys_of, names_in, numbered
from .structures import MESSAGE_BYTES, OK, WRONG, Expectation, Field, error

__all__ = ["Verifier", "WrongSortError"]


class WrongSortError(AssertionError):
    """The output is not the sorted input. Every rank raises it, with the same message."""


class Verifier:
    """Collective. Remembers a hash of the input, and none of its items.

    `orderby` and `descending` are as for `mpsort.sort`. In place of `orderby`, `keys` is as for
    `mpsort.order`. `count` is the number of items that this rank is to end with, by default as many
    as it brought. To check stability, `origin` names an integer field that rises through the input,
    such as one filled from `mpsort.globalindices`.
    """

    def __init__(
        self,
        source: Items,
        orderby: OrderBy = None,
        comm: MPI.Comm | None = None,
        *,
        descending: Descending = False,
        keys: Items | tuple[Items, ...] | None = None,
        count: int | None = None,
        origin: str | None = None,
    ) -> None:
        self._comm = communicator(comm)
        self._api = loading.load(self._comm)
        self._origin, self._descending, self._of_order = origin, descending, keys is not None
        self._field = names_in(orderby) or None
        self._separate = self._of_order or (orderby is not None and self._field is None)
        with together(self._comm):
            if self._of_order and orderby is not None:
                raise ValueError("orderby and keys both give the key. Pass only one")
            given = keys if self._of_order else orderby
            count = None if count is None else operator.index(count)
            if not 0 <= (count or 0) < 1 << 63:
                raise ValueError(f"count must be a number of items, not {count}")
        rows, _, self._layout = self._agreed_rows(source, given)
        count = len(rows) if count is None else count
        self._units = same_units(self._comm, items=[source], **self._groups(given))
        before = self._api.tidesort_digest_items(rows.ctypes.data, len(rows), rows.itemsize)
        self._expected = Expectation(before, count, 0, 8 if origin else 0)
        # An origin that does not rise would blame a stable sort, or clear an unstable one.
        unsorted = Expectation(before, len(rows), 0, 8)
        if origin and self._verify(rows, keys_of(rows, "origin").fields([0]), unsorted):
            raise ValueError(
                f"the field {origin!r} must rise through the input, by rank and then by position. "
                "Fill it from mpsort.globalindices"
            )

    def check(self, out: Items, keys: Items | tuple[Items, ...] | None = None) -> None:
        """Collective. Raises `WrongSortError` unless `out` is the sorted input.

        Where the input's keys were arrays, `keys` is the same for the output.
        """
        require_mpi()
        with together(self._comm):
            if self._separate != (keys is not None):
                raise ValueError("pass the output's keys if, and only if, the input's were arrays")
        rows, key, layout = self._agreed_rows(out, keys if self._separate else self._field)
        if layout != self._layout:
            raise ValueError(f"the output has {layout}, but the input had {self._layout}")
        same_units(self._comm, self._units, items=[out], **self._groups(keys))
        if fault := self._verify(rows, key, self._expected):
            raise WrongSortError(fault)

    def _groups(self, keys: Any) -> dict[str, list[Items]]:
        return numbered(keys) if self._of_order else {"keys": [keys]}

    def _agreed_rows(self, source: Items, given: Any) -> tuple[Array, ctypes.Array[Field], str]:
        """Collective."""
        with together(self._comm):
            items, down = items_of(source, "the array"), self._descending
            keys = keys_in(given, down) if self._of_order else keys_of(items, given, down)
            if len(keys.arrays[0]) != len(items):
                raise ValueError(f"there are {len(keys.arrays[0])} keys for {len(items)} items")
        arrays = alike(self._comm, keys.arrays, keys.words(self._field or ()))
        with together(self._comm):
            items = items.astype(without_gaps(items.dtype), copy=False)
        (items,) = alike(self._comm, [items], "items of")
        with together(self._comm):
            arrays = [a.astype(f">{a.dtype.str[1:]}") if a.dtype.kind == "U" else a for a in arrays]
            rows = self._rows(items, Keys(arrays, keys.descending))
        return rows

    def _rows(self, items: Array, keys: Keys) -> tuple[Array, ctypes.Array[Field], str]:
        """Origin, keys and item side by side. Padding is left out: no sort has to keep it."""
        parts = {f"key{index}": array for index, array in enumerate(keys.arrays)}
        layout = [
            ("origin", "<u8", (1 if self._origin else 0,)),
            *((name, key.dtype, key.shape[1:]) for name, key in parts.items()),
            ("item", items.dtype, items.shape[1:]),
        ]
        rows = np.zeros(len(items), layout)
        for name, array in (parts | {"item": items}).items():
            rows[name] = array
        if self._origin:
            origins = field(items, self._origin)
            if origins.ndim != 1 or origins.dtype.kind not in "iu":
                raise TypeError(f"origin must name a field of integers, not {describe(origins)}")
            rows["origin"][:, 0] = origins
        fields = keys.fields(list(accumulate(map(item_bytes, [rows["origin"], *keys.arrays]))))
        _clear_unused_bytes(rows)
        types = " and ".join(map(describe, keys.arrays))
        words = f"items of {describe(rows['item'])} with {keys.words(self._field or ())} {types}"
        return rows, fields, words

    def _verify(self, rows: Array, key: ctypes.Array[Field], expected: Expectation) -> str | None:
        """The fault that the library finds, if any."""
        message = ctypes.create_string_buffer(MESSAGE_BYTES)
        items = rows.ctypes.data, len(rows), rows.itemsize
        status = self._api.tidesort_verify_by_fortran(
            self._comm.py2f(), *items, key, len(key), None, None, expected, message
        )
        if status not in (OK, WRONG):
            raise error(status, message.value)
        return message.value.decode() if status == WRONG else None


def _clear_unused_bytes(array: Array) -> None:
    """The long double of x86 uses 10 of its bytes, and the others may hold anything."""
    for name in array.dtype.names or ():
        _clear_unused_bytes(array[name])
    if array.dtype.char == "g" and np.finfo(np.longdouble).nmant == 63:
        raw = array[..., np.newaxis].view(np.uint8)
        (raw if array.dtype.isnative else raw[..., ::-1])[..., 10:] = 0

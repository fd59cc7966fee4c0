"""A guard for any distributed sort. It shares no code with the sort that tidesort runs.

guard = Verifier(particles, orderby="key", origin="id")
my_sort(particles)
guard.check(particles)
"""

import ctypes
import operator

import numpy as np
from mpi4py import MPI

from . import loading
from .agreement import communicator, require_mpi, require_same, same_units, together
from .arrays import Array, Items, describe, items_of, without_gaps
from .keys import OrderBy, field, key_at, names_in, numbers_of
from .structures import MESSAGE_BYTES, OK, WRONG, Expectation, Key, error

__all__ = ["Verifier", "WrongSortError"]


class WrongSortError(AssertionError):
    """The output is not the sorted input. Every rank raises it, with the same message."""


class Verifier:
    """Collective. Remembers a hash of the input, and none of its items.

    `orderby` is one key of numbers, given as for `mpsort.sort`. `count` is the number of items that
    this rank is to end with, by default as many as it brought. To check stability, `origin` names
    an integer field that rises through the input, such as one filled from `mpsort.globalindices`.
    """

    def __init__(
        self,
        source: Items,
        orderby: OrderBy = None,
        comm: MPI.Comm | None = None,
        *,
        count: int | None = None,
        origin: str | None = None,
    ) -> None:
        self._comm = communicator(comm)
        self._api = loading.load(self._comm)
        self._origin = origin
        self._field = names_in(orderby) or None
        self._separate = orderby is not None and self._field is None
        with together(self._comm):
            rows, _, self._layout = self._rows(source, orderby)
            count = len(rows) if count is None else operator.index(count)
            if not 0 <= count < 1 << 63:
                raise ValueError(f"count must be a number of items, not {count}")
        require_same(self._comm, self._layout)
        self._units = same_units(self._comm, items=[source], keys=[orderby])
        before = self._api.tidesort_digest_items(rows.ctypes.data, len(rows), rows.itemsize)
        self._expected = Expectation(before, count, 0, 8 if origin else 0)
        # An origin that does not rise would blame a stable sort, or clear an unstable one.
        if origin and self._verify(rows, Key(), Expectation(before, len(rows), 0, 8)):
            raise ValueError(
                f"the field {origin!r} must rise through the input, by rank and then by position. "
                "Fill it from mpsort.globalindices"
            )

    def check(self, out: Items, keys: Items | None = None) -> None:
        """Collective. Raises `WrongSortError` unless `out` is the sorted input.

        Where `orderby` was an array, `keys` is the same for the output.
        """
        require_mpi()
        with together(self._comm):
            if self._separate != (keys is not None):
                raise ValueError("pass the output's keys if, and only if, orderby was an array")
            rows, key, layout = self._rows(out, keys if self._separate else self._field)
            if layout != self._layout:
                raise ValueError(f"the output has {layout}, but the input had {self._layout}")
        same_units(self._comm, self._units, items=[out], keys=[keys])
        if fault := self._verify(rows, key, self._expected):
            raise WrongSortError(fault)

    def _rows(self, source: Items, orderby: OrderBy) -> tuple[Array, Key, str]:
        """Origin, key and item side by side. Padding is left out: no sort has to keep it."""
        items = items_of(source, "the array")
        keys = numbers_of(items, orderby)
        layout = [
            ("origin", "<u8", (1 if self._origin else 0,)),
            ("key", keys.dtype, keys.shape[1:]),
            ("item", without_gaps(items.dtype), items.shape[1:]),
        ]
        rows = np.zeros(len(items), layout)
        rows["key"], rows["item"] = keys, items
        if self._origin:
            origins = field(items, self._origin)
            if origins.ndim != 1 or origins.dtype.kind not in "iu":
                raise TypeError(f"origin must name a field of integers, not {describe(origins)}")
            rows["origin"][:, 0] = origins
        words = f"items of {describe(rows['item'])} with keys of {describe(keys)}"
        return rows, key_at(keys, 8 if self._origin else 0), words

    def _verify(self, rows: Array, key: Key, expected: Expectation) -> str | None:
        """The fault that the library finds, if any."""
        message = ctypes.create_string_buffer(MESSAGE_BYTES)
        status = self._api.tidesort_verify_fortran(
            self._comm.py2f(), rows.ctypes.data, len(rows), rows.itemsize, key, expected, message
        )
        if status not in (OK, WRONG):
            raise error(status, message.value)
        return message.value.decode() if status == WRONG else None

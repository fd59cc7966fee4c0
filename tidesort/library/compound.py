"""The keys of groups and matches: an array, which may have fields, or a tuple or dict of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mpi4py import MPI

from .agreement import alike, together
from .arrays import Array, Items
from .keys import arrays_in, keys_in

AnyKeys = Items | tuple[Items, ...] | Mapping[Any, Items]


@dataclass(frozen=True)
class CompoundKeys:
    """The first of several keys is the most significant, so a dict's order counts."""

    name: str
    given: AnyKeys

    def parts(self) -> Items | tuple[Items, ...]:
        """The caller's objects, as an order takes them."""
        return tuple(self.given.values()) if isinstance(self.given, Mapping) else self.given

    def form(self) -> str:
        if isinstance(self.given, Mapping):
            return f"a dict {[str(name) for name in self.given]}"
        return f"a tuple of {len(self.given)}" if isinstance(self.given, tuple) else "an array"

    def arrays(self, comm: MPI.Intracomm) -> list[Array]:
        """Collective. One for each part, checked, and with the same dtype on all ranks."""
        with together(comm):
            arrays = arrays_in(self.parts(), self.name)
        arrays = alike(comm, arrays, f"{self.name} as {self.form()}, of")
        with together(comm):
            keys_in(tuple(plain(arrays)), False)
        return arrays

    def result(self, arrays: Sequence[Array]) -> Any:
        """One array for each part, in the form that the caller gave."""
        if isinstance(self.given, Mapping):
            return dict(zip(self.given, arrays, strict=True))
        return tuple(arrays) if isinstance(self.given, tuple) else arrays[0]


def plain(arrays: Sequence[Array]) -> Iterator[Array]:
    """Views without fields, which order as NumPy orders the arrays."""
    for array in arrays:
        if array.dtype.names is None:
            yield array
        for name in array.dtype.names or ():
            # NumPy compares the values of a field from the first, and an order from the last.
            yield from plain([array[name][:, ::-1] if array.dtype[name].shape else array[name]])

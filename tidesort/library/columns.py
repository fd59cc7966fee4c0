"""What a call moves: one array, or a dict of columns that each keep their own dtype."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mpi4py import MPI

from .agreement import alike, same_units, together
from .arrays import Array, Items, items_of

ItemsOrColumns = Items | Mapping[Any, Items]


@dataclass(frozen=True)
class Columns:
    """The columns are in the order of their labels, so ranks may list them in any order."""

    name: str
    given: ItemsOrColumns

    @property
    def _names(self) -> list[Any]:
        return sorted(self.given, key=str) if isinstance(self.given, Mapping) else []

    def labelled(self) -> dict[str, Any]:
        """The caller's objects, under what a message calls each."""
        if not isinstance(self.given, Mapping):
            return {self.name: self.given}
        return {f"the column {name!r} of {self.name}": self.given[name] for name in self._names}

    def arrays(self, count: int, call: str) -> list[Array]:
        """Local. Each must have the `count` items that `call` needs."""
        arrays = []
        for label, value in self.labelled().items():
            arrays.append(items := items_of(value, label))
            if len(items) != count:
                raise ValueError(f"{label} has {len(items)} items, but {call} needs {count} here")
        return arrays

    def agreed(self, comm: MPI.Intracomm, count: int, call: str) -> list[Array]:
        """Collective. The `arrays`, each with one dtype and one unit on all ranks."""
        with together(comm):
            arrays = self.arrays(count, call)
        arrays = alike(comm, arrays, f"called {call} on {self.words()}")
        same_units(comm, **self.beside(self))
        return arrays

    def words(self) -> str:
        """What must be the same on all ranks, for a message that goes on with the arrays' types."""
        if not isinstance(self.given, Mapping):
            return "items of"
        return f"the columns {[str(name) for name in self._names]} of"

    def beside(self, other: "Columns") -> dict[str, list[Any]]:
        """Local. Each column with its like in `other`, as groups for `same_units`."""
        if other.given is not None and other.words() != self.words():
            form = f"a dict with the keys {self._names}" if self._names else "an array"
            raise ValueError(f"{other.name} must be {form}, as {self.name} is")
        mine = self.labelled().values()
        others = [None] * len(mine) if other.given is None else other.labelled().values()
        groups = [f"column {str(name)!r}" for name in self._names] or ["items"]
        return {group: pair for group, *pair in zip(groups, mine, others, strict=False)}

    def result(self, arrays: Sequence[Any]) -> Any:
        """One array for each column, in the form and the order that the caller gave."""
        if not isinstance(self.given, Mapping):
            return arrays[0]
        by_name = dict(zip(self._names, arrays, strict=True))
        return {name: by_name[name] for name in self.given}

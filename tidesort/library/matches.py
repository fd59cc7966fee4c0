"""A match: ids of any two dtypes are compared exactly, and a missing one is filled or named."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mpi4py import MPI

from .agreement import first, greatest, same_units, together, total
from .arrays import Array, describe
from .casts import holds, kept
from .columns import Columns, ItemsOrColumns
from .compound import CompoundKeys, plain
from .inputs import array_of
from .keys import numbered
from .lookups import Lookup, permutation
from .text import widths_in, with_widths


class Match:
    """What `mpsort.match` returns. `found` says for each of `wanted` whether the table has it.

    It needs no closing: each rank may drop it at any time.
    """

    def __init__(self, comm: MPI.Intracomm, wanted: CompoundKeys, ids: CompoundKeys) -> None:
        """Collective."""
        sought, table = _comparable(comm, wanted, ids)
        self._rows = len(table[0])
        with together(comm):
            cast, possible = _cast(sought, table)
        self._lookup = permutation(comm, cast, table) or Lookup(comm, cast, table)
        with together(comm):
            self.found: Array = self._lookup.found & possible
            self._missing = np.flatnonzero(~self.found)
            # The caller may change `wanted` before an error has to name one.
            self._example = [_shown(key[at]) for at in self._missing[:1] for key in sought]

    def take(self, column: ItemsOrColumns, fill: Any = None) -> Any:
        """Collective. From one row for each of `ids`, the row of each of `wanted`.

        A missing id gets `fill`, which the column's dtype must hold exactly, or raises `KeyError`.
        Text is widened to hold it. A dict of columns gives a dict, and its `fill` is one value for
        all or a dict too.
        """
        comm, columns = self._lookup.order.comm, Columns("column", column)
        arrays = columns.agreed(comm, self._rows, "take")
        with together(comm):
            fills = _fills(columns, fill)
        given = fills.labelled().values()
        widths = greatest(comm, *(len(v) if isinstance(v, str | bytes) else 0 for v in given))
        with together(comm):
            arrays = list(map(_widened, arrays, widths))
            rows = list(map(_fill_row, given, arrays, columns.labelled()))
        same_units(comm, **columns.beside(fills))
        self._require_fills(dict(zip(columns.labelled(), rows, strict=True)))
        return columns.result(list(map(self._take, arrays, rows)))

    def __reduce__(self) -> Any:
        raise TypeError("a match cannot be copied or pickled. Keep its ids, and make it again")

    def _require_fills(self, fills: dict[str, Array | None]) -> None:
        """Collective."""
        comm, message = self._lookup.order.comm, None
        lacking = [label for label, row in fills.items() if row is None]
        if lacking and self._example:
            shown = ", ".join(self._example)
            shown = shown if len(self._example) == 1 else f"({shown})"
            message = f"wanted[{self._missing[0]}] is {shown}, which is not among the ids"
            if len(fills) > 1:
                message += f", and there is no fill for {lacking[0]}"
        if failed := first(comm, message):
            raise KeyError(
                f"rank {failed[0]}: {failed[1]}. The number of missing ids is "
                f"{total(comm, len(self._missing))}. Pass fill, and see .found for which they are"
            )

    def _take(self, column: Array, fill: Array | None) -> Array:
        taken = self._lookup.take(column)
        if fill is not None:
            taken[self._missing] = fill
        return taken


def _comparable(
    comm: MPI.Intracomm, wanted: CompoundKeys, ids: CompoundKeys
) -> tuple[list[Array], list[Array]]:
    """Collective. The plain arrays of both, in pairs that have one shape and one kind of value."""
    sought, table = wanted.arrays(comm), ids.arrays(comm)
    if wanted.form() != ids.form():
        raise TypeError(f"wanted is {wanted.form()}, but ids is {ids.form()}. Pass them alike")
    of_ids = numbered(ids.parts())
    same_units(comm, **{key: of_ids[key] + own for key, own in numbered(wanted.parts()).items()})
    # Nobody chose the dtype of an empty list.
    if not total(comm, len(sought[0])):
        sought = [array[:0] for array in table]
    elif not total(comm, len(table[0])):
        table = [array[:0] for array in sought]
    for one, other in zip(sought, table, strict=True):
        if _layout(one) != _layout(other):
            fix = "Convert one to the dtype and shape of the other"
            if {one.dtype.kind, other.dtype.kind} == {"S", "U"}:
                fix = "Decode the bytes first, as with numpy.char.decode"
            raise TypeError(
                f"wanted holds {describe(one)}, which cannot be compared with the "
                f"{describe(other)} of ids. {fix}"
            )
    return list(plain(sought)), list(plain(table))


def _layout(keys: Array) -> object:
    """What two keys must share, for their values to be compared."""
    if keys.dtype.names:
        return [(name, _layout(keys[name])) for name in keys.dtype.names]
    kind = "number" if keys.dtype.kind in "biuf" else keys.dtype.kind
    # A month or a year is no fixed number of days.
    months = kind == "m" and np.datetime_data(keys.dtype)[0] in ("Y", "M")
    return kind, months, keys.shape[1:]


def _cast(sought: list[Array], table: list[Array]) -> tuple[list[Array], Array]:
    """The sought ids in the table's dtypes, and which of them those can hold at all.

    No common dtype holds both int64 and uint64, or int64 and float64. But an id that the table's
    dtype would change cannot be in the table.
    """
    cast, possible = [], np.ones(len(sought[0]), bool)
    for wanted, ids in zip(sought, table, strict=True):
        with np.errstate(all="ignore"):
            cast.append(wanted.astype(ids.dtype, copy=False))
            if wanted.dtype != ids.dtype:
                same = kept(wanted, cast[-1])
                possible &= same if same.ndim == 1 else same.all(axis=1)
    return cast, possible


def _shown(key: Any) -> str:
    return repr(key.item()) if isinstance(key, np.character) else str(key)


def _fills(columns: Columns, fill: Any) -> Columns:
    """The fill of each column, which is None where the caller gave none."""
    if not isinstance(columns.given, Mapping):
        if isinstance(fill, Mapping):
            raise TypeError("fill is a dict, but column is not. Pass one value")
        return Columns("fill", fill)
    if not isinstance(fill, Mapping):
        return Columns("fill", dict.fromkeys(columns.given, fill))
    if unknown := [name for name in fill if name not in columns.given]:
        raise ValueError(f"fill names {unknown[0]!r}, but the columns are {list(columns.given)}")
    fills: dict[Any, Any] = {name: fill.get(name) for name in columns.given}
    return Columns("fill", fills)


def _widened(column: Array, width: int) -> Array:
    """Nobody chose the width of a table's text: it is that of the longest value."""
    if column.dtype.kind not in "SU" or width <= widths_in(column.dtype)[0]:
        return column
    return column.astype(with_widths(column.dtype, iter([width])))


def _fill_row(fill: Any, column: Array, label: str) -> Array | None:
    if fill is None:
        return None
    row = np.zeros((1, *column.shape[1:]), column.dtype)
    _store(fill, row, label)
    return row


def _store(fill: Any, row: Array, label: str) -> None:
    """As NumPy assigns it, with a tuple or a record for fields, but never with another value."""
    if names := row.dtype.names:
        if given := getattr(getattr(fill, "dtype", None), "names", None):
            fill = tuple(fill[name] for name in (names if set(given) == set(names) else given))
        parts = fill if isinstance(fill, tuple) else (fill,) * len(names)
        if len(parts) != len(names):
            raise ValueError(f"fill has {len(parts)} values, but {label} has the fields {names}")
        for name, part in zip(names, parts, strict=True):
            _store(part, row[name], f"the field {name!r} of {label}")
        return
    if row.dtype.kind == "S" and isinstance(fill, str) and fill.isascii():
        fill = fill.encode()
    if np.asarray(fill).dtype.hasobject:
        raise TypeError(
            f"fill is {fill!r}, which NumPy keeps as a Python object. Pass a value of {row.dtype}, "
            "such as numpy.nan for floats or numpy.datetime64('NaT') for dates"
        )
    value, shape = array_of(fill, "fill"), row.shape[1:]
    if value.shape != shape[len(shape) - value.ndim :]:
        raise ValueError(f"fill has the shape {value.shape}, but a row of {label} has {shape}")
    if not holds(row.dtype, value):
        raise ValueError(
            f"{label} holds {row.dtype}, which does not have the exact value of fill, {fill!r}. "
            "Pass a fill of that dtype, or convert the column with .astype first"
        )
    row[0] = value

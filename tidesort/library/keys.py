"""`orderby` and `keys` as columns, and as the fields by which the library describes a key."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from mpi4py import MPI

from .agreement import alike, greatest, together
from .arrays import Array, Items, item_bytes, items_of
from .structures import BYTES, FLOAT, MAX_KEY_BYTES, SIGNED, TIME, UNSIGNED, Field
from .text import code_points

OrderBy = str | list[str] | Items | None
Descending = bool | Sequence[bool]

_TYPES = {"b": UNSIGNED, "u": UNSIGNED, "i": SIGNED, "f": FLOAT, "S": BYTES, "M": TIME, "m": TIME}
_TYPES["U"] = BYTES  # Only in big-endian order do its bytes compare as its characters do.
# Past the exponent of any long double, subnormal ones too.
_EXPONENTS = 1 << 15
# Long doubles are converted so many at a time. The heap keeps the pages of the temporary arrays,
# so larger ones would take a sort past its `max_scratch`.
_CONVERTED_VALUES = 1024


@dataclass(frozen=True)
class Keys:
    """Arrays of shape (N, k). The first is the most significant, and so is its last column."""

    arrays: list[Array]
    descending: list[bool]

    def words(self, names: Sequence[str]) -> str:
        """What must be the same on all ranks, for a message that goes on with the arrays' types."""
        fields = f"the fields {', '.join(map(repr, names))} as " if names else ""
        directions = f" (descending={self.descending})" if any(self.descending) else ""
        return f"{fields}keys{directions} of"

    def addressable(self) -> "Keys":
        """Copies the arrays that `fields` cannot describe: broadcast, or with columns apart."""
        arrays = [
            keys if keys.strides[0] and keys[:1].flags.c_contiguous else keys.copy()
            for keys in self.arrays
        ]
        return Keys(arrays, self.descending)

    def fields(self, offsets: Sequence[int] | None = None) -> ctypes.Array[Field]:
        """For a sort, at these offsets in an item. Without them, for an order, where they are."""
        fields = []
        for index, keys in enumerate(self.arrays):
            kind, width = _TYPES[keys.dtype.kind], keys.itemsize
            big_endian = keys.dtype.str[0] == ">"
            # Adjacent unsigned little-endian columns are one long number.
            joined = kind == UNSIGNED and not big_endian
            columns = keys.shape[1]
            for column in [0] if joined else reversed(range(columns)):
                size = columns * width if joined else width
                field = Field(ctypes.sizeof(Field), kind, big_endian, size, self.descending[index])
                if offsets:
                    field.offset = offsets[index] + column * width
                else:
                    field.values = keys.ctypes.data + column * width
                    field.stride = keys.strides[0]
                fields.append(field)
        return (Field * len(fields))(*fields)


def names_in(orderby: OrderBy) -> list[str]:
    """The fields that it names, if any. Only a list can name several: a tuple is an array."""
    listed = orderby if isinstance(orderby, list) else [orderby]
    return listed if all(isinstance(name, str) for name in listed) else []  # type: ignore[return-value]


def keys_of(items: Array, orderby: OrderBy, descending: Descending = False) -> Keys:
    """Views of the caller's keys."""
    if names := names_in(orderby):
        return _keys_from([field(items, name) for name in names], len(items), descending)
    keys = items if orderby is None else items_of(orderby, "orderby")
    if isinstance(orderby, tuple) and keys.dtype.kind == "U" and keys.ndim == 1:
        raise TypeError("orderby is a tuple of text. Give the names of fields in a list")
    if isinstance(orderby, tuple | list) and keys.ndim > 1 and len(keys) != len(items):
        raise ValueError(
            f"orderby is read as one array, with {len(keys)} keys for {len(items)} items. "
            "For several keys, list the names of fields, or give order() a tuple of arrays. "
            "A Verifier takes that tuple as keys="
        )
    return _keys_from([keys], len(items), descending)


def arrays_in(keys: Items | tuple[Items, ...], name: str) -> list[Array]:
    """One key, or each of a tuple, as an array."""
    if isinstance(keys, list) and any(map(_is_array_type, set(map(type, keys)))):
        raise TypeError(f"{name} is a list of arrays. Pass several keys as a tuple")
    if isinstance(keys, Mapping):
        raise TypeError(f"{name} is a dict. Pass several keys as a tuple, such as of its .values()")
    if not isinstance(keys, tuple):
        return [items_of(keys, name)]
    if not keys:
        raise ValueError(f"{name} is an empty tuple, and must hold an array")
    return [items_of(key, "a key") for key in keys]


def _is_array_type(kind: type) -> bool:
    """A list of any library's columns would be read as one array, with a key for each column."""
    converts = hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")
    return converts and not issubclass(kind, np.generic)


def keys_in(keys: Items | tuple[Items, ...], descending: Descending) -> Keys:
    """Views of the keys of an order."""
    arrays = arrays_in(keys, "keys")
    if names := next(filter(None, (key.dtype.names for key in arrays)), None):
        fields = "".join(f"keys[{name!r}], " for name in names[:2])
        raise TypeError(f"a key has fields. Pass a tuple of them, such as ({fields}...)")
    if len({*map(len, arrays)}) > 1:
        lengths = ", ".join(str(len(key)) for key in arrays)
        raise ValueError(f"the keys have the lengths {lengths}, and must all have the same")
    return _keys_from(arrays, len(arrays[0]), descending)


def numbered(keys: Items | tuple[Items, ...]) -> dict[str, list[Items]]:
    """The keys of an order, as groups for `same_units`."""
    given = keys if isinstance(keys, tuple) else (keys,)
    return {f"key {number}": [key] for number, key in enumerate(given, 1)}


def _keys_from(arrays: list[Array], count: int, descending: Descending) -> Keys:
    columns = [_columns(keys, count) for keys in arrays]
    flags = np.asarray(descending)
    if flags.dtype.kind not in "biu" or flags.shape not in ((), (len(arrays),)):
        raise ValueError(
            f"descending must be True or False, or a list of {len(arrays)} with one for each key, "
            f"not {descending!r}"
        )
    return Keys(columns, np.full(len(arrays), flags, bool).tolist())


def agreed(comm: MPI.Intracomm, keys: Keys, names: Sequence[str] = ()) -> Keys:
    """Collective. The keys in types that the library knows, and that are the same on all ranks."""
    arrays, flags = list(alike(comm, keys.arrays, keys.words(names))), []
    for index, array in enumerate(arrays):
        flags.append(keys.descending[index] if any(keys.descending) else False)
        if _is_long_double(array):
            with together(comm):
                arrays[index] = np.empty((len(array), 3 * array.shape[1]), np.int64)
                for start in range(0, len(array), step := _CONVERTED_VALUES // array.shape[1] + 1):
                    part = array[start : start + step]
                    # Negating them leaves NaNs last, which reversing the integers would not.
                    integers = _as_integers(-part if flags[index] else part)
                    arrays[index][start : start + step] = integers
            flags[index] = False
        elif array.dtype.kind == "U":
            arrays[index] = _as_bytes(comm, array)
    return Keys(arrays, flags)


def field(items: Array, name: str) -> Array:
    if name not in (items.dtype.fields or ()):
        names = ", ".join(items.dtype.names or ["none. Pass keys of text as an array, not a list"])
        raise ValueError(f"the items have no field {name!r}. Their fields: {names}")
    return items[name]


def offset_within(items: Array, keys: Array) -> int | None:
    """Where each of one or more items holds its own key, if the keys are a view of the items."""
    offset = keys.ctypes.data - items.ctypes.data
    inside = (
        0 <= offset <= item_bytes(items) - item_bytes(keys)
        and (len(items) == 1 or keys.strides[0] == items.strides[0])
        and items[:1].flags.c_contiguous
        and keys[:1].flags.c_contiguous
    )
    return offset if inside else None


def _columns(keys: Array, count: int) -> Array:
    if keys.dtype.kind not in _TYPES:
        hint = ". Name their fields as orderby" if keys.dtype.names else ""
        raise TypeError(f"keys must be integers, floats, text or times, not {keys.dtype}{hint}")
    if keys.ndim > 2 or not item_bytes(keys):
        raise ValueError(
            f"keys must have the shape (N,) or (N, k) and some bytes, not {keys.dtype}{keys.shape}"
        )
    if len(keys) != count:
        raise ValueError(f"there are {len(keys)} keys for {count} items")
    return keys[:, np.newaxis] if keys.ndim == 1 else keys


def _as_bytes(comm: MPI.Intracomm, keys: Array) -> Array:
    """Collective. Byte strings in the same order, as short as the text of all ranks allows."""
    with together(comm):
        points = code_points(keys)
        at_each_place = points.max(axis=(0, 1), initial=0)
        length = int(np.flatnonzero(at_each_place).max(initial=0)) + 1
        highest = int(at_each_place.max())
    length, highest = greatest(comm, length, highest)
    character = np.min_scalar_type(highest).newbyteorder(">")
    if length > (most := MAX_KEY_BYTES // character.itemsize):
        raise ValueError(
            f"a key has {length} characters, and a key in this alphabet may have {most}. "
            "Use a shorter key, such as the start of the text, or a hash of it"
        )
    with together(comm):
        packed = points[..., :length].astype(character, order="C")
    return packed.view(f"S{length * character.itemsize}")[..., 0]


def _is_long_double(keys: Array) -> bool:
    return keys.dtype.kind == "f" and keys.itemsize > 8


def _as_integers(keys: Array) -> Array:
    """Three int64 columns for each long double, in the same order: 124 bits, then the exponent."""
    with np.errstate(all="ignore"):
        values = keys.astype(np.longdouble)
        fraction, exponent = np.frexp(np.where(np.isfinite(values), values, 0))
        size = np.where(np.isinf(values), 2 * _EXPONENTS, _EXPONENTS + exponent)
        major = np.where(np.isnan(values), 3 * _EXPONENTS, np.sign(values) * size)
    high = np.floor(np.ldexp(fraction, 62))
    low = np.ldexp(np.ldexp(fraction, 62) - high, 62)
    columns = np.stack([part.astype(np.int64) for part in (low, high, major)], axis=-1)
    return columns.reshape(len(keys), 3 * keys.shape[1])

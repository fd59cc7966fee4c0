"""`orderby` as columns of numbers, in the form that the library describes keys."""

import sys

import numpy as np

from .arrays import Array, Items, item_bytes, items_of
from .structures import FLOAT, SIGNED, UNSIGNED, Key

OrderBy = str | Items | None

_TYPES = {"b": UNSIGNED, "u": UNSIGNED, "i": SIGNED, "f": FLOAT}
# Past the exponent of any long double, subnormal ones too.
_EXPONENTS = 1 << 15


def keys_of(items: Array, orderby: OrderBy) -> Array:
    """An (N, k) array. It is a view of the caller's keys, unless they are long doubles."""
    if isinstance(orderby, str):
        keys = field(items, orderby)
    else:
        keys = items if orderby is None else items_of(orderby, "orderby")
    if keys.dtype.kind not in _TYPES:
        hint = ". Name one field as orderby" if keys.dtype.names else ""
        raise TypeError(f"keys must be integers or floats, not {keys.dtype}{hint}")
    if keys.ndim > 2 or 0 in keys.shape[1:]:
        raise ValueError(f"keys must have the shape (N,) or (N, k), not {keys.shape}")
    if len(keys) != len(items):
        raise ValueError(f"there are {len(keys)} keys for {len(items)} items")
    columns = keys[:, np.newaxis] if keys.ndim == 1 else keys
    return _as_integers(columns) if columns.itemsize > 8 else columns


def field(items: Array, name: str) -> Array:
    if name not in (items.dtype.fields or ()):
        names = ", ".join(items.dtype.names or ["none"])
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


def key_at(keys: Array, offset: int) -> Key:
    big_endian = keys.dtype.isnative == (sys.byteorder == "big")
    return Key(_TYPES[keys.dtype.kind], big_endian, keys.itemsize, keys.shape[1], offset)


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

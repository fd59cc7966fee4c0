"""Callers' arrays as items: one for each index of the first axis, or each element of `.flat`."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .inputs import array_of

Array = NDArray[Any]
Items = ArrayLike | np.flatiter


def items_of(value: Items, name: str) -> Array:
    """A view where the object allows one. The flat iterator of an array with gaps does not."""
    array = array_of(value, name)
    if array.ndim == 0:
        raise ValueError(f"{name} is a single value, and must be an array")
    return array


def item_bytes(items: Array) -> int:
    return items.itemsize * prod(items.shape[1:])


def describe(items: Array) -> str:
    return f"{items.dtype}{items.shape[1:] or ''}"


def without_gaps(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same fields with no padding, nor the hidden fields of a view such as `a[["x", "y"]]`."""
    if dtype.subdtype:
        return np.dtype((without_gaps(dtype.subdtype[0]), dtype.subdtype[1]))
    if dtype.names is None:
        return dtype
    return np.dtype([(name, without_gaps(dtype[name])) for name in dtype.names])


def has_gaps(items: Array) -> bool:
    return without_gaps(items.dtype).itemsize != items.itemsize


def like(items: Array, count: int) -> Array:
    return np.empty((count, *items.shape[1:]), items.dtype)

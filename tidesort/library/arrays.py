"""Callers' arrays as items: one for each index of the first axis, or each element of `.flat`."""

from collections.abc import Iterable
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


def copied_bytes(arrays: Iterable[Array], *values: object) -> int:
    """The bytes of those arrays that are not views of the caller's `values`.

    Only NumPy's arrays and lists are judged, since any other object may hide its memory.
    """
    bases = [value.base if isinstance(value, np.flatiter) else value for value in values]
    if not all(isinstance(base, np.ndarray | list | tuple) for base in bases):
        return 0
    own = [base for base in bases if isinstance(base, np.ndarray)]
    return sum(a.nbytes for a in arrays if not any(np.may_share_memory(a, base) for base in own))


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

"""Callers' arrays as items: one for each index of the first axis, or each element of `.flat`."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Items = ArrayLike | np.flatiter


def items_of(value: Items, name: str) -> Array:
    """A view, except of a list or of the flat iterator of an array with gaps."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would stay behind. Fill it first")
    array = value.base.reshape(-1) if isinstance(value, np.flatiter) else np.asarray(value)
    if array.dtype.hasobject:
        raise TypeError(
            f"{name} holds Python objects, which cannot move between ranks. Use a plain dtype"
        )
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


class Output:
    """Where sorted items go. `direct` is the caller's own memory, if the library can write it."""

    def __init__(self, value: Items, like: Array, name: str) -> None:
        flat = isinstance(value, np.flatiter)
        target = value.base if isinstance(value, np.flatiter) else value
        if not isinstance(target, np.ndarray):
            raise TypeError(f"{name} must be a NumPy array to write to, not {type(value).__name__}")
        self._target = items_of(target, name)
        if not target.flags.writeable:
            raise ValueError(f"{name} is read-only. Pass a writable array as out")
        self.count = target.size if flat else len(target)
        shape = () if flat else target.shape[1:]
        if shape != like.shape[1:] or not np.can_cast(like.dtype, target.dtype, "unsafe"):
            raise ValueError(
                f"{name} has items of {target.dtype}{shape or ''}, "
                f"which cannot hold {describe(like)}"
            )
        plain = target.flags.c_contiguous and target.dtype == like.dtype
        self.direct = self._target.reshape(self.count, *shape) if plain else None

    def store(self, items: Array) -> None:
        self._target[...] = items.reshape(self._target.shape)

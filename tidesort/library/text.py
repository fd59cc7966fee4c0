"""Text of fixed width. NumPy chooses that width from the values, so ranks often differ in it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrays import Array

Dtype = np.dtype[Any]


def widths_in(dtype: Dtype) -> list[int]:
    """The characters of each text in a dtype, which may have fields."""
    if dtype.base.names:
        return [width for name in dtype.base.names for width in widths_in(dtype.base[name])]
    kind = dtype.base.kind
    return [dtype.base.itemsize // np.dtype((kind, 1)).itemsize] if kind in "SU" else []


def with_widths(dtype: Dtype, widths: Iterator[int]) -> Dtype:
    """The reverse: each text takes the next of the widths. A dtype with text loses its padding."""
    if not widths_in(dtype):
        return dtype
    if dtype.subdtype:
        return np.dtype((with_widths(dtype.base, widths), dtype.shape))
    if dtype.names:
        return np.dtype([(name, with_widths(dtype[name], widths)) for name in dtype.names])
    return np.dtype(f"{dtype.str[:2]}{next(widths)}")


def code_points(text: Array) -> Array:
    """The characters of Unicode text as numbers, along a new last axis. It is a view."""
    return text[..., np.newaxis].view(f"{text.dtype.str[0]}u4")

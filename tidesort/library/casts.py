"""Whether a cast from one dtype to another keeps every value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def kept(items: NDArray[Any], stored: NDArray[Any]) -> NDArray[np.bool_]:
    """Which values of `stored`, a cast of `items`, can be cast back to them."""
    back = (stored if items.dtype.kind == "c" else stored.real).astype(items.dtype)
    same = (back == items) | ((back != back) & (items != items))
    # A cast between signed and unsigned can be undone, although it changes the value.
    if {items.dtype.kind, stored.dtype.kind} == {"i", "u"}:
        same &= (items >= 0) & (stored >= 0)
    # So can one of a float past the integers' range, as on Arm, whose casts saturate.
    for integers, floats in ((items, stored), (stored, items)):
        if integers.dtype.kind in "iu" and floats.dtype.kind in "fc":
            same &= np.isfinite(floats) & (floats.real < float(np.iinfo(integers.dtype).max + 1))
    return np.asarray(same)


def same_values(items: NDArray[Any], stored: NDArray[Any]) -> bool:
    """Whether the cast `kept` them all."""
    try:
        return items.shape == stored.shape and bool(kept(items, stored).all())
    except (ValueError, OverflowError):  # Text that was cut short may be no number at all.
        return False


def holds(dtype: np.dtype[Any], values: NDArray[Any]) -> bool:
    """Whether `dtype` has each of the values, and as what it is: a number, a time or a text."""
    if values.dtype == dtype:
        return True
    kinds = {values.dtype.kind, dtype.kind}
    if len(kinds) > 1 and not kinds <= set("biufcO"):
        return False
    with np.errstate(all="ignore"):
        return same_values(values, values.astype(dtype))

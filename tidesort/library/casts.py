"""Whether a cast from one dtype to another keeps every value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def same_values(items: NDArray[Any], stored: NDArray[Any]) -> bool:
    """Whether `stored`, a cast of `items`, can be cast back to them."""
    if items.shape != stored.shape:
        return False
    # A cast between signed and unsigned can be undone, although it changes the value.
    if {items.dtype.kind, stored.dtype.kind} == {"i", "u"} and np.any((items < 0) | (stored < 0)):
        return False
    # So can rounding the greatest integer up, on processors whose casts saturate, such as Arm's.
    to_floats = items.dtype.kind in "iu" and stored.dtype.kind in "fc"
    if to_floats and np.any(stored.real >= float(np.iinfo(items.dtype).max + 1)):
        return False
    try:
        back = (stored if items.dtype.kind == "c" else stored.real).astype(items.dtype)
    except (ValueError, OverflowError):  # Text that was cut short may be no number at all.
        return False
    return bool(np.all((back == items) | ((back != back) & (items != items))))


def holds(dtype: np.dtype[Any], values: NDArray[Any]) -> bool:
    """Whether `dtype` has each of the values, and as what it is: a number, a time or a text."""
    if values.dtype == dtype:
        return True
    kinds = {values.dtype.kind, dtype.kind}
    if len(kinds) > 1 and not kinds <= set("biufcO"):
        return False
    with np.errstate(all="ignore"):
        return same_values(values, values.astype(dtype))

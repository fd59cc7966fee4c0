"""NumPy's quantiles of a distributed array. Each step rounds as NumPy 2.4's does."""

import math
import zlib
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from .agreement import alike, communicator, first, greatest, together, total
from .arrays import Array, Items, describe, items_of
from .contexts import Settings
from .errors import warn
from .inputs import array_of
from .orders import Order, cuts_for
from .selection import Selector, chunks, flattened

_METHODS = ("linear", "lower", "higher", "nearest", "inverted_cdf")
# Weights are added as integers, in units that bring their sum just below 2^_SUM_BITS.
_SUM_BITS = 61
_FLOAT_BITS = 53
# Up to this many items, NumPy's own sum of the weights is repeated where its rounding could matter.
# That sum is serial, and beyond this size its rounding could matter for nearly any q.
MOST_REPEATED_ITEMS = 1 << 25
_TAG = 1000  # Above the library's own.


def quantile(
    x: Items,
    q: ArrayLike,
    comm: MPI.Comm | None = None,
    *,
    weights: ArrayLike | None = None,
    method: str = "linear",
) -> Any:
    """`numpy.quantile` of all the values of the distributed array, on every rank.

    `method` is linear, lower, higher, nearest or inverted_cdf. Only the last takes `weights`, one
    for each local value. As in NumPy, a NaN among the values makes every quantile NaN.
    """
    comm = communicator(comm)
    with together(comm):
        values, shares = items_of(x, "x"), _checked_q(q)
        if not isinstance(method, str) or method not in _METHODS:
            raise ValueError(f"method must be one of {', '.join(_METHODS)}, not {method!r}")
        if values.dtype.names:
            raise TypeError(f"x has fields. Pass one of them, such as x[{values.dtype.names[0]!r}]")
        masses = None if weights is None else _checked_weights(weights, values, method)
        values = flattened(values)
    plain = type(q) in (int, float)
    call = f"called quantile with {_described(shares, plain)}, method={method}"
    (values,) = alike(comm, [values], f"{call} and {'no ' if masses is None else ''}weights on")
    interpolates = method == "linear" and shares.dtype.kind == "f"
    if interpolates and values.dtype.kind in "bSU":
        raise TypeError(
            f"there is nothing between two values of {values.dtype}. Pass numbers, or another "
            'method, such as method="lower"'
        )
    selector = Selector(comm, values, False, values=[x], weights=[weights])
    if not selector.size:
        raise ValueError("x is empty on every rank, so it has no quantiles")

    if masses is not None:
        result = _weighted(selector, masses, shares.reshape(-1)).reshape(shares.shape)
    elif interpolates:
        result = _interpolated(selector, shares, plain)
    else:
        result = selector.values_of(selector.indices_at(_places(selector.size, shares, method)))
    if values.dtype.kind in "fmM":
        highest = values.max() if len(values) else 0
        if found := first(comm, highest if highest != highest else None):
            if not shares.ndim:
                return found[1]
            result[...] = found[1]
    return result[()]


def _checked_q(q: ArrayLike) -> Array:
    shares = np.array(q) if isinstance(q, float) else array_of(q, "q")
    if shares.dtype.kind not in "buif":
        raise TypeError(f"q must be real numbers, not {shares.dtype}")
    if len(wrong := shares[~((shares >= 0) & (shares <= 1))]):
        raise ValueError(f"q must be from 0 to 1, not {wrong[0]}")
    return shares if shares.dtype.kind == "f" else shares.astype(np.int64)


def _described(shares: Array, plain: bool) -> str:
    if not shares.ndim:
        return f"q={shares}" if plain else f"q={shares.dtype}({shares})"
    # The bytes of a long double include its padding.
    mark = zlib.crc32((shares.astype(np.float64) + 0.0).tobytes())
    return f"q of {shares.dtype}{shares.shape} with the checksum {mark:08x}"


def _checked_weights(weights: ArrayLike, values: Array, method: str) -> Array:
    if method != "inverted_cdf":
        raise ValueError(f'weights need method="inverted_cdf", as in NumPy, not {method!r}')
    given = items_of(weights, "weights")
    if given.size and given.dtype.kind not in "buif":
        raise TypeError(f"weights must be real numbers, not {describe(given)}")
    if given.shape != values.shape and (given.size or values.size):
        raise ValueError(f"weights has the shape {given.shape}, but x has {values.shape}")
    masses = flattened(given)
    # The library reads the usual types where they lie.
    if not masses.size or not masses.dtype.isnative or masses.dtype.char in "eg":
        masses = masses.astype(np.float64)
    if not (least := masses.min(initial=0)) >= 0:
        raise ValueError(f"weights must be finite and not negative, but one is {least}")
    return masses


def _scaled(count: int, shares: Array) -> Array:
    with np.errstate(all="ignore"):
        scaled = np.asarray(count * shares)
    if not np.isfinite(scaled).all():
        raise ValueError(f"q is {shares.dtype}, which cannot count {count} items. Pass float64")
    return scaled


def _places(size: int, shares: Array, method: str) -> Array:
    if method == "inverted_cdf":
        places = np.ceil(_scaled(size, shares) - shares.dtype.type(1))
    else:
        rounded: Any = {"higher": np.ceil, "nearest": np.around}.get(method, np.floor)
        places = rounded(_scaled(size - 1, shares))
    return np.asarray(np.clip(places.astype(np.int64), 0, size - 1))


def _interpolated(selector: Selector, shares: Array, plain: bool) -> Array:
    """A `plain` q is a Python float, which leaves floats in their own dtype."""
    last = selector.size - 1
    virtual = _scaled(last, shares)
    at_end = virtual >= last
    below = np.where(at_end, last, np.floor(virtual).astype(np.int64))
    low, high = selector.values_of(
        selector.indices_at(np.stack([below, np.minimum(below + 1, last)]).reshape(2, -1))
    )
    # At the end, any share above a half gives the last value, with NumPy's sign for a zero.
    between = np.where(at_end, min(last + 1, 2), virtual - below).astype(virtual.dtype).reshape(-1)
    share = float(between[0]) if plain else between
    with np.errstate(all="ignore"):
        step = high - low
        result = low + step * share
        upper = between >= 0.5
        result[upper] = (high - step * (1 - share))[upper]
    if step.dtype.kind == "i" and (step < 0).any():
        warn(RuntimeWarning(f"a difference overflows {step.dtype}, as in NumPy. Pass floats"))
    return np.asarray(result).reshape(shares.shape)


def _weighted(selector: Selector, weights: Array, shares: Array) -> Array:
    """For each share, the first value at which the cumulated weight reaches that of the whole.

    Our sums are exact, and NumPy's are rounded at every item. So this looks up both ends of the
    range in which NumPy's answer can lie, and they nearly always have the same value.
    """
    comm, size = selector.comm, selector.size
    unit, whole, exact = _in_units(comm, weights)
    # The least sum that reaches each share, one bit at a time.
    short = np.zeros(len(shares), np.int64)
    for bit in reversed(range(whole.bit_length())):
        tried = np.minimum(short + (1 << bit), whole)
        short = np.where(_reaches(tried / float(whole), shares), short, tried)
    if exact or size > MOST_REPEATED_ITEMS:
        return selector.values_of(selector.indices_at(short, weights, unit))
    # Each of NumPy's additions is off by at most 2^-53 of its sum, and each weight by one unit.
    error = (short * (1.01 * (size + 8) / 2**_FLOAT_BITS)).astype(np.int64) + 2 * size
    ends = np.clip([short - error, short + error], 0, whole - 1)
    low, high = selector.values_of(selector.indices_at(ends, weights, unit))
    if np.array_equal(low, high, equal_nan=low.dtype.kind in "fmM"):
        return np.asarray(low)
    return selector.values_of(selector.indices_at(_places_by_serial_sum(selector, weights, shares)))


def _in_units(comm: MPI.Intracomm, weights: Array) -> tuple[float, int, bool]:
    """Collective. A unit, the weights' sum in it, and whether float64 adds them exactly."""
    with np.errstate(all="ignore"):
        rough = np.array([weights.sum(dtype=np.float64)])
    comm.Allreduce(MPI.IN_PLACE, rough)
    comm.Bcast(rough)  # MPI need not round alike on all ranks.
    if not 0 < rough[0] < math.inf:
        raise ValueError(f"the weights add up to {rough[0]}, and must have a finite, positive sum")
    # The margin gives one unit to all sums near a power of two, however they were rounded.
    fraction, exponent = math.frexp(rough[0])
    unit = max(math.ldexp(1, exponent + (fraction > 0.999) - _SUM_BITS), math.ulp(0))
    whole, bits, rounded = 0, 0, False
    for part in chunks(len(weights)):
        with np.errstate(under="ignore"):
            scaled = np.divide(weights[part], unit, dtype=np.float64)
        units = np.ceil(scaled).astype(np.int64)
        whole += int(units.sum())
        bits |= int(np.bitwise_or.reduce(units))
        rounded = rounded or bits % (1 << _SUM_BITS - _FLOAT_BITS) > 0 or (units != scaled).any()
    return unit, total(comm, whole), greatest(comm, rounded) == [0]


def _reaches(cdf: Array, shares: Array) -> Array:
    """Even a share of 0 skips the values without weight."""
    cdf = _as_compared(cdf, shares)
    return np.asarray((cdf >= shares) & (cdf > 0))


def _as_compared(cdf: Array, shares: Array) -> Array:
    with np.errstate(under="ignore"):
        return cdf.astype(shares.dtype) if shares.dtype.kind == "f" else cdf


def _places_by_serial_sum(selector: Selector, weights: Array, shares: Array) -> Array:
    """Collective. Adds the weights in sorted order, one rank after another, as NumPy does."""
    order = Order(selector.comm, selector.keys, cuts_for(len(weights)), Settings())
    with together(selector.comm):
        weights = weights.astype(np.float64, copy=False)
    sums = order.apply(weights)
    comm = selector.context.comm  # The caller's may have messages of its own on their way.
    carried = np.zeros(1)
    if comm.rank > 0:
        comm.Recv(carried, comm.rank - 1, _TAG)
    if len(sums):
        sums[0] += carried[0]
        carried[0] = np.cumsum(sums, out=sums)[-1]
    if comm.rank + 1 < comm.size:
        comm.Send(carried, comm.rank + 1, _TAG)
    comm.Bcast(carried, comm.size - 1)
    with together(comm), np.errstate(under="ignore"):
        cdf = _as_compared(np.divide(sums, carried[0], out=sums), shares)
        short = np.maximum(np.searchsorted(cdf, shares), np.searchsorted(cdf, 0, "right"))
    comm.Allreduce(MPI.IN_PLACE, short)
    return np.asarray(short)

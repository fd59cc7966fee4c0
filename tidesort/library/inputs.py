"""The one place where a caller's object becomes an array. It keeps every value, or raises.

`numpy.asarray` rounds integers that meet floats or missing values, drops masks, and reads a FITS
table's raw storage. So its result is checked against what the object says of itself. Objects are
known by their attributes: pandas, polars, Arrow and astropy are never imported.
"""

import re
from array import array as TypedArray
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .casts import holds

Array = NDArray[Any]

# DLPack's device types for host memory: plain, pinned by CUDA, and pinned by ROCm.
_HOST_DEVICES = (1, 3, 11)
_BUFFERS = (TypedArray, bytearray, memoryview)
_SCALARS = (int, float, complex, str, bytes, np.number, np.bool_)
# Such as "float64", "double[pyarrow]" or "torch.float32".
_FLOAT_TYPE = r"(\w+\.)?(float|double)\d*(\[\w+\])?"


def array_of(value: Any, name: str) -> Array:
    """A plain array with the values of `value`, which is a view where the object allows one."""
    if isinstance(value, np.flatiter):
        return array_of(value.base, name).reshape(-1)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(
            f"{name} is a masked array, whose mask would stay behind. Fill it first, with .filled()"
        )
    return _checked(value, name)


def memory_of(value: Any, name: str) -> Array:
    """The same for an object to write to: the array is the object's own memory, never a copy."""
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            raise TypeError(
                f"{name} holds Python objects, and cannot be written. Pass an array of a plain "
                "dtype as out, such as U16 for text"
            )
        array_of(value, name)  # For its checks, since it may return a copy.
        # Two slices of a FITS table share a decoded column only if the table has cached it.
        for field in _decoded_fields(value):
            if np.may_share_memory(value[:][field], value[:][field]):
                raise TypeError(
                    f"{name} keeps its own copy of the column {field!r}, which would stay as it "
                    f"is. Use a plain array, such as numpy.array({name})"
                )
        return np.asarray(value)
    if _only_dlpack(value):
        array = array_of(value, name)
        if not array.size or np.may_share_memory(array, array_of(value, name)):
            return array
    elif _on_gpu(value):
        raise _gpu_error(name)
    raise TypeError(
        f"{name} must be a NumPy array to write to, not {type(value).__name__}, whose array may "
        "be only a copy. Pass a NumPy array as out"
    )


def units_of(value: Any) -> dict[str, str]:
    """The physical unit of a quantity, under "", or those of a table's columns by their names."""
    units = {}
    for label, column in _columns(value) or [("", value)]:
        for unit in (_attribute(column, "unit"), _attribute(column, "units")):
            # A string is no physical unit: pandas has the resolution of times there.
            if isinstance(unit, str | None):
                continue
            if getattr(column, "size", None) != 0:
                units[label] = str(unit) or "1"
    return units


def hides_spaces(value: Any) -> bool:
    """Whether it is a `chararray`, as FITS text is, whose values end before their padding."""
    return isinstance(value, np.ndarray) and hasattr(type(value), "rstrip")


def _checked(value: Any, name: str) -> Array:
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value
    converted = _converted(value, name)
    array = np.asarray(converted)
    if columns := _columns(value):
        _check_table(columns, array, name)
    else:
        _check_mask(value, name)
    if array.dtype.hasobject:
        return _text(value, array, name)
    if hides_spaces(value):
        shown = np.asarray(np.char.rstrip(array), array.dtype)
        return array if np.array_equal(shown, array) else shown
    if isinstance(value, np.ndarray):
        _check_subclass(value, array, name)
    elif array.ndim and isinstance(value, Sequence) and not isinstance(value, _BUFFERS):
        _check_sequence(value, array, name)
    elif not columns:
        _check_mask(converted, name)
        _check_missing(value, array, name)
        _check_integers(value, array, name)
    return array


def _converted(value: Any, name: str) -> Array:
    """Some objects on a GPU, such as JAX's, copy themselves to the host when NumPy asks."""
    if not hasattr(value, "__array__") and _on_gpu(value):
        raise _gpu_error(name)
    try:
        return np.from_dlpack(value) if _only_dlpack(value) else np.asanyarray(value)
    except (KeyboardInterrupt, SystemExit, MemoryError, ValueError):
        raise
    except BaseException as error:  # A panic of polars is no Exception.
        if _on_gpu(value):
            raise _gpu_error(name) from error
        raise TypeError(
            f"{name} does not convert to an array ({error}). Pass a NumPy array in host memory"
        ) from error


def _only_dlpack(value: Any) -> bool:
    return hasattr(value, "__dlpack__") and not hasattr(value, "__array__")


def _on_gpu(value: Any) -> bool:
    # Arrow raises for a column that DLPack cannot describe.
    with suppress(AttributeError, TypeError):
        return value.__dlpack_device__()[0] not in _HOST_DEVICES
    return hasattr(value, "__cuda_array_interface__")


def _gpu_error(name: str) -> TypeError:
    return TypeError(
        f"{name} is on a GPU or another device, and tidesort works only in host memory. Copy it to "
        "the host first, as with .get() in CuPy or .cpu() in PyTorch"
    )


def _attribute(value: Any, name: str) -> Any:
    """None if it is absent. Plain `getattr` would also find a column or a row of that name."""
    own = hasattr(type(value), name) or name in getattr(value, "__dict__", ())
    return getattr(value, name, None) if own else None


def _columns(value: Any) -> list[tuple[str, Any]]:
    """A table's columns with their names. Any other object has none."""
    if isinstance(value, np.ndarray):
        return []
    if hasattr(type(value), "struct") and _declared_type(value).startswith("struct("):  # polars
        value = value.struct.unnest()
    columns = _attribute(value, "columns")
    if not isinstance(columns, Iterable) or not hasattr(value, "__array__"):
        return []
    if hasattr(type(value), "items"):  # pandas and astropy
        return [(str(label), column) for label, column in value.items()]
    if hasattr(type(value), "column_names"):  # Arrow
        return list(zip(value.column_names, columns, strict=True))
    return [(label, value[label]) for label in columns]


def _declared_type(value: Any) -> str:
    """The object's own name for the type of its values, in lower case."""
    declared = getattr(value, "dtype", None)
    if declared is None:
        declared = _attribute(value, "type") or ""
    return str(getattr(getattr(declared, "categories", None), "dtype", declared)).lower()


def _text(value: Any, objects: Array, name: str) -> Array:
    """pandas, polars and Arrow hand out text as Python objects. No other objects can move."""
    elements = objects.ravel().tolist()
    kinds = set(map(type, elements))
    for kind in (str, bytes):
        if all(issubclass(each, kind) for each in kinds):
            text = np.array(elements, kind)
            if text.tolist() != elements:
                raise TypeError(
                    f"{name} has text that ends in a null character, which an array would drop. "
                    "Remove that character, or add another after it"
                )
            return text.reshape(objects.shape)
    raise TypeError(
        f"{name} holds Python objects, which cannot move between ranks. {_plain_form(value)}"
    )


def _plain_form(value: Any) -> str:
    if re.match(r"datetime64\[\w+, |timestamp.*tz=", _declared_type(value)):
        return "Pass its times in UTC, without their zone, as from .dt.tz_convert(None)"
    return "Use a plain dtype, fill missing values, and give an order a table as a dict of columns"


def _check_mask(value: Any, name: str) -> None:
    mask = _attribute(value, "mask")
    if isinstance(mask, np.ndarray) and np.count_nonzero(mask):
        raise TypeError(
            f"{name} has masked values, whose mask would stay behind. Fill them first, with "
            ".filled(value)"
        )


def _check_table(columns: list[tuple[str, Any]], array: Array, name: str) -> None:
    # A column's own fault comes first, since the fix for a mixed table would hide it.
    arrays = [_checked(column, f"the column {label!r} of {name}") for label, column in columns]
    for (label, _), values in zip(columns, arrays, strict=True):
        dtype = array.dtype[label].base if array.dtype.names else array.dtype
        if not dtype.hasobject and not holds(dtype, values):
            raise TypeError(
                f"{name} would become one array of {dtype}, which changes the {values.dtype} "
                f"values of its column {label!r}. Pass the columns one at a time, or give an "
                "order a dict of them, such as pandas' dict(frame)"
            )


def _decoded_fields(value: Array) -> list[str]:
    """The fields for which a subclass hands out something other than its stored bytes.

    A slice is asked, since a FITS table would keep what it decodes.
    """
    stored = np.asarray(value)
    if type(value) is np.ndarray or not stored.ndim or not stored.size:
        return []
    fields, part = stored.dtype.names or (), value[:]
    return [field for field in fields if not np.may_share_memory(part[field], stored)]


def _check_subclass(value: Array, stored: Array, name: str) -> None:
    if stored.ndim and stored.dtype.kind in "biufc":
        shown = np.asarray(value[:])
        if not np.may_share_memory(shown, stored) and not np.array_equal(shown, stored, True):
            raise TypeError(
                f"{name} stores its values scaled or encoded. Pass a plain array of them, such as "
                f"numpy.array({name}[:])"
            )
    for field in _decoded_fields(value):
        shown, raw = np.asarray(value[:][field]), stored[field]
        if shown.dtype.kind == "U" and raw.dtype.kind == "S":  # FITS pads text with spaces.
            shown, raw = np.char.rstrip(np.char.encode(shown, "latin-1")), np.char.rstrip(raw)
        if not np.array_equal(shown, raw, equal_nan=shown.dtype.kind == raw.dtype.kind == "f"):
            raise TypeError(
                f"{name} stores its column {field!r} scaled or encoded, so its bytes are not its "
                "values. Pass the columns one at a time, or astropy's Table(data).as_array()"
            )


def _check_sequence(values: Sequence[Any], array: Array, name: str) -> None:
    """NumPy gives all the elements of a list one dtype, whether or not they fit it."""
    units: set[str] = set()
    for part in _parts(values, array.dtype):
        units.update(units_of(part).values())
        if not holds(array.dtype, _element(part, name)):
            raise TypeError(
                f"{name} would become an array of {array.dtype}, which changes some of its values. "
                "Pass a NumPy array of a dtype that holds them all, such as int64 or uint64 for "
                "large integers, or a structured one for rows of several types"
            )
    if len(units) > 1:
        raise TypeError(f"{name} mixes the units {sorted(units)}. Convert them to one first")


def _element(part: Any, name: str) -> Array:
    return part if type(part) is np.ndarray else _checked(part, f"an element of {name}")


def _parts(values: Sequence[Any], dtype: np.dtype[Any]) -> Iterator[Any]:
    """The elements of nested lists. For speed, all scalars of one type come as one array."""
    for kind in dict.fromkeys(map(type, values)):
        # NumPy counts durations as integers, but each may have its own resolution.
        scalar = issubclass(kind, _SCALARS) and not issubclass(kind, np.timedelta64)
        if scalar and np.dtype(kind) == dtype:
            continue
        group: list[Any] = [value for value in values if type(value) is kind]
        if issubclass(kind, list | tuple):
            yield from _parts(list(chain.from_iterable(group)), dtype)
        elif issubclass(kind, int) and dtype.kind in "fc":
            yield np.array(group, object)
        elif scalar:
            yield np.array(group)
        else:
            yield from group


def _missing(column: Any) -> int:
    """Arrow has the count as an attribute, and polars as a method."""
    count = getattr(column, "null_count", None)
    count = count() if callable(count) else count
    return count if isinstance(count, int) else 0


def _check_missing(column: Any, array: Array, name: str) -> None:
    """A missing value may become NaN or NaT, but never a value that looks real."""
    missing = _missing(column)
    if missing and np.count_nonzero(array != array) < missing:
        raise TypeError(
            f"{name} has missing values, which an array of {array.dtype} cannot show. Fill them "
            "first, as with .fill_null(value)"
        )


def _check_integers(column: Any, array: Array, name: str) -> None:
    """A column of integers turns into floats if it has a missing value."""
    declared = _declared_type(column)
    if array.dtype.kind != "f" or re.fullmatch(_FLOAT_TYPE, declared):
        return
    limit = 2.0 ** (np.finfo(array.dtype).nmant + 1)
    if not np.any(np.abs(array) >= limit):
        return
    for method in ("to_pylist", "to_list", "tolist"):
        if callable(listed := getattr(column, method, None)):
            exact = holds(array.dtype, np.array([*_integers_in(listed())], object))
            break
    else:
        exact = "int" not in declared and not _missing(column)
    if not exact:
        raise TypeError(
            f"{name} would become {array.dtype}, which rounds its integers above {limit:.0f}. "
            "Fill its missing values first, as with .fillna(value) or .fill_null(value), and keep "
            "integers apart from floats"
        )


def _integers_in(values: Iterable[Any]) -> Iterator[int]:
    for value in values:
        if isinstance(value, int | np.integer):
            yield int(value)
        elif isinstance(value, list | tuple | Mapping):
            yield from _integers_in(value.values() if isinstance(value, Mapping) else value)

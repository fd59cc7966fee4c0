"""Objects of the real pandas, polars, Arrow and astropy become exact arrays, or are refused."""

import array
import io
from collections import deque

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy import units
from astropy.io import fits
from astropy.nddata import NDDataArray
from astropy.table import Column, MaskedColumn, QTable, Table
from astropy.utils.masked import Masked
from hypothesis import given, settings
from hypothesis import strategies as st

from tidesort.library.inputs import array_of, memory_of, units_of

ID = 2**62 + 1
IDS, GAP, HALVES = [ID, ID + 2], [ID, None], [0.5, 1.5]
DAYS = np.array(["2020-01-01", "2021-06-01"], "M8[us]")
COLUMNS = {
    "nullable": lambda values: pd.Series(values, dtype="Int64"),
    "unsigned": lambda values: pd.array(values, dtype="UInt64"),
    "index": lambda values: pd.Index(values, dtype="Int64"),
    "categorical": lambda values: pd.Series(pd.Categorical(values)),
    "Arrow-backed": lambda values: pd.Series(values, dtype="int64[pyarrow]"),
    "Arrow": pa.array,
    "chunked": lambda values: pa.chunked_array([values[:1], values[1:]], pa.int64()),
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
    "polars": pl.Series,
}


class Exported:
    """It has nothing but DLPack. Device 2 is a CUDA GPU."""

    def __init__(self, export, device=1):
        self.export, self.device = export, device

    def __dlpack__(self, **options):
        return self.export().__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


def fits_table(values, form, **options):
    """As it is read from a file."""
    columns = [fits.Column("id", "K", array=IDS), fits.Column("x", form, array=values, **options)]
    fits.BinTableHDU.from_columns(columns).writeto(file := io.BytesIO())
    return fits.getdata(io.BytesIO(file.getvalue()))


def refused(words, *values, function=array_of):
    for value in values:
        with pytest.raises(TypeError, match=words):
            function(value, "source")


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_of_integers_is_exact_or_refused(kind):
    column = COLUMNS[kind]
    assert array_of(column(IDS), "source").tolist() == IDS
    refused("[Ff]ill.* missing values|missing values.*Fill", column(GAP))
    np.testing.assert_array_equal(array_of(column([7, None]), "source"), [7, np.nan])


def test_a_missing_value_never_becomes_a_real_one():
    for column in (
        pa.chunked_array([pa.array([7, None, 8]).dictionary_encode()]),
        pa.chunked_array([pa.array([7.0, None, 8.0]).dictionary_encode()]),
    ):
        try:
            found = array_of(column, "source")
        except TypeError as error:
            assert "missing values" in str(error)
        else:
            np.testing.assert_array_equal(found, [7, np.nan, 8])
    refused("fill missing values", pd.Series([True, None], dtype="boolean"), pa.array([True, None]))


def test_large_floats_and_times_are_kept():
    masses = [1e40, None]
    for column in (
        pd.Series(masses),
        pd.Series(masses, dtype="Float64"),
        pd.Series(masses, dtype="category"),
        pa.array(masses),
        pl.Series(masses),
    ):
        np.testing.assert_array_equal(array_of(column, "source"), [1e40, np.nan])
    zoned = pd.Series(DAYS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    refused("tz_convert", zoned, zoned.to_frame())
    for column in (zoned.dt.tz_convert(None), pa.array(zoned), pl.Series(zoned)):
        np.testing.assert_array_equal(array_of(column, "source"), DAYS)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_a_frame_is_exact_or_refused(table):
    assert array_of(table({"unit": IDS, "mask": IDS}), "source")[:, 0].tolist() == IDS
    assert array_of(table({"a": [1, 2], "b": HALVES}), "source").tolist() == [[1, 0.5], [2, 1.5]]
    refused("column 'id'.*one at a time", table({"mass": HALVES, "id": IDS}))
    refused("column 'id'", table({"id": pd.array(GAP, "Int64") if table is pd.DataFrame else GAP}))
    refused(None, table({"day": DAYS, "mass": HALVES}), table({"day": DAYS, "id": IDS}))


def test_nested_columns_are_not_rounded():
    refused("rounds its integers", pl.Series([GAP], dtype=pl.Array(pl.Int64, 2)))
    for value in (ID, DAYS[0].item()):
        refused("column 'x'", pl.Series([{"x": value, "mass": 0.5}]))


def test_a_panic_becomes_an_error_that_ranks_can_share():
    refused("does not convert", pl.Series([2**100], dtype=pl.Int128))


def test_masks_are_not_dropped():
    hidden = np.ma.array(IDS, mask=[False, True])
    quantity = Masked(HALVES * units.km, mask=hidden.mask)
    refused(
        "masked.*Fill",
        hidden,
        MaskedColumn(hidden),
        Table({"id": hidden}),
        QTable({"x": quantity}),
        quantity,
        Masked(np.zeros(2, "i8,f4"), mask=[(False, False), (False, True)]),
        NDDataArray(np.array(IDS), mask=hidden.mask),
        [hidden, hidden],
    )
    refused(None, hidden.flat, quantity.flat)
    assert array_of(Masked(np.array(IDS)), "source").tolist() == IDS
    table = Table({"id": IDS, "x": np.ones((2, 3)), "name": [b"a", b"bc"]}, masked=True)
    assert array_of(table, "source")["id"].tolist() == IDS


def test_fits_tables_give_their_values_or_are_refused():
    for data in (
        fits_table(np.array([100.5, 101.0]), "E", bscale=0.5, bzero=100),
        fits_table(np.array([1, 2**63 + 1], "u8"), "K", bzero=2**63),
        fits_table([True, False], "L"),
        fits_table([[1], [2, 3]], "PJ()"),
    ):
        refused("column 'x' scaled or encoded", data)
        refused("column 'x' scaled or encoded", data, function=memory_of)
    unsigned = Table(fits_table(np.array([1, 2**63 + 1], "u8"), "K", bzero=2**63)).as_array()
    assert array_of(unsigned, "source")["x"].tolist() == [1, 2**63 + 1]

    named = fits_table(["b", "aa"], "4A")
    memory = memory_of(named, "source")
    memory[:] = memory[::-1].copy()
    assert (list(named["id"]), list(named["x"])) == (IDS[::-1], ["aa", "b"])
    # It has now decoded the text, and would not see another change to its bytes.
    refused("its own copy of the column 'x'", named, function=memory_of)
    assert array_of(named, "source")["id"].tolist() == IDS[::-1]


def test_a_subclass_that_changes_what_it_hands_out_is_refused():
    class Scaled(np.ndarray):
        def __getitem__(self, index):
            return np.asarray(self)[index] * 0.5

    refused("scaled or encoded", np.arange(3).view(Scaled))


def test_a_column_that_hides_its_values_is_judged_by_its_type():
    class Opaque:
        def __init__(self, values):
            self.values = pl.Series(values)
            self.dtype, self.null_count = self.values.dtype, self.values.null_count

        def __array__(self, dtype=None, copy=None):
            return self.values.to_numpy()

    refused("rounds its integers", Opaque(GAP))
    assert array_of(Opaque([1e40, None]), "source")[0] == 1e40


def test_lists_are_exact_or_refused():
    refused(
        "changes some of its values",
        [ID, 0.5],
        (2**63 + 1, -1),
        deque([ID, np.nan]),
        [(ID, 0.5), (1, 0.5)],
        [np.int64(ID), np.uint64(1)],
        [np.array(IDS), np.array(HALVES)],
        [ID, 1j],
        [1, b"a"],
        [np.timedelta64(1, "s"), 5],
    )
    refused("mixes the units", [HALVES * units.km, HALVES * units.m])
    for kept in ([], IDS, [2**60, 0.5], [[1, 0.5]], [True, 2], [b"a", b"bc"], ["a", "bc"]):
        assert array_of(kept, "source").tolist() == kept
    for kept in (range(3), array.array("i", [0, 1, 2]), bytearray([0, 1, 2])):
        assert array_of(kept, "source").tolist() == [0, 1, 2]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False), max_size=4))
def test_a_list_is_refused_just_if_numpy_would_change_it(values):
    if np.asarray(values).tolist() == values:
        assert array_of(values, "source").tolist() == values
    else:
        refused("changes some of its values", values)


def test_dlpack_is_read_on_the_host_and_refused_on_a_gpu():
    ids = np.array(IDS)
    assert np.shares_memory(memory_of(Exported(lambda: ids), "source"), ids)
    assert array_of(Exported(ids.copy), "source").tolist() == IDS
    for function in (array_of, memory_of):
        refused("on a GPU.*Copy it to the host", Exported(ids.copy, 2), function=function)


def test_only_an_objects_own_memory_is_written():
    copies = IDS, pd.Series(IDS), pa.array(IDS), Table({"id": IDS}), Exported(np.array(IDS).copy)
    refused("only a copy", *copies, function=memory_of)
    for own in (Column(IDS), HALVES * units.km, np.rec.fromarrays([IDS, HALVES])):
        assert np.shares_memory(memory_of(own, "source"), np.asarray(own))


def test_units_are_found_and_columns_are_not_taken_for_them():
    assert units_of(HALVES * units.km) == {"": "km"}
    assert units_of(Table({"id": IDS, "x": HALVES * units.km})) == {"x": "km"}
    for plain in (pd.DataFrame({"unit": IDS}), np.rec.fromarrays([IDS], names="unit"), None):
        assert units_of(plain) == {}

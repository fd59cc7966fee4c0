"""Dicts of columns, text whose width differs between ranks, even counts, and a sort's stats."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from astropy import units
from astropy.io import fits
from astropy.table import Table
from faults import raises_everywhere
from spread import part, same_bytes, uneven

from tidesort import mpsort
from tidesort.verifier import Verifier, WrongSortError

# Each rank's longest name is longer than those of the ranks before it.
NAMES = [letter * (1 + at // 4) for at, letter in enumerate("zbéabzaqébza")]
FRAME = pd.DataFrame(
    {
        "name": NAMES,
        "id": 2**62 + np.arange(12),
        "mass": np.linspace(1, 2, 12, dtype="f4"),
        "seen": np.arange(12).astype("M8[s]"),
    }
)
SORTED = FRAME.sort_values("name", kind="stable")


def _mine(frame, comm):
    return frame.iloc[part(np.arange(len(frame)), comm)]


def case_even_counts(comm):
    rng = np.random.default_rng(1)
    for size in (0, 1, comm.size + 1, 101):
        keys = rng.integers(0, 9, size)
        local = part(keys, comm, uneven(rng, size, comm))
        same_bytes(mpsort.order(local, count="even").apply(local), part(np.sort(keys), comm))


def case_a_table_moves_with_each_column_in_its_own_type(comm):
    frame, expected = _mine(FRAME, comm), _mine(SORTED, comm).reset_index(drop=True)
    arrow = pa.Table.from_pandas(frame, preserve_index=False)
    for columns in (
        dict(frame),
        dict(frame.astype({"name": "category"})),
        dict(zip(arrow.column_names, arrow.columns, strict=True)),
        pl.from_arrow(arrow).with_columns(pl.col("seen").dt.cast_time_unit("ms")).to_dict(),
    ):
        columns = dict(reversed(columns.items())) if comm.rank % 2 else columns
        order = mpsort.order(columns["name"])
        moved = order.apply(columns)
        assert list(moved) == list(columns)
        assert (moved["id"].dtype, moved["mass"].dtype) == ("i8", "f4")
        assert pd.DataFrame(moved).to_dict() == expected.to_dict()
        assert order.undo(moved)["name"].tolist() == frame["name"].tolist()
    assert order.apply({}) == {}


def case_a_fits_table_moves_as_its_columns(comm):
    ids, names = part(2**63 + np.arange(12, dtype="u8"), comm), part(np.arange(12) ** 3, comm)
    Table({"id": ids, "name": list(map(str, names))}).write(file := io.BytesIO(), format="fits")
    data = fits.getdata(io.BytesIO(file.getvalue()))
    moved = mpsort.order(data["id"], descending=True).apply({n: data[n] for n in data.names})
    places = part(np.arange(12)[::-1], comm).tolist()
    assert moved["id"].tolist() == [2**63 + place for place in places]
    assert moved["name"].tolist() == [str(place**3) for place in places]


def case_the_spaces_that_pad_fits_text_are_no_part_of_it(comm):
    Table({"name": ["M31___", "M1____"]}).write(file := io.BytesIO(), format="fits")
    # As CFITSIO pads it. astropy pads with null characters.
    padded = file.getvalue().replace(b"M31___M1____", b"M31   M1    ")
    names = fits.getdata(io.BytesIO(padded))["name"]
    found = mpsort.match(["M1", "M3"], names)
    assert found.take(names, fill="").tolist() == ["M1", ""]
    mpsort.sort(names)
    assert names.tolist() == part(np.repeat(["M1", "M31"], comm.size), comm).tolist()
    if comm.size > 1:
        ragged = np.char.array(["a" * (comm.size - comm.rank) + " "])
        raises_everywhere(comm, ValueError, "would cut", mpsort.sort, ragged)


def case_columns_move_in_place_or_not_at_all(comm):
    keys, last = part(np.arange(12)[::-1], comm), comm.rank == comm.size - 1
    order, columns = mpsort.order(keys), {"a": keys.copy(), "b": keys * units.km}
    wrongs = [
        ("column 'b' of source has", [columns | {"b": keys[1:]}, columns]),
        ("column 'b' of out has", [columns, columns | {"b": keys[1:]}]),
        ("dict with the keys", [columns, keys.copy()]),
        ("also another column", [columns, {"a": columns["b"].value, "b": keys * units.km}]),
        ("two units for the column 'b'", [columns, columns | {"b": keys * units.m}]),
    ]
    if comm.size > 1:
        wrongs += [("but rank 0 has", [keys]), ("but rank 0 has", [{"a": keys, "c": keys * 1.0}])]
    for words, wrong in wrongs:
        raises_everywhere(comm, ValueError, words, order.apply, *(wrong if last else [columns] * 2))
        same_bytes(columns["a"], keys)
    raises_everywhere(comm, TypeError, "order.keys..apply", mpsort.sort, columns, "a")
    assert order.apply(columns, columns) is columns
    assert columns["a"].tolist() == columns["b"].value.tolist() == (11 - keys).tolist()


def case_text_of_different_widths(comm):
    places = part(np.arange(12), comm)
    expected = part(np.argsort(NAMES, kind="stable"), comm)
    for text in (NAMES, [name.encode() for name in NAMES]):
        names = np.array([text[place] for place in places])
        rows = np.asarray(np.rec.fromarrays([names, places], names="name,place"))
        same_bytes(mpsort.argsort(names), expected)
        same_bytes(mpsort.argsort(rows, "name"), expected)
        same_bytes(mpsort.sort(places.copy(), names), expected)
        same_bytes(mpsort.take(names, expected), np.array(text)[expected])
        out = np.empty(len(names), np.array(text).dtype)
        guard = Verifier(names)
        same_bytes(mpsort.sort(names, out=out), np.array(text)[expected])
        guard.check(out)
        raises_everywhere(comm, WrongSortError, None, guard.check, names)
        for narrow, field in ((names, None), (rows, "name")) if comm.size > 1 else ():
            before = narrow.copy()
            raises_everywhere(comm, ValueError, "would cut", mpsort.sort, narrow, field)
            raises_everywhere(
                comm, ValueError, "would cut", mpsort.order(places).undo, *[narrow] * 2
            )
            same_bytes(narrow, before)


def case_the_limits_of_text(comm):
    for letter, most in (("é", 256), ("Ж", 128), ("🌌", 64)):
        keys = np.array([letter * (most - 1) + "a", "b"] if comm.rank == 0 else [], "U300")
        assert mpsort.argsort(keys).tolist() == [1, 0][: len(keys)]
        longer = np.char.add(keys, "a")
        raises_everywhere(comm, ValueError, f"may have {most}", mpsort.order, longer)
    raises_everywhere(comm, TypeError, "null character", mpsort.order, pd.Series(["a\0"]))
    raises_everywhere(comm, TypeError, "fill missing", mpsort.order, pa.array(["a", None]))
    raises_everywhere(comm, TypeError, "cannot be written", mpsort.sort, np.array(["b"], object))


def case_stats_are_those_of_the_last_call(comm):
    own = comm.Dup()
    assert mpsort.last_stats(own) == mpsort.Stats()
    keys = part(np.arange(3000 * comm.size)[::-1], comm)
    order = mpsort.order(keys, own, levels=1)
    made = mpsort.last_stats(own)
    assert (made.levels, min(made.phase_seconds["finish"], made.work_seconds) > 0) == (1, True)
    wide = np.zeros((len(keys), 64), "u1")
    order.apply(wide)
    one = mpsort.last_stats(own)
    order.apply({"a": wide, "b": wide})
    two = mpsort.last_stats(own)
    assert (two.data_messages, two.levels) == (2 * one.data_messages, 1)
    assert (comm.allreduce(one.bytes_sent) > wide.nbytes) == (comm.size > 1)
    mpsort.sort(wide, keys, comm=own, levels=1)
    assert mpsort.last_stats(own).bytes_sent == made.bytes_sent + one.bytes_sent
    own.Free()

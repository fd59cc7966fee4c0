"""A cast to `out` warns on every rank if it loses values, or pairs fields of different names."""

import warnings

import numpy as np

from tidesort import mpsort


def _warnings(comm, values, dtype, out_dtype):
    """Only the last rank has items, and it keeps them."""
    source = np.array(values if comm.rank == comm.size - 1 else [], dtype)
    keys, said = np.arange(len(source)), []
    for move in (
        lambda out: mpsort.sort(source, keys, out),
        lambda out: mpsort.permute(source, keys, out=out),
        lambda out: mpsort.take(source, keys, out=out),
        lambda out: mpsort.order(keys).apply(source, out),
    ):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            move(np.zeros(len(source), out_dtype))
        assert all((w.category, w.filename) == (mpsort.CastWarning, __file__) for w in caught)
        said.append(" ".join(str(warning.message) for warning in caught))
    (text,) = {text for texts in comm.allgather(said) for text in texts}
    return text


def case_casts_that_keep_the_values_are_silent(comm):
    for case in (
        ([3, -1], "i8", "i1"),
        ([3, 2**53], "i8", "f8"),
        ([0.5, np.nan, np.inf], "f8", ">f2"),
        ([2.0], "f4", "u1"),
        ([2.0], "f4", "c16"),
        ([b"ab"], "S5", "S2"),
        (["2020-01-01", "NaT"], "M8[s]", "M8[D]"),
        ([(1, 0.5)], "i8,f8", "i4,f4"),
    ):
        assert not _warnings(comm, *case), case


def case_lost_values_warn(comm):
    for case in (
        ([300], "i8", "u1"),
        ([-1], "i8", "u8"),
        ([2**63], "u8", "i8"),
        ([2**53 + 1], "i8", "f8"),
        ([0.1], "f8", "f4"),
        ([np.nan], "f8", "i8"),
        ([2], "i8", "?"),
        ([b"abc"], "S3", "S2"),
        ([-5], "i8", "S1"),
        (["2020-01-01T12"], "M8[s]", "M8[D]"),
    ):
        assert "lost values" in _warnings(comm, *case), case


def case_warnings_name_the_fields(comm):
    fields = [("id", "i8"), ("mass", "f8")]
    text = _warnings(comm, [(1, 0.5)], fields, [("id", "i4"), ("mass", "i4")])
    assert "'mass' from float64 to int32" in text
    assert "'id'" not in text
    assert "'id' went into out's field 'mass'" in _warnings(comm, [(1, 2)], fields, fields[::-1])
    nested = [("star", [("id", "i8"), ("mass", "i8")])]
    assert "'star.mass'" in _warnings(comm, [((1, 0.5),)], [("star", fields)], nested)

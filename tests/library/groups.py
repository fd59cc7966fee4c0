"""`groupby` against NumPy and pandas."""

import copy
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from faults import raises_everywhere
from orders import TYPES, _places
from orders import _values as key_values
from spread import numbers, part, same_bytes, uneven

from tidesort import mpsort

VALUES = "? i1 u1 >i2 u4 i8 u8 f2 f4 >f4 f8 g c8 c16 m8[s] >m8[ns] M8[D]"


def random_keys(rng, size):
    """One to three arrays. Often one key takes many of the items, or all."""
    dtypes = map(np.dtype, rng.choice(TYPES.split(), rng.choice([1, 1, 2, 3])))
    keys = [key_values(rng, dtype, (size, 2) if rng.random() < 0.15 else size) for dtype in dtypes]
    crowd = rng.random(size) < rng.choice([0, 0.4, 0.95, 1])
    for key in keys:
        key[crowd] = key[:1]
    return keys


def grouped(keys):
    """The first item of each group, and the group of each item."""
    places = _places(keys, [False] * len(keys))[::-1].T
    _, firsts, group = np.unique(places, axis=0, return_index=True, return_inverse=True)
    return firsts, group.reshape(-1)


def brought_here(whole, comm, counts):
    """An empty rank does not know the dtype."""
    local = part(whole, comm, counts)
    return local if len(local) or not len(whole) else np.array([])


def _values(rng, dtype, shape):
    if dtype.kind in "biu":
        return numbers(rng, dtype, shape)
    values = rng.integers(-50, 50, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-50, 50, shape)
    values = values.astype(dtype)
    values[rng.random(shape) < 0.003] = "NaT" if dtype.kind in "mM" else np.nan
    return values


def _same_values(found, expected, rtol=0):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if found.dtype.kind in "fc":
        # A mean of integers near 2^63 rounds as it goes, here and in NumPy.
        scale = float(np.abs(np.nan_to_num(expected)).max(initial=0))
        atol = 2.0**70 * rtol if scale > 1e12 else 0
        np.testing.assert_allclose(found, expected, rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(found, expected)


def case_random_groups(comm):
    rng = np.random.default_rng(1)
    dtypes = list(map(np.dtype, VALUES.split()))
    for number in range(2 * len(dtypes)):
        size = int(rng.choice([0, 1, 5, 30, 400, 400]))
        keys, brought = random_keys(rng, size), uneven(rng, size, comm)
        firsts, group = grouped(keys)
        groups = mpsort.groupby(tuple(brought_here(key, comm, brought) for key in keys), comm)
        for found, key in zip(groups.keys, keys, strict=True):
            # A long double has unused bytes.
            same = _same_values if key.dtype.char == "g" else same_bytes
            same(found, part(key[firsts], comm))
        same_bytes(groups.counts, part(np.bincount(group).astype(np.int64), comm))

        dtype, shape = dtypes[number % len(dtypes)], [(), (), (3,), (2, 2)][rng.integers(4)]
        values = _values(rng, dtype, (size, *shape))
        for name in ("min", "max") if dtype.kind == "M" else ("sum", "min", "max", "mean"):
            reduce = getattr(np, name)
            kind = reduce(np.zeros((1, 1), dtype), axis=0).dtype
            exact = values.astype("f8") if dtype == "f2" else values
            mine = part(np.arange(len(firsts)), comm)
            rows = np.array([reduce(exact[group == each], axis=0) for each in mine], kind)
            rtol = 4 * np.finfo(kind).eps if name == "mean" and kind.kind != "m" else 0
            found = getattr(groups, name)(brought_here(values, comm, brought))
            _same_values(found, rows.reshape(len(mine), *shape), rtol)

        dtype = np.dtype(rng.choice(["u1", ">f8", "U5", "M8[s]", "i2,S3"]))
        rows = rng.integers(0, 200, (len(firsts), *shape)).astype(dtype)
        found = groups.broadcast(brought_here(rows, comm, None))
        same_bytes(found, part(rows[group], comm, brought))


def case_a_table_as_in_pandas(comm):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "field": rng.choice(["COSMOS", "UDS", "é", ""], 3000),
            "redshift": rng.choice([0.5, -0.0, 0.0, np.nan, 7], 3000),
            "id": rng.integers(2**50, size=3000),
            "flux": rng.random(3000).astype("f4"),
        }
    )
    expected = frame.groupby(["field", "redshift"], dropna=False)
    local = frame.iloc[part(np.arange(3000), comm, uneven(rng, 3000, comm))]
    groups = mpsort.groupby(dict(local[["field", "redshift"]]))
    sizes = expected.size().reset_index()
    assert list(groups.keys) == ["field", "redshift"]
    assert list(groups.keys["field"]) == list(part(sizes["field"].to_numpy(), comm))
    np.testing.assert_array_equal(groups.keys["redshift"], part(sizes["redshift"].to_numpy(), comm))
    np.testing.assert_array_equal(groups.counts, part(sizes[0].to_numpy(), comm))
    for name in ("sum", "min", "max", "mean"):
        found = getattr(groups, name)(dict(local[["id", "flux"]]))
        for column, back in groups.broadcast(found).items():
            rtol = 1e-6 if column == "flux" else 1e-14
            whole = expected[column].agg(name).to_numpy()
            _same_values(found[column], part(whole, comm), rtol)
            _same_values(back, expected[column].transform(name).to_numpy()[local.index], rtol)


def case_keys_with_fields_order_as_in_numpy(comm):
    rng = np.random.default_rng(3)
    inner = [("kind", "S2"), ("flag", "?")]
    keys = np.zeros(500, np.dtype([("cell", ">i2", 2), ("inner", inner)], align=True))
    keys["cell"] = rng.integers(-1, 2, (500, 2))
    keys["inner"]["kind"] = rng.choice([b"a", b"ab"], 500)
    keys["inner"]["flag"] = rng.random(500) < 0.5
    rows = [(*key["cell"].tolist(), *key["inner"].tolist()) for key in keys]
    groups = mpsort.groupby(brought_here(keys, comm, uneven(rng, 500, comm)))
    expected = keys[[rows.index(row) for row in sorted(set(rows))]]
    assert groups.keys.dtype == keys.dtype
    np.testing.assert_array_equal(groups.keys, part(expected, comm))


def case_all_nans_are_one_group_and_so_are_both_zeros(comm):
    bits = [0x7FF8 << 48, 0xFFF8 << 48, 0x7FF0 << 48 | 1, 2**64 - 1, 0, 1 << 63]
    groups = mpsort.groupby(np.array(bits, "u8").view("f8"))
    np.testing.assert_array_equal(groups.keys, part(np.array([0, np.nan]), comm))
    np.testing.assert_array_equal(groups.counts, part(np.array([2, 4]) * comm.size, comm))


def case_text_of_each_rank_s_own_width(comm):
    groups = mpsort.groupby(np.array(["a", "a" * (comm.rank + 1)]))
    assert list(groups.keys) == ["a" * (comm.rank + 1)]
    assert list(groups.counts) == [1 if comm.rank else comm.size + 1]


def case_distinct_keys_after_one_large_group(comm):
    """The first ranks start no group, so nearly all the rows have to be spread."""
    keys = np.random.default_rng(4).permutation(np.arange(-3000, 1000).clip(0))
    groups = mpsort.groupby(part(keys, comm))
    same_bytes(groups.keys, part(np.arange(1000), comm))
    same_bytes(groups.broadcast(groups.keys), part(keys, comm))


def case_long_sums_stay_accurate(comm):
    count = 2_000_000 // comm.size
    groups, size = mpsort.groupby(np.zeros(count, bool)), count * comm.size
    tenth, day = np.float32(0.1), np.timedelta64(86400 * 10**9 + 1, "ns")
    for call, value, expected in (
        (groups.sum, np.full(2, tenth), np.full(2, float(tenth) * size, "f4")),
        (groups.mean, np.float16(1000), np.float16(1000)),
        (groups.sum, np.int64(2**40 + 1), np.int64((2**40 + 1) * size)),
        (groups.mean, np.int64(2**62), np.float64(2**62)),
        (groups.mean, day, day),
    ):
        found = call(np.broadcast_to(value, (count, *value.shape)))
        if comm.rank == 0 and value is day:
            assert abs(found[0] - day) <= np.timedelta64(1, "ns")
        else:
            same_bytes(found, part(np.array([expected]), comm))


def case_a_large_group_takes_no_more_memory(comm):
    values, peaks = np.ones(50_000), []
    for share in (0, 0.4, 1):
        keys = np.random.default_rng(comm.rank).integers(500, size=len(values))
        keys[: int(share * len(keys))] = 250
        tracemalloc.start()
        groups = mpsort.groupby(keys)
        groups.broadcast(groups.sum(values))
        peaks.append(comm.allreduce(tracemalloc.get_traced_memory()[1], max))
        tracemalloc.stop()
    assert max(peaks) < 1.1 * peaks[0]


def case_the_caller_s_arrays_are_its_own(comm):
    keys = np.arange(6) % 3
    groups = mpsort.groupby(keys)
    keys[:] = 9
    same_bytes(groups.keys, part(np.arange(3), comm))
    groups.keys[:], groups.counts[:] = 0, 0
    same_bytes(groups.mean(np.arange(6)), part(np.arange(3) + 1.5, comm))


def case_odd_floats_raise_on_no_rank(comm):
    groups = mpsort.groupby(np.array([0, 0, 1, 1]))
    with np.errstate(all="raise"):
        sums = groups.sum(np.array([np.inf, -np.inf, 3e38, 3e38], "f4"))
    np.testing.assert_array_equal(sums, part(np.array([np.nan, np.inf]), comm))


def case_wrong_groups(comm):
    keys, last = np.arange(4) % 2, comm.rank == comm.size - 1
    groups = mpsort.groupby(keys)
    wrong_calls = [
        (TypeError, "not complex", mpsort.groupby, keys + 1j, keys + 1j),
        (TypeError, "as a tuple", mpsort.groupby, keys, [keys, keys]),
        (TypeError, "as a tuple", mpsort.groupby, keys, [pd.Series(keys), pd.Series(keys)]),
        (TypeError, "as a tuple", mpsort.order, keys, {"a": keys}),
        (ValueError, "lengths 4, 3", mpsort.groupby, (keys, keys), (keys, keys[1:])),
        (ValueError, "single value", mpsort.groupby, keys, 3),
        (ValueError, "3 items, but sum needs 4", groups.sum, keys, keys[1:]),
        (ValueError, "column 'b' of values", groups.max, {"b": keys}, {"b": keys[1:]}),
        (TypeError, "masked", groups.mean, keys, np.ma.array(keys)),
        (TypeError, "no sum", groups.sum, *[keys.astype("M8[s]")] * 2),
        (TypeError, "no min", groups.min, *[keys.astype("S1")] * 2),
        (TypeError, "dict of them", groups.mean, *[np.zeros(4, "f4,f4")] * 2),
        (ValueError, "4 items, but broadcast needs", groups.broadcast, groups.keys, keys),
    ]
    if comm.size > 1:
        wrong_calls += [
            (ValueError, "float64.*rank 0 has.*int64", mpsort.groupby, keys, keys + 0.5),
            (ValueError, "a tuple of 1.*an array", mpsort.groupby, keys, (keys,)),
            (ValueError, "float64.*rank 0 has.*int64", groups.sum, keys, keys + 0.5),
            (ValueError, "min.*rank 0 has.*sum", groups.min if last else groups.sum, keys, keys),
        ]
    for kind, words, call, right, wrong in wrong_calls:
        raises_everywhere(comm, kind, words, call, wrong if last else right)
    same_bytes(groups.sum(keys), part(np.array([0, 2 * comm.size]), comm))
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(groups)


def case_groups_on_a_communicator_of_their_own(comm):
    half = comm.Split(comm.rank % 2, -comm.rank)
    groups = mpsort.groupby([7, 7], half)
    same_bytes(groups.counts, part(np.array([2 * half.size]), half))
    half.Free()
    with pytest.raises(ValueError, match="has been freed"):
        groups.sum([1, 2])

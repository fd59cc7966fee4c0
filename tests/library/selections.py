"""`quantile` and `topk` give NumPy's answers, to the last bit, on every rank."""

import itertools
import tracemalloc
import warnings

import numpy as np
import pytest
from faults import raises_everywhere
from spread import numbers, part, same_bytes, uneven

from tidesort import mpsort
from tidesort.library import quantiles

METHODS = ("linear", "lower", "higher", "nearest", "inverted_cdf")
DTYPES = "f8 f4 f2 g >f8 >f4 i8 u8 i4 >i2 i1 u1 ? M8[s] >m8[ms]".split()  # noqa: SIM905
CDF = {"method": "inverted_cdf"}


def values(rng, dtype, size):
    """With ties and odd values, or without. Zeros have one sign, since NumPy may take any."""
    dtype = np.dtype(dtype)
    if dtype.kind in "mM":
        whole = rng.integers(-(10**9), 10**9, size).astype(dtype)
        whole[rng.random(size) < rng.choice([0, 0, 0.1])] = "NaT"
    elif dtype.kind == "f" and rng.random() < 0.5:
        whole = rng.normal(size=size).astype(dtype)
    else:
        whole = numbers(rng, dtype, size)
    if dtype.kind == "f":
        whole[whole == 0] = rng.choice([0.0, -0.0])
        if rng.random() < 0.8:
            whole[whole != whole] = 1
    return whole


def some_q(rng):
    many = np.linspace(0, 1, 1001)
    plain = [0.5, 0.0, 1.0, 0, 1, rng.random(), np.float64(0.3), np.float32(0.7), np.array(0.25)]
    lists = [[0.5], [1, 0], [], [0.75, 0.25, 0.25], many, rng.random((2, 3)), rng.random(5, "f4")]
    return (plain + lists)[rng.integers(len(plain + lists))]


def spread_out(rng, comm, *wholes):
    """Uneven parts, some of them strided. An empty rank has a dtype that nobody chose."""
    counts, step = uneven(rng, len(wholes[0]), comm), rng.choice([1, 1, 2, -1])
    for whole in wholes:
        mine = np.zeros(abs(step) * counts[comm.rank], whole.dtype)[::step]
        mine[:] = part(whole, comm, counts)
        mine.flags.writeable = False
        yield mine if len(mine) else np.array([])


def check_quantile(whole, mine, q, weights=(None, None), **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        expected = np.quantile(whole, q, weights=weights[0], **options)[()]
        found = mpsort.quantile(mine, q, weights=weights[1], **options)
    case = whole, q, weights[0], options, found, expected
    assert (type(found), found.dtype, found.shape) == (
        type(expected),
        expected.dtype,
        expected.shape,
    ), case
    assert np.array_equal(found, expected, equal_nan=found.dtype.kind in "fmM"), case
    if found.dtype.kind == "f":
        assert np.all((np.signbit(found) == np.signbit(expected)) | np.isnan(found)), case


def check_topk(whole, mine, k, largest):
    _, ranks = np.unique(whole, return_inverse=True)
    expected = np.lexsort((-ranks if largest else ranks, whole != whole))[:k]
    top, indices = mpsort.topk(mine, k, largest=largest)
    same_bytes(indices, expected)
    assert top.dtype == whole.dtype
    assert np.array_equal(top, whole[expected], equal_nan=top.dtype.kind in "fmM")


def case_quantiles_of_every_type(comm):
    rng = np.random.default_rng(1)
    for dtype, method, size in itertools.product(DTYPES, METHODS, (3, 300)):
        if (dtype, method) != ("?", "linear"):
            whole = values(rng, dtype, rng.integers(1, size + 1))
            check_quantile(whole, *spread_out(rng, comm, whole), some_q(rng), method=method)


def case_interpolation_rounds_as_in_numpy(comm):
    rng = np.random.default_rng(2)
    for dtype in DTYPES * 6:
        if dtype != "?":
            whole = values(rng, dtype, rng.integers(1, 9))
            check_quantile(whole, *spread_out(rng, comm, whole), some_q(rng))
    for zeros, q in itertools.product(([-0.0], [-0.0] * 3), (0.0, 0.3, 1.0)):
        check_quantile(np.array(zeros), part(np.array(zeros), comm), q)
    with pytest.warns(RuntimeWarning, match="overflows int8"):
        mpsort.quantile(part(np.array([-100, 100], "i1"), comm), 0.5)
    # NumPy's own interpolation overflows here, and gives NaN.
    assert mpsort.quantile(np.ones(70_000, "f2"), 1.0) == 1


def case_weighted_quantiles(comm):
    rng = np.random.default_rng(3)
    kinds = (
        lambda size: rng.integers(0, 4, size),
        lambda size: rng.random(size) < 0.3,
        lambda size: rng.integers(0, 2**32, size).astype(rng.choice(["u1", "u2", "u4", ">u4"])),
        lambda size: rng.integers(0, 128, size).astype(rng.choice(["i1", "i2", "i4", "f2", "g"])),
        lambda size: rng.integers(0, 2**64, size, "u8"),
        lambda size: np.full(size, 0.1),
        lambda size: rng.random(size) * (rng.random(size) < 0.7),
        lambda size: rng.random(size, "f4"),
        lambda size: 10 ** rng.uniform(-300, 300, size),
        lambda size: rng.integers(0, 9, size) * 5e-324,
    )
    for kind, size in itertools.product(kinds, (2, 10, 200, 20_000)):
        # NumPy adds the weights of equal values in no fixed order, so only whole ones may tie.
        weights = kind(size)
        weights[rng.integers(size)] = weights.max() or 1
        ties = weights.max() < 4 and weights.dtype.kind != "f"
        whole = values(rng, rng.choice(DTYPES), size) if ties else rng.normal(size=size)
        mine, my_weights = spread_out(rng, comm, whole, weights)
        cdf = weights[np.argsort(whole)].cumsum(dtype=float)
        edges = rng.choice(cdf / cdf[-1], 5)
        near = np.clip([np.nextafter(edges, 0), edges, np.nextafter(edges, 1)], 0, 1)
        for q in (some_q(rng), [0, 1], near, edges.astype("f4")):
            check_quantile(whole, mine, q, (weights, my_weights), **CDF)


def case_weights_move_only_where_rounding_decides(comm):
    rng = np.random.default_rng(4)
    whole, tenths = rng.permutation(10.0 * np.arange(1000)), np.full(1000, 0.1)
    for weights, moved in ((rng.random(1000), False), (np.ones(1000), False), (tenths, True)):
        with pytest.MonkeyPatch.context() as patch:
            if not moved:
                patch.delattr(quantiles, "Order")
            both = weights, part(weights, comm)
            check_quantile(whole, part(whole, comm), [0, 0.1, 0.5, 1], both, **CDF)
    # Past the limit the sums are exact, so equal weights are as good as none.
    q = np.arange(1, 100) / 100
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quantiles, "MOST_REPEATED_ITEMS", 999)
        patch.delattr(quantiles, "Order")
        found = mpsort.quantile(part(whole, comm), q, weights=part(tenths, comm), **CDF)
    same_bytes(found, np.quantile(whole, q, weights=np.ones(1000), **CDF))


def case_topk_of_every_type(comm):
    rng = np.random.default_rng(5)
    for dtype, largest in itertools.product([*DTYPES, "S3", "U2"], (True, False)):
        size = int(rng.integers(1, 200))
        kind = np.dtype(dtype).kind
        whole = numbers(rng, np.dtype(dtype), size) if kind == "f" else None
        if kind != "f":
            whole = values(rng, "i1" if kind in "SU" else dtype, size).astype(dtype)
        (mine,) = spread_out(rng, comm, whole)
        for k in (0, 1, rng.integers(size), size - 1, size, 10**30):
            check_topk(whole, mine, k, largest)
    assert [len(found) for found in mpsort.topk([], 3)] == [0, 0]


def case_long_arrays(comm):
    rng = np.random.default_rng(6)
    size = 60_000
    normal = rng.normal(size=size)
    halos = np.where(rng.random(size) < 0.4, 7, rng.integers(0, 20, size))
    for whole in (normal, np.sort(normal), np.sort(halos)[::-1], halos, np.zeros(size, "u1")):
        (mine,) = spread_out(rng, comm, whole)
        for q in (0.5, np.linspace(0, 1, 9), rng.random(2500)):
            check_quantile(whole, mine, q)
        for largest in (True, False):
            check_topk(whole, mine, rng.choice([1000, size // 2]), largest)


def case_other_containers(comm):
    import pandas as pd
    import pyarrow as pa

    whole = np.random.default_rng(7).integers(2**60, 2**60 + 50, 48)
    mine = part(whole, comm)
    for given in (pd.Series(mine), pd.array(mine, "Int64"), pa.array(mine), mine.tolist()):
        check_quantile(whole, given, pd.Series([0.1, 0.5]), method="nearest")
        check_quantile(whole, given, 0.5, (whole, given), **CDF)
        check_topk(whole, given, 5, True)
    rows = whole.reshape(-1, 2)
    check_quantile(rows, part(rows, comm), 0.5, (rows % 5, part(rows % 5, comm)), **CDF)
    check_quantile(rows, part(rows, comm).flat, 0.5)


def case_few_targets_take_little_memory(comm):
    size = 400_000
    items = np.zeros(size, "f8,i8")
    items["f0"] = np.random.default_rng([8, comm.rank]).random(size)
    weights = np.ones((size, 2), "f4")[:, 0]
    for x in (items["f0"], items["f1"], np.arange(size) + comm.rank * size):
        for call, arguments, options in (
            (mpsort.quantile, [0.25, 0.5, 0.75], {}),
            (mpsort.quantile, 0.5, {"weights": weights, **CDF}),
            (mpsort.topk, 1000, {}),
        ):
            tracemalloc.start()
            call(x, arguments, **options)
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            stats = mpsort.last_stats()
            assert max(peak, stats.extra_bytes) < 0.5 * x.nbytes, (peak, stats)
            assert stats.data_messages == 0


def case_wrong_calls_raise_on_all_ranks(comm):
    x = np.arange(5.0)
    one_rank = [
        (ValueError, "from 0 to 1, not 50", {"q": [0.5, 50]}),
        (ValueError, "from 0 to 1, not nan", {"q": np.nan}),
        (TypeError, "q must be real", {"q": "median"}),
        (ValueError, "one of linear, lower", {"method": "hazen"}),
        (ValueError, "weights need method", {"weights": x}),
        (ValueError, r"shape \(4,\), but x has \(5,\)", {"weights": x[1:], **CDF}),
        (ValueError, "one is -4", {"weights": -x, **CDF}),
        (ValueError, "one is nan", {"weights": x * np.nan, **CDF}),
        (TypeError, "weights must be real", {"weights": x * 1j, **CDF}),
        (TypeError, "has fields", {"x": np.zeros(2, "i4,i4")}),
        (TypeError, "masked", {"x": np.ma.array(x)}),
    ]
    differing = [{"q": 0.6}, {"q": [0.5]}, {"method": "lower"}, {"x": x.astype("f4")}]
    if comm.size > 1:
        one_rank += [(ValueError, "but rank 0 has", wrong) for wrong in differing]
    last = comm.rank == comm.size - 1
    for kind, words, wrong in one_rank:
        arguments = {"x": x, "q": 0.5} | (wrong if last else {})
        raises_everywhere(comm, kind, words, mpsort.quantile, **arguments)
    for kind, words, wrong in (
        (ValueError, "empty on every rank", {"x": []}),
        (TypeError, "nothing between", {"x": x > 1}),
        (TypeError, "not complex", {"x": x * 1j}),
        (ValueError, "add up to 0", {"weights": 0 * x, **CDF}),
        (ValueError, "add up to inf", {"weights": x + (np.inf if last else 0), **CDF}),
        (ValueError, "cannot count", {"x": np.zeros(70_000), "q": np.float16(0.5)}),
    ):
        raises_everywhere(comm, kind, words, mpsort.quantile, **{"x": x, "q": 0.5} | wrong)

    one_rank = [
        (ValueError, "not -1", {"k": -1}),
        (TypeError, "an integer, not float", {"k": 2.0}),
        (TypeError, "True or False", {"largest": "no"}),
        (ValueError, "one value for each item", {"x": np.zeros((2, 2))}),
    ]
    if comm.size > 1:
        one_rank += [(ValueError, "but rank 0 has", wrong) for wrong in ({"k": 3}, {"largest": 0})]
        weights = x if last else None
        raises_everywhere(
            comm, ValueError, "no weights", mpsort.quantile, x, 1, weights=weights, **CDF
        )
    for kind, words, wrong in one_rank:
        arguments = {"x": x, "k": 2} | (wrong if last else {})
        raises_everywhere(comm, kind, words, mpsort.topk, **arguments)

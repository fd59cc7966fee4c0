"""`max_scratch`: the plain sort's output, within the limit, for arrays of any layout."""

import ctypes
import re
import tracemalloc
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from faults import raises_everywhere
from spread import part, records, same_bytes, uneven

from tidesort import mpsort
from tidesort.library.contexts import Context
from tidesort.library.keys import agreed, keys_in

PADDED = np.dtype([("key", "i2"), ("x", "f8", 9), ("hidden", "u4"), ("id", "u1")], align=True)


def least_for(call, comm):
    """The limit that the error names. One byte less gives that error too."""
    with pytest.raises(MemoryError, match="max_scratch is too low") as caught:
        call(max_scratch=1)
    least = int(re.search(r"at least (\d+) bytes", str(caught.value))[1])
    raises_everywhere(comm, MemoryError, f"at least {least} ", call, max_scratch=least - 1)
    return least


def call_within(call, limit, comm):
    """What NumPy and Python allocate counts together with the library's own memory."""
    held, library_call = [], Context.call

    def watched(*arguments):
        held.append(tracemalloc.get_traced_memory()[0])
        library_call(*arguments)

    with patch.object(Context, "call", watched):
        tracemalloc.start()
        call(max_scratch=limit)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(peak, max(held) + mpsort.last_stats(comm).extra_bytes) <= limit, (peak, held)


def check_like_plain(make, memory, comm):
    """`make` gives a call that works inside some memory. A limit must leave that the same."""
    plain = memory.copy()
    make(plain)()
    least = least_for(make(tight := memory.copy()), comm)
    same_bytes(tight, memory)
    for limit in (least, least + memory.nbytes // 8, 2**70):
        call_within(make(tight := memory.copy()), limit, comm)
        same_bytes(tight, plain)


def case_arrays_of_any_layout(comm):
    rng = np.random.default_rng([1, comm.rank])
    n = [3000, 0, 1700][comm.rank % 3]
    m = comm.allgather(n)[comm.rank - 1]
    memory = rng.integers(0, 50, (9000, 26), "u4")
    layouts = (
        lambda a: (a[:n], a[:m]),
        lambda a: (a[:n], a[4000 : 4000 + m]),
        lambda a: (a[5 : 5 + n], a[:m]),
        lambda a: (a[:n], a.reshape(-1)[3 : 3 + 26 * m].reshape(m, 26)),
        lambda a: (a[: 2 * n : 2], a[:m]),
        lambda a: (a[:n], a[:m][::-1]),
        lambda a: (a[:n, 1:20], a[:m, 1:20]),
        lambda a: (a[:n, 1:20], a[:m, 2:21]),
        lambda a: (a[:n, ::2], a[:m, 1::2]),
        lambda a: (a.reshape(26, -1).T[:n], a.reshape(26, -1).T[:m]),
        lambda a: (a[:n].reshape(n, 2, 13).transpose(0, 2, 1), a[:m].reshape(m, 13, 2)),
        lambda a: (a[:n], a.view("i4")[:m]),
        lambda a: (a[:n, :2] if comm.rank else a[:n, :4:2], a[4000 : 4000 + m, :2]),
    )
    keys = rng.integers(0, 900, n)
    order = mpsort.order(keys, comm, count=m)
    for layout, way in product(layouts, ("separate", "inside", "apply")):

        def make(memory, layout=layout, way=way):
            source, out = layout(memory)
            if way == "apply":
                return partial(order.apply, source, out)
            inside = source[:, 1] if source.ndim == 2 else source[:, 1, :]
            return partial(mpsort.sort, source, keys if way == "separate" else inside, out, comm)

        check_like_plain(make, memory, comm)


def case_small_strided_items(comm):
    memory = np.random.default_rng([9, comm.rank]).random((40_000, 3))
    check_like_plain(lambda a: partial(mpsort.sort, a[:, 0], comm=comm), memory, comm)
    check_like_plain(
        lambda a: partial(mpsort.sort, a[:, 0].flat, None, a[:, 2], comm), memory, comm
    )


def case_keys_of_any_kind(comm):
    rng = np.random.default_rng(2)
    numbers = rng.integers(-40, 40, (9000, 3))
    counts = uneven(rng, len(numbers), comm)
    for keys in (
        numbers[:, 0].astype(">f4"),
        numbers.astype("i2"),
        numbers[:, 0].astype("S13"),
        numbers[:, 0].astype("U40"),
        numbers[:, 0].astype("M8[s]"),
        numbers[:, 0].astype("g"),
    ):
        items = part(records(keys, keys[:1].nbytes + 201, offset=3), comm, counts)
        items["head"] //= 64
        for options in ({"levels": 2, "threads": 2}, {"descending": [True, False]}):
            sort = partial(mpsort.sort, orderby=["head", "key"], comm=comm, **options)
            check_like_plain(lambda memory, sort=sort: partial(sort, memory), items, comm)


def case_hidden_fields_stay(comm):
    rng = np.random.default_rng([3, comm.rank])
    memory = rng.integers(0, 256, 4000 * PADDED.itemsize, "u1")
    keys = rng.random(2000)
    for orderby, step in product(("key", keys), (1, 2)):

        def make(memory, orderby=orderby, step=step):
            view = memory.view(PADDED)[: 2000 * step : step][["key", "x", "id"]]
            return partial(mpsort.sort, view, orderby, comm=comm)

        check_like_plain(make, memory, comm)


def case_a_lossy_cast_warns_as_without_a_limit(comm):
    values = np.random.default_rng([4, comm.rank]).random(500)
    for limit in (None, 2**20):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            mpsort.sort(values, out=np.empty(500, "f4"), comm=comm, max_scratch=limit)
        assert [str(each.message).count("lost values") for each in caught] == [1]


def case_orders_and_their_columns(comm):
    rng = np.random.default_rng([5, comm.rank])
    keys, weights = rng.integers(0, 99, 6000), rng.random(6000, "f4") * (1 + comm.rank)
    for options in ({}, {"together": True, "levels": 2}, {"weights": weights}):
        make = partial(mpsort.order, keys, comm, **options)
        call_within(make, least := least_for(make, comm), comm)
        plain, tight = make(), make(max_scratch=least)
        columns = {"a": rng.random(6000, "f4"), "b": rng.random((6000, 30)), "c": keys}
        expected = plain.apply(columns)
        moved = tight.apply(columns)
        assert mpsort.last_stats(comm).extra_bytes <= least < columns["b"].nbytes
        back = {name: np.zeros_like(column) for name, column in columns.items()}
        undo = partial(tight.undo, moved, back)
        least = least_for(undo, comm)
        assert not any(column.any() for column in back.values())
        call_within(undo, least, comm)
        for name, column in columns.items():
            same_bytes(moved[name], expected[name])
            same_bytes(back[name], column)


def case_limits_on_only_some_ranks(comm):
    items = records(np.random.default_rng([6, comm.rank]).random(5000), 128)
    expected = mpsort.sort(items.copy(), "key", comm=comm)
    for orderby in ("key", items["key"].copy()):

        def sort(max_scratch, orderby=orderby):
            limit = max_scratch if comm.rank == 1 else None
            return mpsort.sort(items.copy(), orderby, comm=comm, max_scratch=limit)

        same_bytes(sort(np.int64(least_for(sort, comm))), expected)


def case_nonsense_limits(comm):
    keys = np.random.default_rng(7).random(9)
    order = mpsort.order(keys, comm)
    calls = partial(mpsort.sort, comm=comm), partial(mpsort.order, comm=comm), order.undo
    for call, wrong in product(calls, (-1, 0, True, 1e9, np.nan, "1G", [2**30])):
        kind = ValueError if type(wrong) is int else TypeError
        limit = wrong if comm.rank == 1 else 2**30
        raises_everywhere(comm, kind, "rank 1: max_scratch must", call, keys, max_scratch=limit)


def resident_peak():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text("ascii"))[1])


def case_48_bytes_for_each_item_bound_the_resident_memory(comm):
    count = 10**6
    rows = np.random.default_rng([8, comm.rank]).integers(2**64, size=(count, 16), dtype="u8")
    for levels in (1, 2):
        keys = rows[:, 0] if levels == 1 else rows[:, 1].copy()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5", "ascii")  # This resets the peak.
        before = resident_peak()
        mpsort.sort(rows, keys, comm=comm, levels=levels, max_scratch=48 * count)
        assert 28 * count < resident_peak() - before <= 48 * count
        assert (rows[1:, levels - 1] > rows[:-1, levels - 1]).all()


def case_long_doubles_convert_with_few_temporary_bytes(comm):
    """The heap would keep their pages, on top of what the sort counts."""
    keys = np.ones(100_000, "g")
    tracemalloc.start()
    agreed(comm, keys_in(keys, True))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 24 * len(keys) + 2**18

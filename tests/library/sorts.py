"""Inputs that broke other sorts, and every type of key, against NumPy's stable sort."""

from itertools import product

import numpy as np
from spread import check_sort, numbers, order, part, records, uneven

from tidesort import mpsort


def case_every_rank_is_empty(comm):
    check_sort(np.zeros(0, "u8"), comm)
    check_sort(records(np.zeros((0, 3), "u8")), comm, "key", asked=[0] * comm.size)


def case_every_mix_of_up_to_two_items(comm):
    rng = np.random.default_rng(1)
    for counts in product(range(3), repeat=min(comm.size, 4)):
        counts = [*counts, *[0] * (comm.size - 4)]
        whole = records(rng.integers(0, 3, (sum(counts), 3), "u8"), 36)
        check_sort(whole, comm, "key", counts)
        check_sort(whole, comm, "key", counts, counts[::-1])


def case_unaligned_keys(comm):
    keys = np.random.default_rng(2).integers(0, 2**64, 999, "u8")
    check_sort(records(keys, 13, offset=5), comm, "key")


def case_extreme_keys(comm):
    for dtype in ("u8", "i8"):
        ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        keys = np.random.default_rng(3).choice(ends, 1000)
        check_sort(keys, comm)
        check_sort(records(keys), comm, "key")


def case_equal_keys_keep_their_order(comm):
    check_sort(records(np.full(5000, 7, "u8")), comm, "key")


def case_keys_in_order_move_only_into_other_counts(comm):
    brought = [1500] * comm.size
    asked = [1500 + 500 * (comm.size - 1), *[1000] * (comm.size - 1)]
    for ties in (1, 7, sum(brought)):
        whole = records(np.arange(sum(brought)) // ties)
        for same in (None, brought):
            check_sort(whole, comm, "key", brought, same)
            assert mpsort.last_stats(comm).extra_bytes < whole.nbytes / comm.size
        check_sort(whole, comm, "key", brought, asked)
        assert (mpsort.last_stats(comm).data_messages > 0) == (comm.rank > 0)


def case_shapes_of_real_callers(comm):
    rng = np.random.default_rng(4)
    for item_bytes, key_bytes in ((8, 8), (16, 8), (24, 8), (40, 16), (40, 24), (408, 8)):
        keys = rng.integers(0, 40, (3000, key_bytes // 8), "u8") << np.uint64(30)
        check_sort(records(keys, item_bytes), comm, "key")


def case_every_key_type_in_both_byte_orders(comm):
    rng = np.random.default_rng(5)
    for code, byte_order, shape in product("?bBhHiIqQefdg", "<>", [(300,), (300, 2)]):
        keys = numbers(rng, np.dtype(code).newbyteorder(byte_order), shape)
        found = mpsort.argsort(part(keys, comm), comm=comm)
        assert found.tolist() == part(order(keys), comm).tolist(), keys.dtype
        if code != "g":  # NumPy need not keep a long double's padding.
            check_sort(keys, comm)
            check_sort(records(keys, offset=3), comm, "key")


def case_long_doubles_in_place(comm):
    keys = numbers(np.random.default_rng(6), np.dtype("g"), 300)
    local = mpsort.sort(part(keys, comm), comm=comm)
    np.testing.assert_array_equal(local, part(np.sort(keys), comm))


def case_random_shapes(comm):
    rng = np.random.default_rng(7)
    for _ in range(25):
        size, columns = int(rng.choice([5, 200, 20_000])), rng.choice([1, 2, 5, 32])
        keys = numbers(rng, np.dtype(rng.choice(["u1", ">i2", "f4", "i8"])), (size, columns))
        offset = rng.integers(9)
        whole = records(keys, keys[0].nbytes + offset + rng.integers(30), offset)
        options = {"threads": int(rng.integers(1, 3)), "levels": [None, 1, 2][rng.integers(3)]}
        check_sort(whole, comm, "key", uneven(rng, size, comm), uneven(rng, size, comm), **options)

"""Orders, keys of several fields, and counts that the library chooses, against NumPy."""

import copy
import gc

import numpy as np
import pytest
from mpi4py import MPI
from spread import numbers, part, same_bytes, uneven

from tidesort import mpsort

TYPES = "? i1 u1 >u2 i4 >i4 u8 i8 f2 f4 >f8 g S1 S5 S8 S19 U1 >U3 M8[s] >M8[D] m8[ns]"


def _values(rng, dtype, shape):
    if dtype.kind == "S":
        letters = rng.choice(np.array([0, 1, 97, 255], "u1"), (12, dtype.itemsize))
        letters[6:, :-1] = letters[0, :-1]
        return rng.choice(letters.view(dtype)[:, 0], shape).astype(dtype)
    if dtype.kind == "U":
        alphabet = ["", "a", "b", "\xe9", "\u0100", "\uffff", "\U0001f30c"][: rng.integers(3, 8)]
        words = ["".join(letters) for letters in rng.choice(alphabet, (12, 3))]
        return rng.choice(words, shape).astype(dtype)
    if dtype.kind in "Mm":  # The least integer is NaT.
        return numbers(rng, np.dtype("i8"), shape).view(dtype.newbyteorder("=")).astype(dtype)
    return numbers(rng, dtype, shape)


def _random_keys(rng, size):
    dtypes = map(np.dtype, rng.choice(TYPES.split(), rng.integers(1, 4)))
    keys = [_values(rng, dtype, (size, 2) if rng.random() < 0.2 else size) for dtype in dtypes]
    return keys, (rng.random(len(keys)) < 0.5).tolist()


def _places(keys, descending):
    """Rows for `lexsort`, in which equal keys are equal integers, and NaNs are last either way."""
    rows = []
    for key, down in zip(keys, descending, strict=True):
        for column in key.T[::-1] if key.ndim == 2 else [key]:
            missing = column != column
            place = np.full(len(column), len(column))
            place[~missing] = np.unique(column[~missing], return_inverse=True)[1]
            rows.append(np.where(missing | (not down), place, -place))
    return np.array(rows[::-1])


def _settings(rng):
    return {"levels": [None, 1, 2, 3][rng.integers(4)], "threads": int(rng.integers(1, 3))}


def _check(order, expected, comm, brought, counts):
    assert order.count == counts[comm.rank]
    rng = np.random.default_rng(0)
    for dtype, shape in (("u1", ()), ("f8", ()), (">i2", (3,)), ("S41", ())):
        whole = rng.integers(0, 250, (len(expected), *shape)).astype(dtype)
        moved = order.apply(part(whole, comm, brought))
        same_bytes(moved, part(whole[expected], comm, counts))
        same_bytes(order.undo(moved), part(whole, comm, brought))


def case_random_orders(comm):
    rng = np.random.default_rng(1)
    for _ in range(40):
        size = int(rng.choice([0, 5, 300, 6000]))
        keys, descending = _random_keys(rng, size)
        brought = uneven(rng, size, comm)
        asked = uneven(rng, size, comm) if rng.random() < 0.5 else None
        local = tuple(part(key, comm, brought) for key in keys)
        count = asked[comm.rank] if asked else None
        order = mpsort.order(local, comm, descending, count=count, **_settings(rng))
        _check(order, np.lexsort(_places(keys, descending)), comm, brought, asked or brought)


def case_random_sorts_by_fields(comm):
    rng = np.random.default_rng(2)
    for _ in range(40):
        size = int(rng.choice([5, 300, 6000]))
        keys, descending = _random_keys(rng, size)
        fields = {f"k{index}": key for index, key in enumerate(keys)} | {"id": np.arange(size)}
        names = list(fields)[:-1]
        layout = [(n, fields[n].dtype, fields[n].shape[1:]) for n in rng.permutation(list(fields))]
        whole = np.zeros(size, np.dtype(layout, align=bool(rng.integers(2))))
        for name, values in fields.items():
            whole[name] = values
        brought, asked = uneven(rng, size, comm), uneven(rng, size, comm)
        local, out = part(whole, comm, brought), part(whole, comm, asked)
        expected = np.lexsort(_places(keys, descending))
        found = mpsort.argsort(local, names, descending=descending)
        same_bytes(found, part(expected, comm, brought))
        mpsort.sort(local, names, out, descending=descending, **_settings(rng))
        assert out["id"].tolist() == part(expected, comm, asked).tolist(), (layout, descending)


def case_bare_and_separate_keys_descend(comm):
    rng = np.random.default_rng(3)
    for dtype in map(np.dtype, TYPES.split()):
        keys = _values(rng, dtype, 200)
        expected = np.lexsort(_places([keys], [True]))
        found = mpsort.sort(part(np.arange(200), comm), part(keys, comm), descending=True)
        same_bytes(found, part(expected, comm))
        found = mpsort.sort(part(keys, comm), descending=True)
        np.testing.assert_array_equal(found, part(keys[expected], comm))


def case_large_ids_and_masses_sort_as_lexsort(comm):
    rng = np.random.default_rng(4)
    halo, mass = np.uint64(2**60) + rng.integers(0, 9, 500, "u8"), rng.random(500, "f4")
    whole = np.asarray(np.rec.fromarrays([mass, halo], names="mass,halo"))
    found = mpsort.sort(part(whole, comm), ["halo", "mass"])
    same_bytes(found, part(whole[np.lexsort((mass, halo))], comm))


def _moved_to_edges(counts, places):
    """Each cut at the nearer edge of its key, and at the lower on a tie."""
    changes = np.flatnonzero(np.diff(places).any(axis=0)) + 1
    edges = np.array([0, *changes, places.shape[1]])
    return np.diff([0, *(edges[np.abs(edges - cut).argmin()] for cut in np.cumsum(counts))])


def case_random_weights_and_keys_together(comm):
    rng = np.random.default_rng(5)
    for _ in range(20):
        size = int(rng.choice([3, 300, 6000]))
        keys, descending = _random_keys(rng, size)
        places = _places(keys, descending)
        expected, brought = np.lexsort(places), uneven(rng, size, comm)
        weights = rng.lognormal(0, rng.choice([0, 3]), size) * (rng.random(size) < 0.8)
        weights[0] += 1
        local = tuple(part(key, comm, brought) for key in keys)
        given = part(weights, comm, brought)

        by_weight = mpsort.order(local, comm, descending, weights=given, levels=1)
        counts = comm.allgather(by_weight.count)
        mine = by_weight.apply(given).sum()
        assert abs(mine - weights.sum() / comm.size) <= weights.max() * (1 + 1e-9)
        for options, wanted in (
            ({"weights": given}, counts),
            ({"together": True}, _moved_to_edges(brought, places[:, expected])),
            ({"together": True, "weights": given}, _moved_to_edges(counts, places[:, expected])),
        ):
            order = mpsort.order(local, comm, descending, **options, **_settings(rng))
            _check(order, expected, comm, brought, list(wanted))


def case_seven_halos_stay_whole(comm):
    halos = part(np.random.default_rng(6).integers(0, 7, 1000), comm)
    held = np.unique(mpsort.order(halos, together=True).apply(halos))
    assert np.concatenate(comm.allgather(held)).tolist() == list(range(7))


def case_the_forms_of_keys_and_arrays(comm):
    rng = np.random.default_rng(7)
    table = rng.integers(0, 4, (90, 4), "u2")
    local = part(table, comm)
    for layout in ("C", "F", "CF"[comm.rank % 2]):
        keys = np.broadcast_to(5, len(local)), local.copy(layout)[:, ::-2], local[:, 0].tolist()
        order = mpsort.order(keys)
        expected = np.lexsort(table.T[[0, 3, 1]])
        same_bytes(order.apply(local[:, 1]), part(table[expected, 1], comm))
    backwards = local[::-1, 2].copy()[::-1]
    same_bytes(mpsort.order(backwards).apply(backwards), part(np.sort(table[:, 2]), comm))
    assert order.apply(np.zeros((len(local), 0))).shape == (len(local), 0)
    assert order.apply(local, local) is local
    same_bytes(local, part(table[expected], comm))
    order.undo(local[:, :2], local[:, :2])
    same_bytes(local[:, :2], part(table[:, :2], comm))

    hidden = part(np.rec.fromarrays(table.T, names="a,b,c,d"), comm)
    order.apply(hidden[["a", "d"]], hidden[["a", "d"]])
    same_bytes(hidden["d"], part(table[expected, 3], comm))
    same_bytes(hidden["b"], part(table[:, 1], comm))


def case_orders_hold_no_communicator_of_their_own(comm):
    def lowest_free_handle():
        probe = comm.Dup()
        handle = probe.py2f()
        probe.Free()
        return handle

    before, own = lowest_free_handle(), comm.Dup()
    keys = part(np.arange(50)[::-1], comm)
    waiting = own.Irecv(np.zeros(1), MPI.ANY_SOURCE, MPI.ANY_TAG)
    orders = [mpsort.order(keys, own) for _ in range(5)]
    if comm.rank == 0:
        del orders[1:]
        gc.collect()
    same_bytes(orders[0].apply(keys), part(np.arange(50), comm))
    assert not waiting.Test()
    waiting.Cancel()
    waiting.Wait()
    own.Free()
    assert lowest_free_handle() == before
    with pytest.raises(ValueError, match="has been freed"):
        orders[0].apply(keys)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(orders[0])

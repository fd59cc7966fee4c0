"""The forms that arguments take, and the functions beside `sort`."""

import threading
import time
import tracemalloc

import numpy as np
from mpi4py import MPI
from spread import order, part, records, same_bytes, uneven

from tidesort import mpsort

RNG = np.random.default_rng(1)
KEYS = RNG.integers(-20, 20, 240)
ROWS = RNG.random((240, 3))


def case_separate_keys_are_left_alone(comm):
    rows, keys = part(ROWS, comm), part(KEYS, comm)
    mpsort.sort(rows, keys, tuning=["REQUIRE_GATHER_SORT"])
    same_bytes(rows, part(ROWS[order(KEYS)], comm))
    same_bytes(keys, part(KEYS, comm))


def case_keys_that_are_views_of_the_items(comm):
    counts = uneven(RNG, 240, comm)
    whole = ROWS.round(1)
    for columns in (1, slice(1, 3), slice(None, None, -1), slice(None, None, 2)):
        for layout in ("C", "F", "CF"[comm.rank % 2]):
            rows = part(whole, comm, counts).copy(layout)
            mpsort.sort(rows, rows[:, columns])
            same_bytes(rows, part(whole[order(whole[:, columns])], comm, counts))


def case_keys_that_view_other_items(comm):
    local = part(KEYS, comm)
    keys = np.concatenate(comm.allgather(local[::-1]))
    same_bytes(mpsort.sort(local, local[::-1]), part(KEYS[order(keys)], comm))


def case_strided_arrays(comm):
    local = part(ROWS, comm)
    mpsort.sort(local[::-1, 1])
    same_bytes(local[::-1, 1], part(np.sort(ROWS[:, 1]), comm))
    same_bytes(local[:, ::2], part(ROWS[:, ::2], comm))


def case_flat_iterators(comm):
    for layout in "CF":
        local = part(ROWS, comm).copy(layout)
        out = np.zeros_like(local)
        mpsort.sort(local.flat, local.flat, out=out.flat)
        mpsort.sort(local.flat)
        for found in (out, local):
            same_bytes(found, part(np.sort(ROWS, axis=None).reshape(-1, 3), comm))


def case_hidden_fields_stay_where_they_are(comm):
    whole = np.rec.fromarrays([KEYS, ROWS[:, 0], ROWS[:, 1]], names="a,b,c")
    local = part(whole, comm)
    mpsort.sort(local[["a", "c"]], local["a"])
    same_bytes(local["c"], part(whole["c"][order(KEYS)], comm))
    same_bytes(local["b"], part(whole["b"], comm))


def case_other_outputs(comm):
    source = part(KEYS, comm)
    source.flags.writeable = False
    for out in (np.zeros(len(source), "f4"), np.zeros(2 * len(source), "i8")[::2]):
        assert mpsort.sort(source, out=out).tolist() == part(np.sort(KEYS), comm).tolist()
    shared = np.append(source, [0, 0])
    mpsort.sort(shared[:-2], out=shared[2:])
    same_bytes(shared[2:], part(np.sort(KEYS), comm))


def case_contiguous_arrays_are_not_copied(comm):
    items = records(RNG.integers(0, 1000, (100_000, 2)), 40)
    bare, out = items["key"][:, 0].copy(), np.empty_like(items)
    tracemalloc.start()
    mpsort.sort(items, "key")
    mpsort.sort(items, items["key"], out=out)
    mpsort.sort(bare)
    mpsort.sort(bare.flat, bare.flat)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000, peak


def case_the_library_releases_the_gil(comm):
    """Rank 1 waits inside the library until a second thread of rank 1 lets rank 0 in."""
    from tidesort.library import loading

    api = loading.load(comm)
    create = api.tidesort_create_fortran
    entered = threading.Event()

    def held_back(*arguments):
        if comm.rank == 0 and comm.size > 1:
            comm.recv(source=1, tag=5)
        entered.set()
        return create(*arguments)

    def let_in():
        entered.wait()
        time.sleep(0.1)
        comm.send(None, dest=0, tag=5)

    thread = threading.Thread(target=let_in if comm.rank == 1 else None)
    thread.start()
    api.tidesort_create_fortran = held_back
    same_bytes(mpsort.sort(part(KEYS, comm)), part(np.sort(KEYS), comm))
    api.tidesort_create_fortran = create
    thread.join()


def case_other_communicators_and_the_callers_messages(comm):
    half = comm.Split(comm.rank % 2, -comm.rank)
    box = np.zeros(1, "i8")
    waiting = half.Irecv(box, MPI.ANY_SOURCE, MPI.ANY_TAG)
    same_bytes(mpsort.sort(part(KEYS, half), comm=half), part(np.sort(KEYS), half))
    assert not waiting.Test()
    half.Send(np.array([42]), half.rank)
    waiting.Wait()
    assert box[0] == 42
    half.Free()


def case_permute_and_take(comm):
    rows = part(ROWS, comm, uneven(RNG, 240, comm))
    for function, indices in (
        (mpsort.permute, RNG.permutation(240).astype("u2")),
        (mpsort.take, RNG.integers(-240, 240, 500)),
        (mpsort.take, np.zeros(0, int)),
    ):
        counts, other = (uneven(RNG, len(indices), comm) for _ in range(2))
        local = part(indices, comm, counts)
        same_bytes(function(rows, local, comm), part(ROWS[indices], comm, counts))
        out = np.zeros((other[comm.rank], 3))
        assert function(rows, local.tolist(), comm, out) is out
        same_bytes(out, part(ROWS[indices], comm, other))


def case_an_empty_rank_may_pass_any_dtype(comm):
    counts = [0] * (comm.size - 1) + [240]

    def local(whole):
        return whole.copy() if counts[comm.rank] else np.array([])

    for whole in (np.arange(240), ROWS, records(KEYS)):
        expected = whole[order(KEYS)]
        assert mpsort.sort(local(whole), local(KEYS)).tobytes() == local(expected).tobytes()
        out = part(np.zeros_like(whole), comm)
        same_bytes(mpsort.sort(local(whole), local(KEYS), out), part(expected, comm))
        for found in (
            mpsort.order(local(KEYS)).apply(local(whole)),
            mpsort.permute(local(whole), local(order(KEYS))),
            mpsort.take(local(whole), local(order(KEYS))),
        ):
            same_bytes(found, part(expected, comm, counts))
    same_bytes(mpsort.sort(local(whole), "key", out), part(expected, comm))
    same_bytes(mpsort.argsort(local(whole), "key"), part(order(KEYS), comm, counts))


def case_items_of_a_mebibyte_with_separate_keys(comm):
    whole = RNG.integers(0, 256, (5, 2**20), "u1")
    same_bytes(
        mpsort.sort(part(whole, comm), part(KEYS[:5], comm)), part(whole[order(KEYS[:5])], comm)
    )


def case_a_tuple_or_a_list_of_numbers_is_one_array_of_keys(comm):
    keys = KEYS.reshape(120, 2)
    for form in (tuple, list):
        found = mpsort.sort(part(np.arange(120), comm), form(part(keys, comm)))
        same_bytes(found, part(order(keys), comm))


def case_argsort_by_a_field_into_another_distribution(comm):
    counts = uneven(RNG, 240, comm)
    found = mpsort.argsort(part(records(KEYS), comm), "key", np.zeros(counts[comm.rank], int))
    same_bytes(found, part(order(KEYS), comm, counts))


def case_histogram_and_global_positions(comm):
    values = [] if comm.rank else [0, 1, 1, 2, 5]
    assert mpsort.histogram(values, [1, 2], comm).tolist() == [1, 2, 2]
    assert mpsort.histogram(values, [1, 2], comm, right=True).tolist() == [3, 1, 1]
    ids = np.array([] if comm.rank else [2**60 - 1, 2**60], np.uint64)
    assert mpsort.histogram(ids, np.array([2**60], np.uint64), comm).tolist() == [1, 1]
    assert mpsort.histogram(ids, [2.0**60], comm).tolist() == [0, 2]  # Rounded, as in NumPy.
    local, start = np.zeros((comm.rank, 2)), sum(range(comm.rank))
    assert mpsort.globalrange(local, comm) == (start, start + comm.rank)
    same_bytes(mpsort.globalindices(local, comm), np.arange(start, start + comm.rank, dtype="i4"))

"""Wrong calls raise the same error on every rank, and the verifier finds each wrong sort."""

import numpy as np
import pytest
from spread import order, part, records, same_bytes

from tidesort import mpsort
from tidesort.verifier import Verifier, WrongSortError

KEYS = np.random.default_rng(1).integers(-5, 5, 120)
ITEMS = np.zeros(120, np.dtype([("key", ">f4"), ("id", "i8"), ("mass", "u1")], align=True))
ITEMS["key"], ITEMS["id"] = KEYS, np.arange(120)


def raises_everywhere(comm, kind, words, function, *arguments, **options):
    with pytest.raises(kind, match=words) as caught:
        function(*arguments, **options)
    assert len(set(comm.allgather(str(caught.value)))) == 1


def case_one_rank_is_wrong(comm):
    good = part(KEYS, comm)
    size = len(good)
    frozen = good.copy()
    frozen.flags.writeable = False
    for kind, words, wrong in (
        (ValueError, "121", {"out": np.zeros(size + 1, int)}),
        (TypeError, "Python objects", {"source": good.astype(object)}),
        (TypeError, "Python objects", {"out": good.astype(object)}),
        (TypeError, "masked", {"source": np.ma.array(good)}),
        (TypeError, "NumPy array to write", {"source": good.tolist()}),
        (ValueError, "single value", {"source": np.array(1)}),
        (ValueError, "source is read-only", {"source": frozen}),
        (ValueError, "out is read-only", {"out": frozen}),
        (ValueError, "cannot hold", {"out": np.zeros((size, 2))}),
        (ValueError, "no field 'x'", {"orderby": "x"}),
        (ValueError, "keys for", {"orderby": good[1:]}),
        (ValueError, "a tuple of arrays", {"orderby": (good, good)}),
        (TypeError, "not complex128", {"orderby": good + 1j}),
        (ValueError, "shape", {"orderby": np.zeros((size, 0))}),
        (ValueError, "float64.*but rank 0 has.*int64", {"source": good.astype(float)}),
        (ValueError, "threads must be", {"threads": 2**32 + 1}),
        (ValueError, "levels", {"levels": 2}),
        (ValueError, "descending=.True.*but rank 0", {"descending": True}),
        (ValueError, "descending must be", {"descending": [True, False]}),
        (ValueError, "descending must be", {"descending": "no"}),
        (TypeError, "names of fields in a list", {"orderby": ("halo", "mass")}),
    ):
        arguments = {"source": good} | (wrong if comm.rank == comm.size - 1 else {})
        raises_everywhere(comm, kind, words, mpsort.sort, **arguments)
        same_bytes(good, part(KEYS, comm))


def case_ranks_name_different_fields(comm):
    items = np.zeros(3, "i8,i8")
    raises_everywhere(comm, ValueError, "'f1'.*'f0'", mpsort.sort, items, f"f{comm.rank % 2}")


def case_sizes_past_the_limits(comm):
    raises_everywhere(comm, ValueError, "33", mpsort.sort, np.zeros((2, 33)))
    raises_everywhere(comm, ValueError, "bytes", mpsort.sort, records(KEYS[:1], 2**20 + 1), "key")


def case_wrong_indices(comm):
    source, last = part(KEYS, comm), comm.rank == comm.size - 1
    for kind, words, function, good, wrong in (
        (IndexError, "120 is out of range", mpsort.take, [0], [120]),
        (IndexError, "-121 is out of range", mpsort.take, [0], [-121]),
        (TypeError, "integers", mpsort.take, [0], [0.5]),
        (ValueError, "entries in all", mpsort.permute, [0], [1]),
        (ValueError, "no permutation", mpsort.permute, source * 0, source * 0),
        (ValueError, "bin edges", mpsort.histogram, [1], [1, 2]),
    ):
        raises_everywhere(comm, kind, words, function, source, wrong if last else good, comm)


def case_one_rank_asks_for_a_wrong_order(comm):
    keys, last = part(KEYS, comm), comm.rank == comm.size - 1
    ones = np.ones(len(keys))
    for kind, words, right, wrong in (
        (TypeError, "as a tuple", {}, {"keys": [keys, keys]}),
        (ValueError, "empty tuple", {}, {"keys": ()}),
        (ValueError, "lengths 40, 39", {}, {"keys": (keys, keys[1:])}),
        (TypeError, r"keys\['f0'\]", {}, {"keys": np.zeros(40, "i4,f4"), "descending": [0, 1]}),
        (ValueError, "but rank 0 has", {}, {"keys": (keys, keys)}),
        (ValueError, "32", {"keys": (keys,) * 33}, {}),
        (ValueError, "257", {"keys": keys.astype("S257")}, {}),
        (ValueError, "together", {}, {"together": True}),
        (TypeError, "together must be", {}, {"together": "yes"}),
        (ValueError, "rule|weights", {}, {"weights": ones}),
        (ValueError, "39 weights", {"weights": ones}, {"weights": ones[1:]}),
        (TypeError, "real number", {"weights": ones}, {"weights": ones + 1j}),
        (ValueError, "weight", {"weights": ones}, {"weights": -ones}),
        (ValueError, "weight", {"weights": ones}, {"weights": ones * np.nan}),
        (ValueError, "weight", {"weights": ones}, {"weights": ones * np.inf}),
        (ValueError, "only one", {"weights": ones}, {"count": 1}),
        (ValueError, "number of items", {"count": len(keys)}, {"count": -1}),
        (ValueError, "or .even., not 'equal'", {"count": "even"}, {"count": "equal"}),
        (ValueError, "only one", {"count": "even"}, {"weights": ones}),
        (ValueError, "rule|counts", {}, {"count": "even"}),
        (ValueError, "121", {"count": len(keys)}, {"count": len(keys) + 1}),
    ):
        arguments = {"keys": keys} | right | (wrong if last else {})
        raises_everywhere(comm, kind, words, mpsort.order, **arguments)


def case_one_rank_misuses_an_order(comm):
    keys, last = part(KEYS, comm), comm.rank == comm.size - 1
    kept = mpsort.order(keys)
    for words, way, arguments in (
        ("39 items, but apply needs 40", kept.apply, [keys[1:]]),
        ("39 items, but apply gives 40", kept.apply, [keys, keys[1:]]),
        ("float64.*but rank 0 has.*int64", kept.apply, [keys.astype(float)]),
        ("undo.*but rank 0 has.*apply", kept.undo, [keys]),
    ):
        raises_everywhere(
            comm, ValueError, words, *([way, *arguments] if last else [kept.apply, keys])
        )
    same_bytes(kept.apply(keys), part(np.sort(KEYS), comm))


def case_any_repeated_index_is_found(comm):
    for lost, repeated in ((0, 1), (0, 256), (599, 343), (199, 200), (200, 456)):
        indices = np.arange(600)
        indices[lost] = repeated
        local = part(indices, comm)
        raises_everywhere(comm, ValueError, "no permutation", mpsort.permute, local, local)


def case_the_verifier_finds_each_fault(comm):
    right = ITEMS[order(KEYS)]
    stable = Verifier(part(ITEMS, comm), "key", origin="id")
    loose = Verifier(part(ITEMS, comm), "key")
    padded = part(right, comm)
    padded.view("u1")[4 :: padded.itemsize] = 0xAB
    stable.check(padded)

    swapped, doubled, spoiled, unstable = (right.copy() for _ in range(4))
    swapped[[0, -1]] = right[[-1, 0]]
    doubled[1] = right[0]
    spoiled["mass"][77] = 1
    unstable[[0, 1]] = right[[1, 0]]
    loose.check(part(unstable, comm))
    raises_everywhere(comm, WrongSortError, None, stable.check, part(unstable, comm))
    for wrong in (swapped, doubled, spoiled, right[:-1]):
        raises_everywhere(comm, WrongSortError, None, loose.check, part(wrong, comm))
    local_only = np.sort(part(ITEMS, comm), order="key")
    raises_everywhere(comm, WrongSortError, None, loose.check, local_only)


def case_the_verifier_with_counts_and_separate_keys(comm):
    counts = [0] * (comm.size - 1) + [120]
    ids, by_key = np.arange(120), order(KEYS)
    guard = Verifier(part(ids, comm), part(KEYS, comm), count=counts[comm.rank])
    keys = part(KEYS[by_key], comm, counts)
    guard.check(part(by_key, comm, counts), keys)
    raises_everywhere(comm, WrongSortError, None, guard.check, part(ids, comm, counts), keys)
    even = part(by_key, comm), part(KEYS[by_key], comm)
    raises_everywhere(comm, WrongSortError, None, guard.check, *even)
    raises_everywhere(comm, ValueError, "output's keys", guard.check, even[0])


def case_an_origin_must_rise(comm):
    for origin, whole in (("id", ITEMS[::-1]), ("mass", ITEMS)):
        raises_everywhere(
            comm, ValueError, "must rise", Verifier, part(whole, comm), "key", origin=origin
        )


def case_a_network_guides_the_sort_and_must_be_the_same_everywhere(comm):
    keys = np.arange(5)[::-1] * comm.size + comm.rank
    mpsort.sort(keys, comm=comm, network=mpsort.Network(40e-6, 1e-9, combine=True))
    assert list(keys) == list(range(5 * comm.rank, 5 * comm.rank + 5))
    for network in (mpsort.Network(1e-6 * (comm.rank + 1)), mpsort.Network(-1)):
        with pytest.raises(ValueError, match=r"network|message_seconds"):
            mpsort.sort(keys, comm=comm, network=network)

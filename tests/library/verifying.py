"""The verifier with every form of key, against outputs that NumPy alone put in order."""

import numpy as np
import pytest
from faults import raises_everywhere
from orders import _places, _random_keys
from spread import part, uneven

from tidesort.verifier import Verifier, WrongSortError


def _table(keys):
    """Items with the fields k0, k1, ... and their origin."""
    layout = [(f"k{index}", key.dtype, key.shape[1:]) for index, key in enumerate(keys)]
    items = np.zeros(len(keys[0]), [*layout, ("id", "i8")])
    for index, key in enumerate(keys):
        items[f"k{index}"] = key
    items["id"] = np.arange(len(items))
    return items


def case_only_numpys_order_passes(comm):
    rng = np.random.default_rng(5)
    for trial in range(60):
        keys, descending = _random_keys(rng, 40)
        items, places = _table(keys), _places(keys, descending)
        names, right = list(items.dtype.names[:-1]), np.lexsort(places)
        brought, counts = uneven(rng, 40, comm), uneven(rng, 40, comm)
        source = part(items, comm, brought)
        options = {"descending": descending, "count": counts[comm.rank], "origin": "id"}
        apart = trial % 2 == 1
        if apart:
            source = source[["id"]]
            options["keys"] = tuple(part(key, comm, brought) for key in keys)
        guard = Verifier(source, None if apart else names, comm, **options)
        for at in (None, *rng.integers(1, 40, 3), min(max(counts[0], 1), 39)):
            order = right.copy()
            if at is not None:
                order[[at - 1, at]] = order[[at, at - 1]]
            out = part(items[order], comm, counts)
            output = (out[["id"]], tuple(out[name] for name in names)) if apart else (out,)
            if at is None:
                guard.check(*output)
            else:
                tie = (places[:, order[at]] == places[:, order[at - 1]]).all()
                fault = "unstable" if tie else "out of order"
                raises_everywhere(comm, WrongSortError, fault, guard.check, *output)


def case_descending_items_and_separate_keys(comm):
    for dtype in ("f2", ">f4", "g", ">g"):
        right = np.array([np.inf, 2, 0.0, -0.0, 0.0, -1, np.nan, np.nan], dtype)
        ids = np.arange(8)
        guard = Verifier(part(ids, comm), part(right, comm), descending=True)
        keys = part(right, comm)
        if keys.itemsize > 8 and np.finfo("g").nmant == 63:
            keys.view("u1")[(0 if dtype == ">g" else 15) :: keys.itemsize] ^= 0xFF
        guard.check(part(ids, comm), keys)
        nans_first = part(np.roll(ids, 2), comm), part(np.roll(right, 2), comm)
        raises_everywhere(comm, WrongSortError, "out of order", guard.check, *nans_first)
    names = np.array([b"\xff", b"b", b"ab", b"a", b""])
    guard = Verifier(part(names[::-1], comm), descending=True)
    guard.check(part(names, comm))
    raises_everywhere(comm, WrongSortError, "out of order", guard.check, part(names[::-1], comm))


def case_a_wrong_key_is_refused(comm):
    items = _table([np.arange(5), np.arange(5)])
    pair = items["k0"], items["k1"]
    for words, options in (
        ("only one", {"orderby": "k0", "keys": pair}),
        ("keys=", {"orderby": pair}),
        ("a list of 2", {"orderby": ["k0", "k1"], "descending": [True]}),
        ("4 keys for 5 items", {"keys": np.arange(4)}),
        ("but rank 0 has", {"orderby": "k0", "descending": comm.rank == 1}),
        ("but rank 0 has", {"orderby": "k1" if comm.rank == 1 else "k0"}),
    ):
        raises_everywhere(comm, ValueError, words, Verifier, items, **options)
    with pytest.raises(ValueError, match="the input had"):
        Verifier(items, keys=pair).check(items, pair[0])

"""Every rank makes the same whole array from a seed, keeps its part, and knows the right answer."""

import numpy as np

from tidesort import mpsort


def part(whole, comm, counts=None):
    if counts is None:
        return np.array_split(whole, comm.size)[comm.rank].copy()
    start = sum(counts[: comm.rank])
    return whole[start : start + counts[comm.rank]].copy()


def uneven(rng, total, comm):
    """Counts that add up to `total`, with about a third of the ranks empty."""
    weights = rng.random(comm.size) * (rng.random(comm.size) > 0.35)
    weights[rng.integers(comm.size)] += 0.1
    return rng.multinomial(total, weights / weights.sum()).tolist()


def order(keys):
    return np.argsort(keys, kind="stable") if keys.ndim == 1 else np.lexsort(keys.T)


def records(keys, item_bytes=None, offset=0):
    """Items with a field `key`, and all other bytes random."""
    key_bytes = keys.itemsize * int(np.prod(keys.shape[1:]))
    rest = (item_bytes or key_bytes + 8) - key_bytes - offset
    layout = [
        ("head", "u1", (offset,)),
        ("key", keys.dtype, keys.shape[1:]),
        ("tail", "u1", (rest,)),
    ]
    items = np.zeros(len(keys), layout)
    items.view("u1")[:] = np.random.default_rng(9).integers(0, 256, items.nbytes, "u1")
    items["key"] = keys
    return items


def same_bytes(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes(), (found, expected)


def check_sort(whole, comm, orderby=None, brought=None, asked=None, **options):
    """Sorts in place, or with `asked` into another distribution."""
    expected = whole[order(whole[orderby] if orderby else whole)]
    local = part(whole, comm, brought)
    if asked is None:
        assert mpsort.sort(local, orderby, comm=comm, **options) is local
        same_bytes(local, part(expected, comm, brought))
    else:
        out = part(np.zeros_like(whole), comm, asked)
        assert mpsort.sort(local, orderby, out, comm, **options) is out
        same_bytes(out, part(expected, comm, asked))
        same_bytes(local, part(whole, comm, brought))


def numbers(rng, dtype, shape):
    """Random values with many ties, and all the odd ones of the type."""
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    native = dtype.newbyteorder("=")
    if dtype.kind == "f":
        info = np.finfo(native)
        one = native.type(1)
        odd = [
            0.0,
            np.inf,
            np.nan,
            info.max,
            info.tiny,
            info.smallest_subnormal,
            one + info.eps,
            one,
        ]
        pool = np.array([*odd, *rng.normal(size=20) * 100], native)
        pool = np.concatenate([pool, -pool])
    else:
        info = np.iinfo(native)
        pool = np.array([info.min, info.max, 0, 1], native)
        pool = np.concatenate([pool, rng.integers(info.min, info.max, 40, native)])
    return rng.choice(pool, shape).astype(dtype)

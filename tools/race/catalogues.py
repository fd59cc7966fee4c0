"""The columns on which groups, matches and quantiles are timed, and the same work in pandas."""

import time
from collections.abc import Callable
from statistics import median

import numpy as np

from tidesort.library.arrays import Array

HALO_SIZE = 100
TOP = 1000
_PANDAS_SECONDS = 5  # No round of a work starts after that long.


def column(name: str, rank: int, ranks: int, count: int) -> Array:
    """One rank's part. Ids are distinct, and spread over 64 bits.

    The `wanted` ids are those of random `rows`, of which a tenth lie past the table's end.
    `shuffled` ones name each row once, and a `crowded` column has one value for 40% of its items.
    """
    random, size = np.random.default_rng([4, rank]), ranks * count
    if name == "keys":
        return random.integers(2**64, size=count, dtype=np.uint64)
    if name.endswith("halos"):
        size //= 2 if "small" in name else HALO_SIZE
    elif name.endswith(("wanted", "rows")):
        size += size // 9
    numbers = random.integers(size + 1, size=count, dtype=np.uint64)
    if "shuffled" in name:
        numbers = (rank + ranks * random.permutation(count)).astype(np.uint64)
    if "crowded" in name:
        numbers[random.random(count) < 0.4] = size // 2
    if name.endswith(("halos", "rows")):
        return numbers
    if name.endswith("ids"):
        numbers = np.arange(rank * count, (rank + 1) * count, dtype=np.uint64)
    return _scrambled(numbers)


def _scrambled(numbers: Array) -> Array:
    """Each step can be undone, so distinct numbers stay distinct."""
    for _ in range(2):
        numbers = numbers * np.uint64(0x9E3779B97F4A7C15)
        numbers ^= numbers >> np.uint64(32)
    return numbers


def value_of(keys: Array) -> Array:
    """Whole numbers that follow from the keys, so that each rank can check its own results."""
    return (keys % 1000).astype(np.float64)


def pandas_seconds(name: str, ranks: int, count: int, rounds: int) -> float:
    """The median on one core, for the items of all those ranks. A slow work gets fewer rounds."""
    import pandas as pd  # The ranks that time tidesort do without it.

    def match(wanted: Array, ids: Array, values: Array) -> object:
        """This is faster than `merge`."""
        rows = pd.Index(ids, copy=False).get_indexer(pd.Index(wanted, copy=False))
        return pd.api.extensions.take(values, rows, allow_fill=True, fill_value=-1)

    # Each gets its columns, and then values for the last of them.
    works: dict[str, tuple[list[str], Callable[..., object]]] = {
        "median": (["keys"], lambda keys, _: pd.Series(keys, copy=False).agg("median")),
        "top": (["keys"], lambda keys, _: pd.Series(keys, copy=False).nlargest(TOP)),
        "groupby": (["halos"], lambda keys, x: pd.Series(x, copy=False).groupby(keys).sum()),
        "snapshots": (["shuffled wanted", "ids"], match),
        "match": (["wanted", "ids"], match),
    }
    names, work = works[name]
    columns = [np.hstack([column(of, rank, ranks, count) for rank in range(ranks)]) for of in names]
    columns.append(value_of(columns[-1]))
    seconds: list[float] = []
    while len(seconds) < rounds and sum(seconds) < _PANDAS_SECONDS:
        start = time.perf_counter()
        work(*columns)
        seconds.append(time.perf_counter() - start)
    return median(seconds)

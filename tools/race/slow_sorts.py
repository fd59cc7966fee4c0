"""Items whose keys crowd into one bucket, each with the same items but for the crowd."""

from collections.abc import Callable
from functools import partial

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from tidesort.library.arrays import Array


def _halos(share: float, comm: MPI.Comm, items: int) -> Array:
    """Rank 0 has all the items. Their key is (halo, mass), and `share` of them are in halo 0."""
    count = items * comm.size if comm.rank == 0 else 0
    random = np.random.default_rng(1)
    made = np.empty(count, [("halo", "u8"), ("mass", "f8")])
    made["halo"] = np.where(random.random(count) < share, 0, random.integers(1, 10**6, count))
    made["mass"] = random.random(count)
    return made


def _scramble(counters: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """As in backends/sort/scramble.hpp."""
    bits: NDArray[np.uint64] = (counters + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def _outliers(depths: int, comm: MPI.Comm, items: int) -> Array:
    """Uniform keys, with outliers wherever a lone rank's first `depths` scatters sample them."""
    keys = np.random.default_rng([1, comm.rank]).integers(0, 2**40, items, np.uint64)
    left = np.arange(items)
    for depth in range(depths):
        draws = np.arange(1024 if depth == 0 else 256, dtype=np.uint64)
        sampled = _scramble(draws + np.uint64(len(left))) % np.uint64(len(left))
        keys[left[sampled]] = 2**63 - 2 * depth
        left = np.delete(left, sampled)
    return keys.view([("key", "u8")])


# Each makes one rank's items, for a mean of so many per rank. All their fields are the key.
SLOW_SORTS: dict[str, Callable[[MPI.Comm, int], Array]] = {
    "one heavy halo": partial(_halos, 0.45),
    "no heavy halo": partial(_halos, 0),
    "sampled outliers": partial(_outliers, 9),
    "no outliers": partial(_outliers, 0),
}

"""One rank's part in timing orders and real keys beside plain sorts. Rank 0 prints JSON.

Usage: python -m tools.race.order_works ITEMS ROUNDS CLOCK
"""

import ctypes
import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from mpi4py import MPI

from tidesort.library import mpsort
from tidesort.library.arrays import Array
from tidesort.library.verifier import Verifier

WORLD = MPI.COMM_WORLD
_HALO_SIZE = 100


@dataclass(frozen=True)
class Work:
    """Only `run` is timed. It gets its own copy of `source`, made by `prepare`."""

    source: Array
    run: Callable[[Any], Any]
    keys: Callable[[Array], Array] = lambda items: items  # Numbers that rise in sorted order.
    prepare: Callable[[Array], Any] = np.copy
    items: Callable[[Any], Array] = lambda result: result

    def seconds(self, clock: str, verify: bool) -> float:
        given = self.prepare(self.source)
        WORLD.Barrier()
        start, cpu_start = MPI.Wtime(), time.process_time()
        result = self.run(given)
        wall, cpu = MPI.Wtime() - start, time.process_time() - cpu_start
        seconds = WORLD.allreduce(cpu) if clock == "cpu" else WORLD.allreduce(wall, MPI.MAX)
        if verify:
            items = self.items(result)
            guard = Verifier(self.source, self.keys(self.source), count=len(items))
            guard.check(items, self.keys(items))
        return float(seconds)


def works(count: int) -> dict[str, Work]:
    random = np.random.default_rng([1, WORLD.rank])
    rows = random.integers(2**64, size=(count, 7), dtype=np.uint64)
    keys, weights = rows[:, 0].copy(), random.random(count)
    halos = random.integers(count * WORLD.size // _HALO_SIZE + 1, size=count)
    kept = mpsort.order(keys)

    def by_one_order(arrays: list[Array]) -> list[Array]:
        order = mpsort.order(arrays[0])
        return [order.apply(array) for array in arrays]

    def records(*fields: Array) -> Array:
        return np.asarray(np.rec.fromarrays([*fields, keys]))

    def mixed(halo: str, mass: str) -> Work:
        return Work(
            records(halos.astype(halo), weights.astype(mass)),
            lambda items: mpsort.sort(items, ["f0", "f1"]),
            lambda items: np.column_stack([items["f1"], items["f0"]]).astype(float),
        )

    def making(source: Array, **options: Any) -> Work:
        return Work(
            source, lambda given: mpsort.order(given, **options), items=lambda o: o.apply(source)
        )

    def first(items: Array) -> Array:
        return items[:, 0]

    pairs = rows[:, :2].copy()
    wide = np.column_stack([weights.view("u8"), halos.astype("u8"), keys])
    return {
        "records": Work(rows, lambda items: mpsort.sort(items, first(items)), first),
        "seven arrays": Work(
            rows, by_one_order, first, lambda items: list(items.T.copy()), np.column_stack
        ),
        "sort with its key": Work(keys, lambda items: mpsort.sort(items, keys)),
        "apply": Work(keys, kept.apply),
        "8-byte key": Work(pairs, lambda items: mpsort.sort(items, first(items)), first),
        "descending": Work(
            pairs,
            lambda items: mpsort.sort(items, first(items), descending=True),
            lambda items: ~first(items),
        ),
        "int32, float32": mixed("i4", "f4"),
        "16-byte key": Work(
            wide, lambda items: mpsort.sort(items, items[:, :2]), lambda i: i[:, :2]
        ),
        "uint64, float64": mixed("u8", "f8"),
        "order of halos": making(halos),
        "together": making(halos, together=True),
        "order": making(keys),
        "weights": making(keys, weights=weights),
    }


def permute_bytes(count: int) -> float:
    """How far a `permute` of float32 raises the resident memory of the worst rank, per item."""
    indices = mpsort.argsort(np.random.default_rng([2, WORLD.rank]).random(count))
    source = mpsort.globalindices(indices).astype(np.float32)
    mpsort.permute(source, indices)  # MPI touches its own buffers on first use.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5", encoding="ascii")  # This resets the peak.
    before = _peak_bytes()
    result = mpsort.permute(source, indices)
    added = _peak_bytes() - before
    np.testing.assert_array_equal(result, indices.astype(np.float32))
    return float(WORLD.allreduce(added, MPI.MAX) / count)


def _peak_bytes() -> int:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text("utf-8"))
    return 1024 * int(kilobytes)


def main(count: int, rounds: int, clock: str) -> None:
    added, timed = permute_bytes(count), works(count)
    # The first round is verified, and not counted. Each has another sequence, since a work's time
    # depends on the memory that the one before it freed.
    shuffled = np.random.default_rng(3).permutation
    _, *warm = (
        {name: timed[name].seconds(clock, verify=number == 0) for name in shuffled(list(timed))}
        for number in range(1 + rounds)
    )
    if WORLD.rank == 0:
        seconds = {name: median(times[name] for times in warm) for name in timed}
        print(json.dumps({"seconds": seconds, "permute_bytes": added}))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])

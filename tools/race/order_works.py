"""One rank's part in timing orders, and what is built on them, beside plain sorts.

Usage: python -m tools.race.order_works ITEMS ROUNDS CLOCK WORK...

Rank 0 prints each work's seconds as JSON. For `memory of WORK`, it prints bytes per item.
"""

import ctypes
import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from mpi4py import MPI

from tidesort.library import mpsort
from tidesort.library.arrays import Array
from tidesort.library.verifier import Verifier
from tools.race.catalogues import HALO_SIZE, TOP, column, value_of

WORLD = MPI.COMM_WORLD


@dataclass(frozen=True)
class Work:
    """Only `run` is timed. It gets its own copy of `source`, made by `prepare`."""

    source: Array
    run: Callable[[Any], Any]
    keys: Callable[[Array], Array] = lambda items: items  # Numbers that rise in sorted order.
    prepare: Callable[[Array], Any] = np.copy
    items: Callable[[Any], Array] = lambda result: result
    check: Callable[[Any], None] | None = None  # For a result that is no sorted array.

    def seconds(self, clock: str, verify: bool) -> float:
        given = self.prepare(self.source)
        WORLD.Barrier()
        start, cpu_start = MPI.Wtime(), time.process_time()
        result = self.run(given)
        wall, cpu = MPI.Wtime() - start, time.process_time() - cpu_start
        seconds = WORLD.allreduce(cpu) if clock == "cpu" else WORLD.allreduce(wall, MPI.MAX)
        if verify and self.check:
            self.check(result)
        elif verify:
            items = self.items(result)
            guard = Verifier(self.source, self.keys(self.source), count=len(items))
            guard.check(items, self.keys(items))
        return float(seconds)

    def added_bytes(self) -> float:
        """How far it raises the resident memory of the worst rank, per item."""
        self.seconds("wall", verify=True)  # MPI touches its own buffers on first use.
        given = self.prepare(self.source)
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5", encoding="ascii")  # This resets the peak.
        before = _peak_bytes()
        self.run(given)
        return float(WORLD.allreduce(_peak_bytes() - before, MPI.MAX) / len(given))


@cache
def order_works(count: int) -> dict[str, Work]:
    random = np.random.default_rng([1, WORLD.rank])
    rows = random.integers(2**64, size=(count, 7), dtype=np.uint64)
    keys, weights = rows[:, 0].copy(), random.random(count)
    halos = random.integers(count * WORLD.size // HALO_SIZE + 1, size=count)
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


@cache
def _own(name: str, count: int) -> Array:
    return column(name, WORLD.rank, WORLD.size, count)


def permuting(count: int) -> Work:
    indices = mpsort.argsort(np.random.default_rng([2, WORLD.rank]).random(count))
    return Work(
        mpsort.globalindices(indices).astype(np.float32),
        lambda source: mpsort.permute(source, indices),
        check=lambda result: np.testing.assert_array_equal(result, indices.astype(np.float32)),
    )


def sorting_pairs(name: str, count: int) -> Work:
    keys = _own(name, count)
    pairs = np.column_stack([keys, value_of(keys).view(np.uint64)])
    return Work(pairs, lambda items: mpsort.sort(items, items[:, 0]), lambda items: items[:, 0])


def finding_the_median(count: int) -> Work:
    keys = _own("keys", count)

    def check(found: float) -> None:
        assert abs(WORLD.allreduce(np.sum(keys < found)) - WORLD.size * count / 2) < 1

    return Work(keys, lambda given: mpsort.quantile(given, 0.5), check=check)


def finding_the_top(count: int) -> Work:
    keys = _own("keys", count)

    def check(found: tuple[Array, Array]) -> None:
        above = np.concatenate(WORLD.allgather(keys[keys >= found[0][-1]]))
        assert len(above) == TOP
        np.testing.assert_array_equal(found[0], np.sort(above)[::-1])

    return Work(keys, lambda given: mpsort.topk(given, TOP), check=check)


def grouping(name: str, count: int) -> Work:
    keys = _own(name, count)
    values = value_of(keys)

    def run(given: Array) -> tuple[mpsort.Groups, Array]:
        groups = mpsort.groupby(given)
        return groups, groups.sum(values)

    def check(result: tuple[mpsort.Groups, Array]) -> None:
        groups, sums = result
        assert np.all(groups.keys[1:] > groups.keys[:-1])
        items = groups.keys.repeat(groups.counts)
        Verifier(keys, count=len(items)).check(items)
        np.testing.assert_array_equal(sums, groups.counts * value_of(groups.keys))

    return Work(keys, run, check=check)


def matching(name: str, count: int) -> Work:
    wanted, ids = _own(name, count), _own("ids", count)
    values = value_of(ids)

    def check(taken: Array) -> None:
        rows = column(name.replace("wanted", "rows"), WORLD.rank, WORLD.size, count)
        expected = np.where(rows < WORLD.size * count, value_of(wanted), -1)
        np.testing.assert_array_equal(taken, expected)

    return Work(wanted, lambda given: mpsort.match(given, ids).take(values, fill=-1), check=check)


# Each is made only if it is asked for.
_MAKERS: dict[str, Callable[[int], Work]] = {
    "permute": permuting,
    "sort": lambda count: Work(_own("keys", count), mpsort.sort),
    "median": finding_the_median,
    "top": finding_the_top,
    "pairs of halos": partial(sorting_pairs, "halos"),
    "pairs of small halos": partial(sorting_pairs, "small halos"),
    "pairs of ids": partial(sorting_pairs, "ids"),
    "groupby": partial(grouping, "halos"),
    "small groupby": partial(grouping, "small halos"),
    "crowded groupby": partial(grouping, "crowded halos"),
    "match": partial(matching, "wanted"),
    "snapshots": partial(matching, "shuffled wanted"),
    "crowded match": partial(matching, "crowded wanted"),
}


def _peak_bytes() -> int:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text("utf-8"))
    return 1024 * int(kilobytes)


def main(count: int, rounds: int, clock: str, names: list[str]) -> None:
    def work(name: str) -> Work:
        return _MAKERS[name](count) if name in _MAKERS else order_works(count)[name]

    found = {
        name: work(name.removeprefix("memory of ")).added_bytes()
        for name in names
        if name.startswith("memory of ")
    }
    timed = {name: work(name) for name in names if name not in found}
    # The first round is verified, and not counted. Each has another sequence, since a work's time
    # depends on the memory that the one before it freed.
    shuffled = np.random.default_rng(3).permutation
    _, *warm = (
        {name: timed[name].seconds(clock, verify=number == 0) for name in shuffled(list(timed))}
        for number in range(1 + rounds)
    )
    if WORLD.rank == 0:
        print(json.dumps(found | {name: median(times[name] for times in warm) for name in timed}))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4:])

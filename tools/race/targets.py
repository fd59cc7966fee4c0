"""What the race compares, and the ratio that each comparison aims for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tidesort.schema.records import INPUTS
from tools.race.entries import Entry

M = 10**6


@dataclass(frozen=True)
class Ratio:
    """The time per item of `top` over that of `bottom`."""

    work: str
    measure: str
    top: Entry
    bottom: Entry
    at_least: float | None = None
    at_most: float | None = None


def _over_mpsort(work: str, ours: Entry, at_least: float | None) -> Ratio:
    name = {"python": "Python", "callback": "mpsort.h"}.get(ours.who, f"{ours.who}")
    return Ratio(work, f"MP-sort over {name}", replace(ours, who="MP-sort"), ours, at_least)


def ratios(avx512: bool) -> Iterator[Ratio]:
    # vqsort takes half as long again without AVX-512, and MP-sort does not.
    vectors = 1 if avx512 else 2 / 3
    for items in (M, 10 * M):
        work, mpi = f"8/8, {items // M}M", Entry("mpi", items)
        yield _over_mpsort(work, mpi, 22 * vectors)
        yield Ratio(work, "mpi over the floor", mpi, Entry("floor", items), at_most=1.3)
        yield Ratio(work, "shmem over mpi", Entry("shmem", items), mpi, at_most=1.25)
    yield Ratio("8/8", "10M over 1M, per item", Entry("mpi", 10 * M), Entry("mpi"), at_most=1.4)
    one = Entry("mpi", 10 * M, ranks=1)
    yield Ratio("8/8, 10M, 1 rank", "1 thread over 2", one, replace(one, threads=2), 1.5)
    one = Entry("mpi", 4 * M, 40, 16, ranks=1)
    yield Ratio("40/16, 4M, 1 rank", "1 thread over 2", one, replace(one, threads=2), 1.5)
    for item_bytes, key_bytes in ((16, 8), (24, 8), (40, 16), (40, 24), (408, 8)):
        items, label, target = (M, "1M", 15) if item_bytes < 400 else (M // 4, "250K", 3)
        work = f"{item_bytes}/{key_bytes}, {label}"
        yield _over_mpsort(work, Entry("python", items, item_bytes, key_bytes), target * vectors)
        yield _over_mpsort(work, Entry("callback", items, item_bytes, key_bytes), None)
    uniform = Entry("mpi", M, 16)
    for name in INPUTS:
        if name not in ("uniform", "ragged"):
            other = replace(uniform, input=name)
            yield Ratio("16/8, 1M", f"{name} over uniform", other, uniform, at_most=1.5)


# Upstream beside our rendering of its paper, and the tuned path, phase by phase.
PHASED = [Entry(who, items) for items in (M, 10 * M) for who in ("MP-sort", "paper", "mpi")]

"""What the race compares, and the ratio that each comparison aims for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from tidesort.schema.records import INPUTS
from tidesort.schema.wording import count, plural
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


def _work(entry: Entry) -> str:
    size = f"{plural(entry.ranks, 'rank')} of {count(entry.items)}"
    return f"{entry.item_bytes}/{entry.key_bytes}, {size}"


def _over_mpsort(ours: Entry, at_least: float | None) -> Ratio:
    name = {"python": "Python", "callback": "mpsort.h"}.get(ours.who, ours.who)
    return Ratio(_work(ours), f"MP-sort over {name}", replace(ours, who="MP-sort"), ours, at_least)


def ratios(avx512: bool) -> Iterator[Ratio]:
    yield from _many_ranks()
    yield from _few_ranks(avx512)
    yield from _wide_keys()


def _many_ranks() -> Iterator[Ratio]:
    """With more ranks than cores, a sort's time is the total work of its ranks."""
    cases = ((8, M, 1, None), (32, M, 1, 1.5), (32, M, 2, 1.9), (64, M // 2, 3, 2.3))
    for (ranks, items, levels, at_most), item_bytes in product(cases, (8, 16, 40)):
        ours = Entry("mpi", items, item_bytes, ranks=ranks, levels=levels)
        work = f"{_work(ours)}, {plural(levels, 'level')}"
        alone, peer = (replace(ours, who=who, levels=None) for who in ("floor", "MP-sort"))
        yield Ratio(work, "mpi over the floor", ours, alone, at_most=at_most)
        yield Ratio(work, "released over mpi", replace(ours, who="released"), ours)
        if item_bytes == 8 or (ranks, levels) == (32, 1):  # MP-sort takes most of the race's time.
            yield Ratio(work, "MP-sort over mpi", peer, ours)
    uniform = Entry("mpi", M, 16, ranks=32, levels=1)
    for name in INPUTS:
        if name != "uniform":
            other = replace(uniform, input=name)
            yield Ratio(_work(uniform), f"{name} over uniform", other, uniform, at_most=1.5)


def _few_ranks(avx512: bool) -> Iterator[Ratio]:
    # vqsort takes half as long again without AVX-512, and MP-sort does not.
    vectors = 1 if avx512 else 2 / 3
    for ranks, item_bytes in product((1, 2), (8, 16, 40)):
        ours = Entry("mpi", M, item_bytes, ranks=ranks)
        yield Ratio(
            _work(ours), "mpi over released", ours, replace(ours, who="released"), at_most=1.05
        )
    for mpi in (Entry("mpi", M), Entry("mpi", 10 * M)):
        yield _over_mpsort(mpi, 22 * vectors)
        yield Ratio(_work(mpi), "mpi over the floor", mpi, replace(mpi, who="floor"), at_most=1.3)
        yield Ratio(_work(mpi), "shmem over mpi", replace(mpi, who="shmem"), mpi, at_most=1.25)
    yield Ratio("8/8, 2 ranks", "10M over 1M, per item", mpi, Entry("mpi"), at_most=1.4)
    for one in (Entry("mpi", 10 * M, ranks=1), Entry("mpi", 4 * M, 40, 16, ranks=1)):
        yield Ratio(_work(one), "1 thread over 2", one, replace(one, threads=2), 1.5)
    for item_bytes, key_bytes in ((16, 8), (24, 8), (40, 16), (40, 24), (408, 8)):
        items, target = (M, 15) if item_bytes < 400 else (M // 4, 3)
        python = Entry("python", items, item_bytes, key_bytes)
        yield _over_mpsort(python, target if item_bytes == 16 else target * vectors)
        yield _over_mpsort(replace(python, who="callback"), None)


def _wide_keys() -> Iterator[Ratio]:
    kinds = (("i1:binary", 32), ("i4:binary", 32), ("f8:binary", 32), ("u8:outliers", 256))
    for keys, key_bytes in kinds:
        tied = Entry("python", M if key_bytes < 256 else M // 4, key_bytes, key_bytes, keys=keys)
        uniform = replace(tied, keys=keys.partition(":")[0])
        yield Ratio(_work(tied), f"{keys} keys over uniform", tied, uniform, at_most=3)


# Upstream beside our rendering of its paper, and the tuned sort, phase by phase.
PHASED = [Entry(who) for who in ("MP-sort", "paper", "mpi")]
PHASED += [Entry(who, ranks=32, levels=1) for who in ("released", "mpi")]

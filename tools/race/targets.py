"""What the race compares, and the ratio that each comparison aims for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from tidesort.schema.records import INPUTS
from tidesort.schema.wording import count, plural
from tools.race.entries import Entry
from tools.release import RELEASES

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
    levels = f", {plural(entry.levels, 'level')}" if entry.levels else ""
    return f"{entry.item_bytes}/{entry.key_bytes}, {size}{levels}"


def _over_mpsort(ours: Entry, at_least: float | None) -> Ratio:
    name = {"python": "Python", "callback": "mpsort.h"}.get(ours.who, ours.who)
    return Ratio(_work(ours), f"MP-sort over {name}", replace(ours, who="MP-sort"), ours, at_least)


def ratios(avx512: bool) -> Iterator[Ratio]:
    """With more ranks than cores, a sort's time is the total work of its ranks."""
    yield from _release()
    yield from _floor()
    yield from _resorts()
    yield from _slow_sorts()
    yield from _max_scratch()
    yield from _inputs()
    yield from _mpsort(avx512)
    yield from _scaling()
    yield from _wide_keys()


def _release() -> Iterator[Ratio]:
    for ranks, item_bytes in product((2, 32), (8, 16, 40)):
        ours = Entry("mpi", M, item_bytes, ranks=ranks)
        released = replace(ours, who="released")
        yield Ratio(_work(ours), f"mpi over release {RELEASES[-1][:7]}", ours, released, None, 1.05)


def _floor() -> Iterator[Ratio]:
    cases = [(Entry("mpi"), 1.3), (Entry("mpi", 10 * M), 1.3)]
    cases += [(Entry("mpi", M, item_bytes, ranks=32), 1.5) for item_bytes in (8, 16, 40)]
    cases += [(Entry("mpi", M, 16, ranks=32, levels=2), 1.9)]
    for ours, at_most in cases:
        alone = replace(ours, who="floor", levels=None)
        yield Ratio(_work(ours), "mpi over the floor", ours, alone, at_most=at_most)


def _resorts() -> Iterator[Ratio]:
    def over_shuffled(shuffled: Entry, name: str, at_most: float) -> Ratio:
        again = replace(shuffled, input=name)
        return Ratio(_work(again), f"re-sort: {name} over uniform", again, shuffled, None, at_most)

    for ranks, items, item_bytes in ((2, M, 40), (2, M, 128), (32, M // 2, 40), (32, M // 4, 128)):
        for name, at_most in (("sorted", 0.2), ("almost-sorted", 0.7), ("jittered", 0.7)):
            yield over_shuffled(Entry("mpi", items, item_bytes, ranks=ranks), name, at_most)
    yield over_shuffled(Entry("mpi", M // 4, 408), "sorted", 0.2)


def _slow_sorts() -> Iterator[Ratio]:
    halos = Entry("python", M, 16, 16, ranks=4, keys="one heavy halo")
    outliers = Entry("python", 2 * M, ranks=1, keys="sampled outliers")
    for hard, keys, at_most in ((halos, "no heavy halo", 2), (outliers, "no outliers", 3)):
        easy = replace(hard, keys=keys)
        yield Ratio(_work(hard), f"slow sort: {hard.keys} over none", hard, easy, at_most=at_most)


def _max_scratch() -> Iterator[Ratio]:
    for plain in (Entry("python", M, 128), Entry("python", M, 128, ranks=8, levels=3)):
        tight = replace(plain, max_scratch=48)
        measure = f"max_scratch of {tight.max_scratch} bytes per item over none"
        yield Ratio(_work(plain), measure, tight, plain, at_most=3)


def _inputs() -> Iterator[Ratio]:
    """Those that are in order, or nearly, are re-sorts."""
    uniform = Entry("mpi", M // 2, 16, ranks=8)
    for name in INPUTS:
        if name not in ("uniform", "sorted", "equal", "almost-sorted", "jittered"):
            other = replace(uniform, input=name)
            yield Ratio(_work(uniform), f"input {name} over uniform", other, uniform, at_most=1.5)


def _mpsort(avx512: bool) -> Iterator[Ratio]:
    # vqsort takes half as long again without AVX-512, and MP-sort does not.
    vectors = 1 if avx512 else 2 / 3
    yield _over_mpsort(Entry("mpi"), 22 * vectors)
    yield _over_mpsort(Entry("mpi", ranks=32), None)
    for item_bytes, key_bytes in ((16, 8), (40, 16), (408, 8)):
        items, target = (M, 15) if item_bytes < 400 else (M // 4, 3)
        python = Entry("python", items, item_bytes, key_bytes)
        yield _over_mpsort(python, target if item_bytes == 16 else target * vectors)
        yield _over_mpsort(replace(python, who="callback"), None)


def _scaling() -> Iterator[Ratio]:
    short, long = Entry("mpi"), Entry("mpi", 10 * M)
    yield Ratio(_work(short), "shmem over mpi", replace(short, who="shmem"), short, at_most=1.25)
    yield Ratio("8/8, 2 ranks", "10M over 1M, per item", long, short, at_most=1.4)
    for one in (Entry("mpi", 10 * M, ranks=1), Entry("mpi", 4 * M, 40, 16, ranks=1)):
        yield Ratio(_work(one), "1 thread over 2", one, replace(one, threads=2), 1.5)


def _wide_keys() -> Iterator[Ratio]:
    kinds = (("i1:binary", 32), ("i4:binary", 32), ("f8:binary", 32), ("u8:outliers", 256))
    for keys, key_bytes in kinds:
        tied = Entry("python", M if key_bytes < 256 else M // 4, key_bytes, key_bytes, keys=keys)
        uniform = replace(tied, keys=keys.partition(":")[0])
        yield Ratio(_work(tied), f"{keys} keys over uniform", tied, uniform, at_most=3)


# Upstream beside our rendering of its paper, and the tuned sort, phase by phase.
PHASED = [Entry(who) for who in ("MP-sort", "paper", "mpi")]
PHASED += [Entry("mpi", ranks=32)]

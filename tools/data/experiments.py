"""The stored experiments on slow ranks and slow links. Each is a few launches of `bench`."""

from collections.abc import Callable, Iterator
from pathlib import Path

from tidesort.library import resources
from tidesort.paper.sections.model import JOINED
from tidesort.schema.machines import SlowLink, load_machine, machine_text
from tidesort.schema.records import Record
from tools.bench import bench


def _variant(base: str, folder: Path, **changes: object) -> Path:
    machine = load_machine(base).model_copy(update=changes)
    file = folder / f"{machine.name}.yaml"
    file.write_text(machine_text(machine), encoding="utf-8")
    return file


def traces(folder: Path) -> Iterator[Record]:
    """A healthy machine; then one rank at a quarter of its speed, and one link at a thirtieth."""
    link = SlowLink.model_validate({"node": 7, "bandwidth": "0.2 GB/s"})
    degraded = _variant("bluewaters", folder, name="bluewaters-degraded", slow_links=(link,))
    cases: dict[str, list[object]] = {
        "healthy": ["bluewaters"],
        "faulty": [degraded, "--inject", "slow:700:4"],
    }
    for name, flags in cases.items():
        size = ("--ranks", 1024, "--items", "100K")
        record = bench(*size, "--trace", "--out", folder / name, "--simulate", *flags)
        Path(record.trace or "").rename(folder / f"{name}.jsonl")
        yield record.model_copy(update={"trace": f"{name}.jsonl"})


def groups(folder: Path) -> Iterator[Record]:
    """One array, sorted by more and more groups, and by as many ranks in a single group."""
    for name in ("das3", "gbbp"):
        joined = _variant(name, folder, name=name + JOINED, groups=None)
        for count in (1, 2, 4, 8):
            for machine in (name, joined) if count > 1 else (name,):
                yield bench(
                    "--simulate", machine, "--ranks", 8 * count, "--items", 4_000_000 // count
                )


def wire(_: Path) -> Iterator[Record]:
    """On slow links: many waves, long packed payloads, and forwarders whose buffers are full."""
    for machine, ranks, items, item_bytes, combine in (
        ("slow-links", 960, "50K", 64, "off"),
        ("slow-messages", 1280, "25K", 128, "off"),
        ("slow-messages", 128, "30K", 512, "on"),
    ):
        file = resources.DATA / "reference/wire" / f"{machine}.yaml"
        size = ("--ranks", ranks, "--items", items, "--item-bytes", item_bytes)
        yield bench("--simulate", file, *size, "--levels", 2, "--combine", combine)


def balance(_: Path) -> Iterator[Record]:
    """Its first pair is a timing, which needs a quiet machine."""
    real = ("--ranks", 2, "--items", "10M", "--repeats", 8)
    simulated = ("--simulate", "bluewaters", "--ranks", 32, "--items", "1M", "--repeats", 2)
    for flags in (real, simulated):
        yield bench(*flags, "--inject", "slow:1:2")
        yield bench(*flags, "--inject", "slow:1:2", "--balance")


EXPERIMENTS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "traces": traces,
    "groups": groups,
    "wire": wire,
    "balance": balance,
}

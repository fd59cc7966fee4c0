"""Runs the race, and prints its tables as Markdown."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated

import typer

from tidesort.cli import run_app
from tidesort.library.errors import TidesortError
from tidesort.report.blocks import Table
from tidesort.report.formats.markdown import markdown
from tidesort.schema import host
from tidesort.schema.records import PHASES
from tools.race.entries import Entry, Result, launch
from tools.race.targets import PHASED, Ratio, ratios


def main(
    rounds: Annotated[int, typer.Option(min=1, help="Launches of each entry.")] = 2,
    only: Annotated[list[str] | None, typer.Option(help="Keep ratios with this word.")] = None,
) -> None:
    """Time the sort beside its peers. Run it on a quiet machine."""
    if host.cores() < 2:
        raise TidesortError("the race needs two cores")
    first = Result()
    launch(Entry("mpi", 1000), first)
    assert first.record
    facts = first.record.environment
    wanted = list(ratios(avx512=facts["simd"].startswith("AVX3")))
    wanted = [
        ratio
        for ratio in wanted
        if any(word in f"{ratio.work} {ratio.measure}" for word in only or [""])
    ]
    if not wanted:
        words = "release, floor, re-sort, slow, max_scratch, input, MP-sort, thread or keys"
        raise TidesortError(f"no ratio has the word {' or '.join(only or [])}. Try {words}")
    phased = [] if only else PHASED
    entries = dict.fromkeys([*(e for r in wanted for e in (r.top, r.bottom)), *phased])
    results: defaultdict[Entry, Result] = defaultdict(Result)
    # Every round launches everyone, so a slow period of the machine affects all alike. Every
    # other round runs backwards, so that a drift favours none.
    for number in range(rounds):
        for index, entry in enumerate(reversed(entries) if number % 2 else entries):
            print(f"\rRound {number + 1}: {index + 1} of {len(entries)} ", end="", file=sys.stderr)
            launch(entry, results[entry])
    print(file=sys.stderr)
    tools = ", ".join(facts[name] for name in ("cpu", "simd", "compiler", "mpi"))
    _table(
        f"Measured on {tools}, Highway {facts['highway']}; {rounds} rounds.",
        ["item/key bytes, size", "ratio", "ms", "of medians", "target", "met", "of the fastest"],
        (_ratio_row(ratio, results) for ratio in wanted),
    )
    if only:
        return
    _table(
        "The same run by phase, on 1M 8-byte keys per rank.",
        ["ms", *PHASES, "total"],
        (
            [f"{entry.who}, {entry.ranks} ranks"]
            + [f"{results[entry].median(phase) * 1e3:,.1f}" for phase in (*PHASES, "total")]
            for entry in PHASED
        ),
    )
    tuned = [r.record for entry, r in results.items() if r.record and entry.who in ("mpi", "shmem")]
    even = [r for r in tuned if r.input != "ragged"]  # Its scratch is that of its fullest rank.
    tables = max(r.counts["extra_bytes"] - r.items_per_rank * r.item_bytes for r in even)
    print(f"The most memory besides scratch: {tables / 2**20:.1f} MiB.")
    print(f"The most splitter rounds: {max(r.counts['splitter_rounds'] for r in tuned)}.")


def _ratio_row(ratio: Ratio, results: Mapping[Entry, Result]) -> list[str]:
    top, bottom = results[ratio.top].median(), results[ratio.bottom].median()
    per_item = ratio.bottom.items / ratio.top.items
    value = top / bottom * per_item
    # A virtual machine may take free pages back between two sorts, which doubles the next one's
    # time. Where the two ratios differ much, the machine was not quiet.
    fastest = results[ratio.top].fastest() / results[ratio.bottom].fastest() * per_item
    target, met = "", ""
    if ratio.at_least:
        target, met = f"at least {ratio.at_least:.3g}", "yes" if value >= ratio.at_least else "NO"
    if ratio.at_most:
        target, met = f"at most {ratio.at_most:.3g}", "yes" if value <= ratio.at_most else "NO"
    times = f"{top * 1e3:,.1f} / {bottom * 1e3:,.1f}"
    return [ratio.work, ratio.measure, times, f"{value:.2f}", target, met, f"{fastest:.2f}"]


def _table(caption: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(markdown(Table("race", caption, header, list(rows), len(header))))


if __name__ == "__main__":
    run_app(lambda: typer.run(main))

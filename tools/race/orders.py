"""Orders, real keys, groups, matches and quantiles beside plain sorts and pandas, from Python."""

import json
import sys
from dataclasses import dataclass
from typing import Annotated

import typer

from tidesort.cli import run_app
from tidesort.library.errors import InputError
from tidesort.report.blocks import Table
from tidesort.report.formats.markdown import markdown
from tidesort.schema.wording import count
from tools.race.catalogues import pandas_seconds
from tools.race.entries import launch_on

_PANDAS, _MEMORY = "pandas ", "memory of "


@dataclass(frozen=True)
class Row:
    """The ratio of two works of `order_works` or of pandas, and the most that it may be."""

    label: str
    top: str
    bottom: str | None
    most: float | None = None

    def cell(self, found: dict[str, float]) -> str:
        value = found[self.top]
        cell = f"{value:.1f}"
        if self.bottom:
            unit = 1 if self.top.startswith(_MEMORY) else 1e3
            top, bottom = value * unit, found[self.bottom] * unit
            value = top / bottom
            cell = f"{value:.2f} ({top:,.0f} / {bottom:,.0f})"
        return f"{cell}, missed" if self.most and value > self.most else cell


ORDERS = (
    Row("Seven 8-byte arrays by one order, over 56-byte records", "seven arrays", "records", 2),
    Row(
        "A kept order on one array, over sorting it with its key", "apply", "sort with its key", 0.5
    ),
    Row("int32 and float32 fields, over an 8-byte key", "int32, float32", "8-byte key", 1.3),
    Row("uint64 and float64 fields, over a 16-byte key", "uint64, float64", "16-byte key", 1.3),
    Row("Descending, over ascending", "descending", "8-byte key", 1.3),
    Row("An order with together, over the plain order", "together", "order of halos", 1.3),
    Row("An order with weights, over the plain order", "weights", "order", 1.3),
    Row("Bytes per item that permute of float32 adds", "memory of permute", None, 32),
)
CATALOGUES = (
    Row("A median, over sorting the keys", "median", "sort", 0.3),
    Row("The top 1,000, over sorting the keys", "top", "sort", 0.3),
    Row("groupby and one sum, over sorting pairs", "groupby", "pairs of halos", 2.5),
    Row(
        "groupby of groups of 2, not 100, over sorting pairs",
        "small groupby",
        "pairs of small halos",
        2.5,
    ),
    Row("groupby with 40% in one group, over even groups", "crowded groupby", "groupby", 1.3),
    Row(
        "groupby with 40% in one group: bytes per item",
        "memory of crowded groupby",
        "memory of groupby",
        1.3,
    ),
    Row(
        "match of two snapshots and one column, over sorting pairs", "snapshots", "pairs of ids", 5
    ),
    Row("match with repeated and missing ids, over sorting pairs", "match", "pairs of ids", 5),
    Row("match with 40% wanting one id, over random ids", "crowded match", "match", 1.3),
    Row(
        "match with 40% wanting one id: bytes per item",
        "memory of crowded match",
        "memory of match",
        1.3,
    ),
    Row("pandas on one core, over a median", "pandas median", "median"),
    Row("pandas on one core, over the top 1,000", "pandas top", "top"),
    Row("pandas on one core, over groupby and one sum", "pandas groupby", "groupby"),
    Row("pandas on one core, over match of two snapshots", "pandas snapshots", "snapshots"),
    Row("pandas on one core, over match with repeated ids", "pandas match", "match"),
)
# The rows of each table, and the items per rank for each of its rank counts.
TABLES = ((ORDERS, {2: 10**6, 32: 500_000}), (CATALOGUES, {2: 10**6, 32: 10**6}))


def column(rows: list[Row], ranks: int, items: int, rounds: int, cpu: bool) -> list[str]:
    """One launch, and then pandas on the same items: a cell for each row."""
    names = dict.fromkeys(name for row in rows for name in (row.top, row.bottom) if name)
    ours = [name for name in names if not name.startswith(_PANDAS)]
    program = (sys.executable, "-m", "tools.race.order_works")
    found = json.loads(
        launch_on(ranks, items, *program, items, rounds, "cpu" if cpu else "wall", *ours)
    )
    for name in names:
        if name not in found:
            found[name] = pandas_seconds(name.removeprefix(_PANDAS), ranks, items, rounds)
    return [row.cell(found) for row in rows]


def main(
    rounds: Annotated[int, typer.Option(min=1, help="Timed rounds of all the works.")] = 5,
    cpu: Annotated[bool, typer.Option(help="Add up CPU time, if the machine is busy.")] = False,
    only: Annotated[list[str] | None, typer.Option(help="Keep rows with this word.")] = None,
    ranks: Annotated[int | None, typer.Option(help="Keep this rank count: 2 or 32.")] = None,
) -> None:
    """Run it on a quiet machine."""
    caption = f"Measured: medians of {rounds} rounds, with ms of {'CPU' if cpu else 'wall'} time."
    printed = False
    for all_rows, all_sizes in TABLES:
        rows = [row for row in all_rows if any(word in row.label for word in only or [""])]
        sizes = [size for size in all_sizes.items() if ranks in (None, size[0])]
        if not rows or not sizes:
            continue
        header = ["", "at most", *(f"{size} ranks of {count(items)}" for size, items in sizes)]
        columns = [column(rows, *size, rounds, cpu) for size in sizes]
        lines = [
            [row.label, f"{row.most:g}" if row.most else "", *cells]
            for row, *cells in zip(rows, *columns, strict=True)
        ]
        print(markdown(Table("race-order", caption, header, lines, len(header))), flush=True)
        printed = True
    if not printed:
        raise InputError("no row is left. Give --only a word such as groupby, and --ranks 2 or 32")


if __name__ == "__main__":
    run_app(lambda: typer.run(main))
